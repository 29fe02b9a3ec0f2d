//! Runs agents as children of pi-subagents.

mod child;
mod following;
mod journal;
mod placeholder;
mod proof;
mod protocol;
mod sending;

use std::pin::pin;
use std::sync::Arc;

use async_io::Timer;
use async_trait::async_trait;
use camino::Utf8Path;
use futures::future::select;
use plan_exec_core::id::{Handle, RunId};
use plan_exec_core::operation::{Ending, Request};
use plan_exec_core::ports::{Bridge, Claim, Observation, PortError, Tracked};

use self::journal::{Entry, Journal, State};
use super::relay::{Patience, Relay};
use super::slip::Slip;
use crate::error::Result;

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
