//! Has Pi's Fusion run a whole fusion review.

mod contract;

use std::time::Instant;

use async_io::Timer;
use async_trait::async_trait;
use camino::{Utf8Path, Utf8PathBuf};
use plan_exec_core::id::{Digest, Handle, OperationId, RunId};
use plan_exec_core::operation::{Ending, Outcome, Request, Work};
use plan_exec_core::ports::{Observation, PortError, ReviewProvider, Tracked};
use plan_exec_core::{Timestamp, text};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::contract::CallerOutput;
use super::relay::{Failure, Patience, Recipient, Relay};
use super::slip::Slip;
use crate::error::{Doing, Result};

const CHANNEL: &str = "fusion:rpc:v1";

/// The codes with which `start` says that no review runs.
const NOT_STARTED: [&str; 5] =
    ["busy", "invalid_request", "start_failed", "unavailable", "unsupported_method"];

/// Pi's Fusion as a [`ReviewProvider`].
///
/// It declines when Fusion is absent, busy or fails at once. Silence after a `start` is no decline,
/// since the review may run. The verdict is Fusion's `callerOutput` under `plan-review-v1` and
/// nothing else: without one, the review has failed.
///
/// Fusion's agents only read, so they leave no claim, and its word that a review is over is taken.
#[derive(Debug, Clone)]
pub struct Fusion {
    home: Utf8PathBuf,
    relay: Option<Relay>,
}

/// The first answer to an offer, and what came of it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Offer {
    /// Fusion does not run it, and never will.
    Declined,
    /// Fusion may have been sent it.
    Sent(Box<Review>),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Review {
    digest: Digest,
    recipient: Recipient,
    /// Whether Fusion has said that it took the review.
    is_confirmed: bool,
    stop_wanted: bool,
    outcome: Option<Box<Outcome>>,
}

/// Fusion's answer to `start`, `status` and `result`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Answer {
    run: Progress,
    #[serde(default)]
    caller_output: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Progress {
    operation_id: Option<String>,
    phase: String,
    terminal: bool,
    error: Option<String>,
}

impl Fusion {
    /// A provider that keeps its notes beside the runs in `home`.
    ///
    /// With no relay it declines every offer, but still follows the reviews that Fusion took before.
    pub fn new(home: impl Into<Utf8PathBuf>, relay: Option<Relay>) -> Self {
        Self { home: home.into(), relay }
    }

    fn slip(&self, run: &RunId, operation: &OperationId) -> Slip<Offer> {
        Slip::at(self.home.join(format!("runs/{run}/pi-fusion/{operation}.json")))
    }

    async fn start(&self, relay: &Relay, request: &Request, prompt: &str) -> Result<()> {
        let slip = self.slip(&request.run, &request.operation);
        let (id, directory) = (&request.operation, &request.directory);
        let params = json!({
            "operationId": id,
            // Older versions take no directory, and work in Pi's.
            "prompt": format!("Read files only under {directory}, which holds the branch.\n\n{prompt}"),
            "cwd": directory,
            "outputContract": contract::NAME,
        });
        let is_taken = match ask::<Answer>(relay, "start", params).await {
            Ok(Answer { run, .. }) => !run.terminal || run.phase == "done",
            Err(failure) if failure.started_nothing(&NOT_STARTED) => false,
            Err(failure) => return Err(failure).doing("learn whether Fusion took the review"),
        };
        if !is_taken {
            return slip.update(|offer| *offer = Some(Offer::Declined)).await;
        }
        if let Some(review) = amend(&slip, |review| review.is_confirmed = true).await? {
            self.pass_on_stop(&review, id).await;
        }
        Ok(())
    }

    /// How a review stands. Changes nothing.
    async fn look(&self, review: &Review, operation: &Tracked) -> Observation {
        if let Some(outcome) = &review.outcome {
            return Observation::Ended(outcome.clone());
        }
        let relay = review.recipient.relay(self.relay.as_ref()).await;
        let outcome = match result(relay, &operation.id).await {
            Ok(Some(answer)) => answer.outcome(review.stop_wanted, &operation.directory),
            _ if review.recipient.has_restarted() => Outcome::bare(Ending::Lost, Timestamp::now()),
            Ok(None) => return Observation::Running(None),
            Err(failure) => {
                return Observation::Unprovable(format!("Fusion may have the review: {failure}"));
            }
        };
        Observation::Ended(Box::new(outcome))
    }

    /// A failure loses nothing: the wish is on record, and each poll passes it on again.
    async fn pass_on_stop(&self, review: &Review, id: &OperationId) {
        if review.stop_wanted && review.outcome.is_none() {
            let relay = review.recipient.relay(self.relay.as_ref()).await;
            let _ = ask::<Value>(relay, "cancel", json!({ "operationId": id })).await;
        }
    }
}

