//! Tasks side by side.

use std::num::NonZeroUsize;

use plan_exec_core::engine::{PlanAnswer, Resume};
use plan_exec_core::liveness::Situation;
use plan_exec_core::run::{EventKind, Purpose, Status, TaskState};
use plan_exec_core::testing::{Call, Glitch, Mishap};

use super::*;

const THIRD: Actor = Actor::Worker(3);

/// Tasks 1 and 2 are independent, and task 3 needs the first.
fn side_by_side() -> World {
    let plan = PLAN.replace("Check it\n", "Check it\nDepends on: none\n\n");
    World::new(&format!("{plan}\n### Task 3: Log out\nDepends on: 1\n\n- [ ] End the session\n"))
        .with(|config| config.jobs = NonZeroUsize::new(2).unwrap())
}

#[test]
fn independent_tasks_overlap_and_join_in_the_order_in_which_they_finish() {
    let mut world = side_by_side();
    world.once(FIRST, slow()).start();
    let lane = world.until(SECOND).report().tasks.remove(0).worktree.unwrap();
    let report = world.follow();

    assert_eq!(report.status, Status::Completed);
    assert_eq!(world.log(&report.branch)[2..5], ["Check it", "Store the hash", "Log out"]);
    assert_eq!((world.file(lane.join("README.md")), report.kept.len()), (None, 0));
}

#[test]
fn a_free_place_is_filled_before_the_next_task_joins() {
    // With no check or hook to wait for, a join leaves no gap for other errands.
    let task = |number| format!("### Task {number}: Work\nDepends on: none\n- [ ] Do it\n");
    let mut world = World::new(&[1, 2, 3].map(task).concat())
        .without_hooks()
        .with(|config| config.jobs = NonZeroUsize::new(2).unwrap());
    world.always(WORKERS, slow()).start();
    // Both workers end with no controller, so the next one finds two tasks ready to join.
    world.until(SECOND).suffer(Mishap::Crash).advance(60 * MINUTE).follow();

    let milestones = world.events().into_iter().filter_map(|event| match event.kind {
        EventKind::Launched { purpose: Purpose::Agent { role: Role::Worker, .. }, .. } => {
            Some("launch")
        }
        EventKind::TaskAccepted { .. } => Some("join"),
        _ => None,
    });
    assert_eq!(Vec::from_iter(milestones), ["launch", "launch", "join", "launch", "join", "join"]);
}

#[test]
fn a_task_that_conflicts_is_done_again_on_the_new_tip_and_its_first_try_is_kept() {
    let mut world = side_by_side();
    world.once(FIRST, act().write("README.md", "first\n").work());
    let report = world.once(SECOND, act().write("README.md", "second\n").wait(MINUTE).work()).run();

    assert_eq!((report.status, attempts(&report)), (Status::Completed, vec![1, 2, 1]));
    assert_eq!(world.file_at(&report.branch, "README.md").unwrap(), "first\n");
    assert_eq!(kept(&world, &report, "README.md").unwrap(), "second\n");
}

#[test]
fn a_blocked_task_holds_back_only_what_depends_on_it() {
    let mut world = side_by_side();
    let blocked = world.once(FIRST, act().say("BLOCKED: no database")).run();

    assert_eq!(
        (blocked.verdict.situation, blocked.tasks[1].state),
        (Situation::Blocked, TaskState::Done)
    );
    assert_eq!(world.launches(THIRD), 0);
    assert_eq!(world.follow().status, Status::Completed);
}

#[test]
fn a_new_controller_attaches_to_every_worker() {
    let mut world = side_by_side();
    world.always(WORKERS, slow()).start();
    assert_eq!(world.until(SECOND).suffer(Mishap::Crash).report().operations.len(), 2);

    assert_eq!((world.follow().status, world.launches(WORKERS)), (Status::Completed, 3));
}

#[test]
fn a_cancel_stops_every_worker() {
    let mut world = side_by_side();
    world.always(WORKERS, slow()).start();
    let run =
        world.until(SECOND).call(async |engine, run| engine.cancel(&run, false).await).unwrap();

    assert_eq!((run.status(), run.operations().count()), (Status::Cancelled, 0));
}

#[test]
fn checked_work_survives_a_failure_to_move_it_onto_the_new_tip() {
    let mut world = side_by_side();
    world.once(SECOND, act().write("src/mine.txt", "mine").wait(MINUTE).work());
    assert_eq!(world.glitch(Call::Apply, Glitch::Fail).run().status, Status::Failed);

    let report = world.follow();
    assert_eq!(report.status, Status::Completed);
    let on_branch = world.file_at(&report.branch, "src/mine.txt");
    assert_eq!(on_branch.or(kept(&world, &report, "src/mine.txt")).unwrap(), "mine");
}

#[test]
fn a_crash_does_not_retry_a_task_that_waits_for_the_user() {
    let mut world = side_by_side().with(forgetful);
    world.always(FIRST, act()).once(SECOND, slow()).start();
    let report = world.advance(MINUTE).suffer(Mishap::Crash).follow();

    assert_eq!((report.verdict.situation, world.launches(FIRST)), (Situation::TaskFailed, 2));
}

#[test]
fn a_worktree_whose_work_cannot_be_set_aside_stays_and_is_not_used_again() {
    let mut world = side_by_side();
    world.always(WORKERS, act().write("src/mine.txt", "mine").say("BLOCKED: no database"));
    let first = world.run().tasks.remove(0).worktree.unwrap();

    world.user(act().append(World::PLAN, "\nA note.\n")).glitch(Call::SetAside, Glitch::Fail);
    let adopt = Resume { plan: Some(PlanAnswer::Adopt), retry_task: true, ..Resume::default() };
    let resumed = world.resume(adopt);
    world.finish(resumed).unwrap();

    let mut report = world.report();
    assert_mentions(report.warnings.concat(), first.as_str());
    assert_eq!(world.file(first.join("src/mine.txt")).unwrap(), "mine");
    assert_ne!(report.tasks.remove(0).worktree.unwrap(), first);
}

#[test]
fn without_the_registry_a_lane_on_a_branch_of_its_own_is_not_taken_for_the_run() {
    let mut world = side_by_side();
    let lost = world.once(FIRST, act().switch("a-side-branch").work()).run();
    let report = world.suffer(Mishap::DeleteRegistry).run();

    assert_eq!((report.status, report.branch), (Status::Completed, lost.branch));
    assert_eq!(world.launches(SECOND), 1);
}
