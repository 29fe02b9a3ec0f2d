use std::assert_matches;

use futures::FutureExt;
use futures::future::join;

use super::stage::Stage;
use super::{Act, Mishap};
use crate::operation::{AgentCall, Ending, Request, Work};
use crate::ports::{Observation, Tracked};

cases! {
    /// Launches, proofs, stops and claims: what a bridge promises whatever it runs.
    LIFE_CYCLE;

    async fn a_repeated_launch_starts_nothing_and_returns_the_first_handle(stage) {
        let request = stage.request(stage.worker(Act::Reply));
        let restarted = Stage::new(stage.fixture);
        let (first, racing) = join(stage.launch(&request), restarted.launch(&request)).await;
        assert_eq!(racing, first);
        stage.wait(&first).await;
        assert_eq!(restarted.launch(&request).await, first);
        stage.wait(&first).await;
        assert_eq!(stage.fixture.starts(), 1);
    }

    async fn an_id_is_not_reused_for_another_request(stage) {
        let request = stage.request(stage.worker(Act::Reply));
        stage.wait(&stage.launch(&request).await).await;
        let call = AgentCall { prompt: "Do another.".into(), ..stage.worker(Act::Reply) };
        let other = Request { work: Work::Agent(Box::new(call)), ..request };
        assert!(stage.bridge.launch(&other).await.is_err());
        assert_eq!(stage.fixture.starts(), 1);
    }

    async fn looking_at_an_unlaunched_id_leaves_it_free(stage) {
        let request = stage.request(stage.worker(Act::Reply));
        assert_eq!(stage.observe(&Tracked::from(&request)).await, Observation::Unlaunched);
        assert_eq!(stage.claims().await, []);
        assert_eq!(stage.wait(&stage.launch(&request).await).await.ending, Ending::Exited(0));
    }

    async fn waiting_for_an_unlaunched_id_fences_it(stage) {
        let request = stage.request(stage.worker(Act::Reply));
        assert_eq!(stage.wait(&Tracked::from(&request)).await.ending, Ending::NeverStarted);
        assert!(stage.fixture.bridge().launch(&request).await.is_err());
        assert_eq!(stage.fixture.starts(), 0);
    }

    async fn any_process_finds_an_operation_even_without_its_handle(stage) {
        let request = stage.request(stage.worker(Act::Hang));
        drop(stage.fixture.bridge().launch(&request).await.expect("the launch failed"));
        stage.fixture.until_hanging().await;
        let operation = Tracked::from(&request);
        assert_matches!(stage.observe(&operation).await, Observation::Running(_));

        let outcome = stage.end(&operation).await;
        assert_eq!((&outcome.ending, stage.fixture.survivors()), (&Ending::Stopped, 0));
        let seen_later = Stage::new(stage.fixture).observe(&operation).await;
        assert_eq!(seen_later, Observation::Ended(Box::new(outcome)));
    }

    async fn a_wait_that_is_dropped_changes_nothing(stage) {
        let operation = stage.hanging(stage.worker(Act::Hang)).await;
        assert_eq!(stage.bridge.wait(&operation).now_or_never(), None);
        assert_matches!(stage.observe(&operation).await, Observation::Running(_));
        assert_eq!(stage.end(&operation).await.ending, Ending::Stopped);
    }

    async fn a_stop_that_overtakes_its_launch_is_not_lost(stage) {
        let request = stage.request(stage.worker(Act::Hang));
        stage.bridge.stop(&Tracked::from(&request)).await.expect("the stop failed");
        // The bridge may refuse the launch, or take it and stop it.
        drop(stage.bridge.launch(&request).await);
        let ending = stage.wait(&Tracked::from(&request)).await.ending;
        assert_matches!(ending, Ending::Stopped | Ending::NeverStarted);
        assert_eq!(stage.fixture.survivors(), 0);
    }

    async fn a_repeated_stop_is_harmless(stage) {
        let operation = stage.hanging(stage.worker(Act::Hang)).await;
        stage.bridge.stop(&operation).await.expect("the stop failed");
        let outcome = stage.end(&operation).await;
        assert_eq!(stage.end(&operation).await, outcome);
    }

    async fn a_claim_leads_to_its_operation_and_stays_until_the_next_launch(stage) {
        let operation = stage.hanging(stage.worker(Act::Hang)).await;
        let [claim] = &stage.claims().await[..] else { panic!("a launch must leave one claim") };
        let plan = Some(stage.place.worktree.join("plan.md"));
        assert_eq!((&claim.operation.id, claim.ended), (&operation.id, false));
        assert_eq!((&claim.start, &claim.plan), (&stage.place.head, &plan));

        assert_eq!(stage.end(&claim.operation).await.ending, Ending::Stopped);
        assert_matches!(&stage.claims().await[..], [claim] if claim.ended);
        stage.perform(stage.worker(Act::Reply)).await;
        assert_matches!(&stage.claims().await[..], [next] if next.operation.id != operation.id);
    }

    async fn a_writer_has_its_worktree_to_itself(stage) {
        let writer = stage.hanging(stage.worker(Act::Hang)).await;
        for call in [stage.worker(Act::Reply), stage.reviewer(Act::Reply)] {
            assert_matches!(stage.perform(call).await.ending, Ending::Refused(_));
        }
        assert_eq!(stage.fixture.starts(), 1);
        stage.end(&writer).await;
        assert_eq!(stage.perform(stage.worker(Act::Reply)).await.ending, Ending::Exited(0));
    }

    async fn readers_share_a_worktree_but_not_with_a_writer(stage) {
        let reader = stage.hanging(stage.reviewer(Act::Hang)).await;
        assert_eq!(stage.perform(stage.reviewer(Act::Reply)).await.ending, Ending::Exited(0));
        assert_matches!(stage.perform(stage.worker(Act::Reply)).await.ending, Ending::Refused(_));
        stage.end(&reader).await;
    }

    async fn a_release_withdraws_a_claim_without_proof(stage) {
        let operation = stage.hanging(stage.worker(Act::Hang)).await;
        let released = stage.bridge.release(&stage.place.worktree, &stage.place.run).await;
        assert_eq!((released, stage.claims().await), (Ok(()), Vec::new()));
        stage.end(&operation).await;
    }

    async fn a_wait_stops_what_nothing_supervises(stage) {
        let operation = stage.hanging(stage.worker(Act::Hang)).await;
        if stage.fixture.befall(&operation, Mishap::Orphaned).await {
            let seen = stage.bridge.wait(&operation).await.expect("the wait failed");
            assert_no_false_proof(stage, &seen);
            assert_matches!(seen, Observation::Ended(_) | Observation::Unprovable(_));
        } else {
            stage.end(&operation).await;
        }
    }

    async fn a_forgotten_operation_is_not_taken_for_gone(stage) {
        let operation = stage.hanging(stage.worker(Act::Hang)).await;
        if stage.fixture.befall(&operation, Mishap::Forgotten).await
            && let Ok(seen) = stage.fixture.bridge().observe(&operation).await
        {
            assert_no_false_proof(stage, &seen);
        }
        if stage.bridge.stop(&operation).await.is_ok()
            && let Ok(seen) = stage.bridge.wait(&operation).await
        {
            assert_no_false_proof(stage, &seen);
        }
    }
}

#[track_caller]
fn assert_no_false_proof(stage: &Stage<'_>, seen: &Observation) {
    if matches!(seen, Observation::Ended(_) | Observation::Unlaunched) {
        assert_eq!(stage.fixture.survivors(), 0, "processes run, yet the bridge says {seen:?}");
    }
}
