//! With QA, a task is not done until a fresh reader passes it.

use plan_exec_core::liveness::Situation;
use plan_exec_core::run::{Status, TaskState};

use super::*;

const QA: Actor = Actor::Role(Role::Qa);

fn with_qa() -> World {
    world().with(|config| config.qa = true)
}

#[test]
fn a_failed_task_goes_back_to_the_same_conversation_with_only_the_findings() {
    let mut world = with_qa();
    let report = world.once(QA, act().say(FINDING)).run();

    assert_eq!((report.status, attempts(&report)), (Status::Completed, vec![2, 1]));
    assert_eq!(report.tasks[0].qa_failures, ["The comparison leaks timing"]);
    let again = world.agent_calls(FIRST).remove(1);
    assert!(again.conversation.is_some() && !again.prompt.contains("Add the column"));
    assert!(world.agent_calls(QA).iter().all(|call| call.conversation.is_none()));
}

#[test]
fn an_agent_that_cannot_continue_gets_the_whole_task_again_with_the_findings() {
    let mut world = with_qa().with(forgetful);
    world.once(QA, act().say(FINDING)).run();

    assert_mentions(prompt(&world, FIRST, 1), "Add the column");
    assert_mentions(prompt(&world, FIRST, 1), "leaks timing");
}

#[test]
fn three_failures_stop_the_run_for_the_user() {
    let mut world = with_qa();
    let report = world.always(QA, act().say(FINDING)).run();

    assert_eq!((report.status, report.verdict.situation), (Status::Paused, Situation::QaFailed));
    assert_eq!((report.tasks[0].state, world.launches(QA)), (TaskState::InProgress, 3));

    assert_eq!(world.always(QA, act().work()).follow().status, Status::Completed);
}

#[test]
fn what_qa_changes_is_undone_and_the_workers_change_is_read_again() {
    let mut world = with_qa();
    let report = world.once(QA, act().write("src/task-1.txt", "QA's own").work()).run();

    assert_eq!((world.launches(FIRST), world.launches(QA)), (1, 3));
    assert_mentions(world.file_at(&report.branch, "src/task-1.txt").unwrap(), "draft");
}

#[test]
fn qa_that_gives_no_verdict_passes_nothing() {
    let report = with_qa().always(QA, act().say("Seems fine.")).run();

    assert_eq!(
        (report.verdict.situation, &report.tasks[0].commit),
        (Situation::ReviewFailed, &None)
    );
}