#[async_trait]
impl ReviewProvider for Fusion {
    async fn offer(&self, request: &Request) -> Result<Option<Handle>> {
        let (id, slip) = (&request.operation, self.slip(&request.run, &request.operation));
        if let (None, Some(relay), Work::Agent(call)) = (slip.read()?, &self.relay, &request.work) {
            // A ping starts nothing, so here alone silence may count as a decline.
            let offer = match relay.ping(CHANNEL, 1).await {
                Ok(_) => Offer::Sent(Box::new(Review {
                    digest: request.digest(),
                    recipient: Recipient::at(relay)?,
                    is_confirmed: false,
                    stop_wanted: false,
                    outcome: None,
                })),
                Err(_) => Offer::Declined,
            };
            let is_sent = slip
                .update(|first| first.is_none() && matches!(first.insert(offer), Offer::Sent(_)));
            if is_sent.await? {
                self.start(relay, request, &call.prompt).await?;
            }
        }
        // Another process may be making the same offer, and then its answer is the one.
        let began = Instant::now();
        loop {
            let Some(Offer::Sent(review)) = slip.read()? else { return Ok(None) };
            let Patience { reply, poll, .. } = review.recipient.patience();
            if review.digest != request.digest() {
                return Err(PortError::new(format!("the id {id} was used for another request")));
            } else if review.is_confirmed {
                return Ok(Some(Handle::new(id.as_str())));
            } else if began.elapsed() >= reply {
                return Err(PortError::new(format!("Fusion has not said if it took review {id}")));
            }
            Timer::after(poll).await;
        }
    }

    async fn observe(&self, operation: &Tracked) -> Result<Option<Observation>> {
        Ok(match self.slip(&operation.run, &operation.id).read()? {
            Some(Offer::Sent(review)) => Some(self.look(&review, operation).await),
            None | Some(Offer::Declined) => None,
        })
    }

    async fn wait(&self, operation: &Tracked) -> Result<Option<Observation>> {
        let slip = self.slip(&operation.run, &operation.id);
        let Some(mut review) = amend(&slip, |_| {}).await? else { return Ok(None) };
        let look = || async {
            // An offer that is still under way in another process may yet turn out declined.
            let Some(Offer::Sent(review)) = slip.read()? else {
                return Ok(Observation::Unprovable("Fusion declined it after all".into()));
            };
            self.pass_on_stop(&review, &operation.id).await;
            Ok(self.look(&review, operation).await)
        };
        let seen = review.recipient.watch(look).await?;
        if let Observation::Ended(outcome) = &seen {
            review.outcome = Some(outcome.clone());
        }
        let recorded = amend(&slip, |it| it.outcome = it.outcome.take().or(review.outcome)).await?;
        Ok(recorded.map(|review| review.outcome.map_or(seen, Observation::Ended)))
    }

    async fn stop(&self, operation: &Tracked) -> Result<()> {
        let slip = self.slip(&operation.run, &operation.id);
        if let Some(review) = amend(&slip, |review| review.stop_wanted = true).await? {
            self.pass_on_stop(&review, &operation.id).await;
        }
        Ok(())
    }
}

impl Answer {
    fn outcome(self, stopped_by_us: bool, worktree: &Utf8Path) -> Outcome {
        let output = CallerOutput::deserialize(self.caller_output).ok();
        let verdict = output.as_ref().and_then(CallerOutput::verdict);
        let (ending, reply, log) = match (self.run.phase.as_str(), verdict) {
            ("done", Some(verdict)) if verdict.len() <= Outcome::MAX_REPLY_BYTES => {
                (Ending::Exited(0), verdict, String::new())
            }
            ("done", _) => {
                let log = format!("Fusion gave no usable verdict under {}", contract::NAME);
                (Ending::Exited(1), "", log)
            }
            ("cancelled", _) if stopped_by_us => (Ending::Stopped, "", String::new()),
            (phase, _) => {
                let error = self.run.error.unwrap_or_default();
                (Ending::Exited(1), "", format!("Fusion's review is {phase}. {error}"))
            }
        };
        Outcome {
            reply: reply.to_owned(),
            log: text::one_line(&log, Outcome::MAX_LOG_BYTES / 2),
            head: crate::git::head(worktree),
            ..Outcome::bare(ending, Timestamp::now())
        }
    }
}

/// Changes a review that was sent, and returns it. An id that was never offered is fenced instead.
async fn amend(
    slip: &Slip<Offer>,
    change: impl FnOnce(&mut Review) + Send + 'static,
) -> Result<Option<Review>> {
    slip.update(|offer| match offer.get_or_insert(Offer::Declined) {
        Offer::Declined => None,
        Offer::Sent(review) => {
            change(review);
            Some(*review.clone())
        }
    })
    .await
}

/// The result of a review, or `None` while it runs.
async fn result(relay: &Relay, id: &OperationId) -> Result<Option<Answer>, Failure> {
    // With no selector, Fusion would answer for whichever review came last.
    let selector = json!({ "operationId": id });
    if !ask::<Answer>(relay, "status", selector.clone()).await?.run.terminal {
        return Ok(None);
    }
    let answer: Answer = ask(relay, "result", selector).await?;
    match &answer.run.operation_id {
        Some(other) if other != id.as_str() => Err(Failure::Garbled(format!("it is of {other}"))),
        _ => Ok(answer.run.terminal.then_some(answer)),
    }
}

async fn ask<T: DeserializeOwned>(
    relay: &Relay,
    method: &str,
    params: Value,
) -> Result<T, Failure> {
    relay.call(CHANNEL, json!({ "version": 1, "method": method, "params": params })).await
}
