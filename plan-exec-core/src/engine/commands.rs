//! What one process can ask of a run that another may be driving.

use std::pin::pin;
use std::time::Duration;

use futures::future::{Either, select};

use super::session::Session;
use super::{Controller, Engine, Error};
use crate::Refusal;
use crate::id::RunId;
use crate::liveness::{Situation, Verdict};
use crate::run::{Command, Run, Status};

/// How long `cancel --force` tries for a proof before it does without.
const FORCE_AFTER: Duration = Duration::from_secs(10);

/// Where a note went.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Steered {
    /// A running agent took it.
    Live,
    /// It waits for the next agent that writes.
    NextPrompt,
}

impl Engine {
    /// Lets what runs finish, and starts nothing more. It is judged on resume, and the next agent that
    /// writes gets `note`. Returns at once.
    pub async fn pause(&self, run: &RunId, note: Option<String>) -> Result<Run, Error> {
        Ok(self.apply(run, Command::Pause { note }).await?.run)
    }

    /// Gets a note to the agents that are writing now, if any will take it, or else to the next one.
    pub async fn steer(&self, run: &RunId, note: String) -> Result<Steered, Error> {
        let (record, command) = (self.load(run).await?, Command::Note(note.clone()));
        record.admits(&command)?;
        let mut taken = false;
        for operation in record.operations().filter(|operation| operation.purpose.takes_notes()) {
            taken |= self.bridge.steer(&operation.tracked, &note).await == Ok(true);
        }
        if taken {
            return Ok(Steered::Live);
        }
        self.apply(run, command).await.map(|_| Steered::NextPrompt)
    }

    /// Stops what runs and ends the run for good. The worktree and the branch stay.
    ///
    /// Returns once every operation is proven gone. If that cannot be proven the run stays
    /// [`Status::CancelPending`], unless `force` ends it anyway; its claim on the worktree then stands.
    pub async fn cancel(&self, run: &RunId, force: bool) -> Result<Run, Error> {
        let session = self.apply(run, Command::Cancel).await?;
        // Seen from another machine, every process looks gone.
        let is_local = session.run.lease.is_on(&self.host.identity()?.host);
        let stopped = if is_local || session.run.operations().next().is_none() {
            let stopping = pin!(Controller::new(self, session, None).drive());
            match force {
                false => stopping.await?,
                true => match select(stopping, self.clock.sleep(FORCE_AFTER)).await {
                    Either::Left((stopped, _)) => stopped?,
                    Either::Right(_) => self.load(run).await?,
                },
            }
        } else {
            session.run
        };
        if !force || stopped.status() == Status::Cancelled {
            return Ok(stopped);
        }
        match self.apply(run, Command::ForceCancel).await {
            Err(Error::Refused(Refusal::Ended { .. })) => self.load(run).await,
            forced => Ok(forced?.run),
        }
    }

    /// Puts every provably abandoned run to rest as failed, and returns those. It launches nothing, and
    /// leaves a pending cancellation or waiver alone, because the reset would erase it.
    pub async fn reconcile(&self) -> Result<Vec<Run>, Error> {
        let mut reset = Vec::new();
        for run in self.list().await?.runs.iter().filter(|run| !run.status().is_final()) {
            let mut session = Session::load(self, run.id()).await?;
            let verdict = Verdict::of(&session.run, &self.evidence(&session.run).await?);
            if verdict.situation == Situation::WorkerGone {
                session.command(self, Command::Abandon)?;
                session.run.lease.release();
                // A conflict means that someone has just taken the run up.
                reset.extend(session.save(self).await?.map(|_| session.run));
            }
        }
        Ok(reset)
    }

    async fn apply(&self, run: &RunId, command: Command) -> Result<Session, Error> {
        loop {
            let mut session = Session::load(self, run).await?;
            session.command(self, command.clone())?;
            if session.save(self).await?.is_some() {
                return Ok(session);
            }
        }
    }
}
