//! A provider's fault says nothing about the task.

use plan_exec_core::engine::Resume;
use plan_exec_core::liveness::Situation;
use plan_exec_core::run::{EventKind, ModelOverride, Status};

use super::*;

fn usage_limit(world: &World, lifts_in: Duration) -> Act {
    let (message, resets_at) = ("limit reached".into(), world.now() + lifts_in);
    act().end(Ending::Fault(Fault::UsageLimit { message, resets_at }))
}

#[test]
fn a_bad_key_fails_the_run_at_once_and_costs_no_attempt() {
    let mut world = world();
    let report = world.always(WORKERS, bad_key()).run();

    assert_eq!(report.verdict.situation, Situation::ProviderFailed);
    assert_eq!((attempts(&report), world.launches(WORKERS)), (vec![0, 0], 1));
}

#[test]
fn a_model_given_to_resume_lasts_for_one_launch() {
    let mut world = world().with(|config| config.model = Some("usual".into()));
    world.once(FIRST, bad_key()).run();

    let model = Some(ModelOverride::Named("other".into()));
    let resumed = world.resume(Resume { model, ..Resume::default() });
    world.finish(resumed).unwrap();

    let models: Vec<_> =
        world.agent_calls(WORKERS).into_iter().flat_map(|call| call.model).collect();
    assert_eq!(models, ["usual", "other", "usual"]);
}

#[test]
fn a_kept_model_replaces_a_retired_one_in_every_part_that_used_it() {
    let mut world = world().with(|config| {
        config.model = Some("retired".into());
        config.profiles.insert("critical".into(), model("strong"));
    });
    world.always(Actor::Model("retired"), bad_key()).run();

    let model = Some(ModelOverride::Named("new".into()));
    let resumed = world.resume(Resume { model, keep_model: true, ..Resume::default() });

    assert_eq!(world.finish(resumed).unwrap().status(), Status::Completed);
    let launches = ["retired", "new", "strong"].map(|name| world.launches(Actor::Model(name)));
    assert_eq!(launches, [1, 5, 1]);
}

#[test]
fn a_fallback_takes_over_from_a_model_that_cannot_be_used() {
    let mut world = world().with(|config| {
        let worker = Profile { fallback: vec!["spare".into()], ..model("retired") };
        config.profiles.extend([("worker".into(), worker), ("spare".into(), model("spare"))]);
    });
    let report = world.always(Actor::Model("retired"), bad_key()).run();

    assert_eq!((report.status, attempts(&report)), (Status::Completed, vec![1, 1]));
    assert_eq!(world.launches(Actor::Model("spare")), 2);
}

#[test]
fn an_overload_is_waited_out_with_doubling_pauses_and_costs_no_attempt() {
    let mut world = world();
    let report =
        world.once(FIRST, overload()).once(FIRST, overload()).once(FIRST, overload()).run();

    let waits = world.events().into_iter().filter_map(|event| match event.kind {
        EventKind::Waiting(wait) => Some(wait.until.duration_since(wait.since).as_secs()),
        _ => None,
    });
    assert_eq!(waits.collect::<Vec<_>>(), [1, 2, 4]);
    assert_eq!((report.status, attempts(&report)), (Status::Completed, vec![1, 1]));
}

#[test]
fn an_outage_that_outlasts_its_limit_fails_the_run() {
    let mut world = world().with(|config| config.limits.outage_timeout = 5 * MINUTE);
    let report = world.always(FIRST, overload()).run();

    assert_eq!(
        (report.verdict.situation, attempts(&report)),
        (Situation::ProviderFailed, vec![0, 0])
    );
    assert!(report.updated_at >= report.created_at + 5 * MINUTE);
}

#[test]
fn a_usage_limit_is_waited_for_until_its_reset_and_status_says_so() {
    let mut world = world();
    let limit = usage_limit(&world, 3 * HOUR);
    world.once(FIRST, limit).start();

    let waiting = world.advance(3 * HOUR - MINUTE).report();
    assert_eq!(waiting.verdict.situation, Situation::WaitingForProvider);
    assert_mentions(waiting.verdict.summary, "until 2027-01-04T12:00:00Z");
    assert_eq!(world.launches(FIRST), 1);

    assert_eq!(attempts(&world.follow()), [1, 1]);
}

#[test]
fn resuming_ends_the_wait_for_a_provider() {
    let mut world = world();
    let limit = usage_limit(&world, 3 * HOUR);
    world.once(FIRST, limit).start();
    world.advance(MINUTE).resume(Resume::default());

    assert_eq!(world.advance(MINUTE).report().status, Status::Completed);
}

#[test]
fn words_about_rate_limits_in_a_reply_or_a_check_are_only_words() {
    let mut world = world();
    let words = "429: rate limit exceeded, authentication failed";
    world.always(WORKERS, act().work().say(words)).always(CHECK, act().say(words).work());

    assert_eq!((world.run().status, world.launches(WORKERS)), (Status::Completed, 2));
}

#[test]
fn denied_writes_are_the_reported_cause() {
    let report = world().always(FIRST, act().deny("Write src/login.rs").say("Done.")).run();

    assert_mentions(report.error.unwrap(), "permissions denied: Write src/login.rs");
}

#[test]
fn a_continued_conversation_is_charged_once_for_each_turn() {
    let report = world().once(FIRST, act()).run();

    assert_eq!(report.tasks[0].cost, "0.50".parse().ok());
}

#[test]
fn a_reviewer_that_meets_an_overload_keeps_both_its_tries() {
    let mut world = world();
    world.once(CRITICAL, overload()).once(CRITICAL, overload()).once(CRITICAL, act());

    assert_eq!((world.run().status, world.launches(CRITICAL)), (Status::Completed, 4));
}
