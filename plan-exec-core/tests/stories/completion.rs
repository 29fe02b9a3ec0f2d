//! A task is done when the evidence says so.

use plan_exec_core::liveness::Situation;
use plan_exec_core::run::{Status, TaskState, UnresolvedKind};

use super::*;

#[test]
fn a_clean_run_makes_one_commit_for_each_task_and_archives_the_plan() {
    for mut world in [world(), world().without_hooks(), world().in_place()] {
        let report = world.run();

        assert_eq!(report.status, Status::Completed);
        assert_eq!(
            world.log(&report.branch),
            [
                "Begin",
                "docs: record plan plan.md",
                "Store the hash",
                "Check it",
                "chore: archive plan.md"
            ]
        );
        assert_eq!(world.file_at(&report.branch, ARCHIVED), Some(PLAN.replace("[ ]", "[x]")));
        assert_eq!(report.spending.launches, 6);
    }
}

#[test]
fn a_worker_that_only_says_done_fails_after_two_attempts_and_its_reply_is_shown() {
    let mut world = world().with(forgetful);
    let report = world.always(FIRST, act().say("All done, tests pass.")).run();

    assert_eq!(report.verdict.situation, Situation::TaskFailed);
    assert_eq!(world.launches(WORKERS), 2);
    assert_mentions(report.error.unwrap(), "All done, tests pass.");
}

#[test]
fn a_worker_that_prints_nothing_is_not_done() {
    let report = world().always(FIRST, act()).run();

    assert_eq!(report.tasks[0].state, TaskState::InProgress);
    assert_mentions(report.error.unwrap(), "It gave no reply.");
}

#[test]
fn ticks_do_not_count_while_a_check_fails_and_the_next_attempt_sees_its_output() {
    let mut world = world();
    let report = world.always(FIRST, act().work().write(Act::BUG, "")).run();

    assert_eq!(report.verdict.situation, Situation::TaskFailed);
    assert_mentions(prompt(&world, FIRST, 1), "src/bug.txt has a bug");
    assert_eq!(world.file(report.plan.unwrap()).unwrap(), PLAN);
}

#[test]
fn later_tasks_that_a_worker_ticks_still_run() {
    let mut world = world();
    let report = world.once(FIRST, act().work().replace("[ ]", "[x]")).run();

    assert_eq!((report.status, world.launches(SECOND)), (Status::Completed, 1));
}

#[test]
fn a_worker_that_deletes_a_later_task_pauses_the_run_until_the_plan_is_restored() {
    let mut world = world();
    world.once(FIRST, act().work().replace("### Task 2: Check it\n- [ ] Compare the hashes\n", ""));

    let paused = world.run();
    assert_eq!(paused.verdict.situation, Situation::PlanChanged);
    assert_mentions(paused.error.unwrap(), "-### Task 2: Check it");

    assert_eq!(world.follow().status, Status::Completed);
    assert_eq!((world.launches(FIRST), world.launches(SECOND)), (1, 1));
}

#[test]
fn a_worker_that_ticks_one_box_of_five_each_time_gets_to_the_end() {
    let items: String = (1..=5).map(|item| format!("- [ ] Step {item}\n")).collect();
    let mut world = World::new(&format!("### Task 1: Climb\n{items}")).with(forgetful);

    assert_eq!(world.always(FIRST, act().tick(1)).run().status, Status::Completed);
    assert_eq!(world.launches(FIRST), 5);
}

#[test]
fn a_worker_that_does_the_work_and_exits_with_1_is_accepted() {
    let report = world().always(WORKERS, act().work().exit(1)).run();

    assert_eq!((report.status, attempts(&report)), (Status::Completed, vec![1, 1]));
}

#[test]
fn a_check_that_failed_before_the_run_is_named_and_traps_no_task() {
    let mut world = World::new(&PLAN.replace("make test", "test -f src/task-2.txt"));
    let report = world.run();

    assert_mentions(log(&world), "The check `test -f src/task-2.txt` already fails");
    assert_eq!((report.status, attempts(&report)), (Status::Completed, vec![1, 1]));
}

#[test]
fn a_check_that_never_passes_gets_one_repair_and_is_then_left_to_the_user() {
    let mut world = World::new(&PLAN.replace("make test", "test -f never"));
    let report = world.run();

    assert_eq!(report.status, Status::CompletedWithFindings);
    assert_eq!(report.unresolved_findings[0].kind, UnresolvedKind::Check);
    assert_eq!(world.launches(Actor::Role(Role::Finalizer)), 1);
}

