//! Never two writers, and nothing done twice, whatever dies.

use std::assert_matches;

use jiff::SignedDuration;
use plan_exec_core::engine::Resume;
use plan_exec_core::liveness::{Group, Situation};
use plan_exec_core::run::Status;
use plan_exec_core::testing::{Call, Glitch, Mishap};
use plan_exec_core::{Error, Refusal};

use super::*;

/// The controller is dead, and the first worker is not.
fn unattended() -> World {
    let mut world = world();
    let controller = world.once(FIRST, slow()).start();
    world.until(FIRST).crash(controller);
    world
}

fn resume(world: &mut World, how: Resume) -> Result<Status, Error> {
    let controller = world.resume(how);
    world.finish(controller).map(|run| run.status())
}

#[test]
fn a_crash_in_any_second_of_a_run_repeats_no_agent() {
    for second in 0.. {
        let mut world = world();
        world.once(CRITICAL, act().say(FINDING)).start();
        if world.advance(second * A_SECOND).suffer(Mishap::Crash).report().status.is_final() {
            return assert!(second > 15);
        }
        let report = world.follow();
        assert_eq!((report.status, report.spending.launches), (Status::Completed, 8));
    }
}

#[test]
fn a_launch_whose_reply_is_lost_starts_one_writer() {
    for glitch in [Glitch::LoseReply, Glitch::CrashAfter] {
        for (before, writer) in [(CHECK, FIRST), (CRITICAL, FIXER)] {
            let mut world = world();
            world.once(CRITICAL, act().say(FINDING)).start();
            world.until(before).glitch(Call::Launch, glitch).until(writer);

            assert_eq!((world.follow().status, world.launches(writer)), (Status::Completed, 1));
        }
    }
}

#[test]
fn a_launch_that_arrives_after_its_controller_was_replaced_starts_nothing() {
    let mut world = world();
    let stalled = world.start();
    world.until(CHECK).glitch(Call::Launch, Glitch::StallBefore(5 * MINUTE)).advance(MINUTE);
    assert_eq!(world.report().verdict.situation, Situation::ControllerStalled);

    assert_eq!(world.follow().status, Status::Completed);
    assert_matches!(world.finish(stalled), Err(Error::LostLease(_)));
    assert_eq!(world.launches(FIRST), 1);
}

#[test]
fn a_write_from_a_replaced_controller_is_fenced_out() {
    let mut world = world();
    let stalled = world.once(SECOND, slow()).start();
    world.until(FIRST).glitch(Call::Stage, Glitch::StallBefore(5 * MINUTE)).advance(MINUTE);

    assert_eq!(world.follow().status, Status::Completed);
    assert_matches!(world.finish(stalled), Err(Error::LostLease(_)));
    assert_mentions(world.trace(), "cannot Stage: another process has taken over");
}

#[test]
fn status_stops_saying_live_the_moment_the_controller_dies() {
    let mut world = world();
    let controller = world.start();
    assert_eq!(world.until(FIRST).report().verdict.group, Group::Live);
    assert_eq!(world.crash(controller).report().verdict.situation, Situation::Unattended);
    assert_eq!(world.advance(MINUTE).report().verdict.group, Group::Abandoned);
}

#[test]
fn of_two_starts_one_wins_and_the_other_is_refused() {
    let mut world = world();
    let (first, second) = (world.start(), world.start());

    assert_matches!(world.finish(second), Err(Error::Refused(Refusal::Situation(_))));
    assert_eq!(world.finish(first).unwrap().status(), Status::Completed);
}

#[test]
fn a_worker_that_outlives_its_supervisor_is_stopped_before_the_next_starts() {
    let mut world = unattended();
    let report = world.suffer(Mishap::KillSupervisors).follow();

    assert_eq!((attempts(&report), world.launches(FIRST)), (vec![1, 1], 2));
    assert_mentions(world.trace(), "kills what is left");
}

