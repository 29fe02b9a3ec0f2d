//! One writer in a worktree, whichever run or registry it comes from.

use std::assert_matches;
use std::fs;

use futures::executor::block_on;
use plan_exec_core::id::OperationId;
use plan_exec_core::operation::{AgentCall, Ending, Outcome, Request, Role, Work};
use plan_exec_core::ports::{Bridge, Observation, Tracked};
use plan_exec_providers::bridge::LocalBridge;
use rustix::process::{Signal, kill_process};

use crate::world::{HOLD, World, agent, call, new_run, refusal, script, work};

fn reader(script: &str) -> Work {
    work(AgentCall { role: Role::Reviewer, ..call(script) })
}

/// Another registry on the same worktree.
fn rival(world: &World) -> LocalBridge {
    LocalBridge::new(world.root.join("rival"))
}

/// Performs work for another run of another registry.
fn intrude(world: &World, work: Work) -> Outcome {
    let run = new_run();
    let request = Request { operation: OperationId::new(&run, 1), run, ..world.request(work) };
    let handle = Some(block_on(rival(world).launch(&request)).unwrap());
    world.wait(&Tracked { handle, ..Tracked::from(&request) })
}

/// Rewrites who launched an operation, as its claim tells it.
fn forge(world: &World, operation: &Tracked, field: &str) {
    let path = world.worktree.join(format!(".git/plan-exec-claims/{}.jsonl", operation.id));
    let key = format!(r#""{field}":""#);
    let forged = fs::read_to_string(&path).unwrap().replace(&key, &format!("{key}other-"));
    fs::write(path, forged).unwrap();
}

stories! {
    fn a_writer_keeps_out_all_others_until_it_has_ended(world) {
        let started = world.start(agent(HOLD));
        for work in [script("touch ran"), reader("touch ran")] {
            let cure = format!("`plan-exec cancel {}`", world.run);
            assert!(refusal(intrude(world, work)).contains(&cure));
        }
        assert_eq!(world.sh("echo *"), "*");

        world.release();
        world.wait(&started.operation);
        assert_eq!(intrude(world, script("true")).ending, Ending::Exited(0));
    }

    fn readers_share_a_worktree_and_keep_out_a_writer(world) {
        let started = world.start(reader(HOLD));
        assert_eq!(world.perform(reader("true")).ending, Ending::Exited(0));
        refusal(world.perform(script("true")));
        world.release();
        assert_eq!(world.wait(&started.operation).ending, Ending::Exited(0));
    }

    fn of_writers_that_race_one_wins(world) {
        let racers = [(); 4].map(|()| world.launch(agent(HOLD)));
        let waits = racers.iter().map(|racer| world.bridge.wait(racer));
        let mut ends: futures::stream::FuturesUnordered<_> = waits.collect();
        let mut next = || match block_on(futures::StreamExt::next(&mut ends)) {
            Some(Ok(Observation::Ended(outcome))) => *outcome,
            other => panic!("{other:?}"),
        };
        for _ in 0..3 {
            refusal(next());
        }
        fs::read(world.root.join("said")).unwrap();
        world.release();
        assert_eq!(next().ending, Ending::Exited(0));
    }

    fn an_ended_claim_stays_as_a_trace_until_the_next_launch(world) {
        world.perform(script("true"));
        let request = world.request(script("true"));
        world.wait(&world.launch_request(&request));
        let [claim] = &world.claims()[..] else { panic!("{:?}", world.claims()) };
        assert_eq!(claim.operation.id, request.operation);
        assert_eq!((&claim.start, &claim.plan, claim.ended), (&request.start, &request.plan, true));
    }

    fn a_claim_is_enough_to_stop_an_operation_whose_registry_is_gone(world) {
        let started = world.start(agent(HOLD));
        fs::remove_dir_all(&world.home).unwrap();
        let claim = world.claims().remove(0);
        assert!(!claim.ended);

        block_on(rival(world).stop(&claim.operation)).unwrap();
        assert_matches!(block_on(rival(world).wait(&claim.operation)), Ok(Observation::Ended(_)));
        assert_eq!(started.survivors(), 0);
        assert!(world.claims()[0].ended);
        assert!(!world.home.exists() && !world.root.join("rival").exists());
    }

    fn the_claim_of_a_dead_supervisor_stands_exactly_as_long_as_a_survivor(world) {
        let started = world.start(agent(HOLD));
        started.kill_supervisor();
        refusal(intrude(world, script("true")));

        kill_process(started.pids[0], Signal::KILL).unwrap();
        while !world.claims()[0].ended {}
        assert_eq!(intrude(world, script("true")).ending, Ending::Exited(0));
    }

    fn a_claim_from_before_a_restart_has_ended_and_one_from_another_machine_needs_releasing(world) {
        let started = world.start(agent(HOLD));
        started.kill_supervisor();
        forge(world, &started.operation, "boot");
        assert!(world.claims()[0].ended);

        forge(world, &started.operation, "host");
        let claim = world.claims().remove(0);
        assert!(!claim.ended);
        assert_matches!(
            block_on(world.bridge.wait(&claim.operation)),
            Ok(Observation::Unprovable(_)));
        assert!(refusal(intrude(world, script("true"))).contains("plan-exec cleanup"));

        block_on(world.bridge.release(&world.worktree, &new_run())).unwrap();
        assert_eq!(world.claims().len(), 1);
        block_on(world.bridge.release(&world.worktree, &world.run)).unwrap();
        assert_eq!(intrude(world, script("true")).ending, Ending::Exited(0));
        world.wait(&started.operation);
    }

    fn a_claim_that_a_power_cut_left_blank_is_none_and_a_damaged_one_is_named(world) {
        world.perform(script("true"));
        world.sh("touch .git/plan-exec-claims/cut.jsonl");
        assert_eq!(world.perform(script("true")).ending, Ending::Exited(0));

        world.sh("echo '{' > .git/plan-exec-claims/cut.jsonl");
        assert!(refusal(world.perform(script("true"))).contains("cut.jsonl is damaged"));
    }
}