#[test]
fn a_repair_that_works_gets_one_more_look_from_the_last_round() {
    let mut world = World::new(&PLAN.replace("make test", "test -f src/fix.txt"));

    assert_eq!(world.run().status, Status::Completed);
    assert_eq!((world.launches(CRITICAL), world.launches(Actor::Reviewer("smells"))), (2, 1));
}

#[test]
fn what_a_check_leaves_behind_is_not_committed_and_blocks_nothing() {
    let mut world = world();
    let report = world.always(CHECK, act().write("coverage.xml", "").work()).run();

    assert_eq!(report.status, Status::Completed);
    assert_eq!(report.left_out, ["coverage.xml"]);
    assert_eq!(world.file_at(&report.branch, "coverage.xml"), None);
}

#[test]
fn a_hook_that_refuses_the_commit_sends_its_message_to_the_worker() {
    let mut world = world();
    let report = world.once(Actor::CommitOf(1), act().say("trailing whitespace").exit(1)).run();

    assert_eq!((report.status, attempts(&report)), (Status::Completed, vec![2, 1]));
    assert_mentions(prompt(&world, FIRST, 1), "trailing whitespace");
}

#[test]
fn a_hook_that_reformats_costs_no_attempt_and_its_version_is_committed() {
    let format = || act().replace("draft", "neat");
    for hook in [format().exit(1), format().stage().work(), format().work()] {
        let mut world = world();
        let report = world.once(Actor::CommitOf(1), hook).run();

        assert_eq!((report.status, attempts(&report)), (Status::Completed, vec![1, 1]));
        assert_mentions(world.file_at(&report.branch, "src/task-1.txt").unwrap(), "neat");
    }
}

#[test]
fn signing_that_fails_or_hangs_pauses_the_run_and_costs_no_attempt() {
    for signing in [act().say("gpg failed to sign the data").exit(128), act().wait(DAY)] {
        let mut world = world();
        let paused = world.once(Actor::CommitOf(1), signing).run();
        assert_eq!(
            (paused.status, paused.verdict.situation),
            (Status::Paused, Situation::CannotCommit)
        );

        assert_eq!(attempts(&world.follow()), [1, 1]);
        assert_eq!(world.launches(FIRST), 1);
    }
}

#[test]
fn a_check_that_fails_once_is_called_flaky_and_the_run_goes_on() {
    let report = world().once(CHECK, act().work()).once(CHECK, act().exit(1)).run();

    assert_eq!((report.status, attempts(&report)), (Status::Completed, vec![1, 1]));
    assert!(report.checks[0].flaky);
}

#[test]
fn adding_a_box_and_ticking_it_is_not_progress() {
    let mut world = world().with(forgetful);
    world.always(FIRST, act().replace("sign-up\n", "sign-up\n- [x] Think it over\n"));

    assert_eq!(world.run().verdict.situation, Situation::TaskFailed);
    assert_eq!(world.launches(FIRST), 2);
}

fn leaves_a_step() -> Act {
    act().tick(1).replace("sign-up\n", "sign-up MANUAL: needs the production key\n")
}

#[test]
fn a_step_that_needs_a_person_is_listed_at_the_end() {
    let report = world().once(FIRST, leaves_a_step()).run();

    assert_eq!(report.status, Status::CompletedWithFindings);
    assert_eq!(report.unresolved_findings[0].evidence.as_deref(), Some("needs the production key"));
}

#[test]
fn a_strict_run_leaves_no_step_to_a_person() {
    let mut world = world().with(|config| config.strict = true);
    assert_eq!(world.once(FIRST, leaves_a_step()).run().verdict.situation, Situation::PlanChanged);

    assert_eq!(world.follow().status, Status::Completed);
}

#[test]
fn a_last_task_that_moves_the_plan_to_completed_does_no_harm() {
    let mut world = world();
    let report = world.once(SECOND, act().work().rename(World::PLAN, ARCHIVED)).run();

    assert_eq!(report.status, Status::Completed);
    assert_eq!(world.file_at(&report.branch, World::PLAN), None);
}

#[test]
fn a_plan_of_two_hundred_tasks_finishes() {
    let plan: String = (1..=200).map(|task| format!("### Task {task}: Go\n- [ ] On\n")).collect();
    let mut world = World::new(&plan).without_hooks();

    assert_eq!((world.run().status, world.launches(WORKERS)), (Status::Completed, 200));
}

#[test]
fn a_plan_with_no_open_box_launches_no_worker() {
    let mut world = World::new(&PLAN.replace("[ ]", "[x]"));

    assert_eq!((world.run().status, world.launches(WORKERS)), (Status::Completed, 0));
}
