//! `--qa`: a task is not done until a second agent has read it.

use crate::project::{Project, checked, tasks};

#[test]
fn qa_shows_the_tasks_and_asks_first() {
    let project = Project::new(&tasks(1));
    project.run("--qa").exits(2).says("--yes");
    assert_eq!(project.reports(), []);
}

#[test]
fn qa_is_given_the_report_the_diff_and_the_checks_output() {
    let project = Project::new(&checked(&tasks(2)));
    project.check("echo '7 tests passed'").cast("worker", r#"work; echo "I built part $task.""#);
    project.run("--qa --yes").exits(0);

    assert_eq!(project.launches(), ["task1", "qa1", "task2", "qa2"]);
    for words in ["I built part 2.", "+work 2", "7 tests passed"] {
        assert_contains!(project.prompt("qa2.1"), words);
    }
    assert_lacks!(project.prompt("qa2.1"), "+work 1");
}

#[test]
fn a_finding_sends_the_task_back_and_the_summary_says_why() {
    let project = Project::new(&tasks(1));
    project.cast("qa", "on qa1.3 && pass || finding MAJOR 'It is a stub'");
    let output = project.run("--qa --yes").exits(0);

    assert_contains!(output.stdout, "It is a stub");
    assert_contains!(project.prompt("task1.2"), "It is a stub");
    assert_eq!(project.committed_tasks(), [1]);
}

#[test]
fn after_three_failures_the_run_waits_for_the_user_and_qa_cannot_be_waived() {
    let project = Project::new(&tasks(2));
    project.cast("qa", "on qa1.[1-3] && finding MINOR 'It is a stub' || pass");
    project.run("--qa --yes").exits(4).says("It is a stub");

    let run = project.report();
    assert_eq!((project.turns("task1"), run.states()), (3, vec!["in_progress", "pending"]));
    assert_eq!(project.committed_tasks(), [0; 0]);
    project.exec(&format!("skip {} --reason tired --yes", run.id)).exits(2);
    project.take_advice().exits(0);
}

#[test]
fn qa_with_no_verdict_passes_nothing() {
    let project = Project::new(&tasks(1));
    project.cast("qa", "echo PASS").run("--qa --yes").exits(1);
    assert_eq!(project.launches(), ["task1", "qa1", "qa1"]);
    assert_eq!(project.committed_tasks(), [0; 0]);
}

#[test]
fn what_qa_changes_is_set_aside_and_the_worker_s_change_is_not() {
    let project = Project::new(&tasks(1));
    project.cast("qa", "on qa1.1 && echo mine >task1.txt; pass").run("--qa --yes").exits(0);

    assert_eq!(project.launches(), ["task1", "qa1", "qa1"]);
    assert_eq!([project.committed("task1.txt"), project.kept("task1.txt")], ["work 1", "mine"]);
}
