//! Runs operations on this machine, each under a supervisor that outlives its launcher.
//!
//! A supervisor is a second copy of the host's executable, so the host hands over first:
//!
//! ```no_run
//! use plan_exec_providers::bridge::{LocalBridge, supervise_if_asked};
//!
//! fn main() {
//!     supervise_if_asked();
//!     let bridge = LocalBridge::new("/var/lib/my-tool");
//! }
//! ```
//!
//! # What counts as proof
//!
//! An operation's directory appears in one rename, with its lock already held, and that lock passes
//! to the supervisor. A free lock therefore means that the supervisor is dead or will never come.
//! The supervisor writes the outcome only once it has seen every process of the operation go.
//!
//! If it died before that, the proof is a new boot, or a search of the process table that finds
//! nothing. The search knows a process by its identity, by `PLAN_EXEC_OPERATION` in its environment
//! and by its ancestors, and on Linux also by a mark that outlasts a cleared environment.
//!
//! On Linux no descendant escapes a live supervisor. On macOS one does if it leaves the session,
//! loses its parent and clears its environment. Neither sees work that an outside service starts on
//! an operation's behalf, such as a container.

mod claim;
mod departures;
mod directory;
mod executable;
mod journal;
mod launch;
mod notes;
mod operation;
mod supervisor;
mod survivors;

use std::io;
use std::process::exit;
use std::sync::Arc;

use async_trait::async_trait;
use blocking::unblock;
use camino::{Utf8Path, Utf8PathBuf};
use plan_exec_core::id::{Handle, RunId};
use plan_exec_core::operation::Request;
use plan_exec_core::ports::{Bridge, Claim, Observation, PortError, Tracked};

use self::claim::Claims;
use self::departures::Departures;
pub(crate) use self::executable::Executable;
use self::operation::{Operation, Settlement};
#[cfg(feature = "hooks")]
pub(crate) use self::supervisor::detach;

/// Becomes a supervisor, and never returns, if a [`LocalBridge`] started this process as one.
///
/// Call it first in `main`, before any thread starts or any file is opened.
pub fn supervise_if_asked() {
    Executable::declare_own_able();
    let mut arguments = std::env::args_os().skip(1);
    let served = match arguments.next().as_deref().and_then(|first| first.to_str()) {
        Some(supervisor::ARGUMENT) => supervisor::main(arguments),
        #[cfg(feature = "shell")]
        Some(crate::agent::shell::ARGUMENT) => crate::agent::shell::main(arguments),
        #[cfg(feature = "hooks")]
        Some(crate::projection::keeper::ARGUMENT) => crate::projection::keeper::main(),
        _ => return,
    };
    exit(served.unwrap_or_else(|error| {
        eprintln!("plan-exec: {error}");
        1
    }));
}

/// The [`Bridge`] to processes on this machine.
///
/// Each operation has a private directory, `runs/<run>/operations/<operation>` under the home. An
/// agent's two streams go to `output.log` and `errors.log` there, and any other program's both go to
/// `output.log`.
#[derive(Debug, Clone)]
pub struct LocalBridge {
    home: Utf8PathBuf,
    supervisor: Arc<Executable>,
    departures: Departures,
}

impl LocalBridge {
    /// A bridge whose supervisors are copies of this executable, which must call
    /// [`supervise_if_asked`].
    pub fn new(home: impl Into<Utf8PathBuf>) -> Self {
        let home = home.into();
        Self {
            home: camino::absolute_utf8(&home).unwrap_or(home),
            supervisor: Arc::new(Executable::Own),
            departures: Departures::default(),
        }
    }

    /// Uses another binary for supervisors, whose `main` calls [`supervise_if_asked`].
    ///
    /// On Linux the bridge keeps to the file that is there now, even if it is later replaced.
    pub fn with_helper(self, helper: impl AsRef<Utf8Path>) -> Result<Self, PortError> {
        let helper = helper.as_ref();
        let opened = Executable::open(helper).map_err(|error| {
            PortError::new(format!("cannot use {helper} to supervise: {error}"))
        })?;
        Ok(Self { supervisor: Arc::new(opened), ..self })
    }

    async fn on_operation<T: Send + 'static>(
        &self,
        verb: &str,
        tracked: &Tracked,
        act: fn(&Operation) -> io::Result<T>,
    ) -> Result<T, PortError> {
        let operation = Operation::tracked(&self.home, tracked)?;
        let directory = operation.directory().path().to_owned();
        unblock(move || act(&operation)).await.map_err(|error| {
            PortError::new(format!("cannot {verb} the operation in {directory}: {error}"))
        })
    }
}

#[async_trait]
impl Bridge for LocalBridge {
    async fn launch(&self, request: &Request) -> Result<Handle, PortError> {
        let (home, supervisor) = (self.home.clone(), self.supervisor.clone());
        let owned = request.clone();
        unblock(move || launch::launch(&home, &supervisor, &owned)).await.map_err(|error| {
            let (id, home) = (&request.operation, &self.home);
            PortError::new(format!("cannot launch operation {id} under {home}: {error}"))
        })
    }

    async fn observe(&self, operation: &Tracked) -> Result<Observation, PortError> {
        self.on_operation("examine", operation, Operation::observe).await
    }

    async fn wait(&self, operation: &Tracked) -> Result<Observation, PortError> {
        loop {
            match self.on_operation("wait for", operation, Operation::settle).await? {
                Settlement::Reached(observation) => return Ok(observation),
                Settlement::After(supervisor) => self.departures.of(supervisor).await?,
            }
        }
    }

    async fn stop(&self, operation: &Tracked) -> Result<(), PortError> {
        self.on_operation("stop", operation, Operation::stop).await
    }

    async fn steer(&self, operation: &Tracked, note: &str) -> Result<bool, PortError> {
        let Some(supervisor) = self.on_operation("steer", operation, Operation::supervisor).await?
        else {
            return Ok(false);
        };
        let operation = Operation::tracked(&self.home, operation)?;
        let directory = operation.directory();
        notes::send(directory, note, self.departures.of(supervisor)).await.map_err(|error| {
            PortError::new(format!("cannot leave a note in {}: {error}", directory.path()))
        })
    }

    async fn claims(&self, worktree: &Utf8Path) -> Result<Vec<Claim>, PortError> {
        on_claims("read", worktree, |claims, worktree| claims.report(worktree)).await
    }

    async fn release(&self, worktree: &Utf8Path, run: &RunId) -> Result<(), PortError> {
        let run = run.clone();
        on_claims("release", worktree, move |claims, _| claims.release(&run)).await
    }
}

/// A worktree that is gone has no claims.
async fn on_claims<T: Default + Send + 'static>(
    verb: &'static str,
    worktree: &Utf8Path,
    act: impl FnOnce(Claims, &Utf8Path) -> io::Result<T> + Send + 'static,
) -> Result<T, PortError> {
    let worktree = worktree.to_owned();
    unblock(move || {
        let acted = Claims::on(&worktree)
            .and_then(|claims| claims.map(|claims| act(claims, &worktree)).transpose());
        acted.map(Option::unwrap_or_default).map_err(|error| {
            PortError::new(format!("cannot {verb} the claims on {worktree}: {error}"))
        })
    })
    .await
}
