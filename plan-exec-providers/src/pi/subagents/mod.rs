//! Runs agents as children of pi-subagents.

mod child;
mod journal;
mod placeholder;
mod proof;
mod protocol;

use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use async_io::Timer;
use async_trait::async_trait;
use camino::Utf8Path;
use futures::future::select;
use plan_exec_core::Timestamp;
use plan_exec_core::id::{Handle, RunId};
use plan_exec_core::operation::{Access, AgentCall, Ending, Limit, Outcome, Request, Work};
use plan_exec_core::ports::{Bridge, Claim, Observation, PortError, Tracked};

use self::journal::{Dispatch, Entry, Journal, State};
use self::protocol::{NOT_DISPATCHED, Ticket, Version};
use super::relay::{Failure, Patience, Recipient, Relay};
use super::slip::Slip;
use crate::error::{Doing, Result};

/// A [`Bridge`] that has Pi's subagents bridge run one agent's turns, and leaves all else to an
/// inner bridge: other agents, checks, commits and claims.
///
/// # One writer
///
/// Before Pi is sent anything, an idle placeholder is launched through the inner bridge under the
/// operation's own id. Its claim keeps other writers out, even those of an engine that knows nothing
/// of Pi, and it is stopped only once Pi's child is proven gone. The operation is also written down
/// in the worktree's git directory, so this bridge refuses a second writer even if the placeholder
/// was killed. Wrap the inner bridge in every process that may resume or cancel such a run.
///
/// # What counts as proof
///
/// pi-subagents' record that it saw this very child's process close; version 2's word that a fenced
/// id never started; or a restart of the machine. A final state alone is none, nor is version 1's
/// failure to remember a launch. pi-subagents does not see processes that a child leaves behind.
pub struct SubagentsBridge {
    inner: Arc<dyn Bridge>,
    relay: Option<Relay>,
    /// The name of the agent whose turns go to Pi.
    carried: Option<String>,
}

impl SubagentsBridge {
    /// A bridge that sends Pi nothing new, but follows what was sent before. It asks the Pi that took
    /// an operation, or the one at `relay` once that is gone.
    pub fn new(inner: Arc<dyn Bridge>, relay: Option<Relay>) -> Self {
        Self { inner, relay, carried: None }
    }

    /// Sends the turns of the agent with this name to the relay, if there is one.
    pub fn carrying(self, agent: impl Into<String>) -> Self {
        Self { carried: Some(agent.into()), ..self }
    }

