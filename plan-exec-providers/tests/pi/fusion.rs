use std::fs;
use std::sync::Arc;

use futures::executor::block_on;
use plan_exec_core::operation::{Ending, Outcome, Role};
use plan_exec_core::ports::{Bridge, Tracked, WithReviewProvider};
use plan_exec_core::run::Status;
use plan_exec_providers::local_engine;
use plan_exec_providers::pi::Fusion;
use serde_json::json;

use crate::world::{HELD, Steps, TICK, World, turn};

const FINDING: &str = "FINDING: MAJOR | It is wrong\nEvidence: a.rs:1\nFix: Mend it";

/// Says where it ran: only a local reviewer has a role in its environment.
const WHERE: &str = "printf ${PLAN_EXEC_ROLE:-NO_FINDINGS}";

pub(crate) fn bridge(world: &World) -> WithReviewProvider {
    let provider = Arc::new(Fusion::new(&world.home, Some(world.relay())));
    WithReviewProvider { provider, bridge: world.local() }
}

fn review(world: &World, script: &str) -> Outcome {
    bridge(world).perform(&world.request(turn(Role::Reviewer, script)))
}

fn review_that_says(world: &World, report: &str) -> (Ending, String) {
    let outcome = review(world, &format!("printf %s '{report}'"));
    (outcome.ending, outcome.reply)
}

stories! {
    fn a_run_takes_fusions_verdict() {
        let world = World::with("fusion");
        fs::write(world.root.join("agent"), "echo NO_FINDINGS").unwrap();
        let mut engine = local_engine(&world.home);
        engine.bridge = Arc::new(bridge(&world));

        let run = world.run(&engine, TICK, &["fusion"]);

        assert_eq!(run.status(), Status::Completed, "{:?}", run.halt());
        let [start] = &world.heard("start")[..] else { panic!("one review was due") };
        assert_eq!(start["params"]["outputContract"], "plan-review-v1");
        assert_eq!(start["params"]["cwd"], run.place().worktree.as_str());
    }

    fn exact_output_is_the_verdict() {
        let world = World::with("fusion");
        for report in ["NO_FINDINGS", FINDING, &format!("\n{FINDING}\r\n\r\n{FINDING}\n")] {
            assert_eq!(review_that_says(&world, report), (Ending::Exited(0), report.trim().into()));
        }
    }

    fn anything_else_fails_closed() {
        let world = World::with("fusion");
        for report in [
            " ",
            "no_findings",
            "**NO_FINDINGS**",
            "All is well.\nNO_FINDINGS",
            &format!("NO_FINDINGS\n{FINDING}"),
            &FINDING.replace("MAJOR", "major"),
            &FINDING.replace(" It is wrong", ""),
            &FINDING.replace(" a.rs:1", ""),
            &FINDING.replace("\nFix: Mend it", ""),
        ] {
            assert_eq!(review_that_says(&world, report), (Ending::Exited(1), "".into()), "{report}");
        }
    }

    fn the_report_never_stands_in_for_the_caller_output() {
        let world = World::with("fusion");
        for output in [json!(null), json!("NO_FINDINGS"), json!({ "contract": "other", "output": "NO_FINDINGS" })] {
            world.quirks(json!({ "fusionResult": { "callerOutput": output } }));
            assert_eq!(review_that_says(&world, "NO_FINDINGS"), (Ending::Exited(1), "".into()));
        }
    }

    fn a_review_that_fails_later_is_no_verdict_and_no_decline() {
        let outcome = review(&World::with("fusion"), "echo NO_FINDINGS; echo No quorum >&2; exit 1");
        assert_eq!((outcome.ending, &*outcome.reply), (Ending::Exited(1), ""));
        assert!(outcome.log.contains("No quorum"), "{}", outcome.log);
    }

    fn a_reviewer_stands_in_when_fusion_certainly_does_not_run() {
        assert_eq!(review(&World::without_pi(), WHERE).reply, "reviewer");
        assert_eq!(review(&World::with(""), WHERE).reply, "reviewer");
        let world = World::with("fusion");
        let failed = json!({ "data": { "run": { "phase": "failed", "terminal": true } } });
        for start in [json!({ "error": "busy" }), json!({ "error": "start_failed" }), failed] {
            world.quirks(json!({ "start": start }));
            assert_eq!(review(&world, WHERE).reply, "reviewer");
        }
    }

    fn a_timeout_is_no_decline() {
        let world = World::with("fusion").impatient();
        world.quirks(json!({ "start": "unanswered" }));
        let request = world.request(turn(Role::Reviewer, WHERE));
        block_on(bridge(&world).launch(&request)).unwrap_err();
        block_on(bridge(&world).launch(&request)).unwrap_err();
        assert_eq!(bridge(&world).outcome(&Tracked::from(&request)).reply, "NO_FINDINGS");

        world.quirks(json!({ "start": "unheard" }));
        let request = world.request(turn(Role::Reviewer, WHERE));
        block_on(bridge(&world).launch(&request)).unwrap_err();
        assert!(bridge(&world).doubt(&Tracked::from(&request)).contains("not_found"));
    }

    fn a_review_that_fusion_has_forgotten_is_unprovable() {
        let world = World::with("fusion");
        let review = bridge(&world).start(&world.request(turn(Role::Reviewer, HELD)));
        world.until_held();
        world.restart_pi();
        assert!(bridge(&world).doubt(&review).contains("may have the review"));
    }

    fn a_terminal_with_no_relay_can_stop_a_review() {
        let world = World::with("fusion");
        let review = bridge(&world).start(&world.request(turn(Role::Reviewer, HELD)));
        world.until_held();
        let provider = Arc::new(Fusion::new(&world.home, None));
        let terminal = WithReviewProvider { provider, bridge: world.local() };
        block_on(terminal.stop(&review)).unwrap();
        assert_eq!(terminal.outcome(&review).ending, Ending::Stopped);
    }
}
