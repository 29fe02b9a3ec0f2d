//! A review passes only on a readable verdict about an untouched commit.

use crate::project::{Project, tasks};

/// One task, and one review by `reviewer`.
fn reviewed_by(reviewer: &str) -> Project {
    let project = Project::reviewed(&tasks(1));
    project.set("reviews = [['critical']]").cast("reviewer", reviewer);
    project
}

#[test]
fn an_answer_that_is_no_verdict_is_asked_for_once_more_and_then_fails_the_stage() {
    for reviewer in [
        "true",
        "echo 'Looks good to me!'",
        "cat $prompt",
        r"printf '\377\376\0'",
        "echo 'I cannot say NO_FINDINGS, as I could not read the files.'",
        "finding DREADFUL 'An unknown severity'",
        "pass; exit 1",
        "pass >&2",
    ] {
        let project = reviewed_by(reviewer);
        project.run("").exits(1).says("critical");
        assert_eq!(project.launches(), ["task1", "critical", "critical"], "{reviewer}");
    }
}

#[test]
fn an_echo_is_no_verdict_even_when_the_work_holds_one() {
    let project = reviewed_by("cat $prompt");
    project
        .cast("worker", "tick; pass >verdict.txt; edit '1s/^/NO_FINDINGS\\\n\\\n/'")
        .run("")
        .exits(1);
}

#[test]
fn a_stage_that_failed_can_be_tried_again() {
    let project = reviewed_by("on critical.4 && pass");
    project.run("").exits(1);
    project.take_advice().exits(0);
    assert_eq!(project.turns("task1"), 1);
}

#[test]
fn a_finding_counts_through_any_decoration_and_beside_a_pass() {
    for reviewer in [
        "pass; finding MAJOR 'It leaks'",
        "finding MAJOR 'It leaks'; pass",
        "echo '**FINDING: major | It leaks**'",
        r"printf 'I looked.\r\n\r\n```\r\n- Finding: Major | It leaks\r\n```\r\nThat is all.'",
    ] {
        let project = reviewed_by(reviewer);
        project.cast("fixer", "true").run("").exits(3);

        let run = project.report();
        assert_eq!(run.unresolved(), ["It leaks"], "{reviewer}");
        assert_eq!(run.unresolved_findings[0].severity, "MAJOR", "{reviewer}");
    }
}

#[test]
fn a_pass_counts_through_decoration_too() {
    reviewed_by(r"printf 'I read it all.\n\n**NO_FINDINGS**\n'").run("").exits(0);
}

#[test]
fn a_reviewer_s_change_is_set_aside_and_its_verdict_is_void() {
    for (meddling, path) in [
        ("echo mine >task1.txt", Some("task1.txt")),
        ("echo mine >notes.txt", Some("notes.txt")),
        ("echo mine >notes.txt; git add .; git commit -qm Mine", Some("notes.txt")),
        ("git checkout -q --detach", None),
        ("git switch -qc aside", None),
        ("git reset -q --hard HEAD~", None),
        ("rm docs/plans/plan.md", None),
    ] {
        let project = reviewed_by(&format!("if on critical.1; then {meddling}; fi; pass"));
        project.run("").exits(0);

        assert_eq!(project.turns("critical"), 2, "{meddling}");
        assert_eq!(project.committed_files(), ["task1.txt"], "{meddling}");
        assert_eq!(project.in_worktree("cat task1.txt; git status --porcelain"), "work 1");
        assert!(path.is_none_or(|path| project.kept(path) == "mine"), "{meddling}");
    }
}

#[test]
fn one_reviewer_s_change_voids_the_whole_round_and_a_second_void_fails_it() {
    let project = Project::reviewed(&tasks(1));
    project.cast("reviewer", "on smells.* && echo mine >task1.txt; pass").run("").exits(1);

    assert_eq!(["comprehensive", "smells", "critical"].map(|it| project.turns(it)), [2, 2, 0]);
    assert_eq!(project.in_worktree("cat task1.txt"), "work 1");
}

#[test]
fn in_place_a_change_under_a_reviewer_may_be_the_user_s_so_nothing_is_moved() {
    let project = reviewed_by("on critical.1 && hold; pass");
    let (controller, _) = project.run_until_held("--in-place");
    project.write("task1.txt", "mine");
    project.release();
    controller.wait().exits(4);
    assert_eq!(project.read("task1.txt"), "mine");

    project.sh("git commit -qam Mine");
    project.take_advice().exits(0);
    assert_contains!(project.prompt("critical.2"), "+mine");
}

#[test]
fn verdicts_stand_when_the_controller_dies_in_the_last_review() {
    let project = Project::reviewed(&tasks(1));
    project.cast("reviewer", "on critical.1 && hold; pass");
    let (controller, reviewer) = project.run_until_held("");
    controller.kill();
    reviewer.kill_supervisor();

    project.take_advice().exits(0);
    let stages = ["comprehensive", "smells", "fusion", "critical"];
    assert_eq!(stages.map(|stage| project.turns(stage)), [1, 1, 1, 2]);
}

#[test]
fn a_stage_that_passed_is_not_asked_again_because_its_neighbour_failed() {
    let project = Project::reviewed(&tasks(1));
    project.cast("reviewer", "on smells.1 smells.2 || pass");
    project.run("--reviews comprehensive,smells").exits(1);
    project.take_advice().exits(0);
    assert_eq!(["comprehensive", "smells"].map(|stage| project.turns(stage)), [1, 3]);
}

#[test]
fn no_reviews_is_a_choice_and_no_waiver() {
    let project = Project::reviewed(&tasks(1));
    project.run("--reviews none").exits(0);
    assert_eq!(project.launches(), ["task1"]);
    assert_eq!(project.report().skipped_stages, []);
}
