//! What each agent is told, word for word.

use insta::assert_snapshot;
use plan_exec_core::engine::Planning;

use super::*;

#[test]
fn a_worker() {
    let mut world = world();
    world.once(FIRST, act().say("Done.")).once(FIRST, act().work().write(Act::BUG, "")).run();

    assert_snapshot!("worker", prompt(&world, FIRST, 0));
    assert_snapshot!("reminder", prompt(&world, FIRST, 1));
    assert_snapshot!("second_attempt", prompt(&world, FIRST, 2));
}

#[test]
fn the_reviewers_and_their_fixer() {
    let mut world = world();
    world.once(CRITICAL, act().say(FINDING)).run();

    for stage in ["comprehensive", "smells", "fusion", "critical"] {
        assert_snapshot!(stage, prompt(&world, Actor::Reviewer(stage), 0));
    }
    assert_snapshot!("fixer", prompt(&world, FIXER, 0));
    assert_snapshot!("second_look", prompt(&world, CRITICAL, 1));
}

#[test]
fn a_judge() {
    let mut world = world().with(|config| config.fusion.panel = vec!["fast".into(), "deep".into()]);
    world.once(Actor::Reviewer("fusion"), act().say(FINDING)).run();

    assert_snapshot!("judge", prompt(&world, Actor::Role(Role::Judge), 0));
}

#[test]
fn qa_and_the_worker_that_it_sends_back() {
    let mut world = world().with(|config| config.qa = true);
    world.once(Actor::Role(Role::Qa), act().say(FINDING)).run();

    assert_snapshot!("qa", prompt(&world, Actor::Role(Role::Qa), 0));
    assert_snapshot!("after_qa", prompt(&world, FIRST, 1));
}

#[test]
fn a_finalizer() {
    let mut world = World::new(&PLAN.replace("make test", "test -f CHANGELOG.md"));
    world.run();

    assert_snapshot!("finalizer", prompt(&world, Actor::Role(Role::Finalizer), 0));
}

#[test]
fn a_planner() {
    let (mut world, planner) = (world(), Actor::Role(Role::Planner));
    let start = world.once(planner, act().say(PLAN)).start_request();
    let planning = Planning {
        directory: start.plan.parent().unwrap().into(),
        requirement: "Add login".into(),
        revision: None,
        config: start.config,
    };
    let process =
        world.spawn(async |engine| engine.write_plan(planning, std::future::pending()).await);

    assert_eq!(world.finish(process).unwrap().source(), PLAN);
    assert_snapshot!("planner", prompt(&world, planner, 0));
}

#[test]
fn the_verifier_of_a_set() {
    let mut world = world();
    let mut start =
        world.user(act().rename(World::PLAN, "docs/plans/wave-1-PLAN.md")).start_request();
    start.plan.pop();
    let process = world.spawn(async |engine| engine.start(start).await?.drive().await);
    world.finish(process).unwrap();

    assert_snapshot!("verifier", prompt(&world, Actor::Role(Role::Verifier), 0));
}

#[test]
fn a_clean_plan_of_five_tasks_takes_nine_launches_and_little_prompt() {
    let tasks =
        (1..=5).map(|task| format!("### Task {task}: Part {task}\n- [ ] Do it\n- [ ] Test it\n"));
    let mut world = World::new(&format!(
        "## Validation Commands\n- `make test`\n\n{}",
        String::from_iter(tasks)
    ));
    assert_eq!(world.run().spending.launches, 9);

    let calls =
        [WORKERS, Actor::Role(Role::Reviewer)].into_iter().flat_map(|it| world.agent_calls(it));
    assert!(calls.map(|call| call.prompt.len()).sum::<usize>() <= 22_000);
}
