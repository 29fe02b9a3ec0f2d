//! The simulator, and the world's own contract with those who write stories.

use plan_exec_core::liveness::{Group, Situation};
use plan_exec_core::operation::{Request, Work};
use plan_exec_core::run::Status;
use plan_exec_core::testing::{narrate, simulate, situations};

use super::*;

/// Each batch is a test of its own, so that they run side by side.
macro_rules! batches {
    ($($name:ident: $seeds:expr;)*) => {$(
        #[test]
        fn $name() {
            $seeds.for_each(|seed| drop(simulate(seed).unwrap()));
        }
    )*};
}

batches! {
    the_first_batch_of_seeds_keeps_every_promise: 0..500;
    the_second_batch_of_seeds_keeps_every_promise: 500..1000;
    the_third_batch_of_seeds_keeps_every_promise: 1000..1500;
    the_fourth_batch_of_seeds_keeps_every_promise: 1500..2000;
}

/// These are too rare for the batches. A seed keeps its story only while the engine's calls stay the same.
#[test]
fn the_seeds_of_rare_races_keep_every_promise() {
    let the_user_meddles_with_an_archive_or_a_review =
        [29_073, 45_822, 35_557, 41_304, 217_716, 581_983];
    let the_registry_is_lost = [22_158, 258_594, 261_510, 685_451];
    let a_crash_follows_an_adoption = [767_168];
    let seeds = the_user_meddles_with_an_archive_or_a_review.into_iter();
    for seed in seeds.chain(the_registry_is_lost).chain(a_crash_follows_an_adoption) {
        simulate(seed).unwrap();
    }
}

#[test]
fn a_seed_tells_the_same_story_every_time_and_another_seed_another() {
    for seed in 0..20 {
        assert_eq!(narrate(seed), narrate(seed));
        assert_ne!(narrate(seed), narrate(seed + 1));
    }
}

#[test]
fn there_is_a_report_for_each_situation() {
    let reports = situations();
    let found: Vec<_> = reports.iter().map(|report| report.verdict.situation as usize).collect();

    assert_eq!(found, Vec::from_iter(0..=Situation::Cancelled as usize));
    assert_eq!(reports, situations());
}

#[test]
fn in_every_situation_the_next_command_is_accepted() {
    for report in situations().into_iter().filter(|it| it.verdict.group != Group::Finished) {
        let after = World::in_situation(report.verdict.situation).follow();

        assert!(
            after.updated_at > report.updated_at || after.status == Status::Cancelled,
            "{after:#?}"
        );
    }
}

#[test]
#[should_panic(expected = "One writer: p2 launched rogue before saving it")]
fn recovery_logic_that_launches_a_worker_of_its_own_is_caught() {
    let mut world = world();
    let controller = world.start();
    let report = world.until(FIRST).crash(controller).report();
    let call = world.agent_calls(FIRST).remove(0);

    let request = Request {
        run: report.id,
        operation: "rogue".parse().unwrap(),
        directory: report.worktree,
        start: report.base,
        plan: report.plan,
        work: Work::Agent(Box::new(call)),
    };
    world.call(async move |engine, _| engine.bridge.launch(&request).await).unwrap();
}
