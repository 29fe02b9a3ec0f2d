use async_trait::async_trait;
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::PortError;
use crate::Timestamp;
use crate::id::{CommitId, Handle, OperationId, RunId};
use crate::operation::{Outcome, Request};

/// Launches operations, and proves that they have ended.
///
/// An operation outlives the process that launched it, and any process may ask about it. An error
/// from any method means that nothing was learned, never that no process exists.
#[async_trait]
pub trait Bridge: Send + Sync {
    /// Starts an operation, and returns without waiting for it.
    ///
    /// A repeated request starts nothing and returns the first handle. A repeated id with another
    /// [digest](Request::digest), or a fenced id, is an error.
    ///
    /// Before any work runs, the launch leaves a [`Claim`] on the worktree. If another claim there is
    /// not proven ended and either of the two writes, no work runs, and the operation ends as
    /// [`Refused`](crate::operation::Ending::Refused).
    async fn launch(&self, request: &Request) -> Result<Handle, PortError>;

    /// How an operation stands at this moment. Changes nothing and runs nothing.
    async fn observe(&self, operation: &Tracked) -> Result<Observation, PortError>;

    /// Returns once the operation has [ended](Observation::Ended), or once it is clear that its end
    /// [cannot be proven](Observation::Unprovable).
    ///
    /// An id that was never launched is fenced, and then ends as
    /// [`NeverStarted`](crate::operation::Ending::NeverStarted). Processes that nothing supervises
    /// any more are stopped. The future may be dropped at any point.
    async fn wait(&self, operation: &Tracked) -> Result<Observation, PortError>;

    /// Asks an operation to stop, and returns without waiting for it.
    ///
    /// The request is never lost, even if it overtakes the launch. Repeating it is harmless.
    async fn stop(&self, operation: &Tracked) -> Result<(), PortError>;

    /// Hands a note to a running agent, and returns whether the agent took it. Otherwise the note goes
    /// into the next prompt, so when in doubt answer `false`.
    async fn steer(&self, operation: &Tracked, note: &str) -> Result<bool, PortError> {
        let _ = (operation, note);
        Ok(false)
    }

    /// The claims on a worktree, from any run and any registry. Changes nothing.
    ///
    /// A claim that has ended stays until the next launch there, as a trace of its run.
    async fn claims(&self, worktree: &Utf8Path) -> Result<Vec<Claim>, PortError>;

    /// Withdraws a run's claims on a worktree, with or without proof. Only `cleanup` calls it.
    async fn release(&self, worktree: &Utf8Path, run: &RunId) -> Result<(), PortError>;
}

/// An operation as a record remembers it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tracked {
    /// The run that launched it.
    pub run: RunId,
    /// Its id.
    pub id: OperationId,
    /// The worktree it runs in.
    pub directory: Utf8PathBuf,
    /// What the launch returned, unless that reply was lost.
    pub handle: Option<Handle>,
}

/// The operation before its launch is answered, or after that answer was lost.
impl From<&Request> for Tracked {
    fn from(request: &Request) -> Self {
        let Request { run, operation, directory, .. } = request;
        Self { run: run.clone(), id: operation.clone(), directory: directory.clone(), handle: None }
    }
}

/// What a bridge can say about an operation.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Observation {
    /// No launch is on record, but one could still arrive. Only [`Bridge::observe`] says this.
    Unlaunched,
    /// At least one of its processes runs, as far as the bridge can tell.
    Running(Option<Activity>),
    /// Every process is proven gone.
    Ended(Box<Outcome>),
    /// Nothing shows that it runs and nothing proves it gone, for this reason. A missing directory,
    /// a forgotten id and elapsed time are never proof.
    Unprovable(String),
}

/// The latest sign of life from an operation.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Activity {
    /// When it last printed anything.
    pub at: Timestamp,
    /// What it is doing, in a few words such as `thinking` or `tool Bash`, if the agent says.
    pub doing: Option<String>,
}

/// The mark that a launch leaves in a worktree's git directory.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Claim {
    /// The operation, in a form that [`Bridge::wait`] and [`Bridge::stop`] accept even when the
    /// registry that launched it is gone.
    pub operation: Tracked,
    /// The commit that its run started from.
    pub start: CommitId,
    /// The absolute path of its run's plan.
    pub plan: Option<Utf8PathBuf>,
    /// Whether the operation has been proven gone.
    pub ended: bool,
}
