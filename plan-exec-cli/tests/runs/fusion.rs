//! A panel of reviewers, and the judge whose verdict alone counts.

use crate::project::{PLAN, Project, tasks};

const PANEL: [&str; 3] = ["a-fusion", "b-fusion", "c-fusion"];

fn panel(panelist: &str) -> Project {
    let project = Project::reviewed(&tasks(1));
    project.add_agent("a").add_agent("b").add_agent("c").cast("reviewer", panelist);
    project.set("reviews = [['fusion']]\nfusion.panel = ['a', 'b', 'c']");
    project
}

#[test]
fn the_panel_reads_side_by_side_and_the_judge_may_overrule_it() {
    let project = panel(r#"hold; finding CRITICAL "Seen by $who""#);
    let controller = project.spawn(&format!("run {PLAN}"));
    assert_eq!(project.release_together(3), PANEL);
    controller.wait().exits(0);

    for who in PANEL {
        assert_contains!(project.prompt("judge.1"), format!("Seen by {who}"));
    }
    assert_eq!(project.turns("fixer"), 0);
}

#[test]
fn a_judge_s_finding_goes_to_the_fixer() {
    let project = panel("on b-fusion.1 && finding MAJOR 'It leaks' || pass");
    project.cast("judge", "on judge.1 && finding MAJOR 'It does leak' || pass").run("").exits(0);
    assert_contains!(project.prompt("fixer.1"), "It does leak");
}

#[test]
fn the_panel_s_verdict_never_stands_in_for_the_judge_s() {
    for judge in ["true", "cat $prompt", "echo 'All is well.'", "pass; exit 1"] {
        let project = panel("pass");
        project.cast("judge", judge).run("").exits(1);
        assert_eq!(project.turns("judge"), 2, "{judge}");
        assert_eq!(PANEL.map(|who| project.turns(who)), [1, 1, 1], "{judge}");
    }
}

#[test]
fn a_quorum_is_enough_and_less_is_not() {
    for failure in ["exit 69", "exit 0"] {
        panel(&format!("on c-* && {failure}; pass")).run("").exits(0);

        let project = panel(&format!("on b-* c-* && {failure}; pass"));
        project.run("").exits(1);
        assert_eq!(project.turns("judge"), 0);
    }
}

#[test]
fn a_crash_repeats_no_panelist_that_had_finished() {
    let project = panel("on c-fusion.1 && hold; pass");
    let (mut controller, panelist) = project.run_until_held("");
    for _ in 0..2 {
        while controller.expect("ended")["purpose"]["role"] != "reviewer" {}
    }
    controller.kill();
    panelist.kill_supervisor();

    project.take_advice().exits(0);
    assert_eq!(PANEL.map(|who| project.turns(who)), [1, 1, 2]);
}

#[test]
fn a_real_panel_may_look_ten_times() {
    let project = panel("pass");
    project.cast("judge", "finding MAJOR 'It leaks'").run("").exits(3);
    assert_eq!(project.turns("judge"), 10);
}
