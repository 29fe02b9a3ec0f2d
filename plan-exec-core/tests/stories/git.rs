//! Only the run's commits count, and no change is ever discarded.

use plan_exec_core::engine::{PlanAnswer, Resume};
use plan_exec_core::liveness::Situation;
use plan_exec_core::run::Status;
use plan_exec_core::testing::Mishap;
use plan_exec_core::{Error, Refusal};

use super::*;

/// The first task is accepted, and the run waits for the user.
fn resting(mut world: World) -> World {
    world.once(SECOND, act().say("BLOCKED: The database is down.")).run();
    world
}

fn with_a_third_task() -> Act {
    act().append(World::PLAN, "\n### Task 3: Log out\n- [ ] End the session\n")
}

#[test]
fn a_run_in_a_worktree_leaves_the_users_checkout_as_it_was() {
    let mut world = world();
    world.user(act().write("README.md", "staged").stage().write("notes.txt", "untracked"));

    assert_eq!(world.run().status, Status::Completed);
    assert_mentions(log(&world), "Left behind in your checkout, uncommitted: README.md");
    assert_eq!(world.log("main"), ["Begin"]);
    assert_eq!(["README.md", World::PLAN].map(|it| world.file(it).unwrap()), ["staged", PLAN]);
}

#[test]
fn a_run_in_place_names_the_branch_that_it_is_on() {
    assert_eq!(world().in_place().run().branch.as_str(), "main");
}

#[test]
fn a_run_in_place_refuses_a_checkout_with_other_changes() {
    let mut world = world().in_place();
    let start = world.user(act().write("notes.txt", "")).start();

    assert_eq!(world.finish(start), Err(Refusal::DirtyCheckout(vec!["notes.txt".into()]).into()));
}

#[test]
fn a_plan_of_the_same_name_in_the_archive_is_not_overwritten() {
    let mut world = world();
    let report = world.user(act().write(ARCHIVED, "last year's").commit()).run();

    assert_eq!(world.file_at(&report.branch, ARCHIVED).unwrap(), "last year's");
    assert!(report.archived_plan.unwrap().ends_with("completed/plan-2.md"));
}

#[test]
fn a_workers_own_commits_are_folded_into_the_tasks_and_kept() {
    let mut world = world();
    let report = world.once(FIRST, act().work().commit()).run();

    assert_eq!(world.log(&report.branch)[2..4], ["Store the hash", "Check it"]);
    assert!(kept(&world, &report, "src/task-1.txt").is_some());
}

#[test]
fn a_commit_that_the_user_makes_while_the_run_rests_stays_as_it_is() {
    let mut world = resting(world());
    let report = world.user_in_worktree(act().write("mine.txt", "").commit()).follow();

    assert_eq!(
        world.log(&report.branch)[2..5],
        ["Store the hash", "Save the work so far", "Check it"]
    );
}

#[test]
fn a_worker_that_switches_branch_stops_the_run_until_that_branch_is_adopted() {
    let mut world = world();
    let moved = world.once(SECOND, act().switch("login").work()).run();
    assert_eq!((moved.verdict.situation, &moved.tasks[1].commit), (Situation::BranchMoved, &None));

    let report = world.follow();
    assert_eq!((report.status, report.branch.as_str()), (Status::Completed, "login"));
    assert_eq!(world.launches(SECOND), 1);
}

#[test]
fn accepted_commits_that_a_worker_drops_come_back_on_resume() {
    let mut world = world();
    let failed = world.once(SECOND, act().reset(1).write("src/other.txt", "its own")).run();
    assert_eq!(failed.verdict.situation, Situation::HistoryRewritten);

    let report = world.follow();
    assert_eq!((report.status, world.launches(FIRST)), (Status::Completed, 1));
    assert_eq!(kept(&world, &report, "src/other.txt").unwrap(), "its own");
}

#[test]
fn a_deleted_worktree_is_not_made_again_until_resume_builds_it_from_the_last_commit() {
    let mut world = resting(world());
    let report = world.suffer(Mishap::DeleteWorktrees).report();
    assert_eq!(world.file(report.worktree.join("README.md")), None);

    assert_eq!((world.follow().status, world.launches(FIRST)), (Status::Completed, 1));
}

#[test]
fn the_users_edit_of_the_plan_must_be_answered_before_anything_runs() {
    for world in [world(), world().in_place()] {
        let mut world = resting(world);
        let start = world.user(with_a_third_task()).start();

        let Err(Error::Refused(Refusal::Situation(verdict))) = world.finish(start) else {
            panic!("{}", world.trace())
        };
        assert_eq!(verdict.situation, Situation::PlanChanged);
    }
}

#[test]
fn adopting_the_users_plan_keeps_accepted_ticks_and_runs_what_is_new() {
    for world in [world(), world().in_place()] {
        let mut world = resting(world);
        world.user(with_a_third_task().replace("make test", "make check"));
        world.resume(Resume {
            plan: Some(PlanAnswer::Adopt),
            retry_task: true,
            ..Resume::default()
        });
        let report = world.advance(HOUR).report();

        assert_eq!((report.status, attempts(&report)), (Status::Completed, vec![1, 1, 1]));
        assert_eq!((world.launches(FIRST), &*report.checks[0].command), (1, "make check"));
    }
}

#[test]
fn restoring_the_plan_in_place_keeps_the_users_version_under_a_ref() {
    let mut world = resting(world().in_place());
    let report = world.user(with_a_third_task()).follow();

    assert_eq!((report.status, report.tasks.len()), (Status::Completed, 2));
    assert_mentions(kept(&world, &report, World::PLAN).unwrap(), "Log out");
}

#[test]
fn a_hook_that_refuses_the_archive_leaves_the_plan_in_place_and_the_run_complete() {
    let mut world = world();
    world.start();
    let report = world.until(CRITICAL).once(Actor::Commit, act().exit(1)).follow();

    assert_eq!((report.status, report.archived_plan), (Status::Completed, None));
    assert!(world.file(report.plan.unwrap()).is_some());
}

#[test]
fn the_users_commit_during_a_paused_review_stays_when_their_uncommitted_file_is_set_aside() {
    let mut world = world().with(|config| config.max_cost = "0.50".parse().ok());
    world.run();
    world.user_in_worktree(act().write("mine.txt", "").commit().write("notes.txt", ""));
    world.resume(Resume { max_cost: "5".parse().ok(), ..Resume::default() });
    let report = world.advance(HOUR).report();

    assert!(world.file_at(&report.branch, "mine.txt").is_some());
    assert!(kept(&world, &report, "notes.txt").is_some());
}

#[test]
fn a_run_whose_plan_the_user_has_archived_and_committed_still_ends() {
    let mut world = world();
    world.once(CRITICAL, bad_key()).run();
    let mut report = world.user_in_worktree(act().rename(World::PLAN, ARCHIVED).commit()).follow();
    if report.verdict.situation == Situation::PlanChanged {
        report = world.follow();
    }

    assert_eq!(report.status, Status::Completed);
}
