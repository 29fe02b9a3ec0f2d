use std::assert_matches;
use std::time::Duration;

use super::Act;
use crate::operation::{AgentCall, Ending, Fault, Limit, Usd};
use crate::ports::Tracked;

cases! {
    /// Replies, costs, faults, limits and notes: what must hold for each kind of agent.
    AGENTS;

    async fn a_reply_comes_back_whole_with_the_head_that_the_agent_left(stage) {
        let outcome = stage.perform(stage.worker(Act::Reply)).await;
        assert_eq!(outcome.ending, Ending::Exited(0));
        assert!(outcome.reply.contains("Done") && !outcome.reply_cut, "{outcome:?}");
        assert_eq!(outcome.head.as_ref(), Some(&stage.place.head));
    }

    async fn a_cost_is_given_where_it_is_promised_and_is_never_a_false_zero(stage) {
        let call = stage.worker(Act::Reply);
        let is_promised = call.agent.kind.reports_cost();
        let usage = stage.perform(call).await.usage.unwrap_or_default();
        assert!(usage.cost.is_some() || !is_promised, "{usage:?}");
        assert!(usage.cost != Some(Usd::default()) || usage.output_tokens == 0, "{usage:?}");
    }

    async fn a_bad_key_makes_the_agent_unusable(stage) {
        let Some(call) = stage.call(Act::MeetBadKey) else { return };
        let ending = stage.perform(call).await.ending;
        assert_matches!(ending, Ending::Fault(Fault::Unusable { .. }));
    }

    async fn a_rate_limit_is_a_fault_that_passes(stage) {
        let Some(call) = stage.call(Act::MeetRateLimit) else { return };
        let ending = stage.perform(call).await.ending;
        let passes = matches!(ending, Ending::Fault(Fault::Passing { .. } | Fault::UsageLimit { .. }));
        assert!(passes, "{ending:?}");
    }

    async fn an_agent_is_stopped_at_its_turn_limit(stage) {
        let Some(call) = stage.call(Act::TakeThreeTurns) else { return };
        let outcome = stage.perform(AgentCall { max_turns: 1, ..call }).await;
        assert_eq!(outcome.ending, Ending::Limit(Limit::Turns));
    }

    async fn a_silent_agent_is_stopped_at_its_idle_limit(stage) {
        let idle_timeout = Duration::from_millis(50);
        let outcome = stage.perform(AgentCall { idle_timeout, ..stage.worker(Act::Hang) }).await;
        assert_eq!((outcome.ending, stage.fixture.survivors()), (Ending::Limit(Limit::Idle), 0));
    }

    async fn a_stopped_agent_leaves_no_process(stage) {
        let operation = stage.hanging(stage.worker(Act::Hang)).await;
        assert!(stage.fixture.survivors() > 1, "the fixture must count the agent and its child");
        let outcome = stage.end(&operation).await;
        assert_eq!((outcome.ending, stage.fixture.survivors()), (Ending::Stopped, 0));
    }

    async fn a_note_that_no_agent_read_is_not_called_taken(stage) {
        let request = stage.request(stage.worker(Act::Hang));
        let operation = Tracked::from(&request);
        let steer = async || assert_ne!(stage.bridge.steer(&operation, "Hurry.").await, Ok(true));
        steer().await;
        stage.launch(&request).await;
        stage.fixture.until_hanging().await;
        futures::future::join(steer(), stage.end(&operation)).await;
        steer().await;
    }
}
