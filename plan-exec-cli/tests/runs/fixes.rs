//! The loop of findings and fixes always ends, and only a reviewer closes a finding.

use crate::project::{ARCHIVED_PLAN, Project, checked, tasks};

const UNTIL_FIXED: &str = "if [ -e fix.txt ]; then pass; else finding CRITICAL 'It leaks'; fi";

/// One checked task, and one review by `reviewer`.
fn reviewed_by(reviewer: &str) -> Project {
    let project = Project::reviewed(&checked(&tasks(1)));
    project.set("reviews = [['critical']]").check("test ! -e broken").cast("reviewer", reviewer);
    project
}

#[test]
fn one_fixer_gets_a_round_s_findings_and_only_their_stages_look_again() {
    let project = Project::reviewed(&tasks(1));
    project
        .cast("reviewer", r#"on comprehensive.1 smells.1 && finding MAJOR "Seen by $who" || pass"#);
    project.cast("fixer", "echo mended >fix.txt").run("").exits(0);

    let seats = ["comprehensive", "smells", "fusion", "fixer", "critical"];
    assert_eq!(seats.map(|who| project.turns(who)), [2, 2, 1, 1, 1]);
    assert_contains!(project.prompt("fixer.1"), "Seen by comprehensive");
    assert_contains!(project.prompt("fixer.1"), "Seen by smells");
    assert_contains!(project.prompt("smells.2"), "Seen by smells");
    assert_contains!(project.prompt("smells.2"), "+mended");
    assert_eq!(project.committed_files(), ["fix.txt", "task1.txt"]);
}

#[test]
fn a_reviewer_who_insists_against_an_idle_fixer_ends_the_loop_early() {
    for (fixer, objections) in [
        ("true", &[][..]),
        ("echo 'OBJECTION: F1 | It is freed on drop'", &["It is freed on drop"]),
    ] {
        let project = reviewed_by(UNTIL_FIXED);
        project.cast("fixer", fixer).run("").exits(3).says("It leaks");

        let run = project.report();
        assert_eq!(run.unresolved(), ["It leaks"]);
        assert_eq!(run.unresolved_findings[0].objections, objections);
        assert_eq!(project.launches(), ["task1", "critical", "fixer", "critical"]);
    }
}

#[test]
fn a_reviewer_may_accept_an_objection() {
    let project =
        reviewed_by("grep -q 'freed on drop' $prompt && pass || finding CRITICAL 'It leaks'");
    project.cast("fixer", "echo 'OBJECTION: F1 | It is freed on drop'").run("").exits(0);
    assert_eq!(project.subjects().len(), 2);
}

#[test]
fn a_new_finding_in_every_look_is_ended_by_the_cap_which_a_crash_does_not_reset() {
    let project = reviewed_by(
        r#"on critical.3 && hold
           finding MAJOR "$(echo Alpha Bravo Charlie Delta Echo Foxtrot | cut -d ' ' -f $turn)""#,
    );
    project.run_until_held("").0.kill();
    project.release();
    project.take_advice().exits(3).says("Echo");

    assert_eq!((project.turns("critical"), project.turns("fixer")), (5, 4));
    assert_eq!(project.report().unresolved(), ["Echo"]);
}

#[test]
fn a_finding_that_is_cited_by_its_id_is_one_finding_in_any_words() {
    let project = reviewed_by(
        r#"on critical.1 && finding MAJOR 'It leaks' || finding MAJOR "[F1] Try $turn""#,
    );
    project.run("").exits(3);
    let detail = project.exec(&format!("status {} --json", project.report().id)).json();
    assert_eq!(detail["findings"].as_array().unwrap().len(), 1);
}

#[test]
fn a_new_minor_finding_in_a_second_look_stays_open_and_adds_no_round() {
    let project =
        reviewed_by("on critical.1 && finding MAJOR 'It leaks' || finding MINOR 'A typo'");
    project.run("").exits(3);
    assert_eq!(project.launches(), ["task1", "critical", "fixer", "critical"]);
    assert_eq!(project.report().unresolved(), ["A typo"]);
}

#[test]
fn a_fix_that_breaks_a_check_is_sent_back_and_then_set_aside() {
    let project = reviewed_by(UNTIL_FIXED);
    project.cast("fixer", "echo mended >fix.txt; : >broken").run("").exits(3);

    assert_eq!(project.turns("fixer"), 2);
    assert_contains!(project.prompt("fixer.2"), "not accepted");
    assert_eq!(project.report().unresolved(), ["It leaks"]);
    assert_eq!(project.committed_files(), ["task1.txt"]);
    assert_eq!(project.kept("fix.txt"), "mended");
}

#[test]
fn a_box_that_a_fixer_reopens_is_never_left_open_in_a_completed_run() {
    let project = reviewed_by(UNTIL_FIXED);
    project.cast("fixer", r": >fix.txt; edit 's/\[x\]/[ ]/'");
    let output = project.run("");
    assert_ne!(output.code, Some(0), "{output}");
    assert_lacks!(project.committed(ARCHIVED_PLAN), "[ ]");
}

#[test]
fn a_fixer_may_not_change_the_checks() {
    let project = reviewed_by(UNTIL_FIXED);
    project.cast("fixer", ": >fix.txt; on fixer.1 && edit 's/`check`/`true`/'").run("").exits(4);
    project.take_advice().exits(0);
    assert_contains!(project.committed(ARCHIVED_PLAN), "`check`");
}

#[test]
fn a_blocked_fixer_pauses_the_run() {
    let project = reviewed_by(UNTIL_FIXED);
    project.cast("fixer", "on fixer.1 && echo 'BLOCKED: no key' || : >fix.txt");
    project.run("").exits(4).says("no key");
    project.take_advice().exits(0);
}

#[test]
fn a_fixer_that_outlives_its_controller_is_not_launched_again() {
    let project = reviewed_by(UNTIL_FIXED);
    project.cast("fixer", "hold; : >fix.txt").run_until_held("").0.kill();
    let mut controller = project.spawn("resume");
    controller.expect("resumed");
    project.release();
    controller.wait().exits(0);
    assert_eq!(project.launches(), ["task1", "critical", "fixer", "critical"]);
}
