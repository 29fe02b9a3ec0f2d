use super::*;

fn headers(reply: &str) -> Vec<String> {
    let findings = read_verdict(reply).unwrap();
    findings.iter().map(|finding| format!("{} {}", finding.severity, finding.summary)).collect()
}

#[test]
fn a_clean_verdict_is_read_through_its_decoration() {
    for reply in [
        "NO_FINDINGS",
        "I read it all.\r\n\r\n**NO_FINDINGS**\r\n",
        "```\nno_findings\n```",
        "- `NO_FINDINGS`.",
        "Verdict: NO\\_FINDINGS",
        "Looks fine. NO_FINDINGS",
        "\x1b[32mNO_FINDINGS\x1b[0m",
        "## Findings:\nNO_FINDINGS",
    ] {
        assert_eq!(read_verdict(reply), Ok(vec![]), "{reply:?}");
    }
}

#[test]
fn silence_prose_and_a_mention_of_the_token_are_no_verdict() {
    for reply in ["", "Looks good to me!", "I cannot say NO_FINDINGS yet.", "NO_FINDINGS?"] {
        assert_eq!(read_verdict(reply), Err(Unreadable::NoVerdict), "{reply:?}");
    }
}

#[test]
fn a_finding_beside_the_clean_token_counts() {
    assert_eq!(headers("NO_FINDINGS\nFINDING: CRITICAL | It leaks"), ["CRITICAL It leaks"]);
    assert_eq!(headers("But one finding: major | It leaks\nNO_FINDINGS"), ["MAJOR It leaks"]);
}

#[test]
fn a_finding_is_read_through_its_decoration() {
    for reply in [
        "**FINDING: major | It leaks**",
        "1. **Finding 1:** [MAJOR] | It leaks",
        "\x1b[31mFINDING\x1b[0m: \x1b[1mMAJOR\x1b[0m | It leaks",
        "> ### FINDING MAJOR | It leaks",
        "FINDING： MAJOR ｜ It leaks",
    ] {
        assert_eq!(headers(reply), ["MAJOR It leaks"], "{reply:?}");
    }
}

#[test]
fn a_broken_finding_spoils_the_reply_instead_of_vanishing() {
    for line in [
        "FINDING - MAJOR - It leaks",
        "Finding (MAJOR): It leaks",
        "FINDING: HIGH | It leaks",
        "FINDING: it leaks",
        "FINDING: <severity> | <what>",
    ] {
        let reply = format!("FINDING: MINOR | A typo\n{line}\nNO_FINDINGS");
        assert_eq!(read_verdict(&reply), Err(Unreadable::Malformed(line.into())));
    }
}

#[test]
fn a_finding_never_takes_the_evidence_of_the_next() {
    let reply =
        "FINDING: MINOR | One\nFINDING: MAJOR | [F3] Two\n- **Evidence:** `a.rs:1`\nFix: Go";
    let [one, two] = read_verdict(reply).unwrap().try_into().unwrap();
    assert_eq!((one.evidence, one.fix, one.cites), (None, None, None));
    assert_eq!(two.cites.unwrap().to_string(), "F3");
    assert_eq!((two.evidence.unwrap(), two.fix.unwrap()), ("`a.rs:1`".into(), "Go".into()));
}

#[test]
fn objections_name_their_finding() {
    let objections = read_objections("Done.\n- **OBJECTION:** [F2] | The caller checks it");
    let [objection] = objections.try_into().unwrap();
    assert_eq!(objection.finding.to_string(), "F2");
    assert_eq!(objection.reason, "The caller checks it");
}
