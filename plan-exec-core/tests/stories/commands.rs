//! What another terminal can ask of a run.

use std::assert_matches;

use plan_exec_core::engine::{Resume, Steered};
use plan_exec_core::liveness::Situation;
use plan_exec_core::run::Status;
use plan_exec_core::testing::{Call, Glitch, Mishap};
use plan_exec_core::{Error, Refusal};

use super::*;

fn cancel(world: &mut World, force: bool) -> Status {
    world.call(async move |engine, run| engine.cancel(&run, force).await).unwrap().status()
}

fn steer(world: &mut World) -> Steered {
    world.call(async |engine, run| engine.steer(&run, "Use argon2.".into()).await).unwrap()
}

#[test]
fn a_pause_lets_the_worker_finish_and_its_work_is_judged_on_resume() {
    let mut world = world();
    let controller = world.once(FIRST, slow()).start();
    world
        .until(FIRST)
        .call(async |engine, run| engine.pause(&run, Some("Use argon2.".into())).await)
        .unwrap();

    assert_eq!(world.finish(controller).unwrap().status(), Status::Paused);
    assert_eq!(attempts(&world.report()), [0, 0]);

    assert_eq!((world.follow().status, world.launches(FIRST)), (Status::Completed, 1));
    assert_mentions(prompt(&world, SECOND, 0), "Use argon2.");
}

#[test]
fn an_interrupt_returns_only_once_the_worker_is_gone_and_costs_no_attempt() {
    let mut world = world();
    let controller = world.once(FIRST, act().leave_child().wait(10 * MINUTE)).start();
    let run = world.until(FIRST).advance(MINUTE).interrupt(&controller).finish(controller).unwrap();

    assert_eq!((run.status(), run.operations().count()), (Status::Paused, 0));
    assert_eq!(attempts(&world.follow()), [1, 1]);
}

#[test]
fn a_cancel_reaches_a_live_controller_at_once() {
    let mut world = world();
    let controller = world.once(FIRST, slow()).start();
    let asked_at = world.until(FIRST).now();

    assert_eq!(cancel(&mut world, false), Status::Cancelled);
    assert_eq!(world.finish(controller).unwrap().status(), Status::Cancelled);
    assert!(world.now() < asked_at + A_SECOND);
}

#[test]
fn a_cancel_that_overtakes_the_launch_still_stops_it() {
    for glitch in [Glitch::DelayCall(MINUTE), Glitch::DelayReply(MINUTE)] {
        let mut world = world();
        let controller = world.once(FIRST, slow()).start();
        world.until(CHECK).glitch(Call::Launch, glitch).advance(MINUTE / 2);

        assert_eq!(cancel(&mut world, false), Status::Cancelled);
        let run = world.finish(controller).unwrap();
        assert_eq!(world.advance(HOUR).file(run.plan_path().unwrap()).unwrap(), PLAN);
    }
}

#[test]
fn neither_a_late_success_nor_a_resume_nor_a_skip_revives_a_cancelled_run() {
    let mut world = world();
    let controller = world.start();
    world.until(CRITICAL);
    world.suspend(&controller, MINUTE).advance(MINUTE / 2);
    assert_eq!(cancel(&mut world, false), Status::Cancelled);

    assert_eq!(world.finish(controller).unwrap().status(), Status::Cancelled);
    let resumed = world.resume(Resume::default());
    assert_matches!(world.finish(resumed), Err(Error::Refused(Refusal::Ended { .. })));
    let skipped = world.call(async |engine, run| engine.skip(&run, "late").await.map(drop));
    assert_matches!(skipped, Err(Error::Refused(Refusal::Ended { .. })));
}

#[test]
fn without_proof_only_force_cancels_and_the_claim_keeps_the_next_run_out() {
    let mut world = world().in_place();
    let controller = world.once(FIRST, slow()).start();
    world.until(FIRST).crash(controller).suffer(Mishap::LoseTrack);

    assert_eq!(cancel(&mut world, false), Status::CancelPending);
    assert_eq!(cancel(&mut world, true), Status::Cancelled);
    let again = world.start();
    assert_matches!(world.finish(again), Err(Error::Refused(Refusal::CheckoutClaimed { .. })));
}

#[test]
fn a_note_goes_to_a_running_agent_that_can_take_it() {
    let mut world = world();
    world.start();

    assert_eq!(steer(world.until(FIRST)), Steered::Live);
    world.follow();
    assert!(!prompt(&world, SECOND, 0).contains("argon2"));
}

#[test]
fn otherwise_it_goes_into_the_next_prompt_and_no_later_one() {
    let mut world = world().with(forgetful);
    world.start();

    assert_eq!(steer(world.until(CHECK)), Steered::NextPrompt);
    world.follow();
    assert_eq!([FIRST, SECOND].map(|it| prompt(&world, it, 0).contains("argon2")), [true, false]);
}

#[test]
fn reconcile_resets_only_a_run_that_is_provably_abandoned_and_launches_nothing() {
    let reconcile =
        |world: &mut World| world.call(async |engine, _| engine.reconcile().await).unwrap().len();
    let mut world = world();
    let controller = world.start();

    assert_eq!(reconcile(world.until(FIRST)), 0);
    assert_eq!(reconcile(world.crash(controller)), 0);
    assert_eq!(reconcile(world.advance(MINUTE)), 1);
    assert_eq!((world.report().status, world.launches(CHECK)), (Status::Failed, 1));
    assert_eq!(reconcile(&mut World::in_situation(Situation::CancelStranded)), 0);
}

#[test]
fn running_the_plan_again_continues_its_run() {
    let mut world = world();
    let failed = world.once(SECOND, bad_key()).run();
    let report = world.run();

    assert_eq!(
        (report.id, report.status, world.launches(FIRST)),
        (failed.id, Status::Completed, 1)
    );
}

#[test]
fn a_note_that_no_agent_is_left_to_get_is_named_at_the_end() {
    let mut world = world();
    world.once(SECOND, slow()).start();
    let note = Some("Remember the index".to_owned());
    world.until(SECOND).call(async |engine, run| engine.pause(&run, note).await).unwrap();

    assert_eq!(world.follow().warnings, ["A note came too late for any agent: Remember the index"]);
}

#[test]
fn running_a_finished_plan_again_names_the_branch_that_has_it() {
    let mut world = world();
    let first = world.run();

    assert_mentions(world.advance(MINUTE).run().warnings.concat(), first.branch.as_str());
}

#[test]
fn an_interrupted_controller_and_a_cancel_do_not_wake_each_other_for_ever() {
    let mut world = world();
    let controller = world.once(FIRST, slow()).start();
    world
        .until(FIRST)
        .glitch(Call::Stop, Glitch::Fail)
        .interrupt(&controller)
        .advance(A_SECOND / 10);

    let cancelled = world.call(async |engine, run| engine.cancel(&run, false).await);
    assert_eq!(cancelled.unwrap().status(), Status::Cancelled);
}
