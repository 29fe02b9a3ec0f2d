use std::assert_matches;
use std::fs;
use std::sync::Arc;

use futures::executor::block_on;
use plan_exec_core::operation::{Ending, Fault, Outcome, Role, Work};
use plan_exec_core::ports::{Bridge, Observation, Tracked};
use plan_exec_core::run::Status;
use plan_exec_providers::bridge::LocalBridge;
use plan_exec_providers::local_engine;
use plan_exec_providers::pi::SubagentsBridge;
use serde_json::json;

use crate::world::{HELD, Steps, TICK, World, check, turn};

fn work(world: &World, script: &str) -> Outcome {
    world.bridge().perform(&world.request(turn(Role::Worker, script)))
}

/// Starts a worker in Pi, and returns once it is held.
fn held_worker(world: &World) -> Tracked {
    let worker = world.bridge().start(&world.request(turn(Role::Worker, HELD)));
    world.until_held();
    worker
}

fn is_kept_out(bridge: &impl Bridge, world: &World) -> bool {
    let ending = bridge.perform(&world.request(check("true"))).ending;
    assert_matches!(ending, Ending::Refused(_) | Ending::Exited(0));
    ending != Ending::Exited(0)
}

stories! {
    fn a_plan_runs_with_its_agents_in_pi_and_its_commits_here() {
        let world = World::with("v2");
        let agent = format!("if grep -q NO_FINDINGS; then echo NO_FINDINGS; else {TICK}; fi");
        fs::write(world.root.join("agent"), agent).unwrap();
        let mut engine = local_engine(&world.home);
        engine.bridge = Arc::new(world.bridge());

        let run = world.run(&engine, "exit 69", &["critical"]);

        assert_eq!(run.status(), Status::Completed, "{:?}", run.halt());
        let agents: Vec<_> = world.heard("spawn").iter().map(|it| it["params"]["agent"].clone()).collect();
        assert_eq!(agents, ["worker", "worker", "reviewer"]);
        assert_eq!(world.sh(&format!("git show {}:work.txt", run.tip())), "work\nwork");
    }

    fn both_versions_bring_back_the_reply_the_cost_and_the_head() {
        for version in ["v1", "v2"] {
            let world = World::with(version);
            // What JSON writers escape differently would spoil the digest.
            let outcome = work(&world, "git commit -q --allow-empty -m Own; printf Done # \"é\u{2028}\u{7f}\u{1}😀\\");
            assert_eq!((outcome.ending, &*outcome.reply), (Ending::Exited(0), "Done"));
            assert_eq!(outcome.usage.unwrap().cost, Some("0.25".parse().unwrap()));
            assert_eq!(outcome.head.unwrap().as_str(), world.sh("git rev-parse HEAD"));
        }
    }

    fn the_reply_outlasts_pis_result_file_and_then_pi() {
        let world = World::with("v2");
        world.quirks(json!({ "resultDelivered": true }));
        let worker = world.bridge().start(&world.request(turn(Role::Worker, "printf Done")));
        let outcome = world.bridge().outcome(&worker);
        world.quit_pi();
        assert_eq!(outcome.reply, "Done");
        assert_eq!(world.bridge().outcome(&worker), outcome);
    }

    fn nothing_goes_to_pi_unless_it_was_asked_for() {
        let world = World::with("v2");
        let unasked = SubagentsBridge::new(world.local(), Some(world.relay()));
        let mut of_another_agent = world.request(turn(Role::Worker, "true"));
        if let Work::Agent(call) = &mut of_another_agent.work {
            call.agent.name = "another".into();
        }
        let endings = [
            unasked.perform(&world.request(turn(Role::Worker, "true"))).ending,
            world.bridge().perform(&of_another_agent).ending,
            world.bridge().perform(&world.request(check("true"))).ending,
        ];
        assert_eq!(endings, [const { Ending::Exited(0) }; 3]);
        assert!(world.heard("ping").is_empty());
        assert!(!world.worktree.join(".git/plan-exec-pi").exists());
    }

    fn without_the_package_the_launch_is_refused_with_the_cure() {
        let world = World::with("");
        let ending = work(&world, "true").ending;
        assert!(ending.to_string().contains("pi install"), "{ending}");
        assert!(!is_kept_out(&*world.local(), &world));
    }

    fn a_child_of_pi_keeps_out_a_writer_that_knows_nothing_of_pi() {
        let world = World::with("v2");
        let stranger = LocalBridge::new(world.root.join("another registry"));
        let worker = held_worker(&world);
        assert!(is_kept_out(&stranger, &world));
        world.let_go();
        world.bridge().outcome(&worker);
        assert!(!is_kept_out(&stranger, &world));
    }

    fn a_local_writer_keeps_a_child_of_pi_from_starting() {
        let world = World::with("v2");
        let writer = world.local().start(&world.request(check(HELD)));
        world.until_held();
        assert_matches!(work(&world, "true").ending, Ending::Refused(_));
        assert!(world.heard("spawn").is_empty());
        world.let_go();
        world.local().outcome(&writer);
    }

    fn the_end_of_the_placeholder_proves_nothing() {
        let world = World::with("v2");
        let worker = held_worker(&world);
        let placeholder = Tracked { handle: None, ..worker.clone() };
        block_on(world.local().stop(&placeholder)).unwrap();
        world.local().outcome(&placeholder);

        let from_a_terminal = SubagentsBridge::new(world.local(), None);
        assert_matches!(block_on(from_a_terminal.observe(&placeholder)), Ok(Observation::Running(Some(_))));
        assert!(!block_on(from_a_terminal.claims(&world.worktree)).unwrap()[0].ended);
        assert!(is_kept_out(&from_a_terminal, &world));
        block_on(from_a_terminal.stop(&worker)).unwrap();
        assert_eq!(from_a_terminal.outcome(&worker).ending, Ending::Stopped);
    }

    fn a_final_state_without_this_childs_proof_is_unprovable_and_the_claim_stands() {
        for (version, quirk) in [
            ("v1", json!({ "processProof": { "state": "unknown" } })),
            ("v1", json!({ "processProof": { "runId": "another" } })),
            ("v2", json!({ "processProof": { "state": "pending" } })),
            ("v2", json!({ "processProof": { "instances": null } })),
            ("v2", json!({ "workflowProof": { "runId": "another" } })),
            ("v2", json!({ "workflowProof": { "dispatchClosed": false } })),
        ] {
            let world = World::with(version);
            world.quirks(quirk);
            let worker = world.bridge().start(&world.request(turn(Role::Worker, "true")));
            assert!(world.bridge().doubt(&worker).contains("no proof"));
            assert!(is_kept_out(&*world.local(), &world));
            block_on(world.bridge().release(&world.worktree, &world.run)).unwrap();
            assert!(!is_kept_out(&world.bridge(), &world));
        }
    }

    fn a_launch_whose_answer_was_lost_is_found_and_not_repeated() {
        for version in ["v1", "v2"] {
            let world = World::with(version).impatient();
            world.quirks(json!({ "spawn": "unanswered" }));
            let request = world.request(turn(Role::Worker, "printf Done"));
            block_on(world.bridge().launch(&request)).unwrap_err();
            world.bridge().start(&request);
            assert_eq!(world.bridge().outcome(&Tracked::from(&request)).reply, "Done");
            assert_eq!(world.heard("spawn").len(), 1);
        }
    }

    fn version_2_fences_a_launch_that_it_never_heard() {
        let world = World::with("v2").impatient();
        world.quirks(json!({ "spawn": "unheard" }));
        let request = world.request(turn(Role::Worker, "true"));
        block_on(world.bridge().launch(&request)).unwrap_err();
        let lost = Tracked::from(&request);
        assert_eq!(block_on(world.bridge().observe(&lost)), Ok(Observation::Unlaunched));
        assert!(world.heard("cancelOperation").is_empty());

        world.quirks(json!({ "operation": { "data": { "state": "absent", "requestDigest": "sha256:0" } } }));
        assert!(world.bridge().doubt(&lost).contains("another request"));
        world.quirks(json!({ "cancelOperation": { "data": { "state": "unknown", "neverStarted": false } } }));
        assert!(world.bridge().doubt(&lost).contains("cannot say"));
        world.quirks(json!({}));
        assert_eq!(world.bridge().outcome(&lost).ending, Ending::NeverStarted);
        assert!(!is_kept_out(&*world.local(), &world));
    }

    fn version_1_cannot_prove_that_a_launch_never_happened() {
        let world = World::with("v1").impatient();
        world.quirks(json!({ "spawn": "unanswered" }));
        let request = world.request(turn(Role::Worker, "true"));
        block_on(world.bridge().launch(&request)).unwrap_err();
        world.restart_pi();
        assert!(world.bridge().doubt(&Tracked::from(&request)).contains("version 1"));
        assert!(is_kept_out(&world.bridge(), &world));
    }

    fn a_pi_that_has_gone_proves_nothing_and_one_that_returns_is_asked_again() {
        let world = World::with("v2");
        let worker = held_worker(&world);
        let (socket, away) = (world.socket(), world.root.join("away"));
        fs::rename(&socket, &away).unwrap();
        assert!(world.bridge().doubt(&worker).contains("cannot be reached"));
        block_on(world.bridge().stop(&worker)).unwrap();
        fs::rename(&away, &socket).unwrap();
        assert_eq!(world.bridge().outcome(&worker).ending, Ending::Stopped);
    }

    fn a_wait_outlasts_a_passing_doubt() {
        let world = World::with("v2").trusting();
        let worker = held_worker(&world);
        world.quirks(json!({ "status": { "error": "upstream_error" } }));
        std::thread::scope(|scope| {
            let waiting = scope.spawn(|| world.bridge().outcome(&worker));
            while world.heard("status").len() < 2 {
                std::thread::yield_now();
            }
            world.quirks(json!({}));
            world.let_go();
            assert_eq!(waiting.join().unwrap().ending, Ending::Exited(0));
        });
    }

    fn silence_on_version_2_leads_to_version_1() {
        let world = World::with("v1 alone");
        assert_eq!(work(&world, "true").ending, Ending::Exited(0));
        assert_eq!(world.heard("spawn")[0]["version"], 1);
    }

    fn only_the_error_line_can_be_a_fault_of_the_provider() {
        let world = World::with("v2");
        let failing = |words| work(&world, &format!("echo '{words}' >&2; exit 1")).ending;
        assert_matches!(failing("401 Incorrect API key"), Ending::Fault(Fault::Unusable { .. }));
        assert_matches!(failing("429 Slow down"), Ending::Fault(Fault::Passing { .. }));
        assert_eq!(failing("It gave up"), Ending::Exited(1));
        world.quirks(json!({ "timedOut": true }));
        assert_eq!(failing("Timed out after 1500ms"), Ending::Exited(1));
    }
}
