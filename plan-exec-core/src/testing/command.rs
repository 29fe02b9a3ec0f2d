//! What an operator can type, carried out as the command line would.

use super::World;
use super::model::{SOURCE, State};
use super::ports::Ports;
use crate::Error;
use crate::config::Config;
use crate::engine::{Controller, Isolation, Resume, Start};
use crate::id::RunId;
use crate::liveness::NextCommand;
use crate::report::Report;
use crate::run::Run;

/// The request that starts the world's plan.
pub(super) fn start(state: &State, config: &Config) -> Start {
    let isolation =
        if state.oracle.source_is_lent { Isolation::InPlace } else { Isolation::Worktree };
    Start { isolation, ..Start::new(format!("{SOURCE}/{}", World::PLAN), config.clone()) }
}

impl Ports {
    pub(super) async fn drive(&self, controller: Controller) -> Result<Run, Error> {
        controller.drive_until(self.interrupted()).await
    }

    pub(super) async fn resume(&self, run: &RunId, how: Resume) -> Result<Controller, Error> {
        self.state.lock().processes[self.pid].plan_answer = how.plan;
        self.engine().resume(run, how).await
    }

    /// Looks at a run, under the promise to change nothing.
    pub(super) async fn status(&self, run: &RunId) -> Result<Report, Error> {
        let engine = self.engine();
        let only_reads = |it: bool| self.state.lock().processes[self.pid].only_reads = it;
        only_reads(true);
        let report = engine.report(&engine.load(run).await?).await?;
        only_reads(false);
        self.state.lock().coverage.reach(report.verdict.situation);
        Ok(report)
    }

    /// Gives a next command, and returns the controller if it makes one.
    pub(super) async fn obey(&self, next: NextCommand) -> Result<Option<Controller>, Error> {
        let engine = self.engine();
        match next {
            NextCommand::Status(_) => Ok(None),
            NextCommand::Resume(run, flags) => self.resume(&run, flags.into()).await.map(Some),
            NextCommand::Cancel(run) => engine.cancel(&run, false).await.map(|_| None),
            NextCommand::ForceCancel(run) => engine.cancel(&run, true).await.map(|_| None),
        }
    }
}
