//! Who gets another try, and what it costs.

use std::assert_matches;

use plan_exec_core::engine::Resume;
use plan_exec_core::liveness::Situation;
use plan_exec_core::run::Status;
use plan_exec_core::testing::Mishap;
use plan_exec_core::{Error, Refusal};

use super::*;

#[test]
fn a_worker_that_forgot_to_tick_is_reminded_in_its_own_conversation_at_no_cost() {
    let mut world = world();
    let report = world.once(FIRST, act().write("src/task-1.txt", "")).run();

    assert_eq!(attempts(&report), [1, 1]);
    let calls = world.agent_calls(FIRST);
    assert_eq!(
        calls.iter().map(|call| call.conversation.is_some()).collect::<Vec<_>>(),
        [false, true]
    );
}

#[test]
fn each_attempt_has_one_reminder() {
    let mut world = world();
    let report = world.always(FIRST, act().say("Done.")).run();

    assert_eq!((attempts(&report), world.launches(FIRST)), (vec![2, 0], 4));
}

#[test]
fn a_stronger_profile_takes_over_after_a_failed_attempt_and_only_for_that_task() {
    let mut world = world().with(forgetful).with(|config| {
        let worker = Profile { escalate: Some("deep".into()), ..model("small") };
        config.profiles.extend([("worker".into(), worker), ("deep".into(), model("large"))]);
    });
    world.once(FIRST, act()).run();

    let models: Vec<_> =
        world.agent_calls(WORKERS).into_iter().flat_map(|call| call.model).collect();
    assert_eq!(models, ["small", "large", "small"]);
}

#[test]
fn a_crash_refills_no_attempts() {
    let mut world = world().with(forgetful);
    world.always(FIRST, act()).start();
    world.until(FIRST).until(FIRST).suffer(Mishap::Crash);

    assert_eq!(world.follow().verdict.situation, Situation::TaskFailed);
    assert_eq!(world.launches(FIRST), 2);
}

#[test]
fn resuming_a_failed_task_refills_its_attempts() {
    let mut world = world().with(forgetful);
    world.always(FIRST, act()).run();

    assert_eq!(world.follow().verdict.situation, Situation::TaskFailed);
    assert_eq!(world.launches(FIRST), 4);
}

#[test]
fn a_silent_worker_is_stopped_at_the_idle_limit_and_judged_like_any_other() {
    let mut world = world();
    let report = world.once(FIRST, act().work().wait(DAY)).run();

    assert_mentions(log(&world), "went silent and was stopped");
    assert_eq!((report.status, attempts(&report)), (Status::Completed, vec![1, 1]));
}

#[test]
fn a_worker_that_is_killed_again_and_again_costs_no_attempt_and_still_comes_to_an_end() {
    let mut world = world();
    let report = world.always(FIRST, act().end(Ending::Signalled(9))).run();

    assert_eq!((report.status, attempts(&report)), (Status::Failed, vec![0, 0]));
    assert_eq!(world.launches(FIRST), 10);
}

#[test]
fn a_blocked_worker_is_not_launched_again_until_the_user_says_so() {
    let mut world = world();
    let blocked = world.once(FIRST, act().say("BLOCKED: The database is down.")).run();
    assert_mentions(blocked.verdict.summary, "The database is down.");

    let plain = world.resume(Resume::default());
    assert_matches!(world.finish(plain), Err(Error::Refused(Refusal::Situation(_))));
    assert_eq!(world.launches(FIRST), 1);

    assert_eq!(attempts(&world.follow()), [1, 1]);
}

#[test]
fn the_spending_cap_pauses_before_the_next_agent_and_names_a_higher_one() {
    let mut world = world().with(|config| config.max_cost = "0.25".parse().ok());
    let paused = world.run();
    assert_eq!((paused.verdict.situation, world.launches(WORKERS)), (Situation::SpendingCap, 1));
    assert_mentions(paused.verdict.next.unwrap().to_string(), "--max-cost 1");

    let higher = world.resume(Resume { max_cost: "5".parse().ok(), ..Resume::default() });
    assert_eq!(world.finish(higher).unwrap().status(), Status::Completed);
    assert_eq!(world.report().cost, "1.50".parse().ok());
}

#[test]
fn a_cap_is_refused_for_an_agent_that_names_no_price() {
    let mut world = world().with(forgetful).with(|config| config.max_cost = "5".parse().ok());
    let start = world.start();

    assert_matches!(world.finish(start), Err(Error::Refused(Refusal::Config(_))));
}