    fn route<'a>(&'a self, request: &'a Request) -> Option<(&'a Relay, &'a AgentCall)> {
        let Work::Agent(call) = &request.work else { return None };
        // Pi can neither set a child's variables nor continue a local conversation.
        let fits = self.carried.as_ref() == Some(&call.agent.name)
            && call.environment.is_empty()
            && call.conversation.is_none();
        self.relay.as_ref().filter(|_| fits).map(|relay| (relay, &**call))
    }

    /// Why a child of Pi's keeps `request` out of its worktree, if one does.
    async fn obstacle(&self, journal: &Journal, request: &Request) -> Result<Option<String>> {
        for Entry { operation, access, state, is_released, .. } in journal.entries()? {
            let readers = [access, request.access()] == [Access::Read; 2];
            let stands = matches!(state, State::Sent(_)) && !is_released;
            if readers || !stands || operation.id == request.operation {
                continue;
            }
            // It may have ended with nobody there to notice.
            let slip = journal.slip(&operation.id);
            let seen = self.look(&slip).await?;
            if !matches!(self.conclude(&slip, seen).await?, Observation::Ended(_)) {
                let run = operation.run;
                return Ok(Some(format!(
                    "run {run} may still have a child of Pi at work in {}; wait for it, end it with \
                     `plan-exec cancel {run}`, or withdraw its claim with `plan-exec cleanup {run} \
                     --apply` once you know that it is gone",
                    request.directory
                )));
            }
        }
        Ok(None)
    }

    /// Takes a booked operation to Pi, unless something stops or fences it on the way.
    async fn send(
        &self,
        slip: &Slip<Entry>,
        request: &Request,
        (relay, call): (&Relay, &AgentCall),
    ) -> Result<()> {
        let version = match Version::of(relay).await {
            Ok(version) => version,
            Err(failure) => return slip.leave_booked(refusal(&failure)).await.map(drop),
        };
        if let Some(outcome) = placeholder::hold(&*self.inner, request, call).await? {
            return slip.leave_booked(State::Ended(outcome)).await.map(drop);
        }
        let assignment = protocol::assignment(&request.directory, request.access(), call);
        let mut dispatch = Box::new(Dispatch {
            recipient: Recipient::at(relay)?,
            ticket: Ticket::new(version, request, &assignment),
            idle_timeout: call.idle_timeout,
        });
        if !slip.leave_booked(State::Sent(dispatch.clone())).await? {
            return Ok(());
        }
        let next = match dispatch.ticket.spawn(relay, assignment).await {
            Ok(child) => {
                dispatch.ticket.child = Some(child);
                State::Sent(dispatch)
            }
            Err(failure) if failure.started_nothing(&NOT_DISPATCHED) => refusal(&failure),
            Err(failure) => return Err(failure).doing("learn whether Pi started it"),
        };
        if let Some(entry) = slip.advance(next).await? {
            self.pass_on_stop(&entry).await;
        }
        Ok(())
    }

    /// How the operation stands. Changes nothing.
    async fn look(&self, slip: &Slip<Entry>) -> Result<Observation> {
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
    async fn conclude(&self, slip: &Slip<Entry>, seen: Observation) -> Result<Observation> {
        let Observation::Ended(outcome) = &seen else { return Ok(seen) };
        let Some(Entry { operation, state: State::Ended(first), .. }) =
            slip.advance(State::Ended(outcome.clone())).await?
        else {
            return Ok(seen);
        };
        placeholder::dismiss(&*self.inner, &operation).await?;
        Ok(Observation::Ended(first))
    }

    async fn settle(&self, slip: &Slip<Entry>) -> Result<Observation> {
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
    async fn pass_on_stop(&self, entry: &Entry) {
        if let Entry { stop: Some(_), state: State::Sent(sent), .. } = entry {
            let Dispatch { recipient, ticket, .. } = &**sent;
            let _ = ticket.stop(recipient.relay(self.relay.as_ref()).await).await;
        }
    }
}

#[async_trait]
impl Bridge for SubagentsBridge {
    async fn launch(&self, request: &Request) -> Result<Handle> {
        let Some(journal) = Journal::of(&request.directory)? else {
            return self.inner.launch(request).await;
        };
        let (slip, route) = (journal.slip(&request.operation), self.route(request));
        let obstacle = self.obstacle(&journal, request).await?;
        // The slip comes before the placeholder, so an id that is taken and has none is not Pi's.
        let is_ours = (route.is_some() || obstacle.is_some())
            && self.inner.observe(&Tracked::from(request)).await? == Observation::Unlaunched;
        if !is_ours && !slip.exists() {
            return self.inner.launch(request).await;
        }

        let entry = slip.book(request).await?;
        if entry.digest != request.digest() {
            let id = &request.operation;
            return Err(PortError::new(format!("the id {id} was used for another request")));
        }
        match (entry.state, obstacle, route) {
            (State::Ended(outcome), ..) if outcome.ending == Ending::NeverStarted => {
                let id = &request.operation;
                return Err(PortError::new(format!("the id {id} is fenced, and will never start")));
            }
            (State::Booked, Some(reason), _) => {
                slip.leave_booked(State::unstarted(Ending::Refused(reason))).await?;
            }
            (State::Booked, None, Some(route)) => self.send(&slip, request, route).await?,
            _ => {}
        }
        Ok(slip.handle())
    }

    async fn observe(&self, operation: &Tracked) -> Result<Observation> {
        match Slip::of(operation)? {
            Some(slip) => self.look(&slip).await,
            None => self.inner.observe(operation).await,
        }
    }

    async fn wait(&self, operation: &Tracked) -> Result<Observation> {
        if let Some(slip) = Slip::of(operation)? {
            return self.settle(&slip).await;
        }
        if operation.handle.is_some() {
            return self.inner.wait(operation).await;
        }
        // A launch may yet overtake this call, and then the inner bridge waits for a placeholder.
        let booked = async {
            while let Ok(None) = Slip::of(operation) {
                Timer::after(Patience::default().poll).await;
            }
        };
        select(self.inner.wait(operation), pin!(booked)).await;
        match Slip::of(operation)? {
            Some(slip) => self.settle(&slip).await,
            None => self.inner.wait(operation).await,
        }
    }

    async fn stop(&self, operation: &Tracked) -> Result<()> {
        if Slip::of(operation)?.is_none() {
            self.inner.stop(operation).await?;
        }
        // Looking again catches a launch that overtook the inner bridge's stop.
        let Some(slip) = Slip::of(operation)? else { return Ok(()) };
        match slip.wish_stop(Ending::Stopped).await? {
            Some(entry) => self.pass_on_stop(&entry).await,
            // The worktree is gone, so its placeholder has nothing left to hold.
            None if Journal::of(&operation.directory)?.is_none() => {
                self.inner.stop(&Tracked { handle: None, ..operation.clone() }).await?;
            }
            None => {}
        }
        Ok(())
    }

    async fn steer(&self, operation: &Tracked, note: &str) -> Result<bool> {
        match Slip::of(operation)? {
            Some(_) => Ok(false),
            None => self.inner.steer(operation, note).await,
        }
    }

    async fn claims(&self, worktree: &Utf8Path) -> Result<Vec<Claim>> {
        let mut claims = self.inner.claims(worktree).await?;
        for claim in &mut claims {
            if let Some(slip) = Slip::of(&Tracked { handle: None, ..claim.operation.clone() })? {
                claim.operation.handle = Some(slip.handle());
                claim.ended &= matches!(self.look(&slip).await?, Observation::Ended(_));
            }
        }
        Ok(claims)
    }

    async fn release(&self, worktree: &Utf8Path, run: &RunId) -> Result<()> {
        if let Some(journal) = Journal::of(worktree)? {
            for Entry { operation, state, .. } in journal.entries()? {
                let slip = journal.slip(&operation.id);
                match state {
                    _ if operation.run != *run => continue,
                    State::Ended(_) => slip.delete()?,
                    State::Booked | State::Sent(_) => {
                        slip.amend(|entry| entry.is_released = true).await?;
                    }
                }
                // Stopping an id that has no trace left would fence it, and so leave one.
                if let Observation::Running(_) = self.inner.observe(&operation).await? {
                    self.inner.stop(&operation).await?;
                }
            }
        }
        self.inner.release(worktree, run).await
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

fn refusal(failure: &Failure) -> State {
    State::unstarted(Ending::Refused(match failure {
        Failure::Silent => "Pi's subagents bridge does not answer; install it with `pi install \
                            npm:@alexeiled/pi-subagents-bridge`"
            .to_owned(),
        failure => failure.to_string(),
    }))
}
