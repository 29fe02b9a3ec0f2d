//! Following an operation that Pi may have, until its end is on record.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use plan_exec_core::Timestamp;
use plan_exec_core::operation::{Ending, Limit, Outcome};
use plan_exec_core::ports::Observation;

use super::journal::{Dispatch, Entry, State};
use super::{SubagentsBridge, placeholder};
use crate::error::Result;
use crate::pi::slip::Slip;

impl SubagentsBridge {
    /// How the operation stands. Changes nothing.
    pub(super) async fn look(&self, slip: &Slip<Entry>) -> Result<Observation> {
        let Some(Entry { operation, stop, state, .. }) = slip.read()? else {
            return Ok(Observation::Unprovable(format!("{} was deleted", slip.path())));
        };
        let Dispatch { recipient, ticket, .. } = match state {
            State::Booked => return Ok(Observation::Unlaunched),
            State::Ended(outcome) => return Ok(Observation::Ended(outcome)),
            State::Sent(sent) => *sent,
        };
        Ok(match ticket.look(recipient.relay(self.relay.as_ref()).await, stop).await {
            Observation::Ended(outcome) => {
                let head = crate::git::head(&operation.directory);
                Observation::Ended(Box::new(Outcome { head, ..*outcome }))
            }
            _ if recipient.has_restarted() => {
                Observation::Ended(Box::new(Outcome::bare(Ending::Lost, Timestamp::now())))
            }
            seen => seen,
        })
    }

    /// If `seen` is the end, writes it down before Pi can forget it, and gives the claim up.
    pub(super) async fn conclude(
        &self,
        slip: &Slip<Entry>,
        seen: Observation,
    ) -> Result<Observation> {
        let Observation::Ended(outcome) = &seen else { return Ok(seen) };
        let Some(Entry { operation, state: State::Ended(first), .. }) =
            slip.advance(State::Ended(outcome.clone())).await?
        else {
            return Ok(seen);
        };
        placeholder::dismiss(&*self.inner, &operation).await?;
        Ok(Observation::Ended(first))
    }

    pub(super) async fn settle(&self, slip: &Slip<Entry>) -> Result<Observation> {
        if slip.exists() {
            slip.leave_booked(State::unstarted(Ending::NeverStarted)).await?;
        }
        let Some(Entry { state: State::Sent(sent), .. }) = slip.read()? else {
            return self.conclude(slip, self.look(slip).await?).await;
        };
        let Dispatch { recipient, ticket, idle_timeout } = &*sent;
        let silence = Silence::default();
        let look = || async {
            if let Some(entry) = slip.read()? {
                self.pass_on_stop(&entry).await;
            }
            Ok(match self.look(slip).await? {
                Observation::Unlaunched => {
                    ticket.fence(recipient.relay(self.relay.as_ref()).await).await
                }
                Observation::Running(Some(last)) if silence.since(last.at) >= *idle_timeout => {
                    slip.wish_stop(Ending::Limit(Limit::Idle)).await?;
                    Observation::Running(Some(last))
                }
                seen => seen,
            })
        };
        self.conclude(slip, recipient.watch(look).await?).await
    }

    /// A failure loses nothing: the wish is on record, and each poll passes it on again.
    pub(super) async fn pass_on_stop(&self, entry: &Entry) {
        if let Entry { stop: Some(_), state: State::Sent(sent), .. } = entry {
            let Dispatch { recipient, ticket, .. } = &**sent;
            let _ = ticket.stop(recipient.relay(self.relay.as_ref()).await).await;
        }
    }
}

/// Times a child's silence on a clock that neither jumps nor counts the time asleep.
#[derive(Default)]
struct Silence(Mutex<Option<(Timestamp, Instant)>>);

impl Silence {
    /// How long `last_activity` has been the latest.
    fn since(&self, last_activity: Timestamp) -> Duration {
        let mut first_seen = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        first_seen.take_if(|(activity, _)| *activity != last_activity);
        first_seen.get_or_insert((last_activity, Instant::now())).1.elapsed()
    }
}
