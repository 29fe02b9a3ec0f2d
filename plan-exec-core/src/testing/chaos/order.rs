//! The operator's commands, each as the process that carries it out.

use crate::engine::{Cleanup, Resume};
use crate::id::RunId;
use crate::testing::model::{SOURCE, State, note};
use crate::testing::ports::Ports;
use crate::testing::{Act, Promise};
use crate::{Error, Refusal};

#[derive(Debug, Clone)]
pub(super) enum Order {
    /// Look, and give the command that the verdict names.
    Follow,
    Status,
    Resume(Resume),
    Pause,
    Steer,
    Skip,
    Cancel {
        force: bool,
    },
    Reconcile,
    Cleanup {
        named: bool,
    },
}

impl State {
    pub(super) fn home_of(&self, run: &RunId) -> usize {
        self.oracle.last_holder(run).map_or(0, |holder| self.processes[holder].machine)
    }
}

impl Ports {
    pub(super) fn exit(&self, result: Result<(), Error>) -> Result<(), Error> {
        let mut state = self.state.lock();
        match &result {
            Ok(()) => note!(state, "p{} exits", self.pid),
            Err(error) => note!(state, "p{} exits: {error}", self.pid),
        }
        if let Err(Error::LostLease(_)) = result {
            state.coverage.count("machine", "a controller finds that it was replaced");
        }
        result
    }

    pub(super) async fn carry_out(&self, run: &RunId, order: Order) -> Result<(), Error> {
        let engine = self.engine();
        match order {
            Order::Follow => self.follow(run).await,
            Order::Status => self.look_at_everything(run).await,
            Order::Resume(how) => self.drive(self.resume(run, how).await?).await.map(drop),
            Order::Pause => engine.pause(run, None).await.map(drop),
            Order::Steer => engine.steer(run, "Mind the tests.".into()).await.map(drop),
            Order::Skip => self.drive(engine.skip(run, "by hand").await?).await.map(drop),
            Order::Cancel { force } => engine.cancel(run, force).await.map(drop),
            Order::Reconcile => engine.reconcile().await.map(drop),
            Order::Cleanup { named } => {
                let run = named.then(|| run.clone());
                engine.cleanup(Cleanup { run, include_failed: named, apply: true }).await.map(drop)
            }
        }
    }

    async fn look_at_everything(&self, run: &RunId) -> Result<(), Error> {
        let engine = self.engine();
        self.status(run).await?;
        self.state.lock().processes[self.pid].only_reads = true;
        engine.history(run, 0).await?;
        engine.cleanup(Cleanup { include_failed: true, ..Cleanup::default() }).await.map(drop)
    }

    /// The look and the command share one instant, so nothing can excuse a refusal.
    async fn follow(&self, run: &RunId) -> Result<(), Error> {
        let spare = |is_spared| {
            let mut state = self.state.lock();
            state.processes[self.pid].is_spared = is_spared;
            state.polls
        };
        let before = spare(true);
        let verdict = self.status(run).await?.verdict;
        let Some(next) = verdict.next else { return Ok(()) };
        {
            let mut state = self.state.lock();
            note!(state, "p{} sees {:?}: {next}", self.pid, verdict.situation);
            if state.processes[self.pid].machine != state.home_of(run)
                || state.registry.is_admitting
            {
                return Ok(());
            }
        }
        let obeyed = self.obey(next.clone()).await;
        let is_same_instant = spare(false) == before;
        match obeyed {
            Ok(Some(controller)) => self.drive(controller).await.map(drop),
            Err(Error::Refused(refusal)) if is_same_instant => Err(self.refused(&next, refusal)),
            other => other.map(drop),
        }
    }

    fn refused(&self, next: &impl std::fmt::Display, refusal: Refusal) -> Error {
        let mut state = self.state.lock();
        let own = state.registry.newest().map(|run| run.place().branch.clone());
        let is_elsewhere = state.git.worktree(SOURCE).is_ok_and(|it| it.branch() != own.as_ref());
        match refusal {
            // A verdict may not look at files, so it cannot know of uncommitted work on another branch.
            Refusal::DirtyCheckout(_) if is_elsewhere => {
                state.coverage.count("user", "is told to commit, and does");
                state.play_user(SOURCE, Act::new().commit());
            }
            _ => state.broke(Promise::OneVerdict, format!("`{next}` is refused: {refusal}")),
        }
        refusal.into()
    }
}
