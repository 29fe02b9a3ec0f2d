//! The only async code in the core: it loads, asks the rules, saves, and performs what they want.
//!
//! It runs on any executor, and spawns nothing.

mod cleanup;
mod commands;
mod controller;
mod errands;
mod inquiry;
mod resume;
mod session;
mod start;
mod tenancy;

use std::sync::Arc;

use camino::Utf8PathBuf;

pub use cleanup::{Cleanup, Retired};
pub use commands::Steered;
pub use controller::Controller;
pub use inquiry::{Listing, UnreadableRun};
pub use resume::{PlanAnswer, Resume};
pub use start::{Isolation, Planning, Review, Revision, Start};

use crate::Refusal;
use crate::config::ConfigError;
use crate::id::RunId;
use crate::ports::{Bridge, Clock, Files, Host, PortError, Projection, Repository, Store};
use crate::run::Halt;

/// Starts, drives, steers and reports on runs. It holds no state of its own, so any number of
/// engines, in any number of processes, may share a registry.
#[derive(Clone)]
pub struct Engine {
    /// The time.
    pub clock: Arc<dyn Clock>,
    /// This machine.
    pub host: Arc<dyn Host>,
    /// Plans and project files.
    pub files: Arc<dyn Files>,
    /// The registry.
    pub store: Arc<dyn Store>,
    /// Git.
    pub repository: Arc<dyn Repository>,
    /// Whatever runs agents, checks and commits.
    pub bridge: Arc<dyn Bridge>,
    /// The absolute path of a directory outside any repository, in which worktrees are made.
    pub worktrees: Utf8PathBuf,
    /// Views to keep up to date.
    pub projections: Vec<Arc<dyn Projection>>,
}

/// Why a call to the [`Engine`] failed. A run that fails is no error: see [`Halt`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Nothing was started or changed.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// A port failed. The last saved record stands.
    #[error(transparent)]
    Port(#[from] PortError),
    /// A record cannot be read.
    #[error(transparent)]
    Unreadable(#[from] UnreadableRun),
    /// The planner halted for this reason, or was cancelled.
    #[error("no plan was written. {}", match .0 {
        None | Some(Halt::Interrupted) => "The planner was stopped.".to_owned(),
        Some(halt) => halt.explanation(),
    })]
    NoPlan(Option<Halt>),
    /// Another controller took the run over, or its record was deleted.
    #[error("this process no longer holds run {0}; see `plan-exec status {0}`")]
    LostLease(RunId),
}

impl From<ConfigError> for Error {
    fn from(error: ConfigError) -> Self {
        Self::Refused(error.into())
    }
}
