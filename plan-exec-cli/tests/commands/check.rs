//! `check`, and what any command says of a faulty plan.

use serde_json::json;

use crate::support::Sandbox;
use crate::{DILIGENT, PLAN, TWO_TASKS, assert_seen, project_with, transcript};

const MISNUMBERED: &str = "### Task 2: Start late\r\n- [ ] Work\r\n";

#[test]
fn a_valid_plan_shows_its_work_its_checks_and_the_boxes_outside() {
    let plan = format!("{TWO_TASKS}- [x] Wave\n\n## After merging\n- [ ] Tell the team\n");
    let sandbox = project_with(&plan, DILIGENT);
    sandbox.write(".plan-exec.toml", "checks = ['touch ran']");
    assert_seen!(sandbox, transcript(&sandbox, &[&["check", PLAN]]));

    let reading = sandbox.plan_exec(&["check", PLAN, "--json"]).exits(0).json();
    let item = |text, checked, line| json!({ "text": text, "checked": checked, "line": line });
    let items = [item("Write goodbye.txt", false, 10), item("Wave", true, 11)];
    let second = json!({ "number": 2, "title": "Say goodbye", "line": 9, "items": items });
    assert_eq!(reading["tasks"][1], second);
    assert_eq!(reading["checks"], json!(["test -f README.md"]));
    assert_eq!(reading["project_checks"], json!(["touch ran"]));
    assert_eq!(reading["outside"], json!([item("Tell the team", false, 14)]));
    assert_eq!(reading["diagnostics"], json!([]));
    assert!(!sandbox.state.exists() && !sandbox.repo.join("ran").exists());
}

#[test]
fn every_fault_is_shown_in_its_line() {
    let plan =
        "\u{feff}## Task 1: Wrong level\r\n- [ ] a\r\n\r\n### Task 3: 飛ばした\r\n\r\nNo box.\r\n";
    let sandbox = project_with(plan, DILIGENT);
    let checked = sandbox.plan_exec(&["check", PLAN]).exits(2);
    assert_eq!(sandbox.plan_exec(&["run", PLAN]).exits(2).stderr, checked.stderr);
    assert_seen!(sandbox, checked);
}

#[test]
fn json_has_the_same_shape_whatever_is_wrong() {
    let sandbox = project_with(MISNUMBERED, DILIGENT);
    sandbox.write("binary.md", b"\xff\xfe#\0");
    for path in [PLAN, "binary.md", "missing.md", "docs"] {
        let reading = sandbox.plan_exec(&["check", path, "--json"]).exits(2).json();
        assert!(["tasks", "checks", "outside"].iter().all(|list| reading[list].is_array()));
        let fault = &reading["diagnostics"][0];
        assert_eq!((&fault["severity"], &fault["line"]), (&json!("error"), &json!(1)));
    }
}

#[test]
fn strict_refuses_what_is_otherwise_a_warning() {
    let plan = "## Validation Commands\nRun the tests.\n\n### Task 1: Work\n- [ ] Work\n";
    let sandbox = project_with(plan, DILIGENT);
    sandbox.plan_exec(&["check", PLAN]).exits(0).says("warning: ").says("unchecked");
    sandbox.plan_exec(&["check", PLAN, "--strict"]).exits(2).says("has 1 fault");
}

#[test]
fn huge_lines_and_floods_of_faults_stay_readable() {
    let huge = format!("## Task 1: {}\n", "é".repeat(500_000));
    let sandbox = project_with(&(huge + &"### Task 9: Again\n".repeat(500)), DILIGENT);
    let checked = sandbox.plan_exec(&["check", PLAN]).exits(2).says("more are not shown");
    assert!(checked.stderr.len() < 10_000, "{checked}");
}

#[test]
fn escapes_in_a_plan_or_its_name_never_reach_the_terminal() {
    let (sandbox, title) = (Sandbox::new(), "a\x1b]0;b\x07c\u{9b}2J\u{202e}d");
    for level in ["##", "###"] {
        sandbox.write("\x1b[2J.md", format!("{level} Task 1: {title}\n- [ ] {title}\n"));
        for words in [&["check", "\x1b[2J.md"][..], &["check", "\x1b[2J.md", "--json"]] {
            let shown = sandbox.plan_exec(words).to_string();
            assert!(!shown.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']), "{shown:?}");
        }
    }
    let reading = sandbox.plan_exec(&["check", "\x1b[2J.md", "--json"]).json();
    assert!(reading["tasks"][0]["items"][0]["text"].as_str().unwrap().ends_with("\u{202e}d"));
}

#[test]
fn run_converts_a_plan_only_when_told_to_and_only_its_own_copy() {
    let sandbox = project_with(MISNUMBERED, DILIGENT);
    sandbox.plan_exec(&[PLAN]).exits(2).says("expected task 1");
    sandbox.plan_exec(&[PLAN, "--import"]).exits(0).says("1 of 1 done");
    assert_eq!(sandbox.read(PLAN), MISNUMBERED);
    sandbox.plan_exec(&["README.md", "--import"]).exits(2).says("holds no work");
}
