//! Testing recovery logic of your own in the simulator's world, which checks every promise as it goes.

use std::time::Duration;

use plan_exec_core::engine::Resume;
use plan_exec_core::liveness::NextCommand;
use plan_exec_core::run::Status;
use plan_exec_core::testing::{Act, Actor, World};
use plan_exec_core::{Engine, Error};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const PLAN: &str = "### Task 1: Parse\n- [ ] Read it\n\n### Task 2: Print\n- [ ] Show it\n";

/// The logic under test: on start-up, a harness takes up each run that asks the user no question.
async fn recover(engine: Engine) -> Result<(), Error> {
    for run in engine.list().await?.runs {
        if let Some(NextCommand::Resume(id, flags)) = engine.report(&run).await?.verdict.next
            && flags == Default::default()
        {
            engine.resume(&id, Resume::default()).await?.drive().await?;
        }
    }
    Ok(())
}

fn world() -> World {
    let mut world = World::new(PLAN).with(|config| config.reviews.clear());
    for task in [1, 2] {
        world.always(Actor::Worker(task), Act::new().wait(Duration::from_secs(60)).work());
    }
    world
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn whenever_the_harness_dies_it_finishes_the_run_and_redoes_nothing(lives in 0..110u64, down in 0..200u64) {
        let mut world = world();
        let controller = world.start();
        world.until(Actor::Worker(1)).advance(Duration::from_secs(lives)).crash(controller);
        let restarted = world.advance(Duration::from_secs(down)).spawn(recover);
        world.finish(restarted).unwrap();

        prop_assert_eq!(world.report().status, Status::Completed);
        prop_assert_eq!([1, 2].map(|task| world.launches(Actor::Worker(task))), [1, 1]);
    }
}

#[test]
fn the_story_of_a_crash() {
    let mut world = world();
    let controller = world.start();
    let restarted = world.until(Actor::Worker(2)).crash(controller).spawn(recover);
    world.finish(restarted).unwrap();

    let events = world.events().into_iter().filter(|event| !event.kind.is_routine());
    insta::assert_snapshot!(events.map(|event| format!("{}\n", event.kind)).collect::<String>());
}
