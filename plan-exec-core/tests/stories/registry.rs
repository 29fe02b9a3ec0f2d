//! Losing records, and retiring them.

use std::assert_matches;

use plan_exec_core::engine::Cleanup;
use plan_exec_core::liveness::Situation;
use plan_exec_core::run::Status;
use plan_exec_core::testing::{Call, Glitch, Mishap};
use plan_exec_core::{Error, Refusal};

use super::*;

fn sweep(world: &mut World, cleanup: Cleanup) -> usize {
    world.call(async |engine, _| engine.cleanup(cleanup).await).unwrap().len()
}

fn apply() -> Cleanup {
    Cleanup { apply: true, ..Cleanup::default() }
}

fn retire(world: &mut World) -> Result<usize, Error> {
    world.call(async |engine, run| {
        Ok(engine.cleanup(Cleanup { run: Some(run), ..apply() }).await?.len())
    })
}

#[test]
fn with_the_registry_gone_a_run_carries_on_from_its_commits_and_waits_for_its_worker() {
    for mut world in [world(), world().in_place()] {
        let controller = world.once(SECOND, slow()).start();
        let lost = world.until(SECOND).report();
        let report = world.crash(controller).suffer(Mishap::DeleteRegistry).run();

        assert_eq!((report.status, report.branch), (Status::Completed, lost.branch));
        assert_eq!((world.launches(FIRST), world.launches(SECOND)), (1, 1));
    }
}

#[test]
fn with_the_worktree_gone_as_well_the_branch_is_enough() {
    let mut world = world();
    world.once(SECOND, bad_key()).run();
    let report = world.suffer(Mishap::DeleteRegistry).suffer(Mishap::DeleteWorktrees).run();

    assert_eq!((report.status, world.launches(FIRST)), (Status::Completed, 1));
}

#[test]
fn an_adopted_branch_is_found_again_by_its_worktree() {
    let mut world = world();
    world.once(FIRST, act().switch("login").work()).once(SECOND, bad_key()).run();
    world.follow();
    let report = world.suffer(Mishap::DeleteRegistry).run();

    assert_eq!((report.status, report.branch.as_str()), (Status::Completed, "login"));
}

#[test]
fn a_controller_whose_record_is_deleted_launches_nothing_more() {
    let mut world = world();
    let controller = world.start();
    world.until(FIRST).suffer(Mishap::DeleteRegistry);

    assert_matches!(world.finish(controller), Err(Error::LostLease(_)));
    assert_eq!(world.advance(HOUR).launches(SECOND), 0);
}

#[test]
fn a_finished_run_leaves_the_default_list_after_a_day_and_a_paused_one_never() {
    let mut world = World::in_situation(Situation::Completed);
    assert!(!world.advance(DAY - MINUTE).report().is_old_news());
    assert!(world.advance(2 * MINUTE).report().is_old_news());

    assert!(!World::in_situation(Situation::Paused).advance(30 * DAY).report().is_old_news());
}

#[test]
fn cleanup_waits_seven_days_previews_unless_applied_and_deletes_only_the_record() {
    let mut world = world();
    let report = world.run();
    assert_eq!(sweep(world.advance(7 * DAY - MINUTE), apply()), 0);

    assert_eq!(sweep(world.advance(2 * MINUTE), Cleanup::default()), 1);
    assert_eq!(sweep(&mut world, apply()), 1);

    let listing = world.spawn(async |engine| engine.list().await);
    assert!(world.finish(listing).unwrap().runs.is_empty());
    assert!(world.file(report.archived_plan.unwrap()).is_some());
}

#[test]
fn cleanup_passes_over_a_failed_run_unless_asked() {
    let mut world = World::in_situation(Situation::TaskFailed);

    assert_eq!(sweep(world.advance(8 * DAY), apply()), 0);
    assert_eq!(sweep(&mut world, Cleanup { include_failed: true, ..apply() }), 1);
}

#[test]
fn naming_a_run_skips_the_wait_but_never_deletes_one_that_is_not_over() {
    assert_eq!(retire(&mut World::in_situation(Situation::Completed)), Ok(1));
    for situation in [Situation::Paused, Situation::Working, Situation::WorkerGone] {
        let refused = retire(&mut World::in_situation(situation));
        assert_matches!(refused, Err(Error::Refused(Refusal::NotOver { .. })));
    }
}

#[test]
fn a_record_survives_a_cleanup_that_races_its_resume() {
    let mut world = world();
    world.once(FIRST, bad_key()).once(FIRST, slow()).run();
    world.advance(8 * DAY).glitch(Call::RemoveRecord, Glitch::DelayCall(MINUTE));
    let cleanup = world
        .spawn(async |engine| engine.cleanup(Cleanup { include_failed: true, ..apply() }).await);

    assert_eq!(world.advance(A_SECOND).follow().status, Status::Completed);
    assert!(world.finish(cleanup).unwrap().is_empty());
}

#[test]
fn a_controller_that_gives_up_its_lease_late_does_not_restart_the_seven_days() {
    let mut world = world();
    let controller = world.start();
    world.until(FIRST).suspend(&controller, 6 * DAY);
    world.call(async |engine, run| engine.cancel(&run, false).await).unwrap();

    assert_eq!(sweep(world.advance(7 * DAY + MINUTE), apply()), 1);
}

#[test]
fn a_record_that_cannot_be_read_for_a_moment_is_not_taken_for_a_lost_one() {
    let mut world = world();
    let failed = world.once(SECOND, bad_key()).run();
    let again = world.glitch(Call::Load, Glitch::Fail).start();

    assert!(world.finish(again).is_err());
    assert_eq!(world.report().id, failed.id);
}