#[test]
fn a_worker_whose_result_is_deleted_is_judged_by_its_files() {
    let mut world = unattended();
    world.advance(HOUR).suffer(Mishap::DeleteOperationDirectories);

    assert_eq!((world.follow().status, world.launches(FIRST)), (Status::Completed, 1));
}

#[test]
fn neither_a_missing_directory_nor_a_week_proves_a_worker_gone() {
    let mut world = unattended();
    world.suffer(Mishap::LoseTrack).advance(7 * DAY);

    assert_eq!(resume(&mut world, Resume::default()), Ok(Status::Failed));
    assert_eq!(
        (world.report().verdict.situation, world.launches(FIRST)),
        (Situation::Unprovable, 1)
    );
    assert_eq!(world.follow().status, Status::Cancelled);
}

#[test]
fn a_reboot_proves_it() {
    let mut world = unattended();

    assert_eq!(
        world.suffer(Mishap::LoseTrack).suffer(Mishap::Reboot).follow().status,
        Status::Completed
    );
}

#[test]
fn a_bridge_that_keeps_failing_fails_the_run_which_keeps_its_worker() {
    let mut world = unattended();
    for _ in 0..3 {
        world.glitch(Call::Wait, Glitch::Fail);
    }
    let failed = world.follow();
    assert_eq!((failed.status, failed.operations.len()), (Status::Failed, 1));

    assert_eq!((world.follow().status, world.launches(FIRST)), (Status::Completed, 1));
}

#[test]
fn a_host_that_shares_our_first_label_is_another_machine_until_the_user_says_otherwise() {
    let mut world = unattended();
    world.suffer(Mishap::RenameHost("build.b.example".into()));
    let same_machine = Resume { same_machine: true, ..Resume::default() };
    assert!(resume(&mut world, same_machine.clone()).is_err(), "its lease is still beating");

    assert_eq!(world.advance(MINUTE).report().verdict.situation, Situation::OtherMachine);
    assert!(resume(&mut world, Resume::default()).is_err());
    assert_eq!(resume(&mut world, same_machine), Ok(Status::Completed));
    assert_eq!(world.launches(FIRST), 1);
}

#[test]
fn a_reused_pid_holds_the_lease_only_until_it_goes_stale() {
    let mut world = unattended();
    assert_eq!(world.suffer(Mishap::ReusePids).report().verdict.group, Group::Live);

    assert_eq!(world.advance(MINUTE / 2).follow().status, Status::Completed);
}

#[test]
fn a_clock_that_jumps_stops_no_worker() {
    for hours in [-24, 24] {
        let mut world = world();
        let controller = world.once(FIRST, slow()).start();
        world.until(FIRST).suffer(Mishap::MoveClock(SignedDuration::from_hours(hours)));

        assert_eq!(world.advance(MINUTE).report().verdict.group, Group::Live);
        assert_eq!(world.finish(controller).unwrap().status(), Status::Completed);
        assert_eq!(world.launches(FIRST), 1);
    }
}

#[test]
fn a_save_that_fails_launches_nothing_and_tells_of_nothing() {
    let mut world = world();
    let controller = world.start();
    world.until(CHECK).glitch(Call::Swap, Glitch::Fail);

    assert_matches!(world.finish(controller), Err(Error::Port(_)));
    assert!(!log(&world).contains("Task 1") && world.launches(FIRST) == 0);
    assert_eq!(world.follow().status, Status::Completed);
}

#[test]
fn a_crash_at_any_step_of_the_archive_gives_one_commit() {
    for call in [Call::MoveFile, Call::Stage, Call::Launch] {
        for glitch in [Glitch::CrashBefore, Glitch::CrashAfter] {
            let mut world = world().in_place();
            world.start();
            world.until(CRITICAL);
            if call == Call::Stage {
                // Finalize stages first.
                world.glitch(call, Glitch::DelayCall(A_SECOND));
            }
            world.glitch(call, glitch);

            assert_eq!(world.advance(HOUR).follow().status, Status::Completed);
            assert_eq!(world.log("main")[3..], ["Check it", "chore: archive plan.md"]);
        }
    }
}
