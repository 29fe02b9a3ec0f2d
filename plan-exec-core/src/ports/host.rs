use std::time::Duration;

use async_trait::async_trait;
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::PortError;
use crate::Timestamp;

/// The time of day, which may jump, and a timer.
#[async_trait]
pub trait Clock: Send + Sync {
    /// The time now.
    fn now(&self) -> Timestamp;

    /// Returns once `duration` has passed, however the time of day moves meanwhile.
    async fn sleep(&self, duration: Duration);
}

/// Names one process for all time, which a pid alone does not.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProcessIdentity {
    /// The machine's whole host name.
    pub host: String,
    /// Changes each time the machine starts.
    pub boot: String,
    /// The process id.
    pub pid: u32,
    /// When the process started, in the system's own unit.
    pub started: u64,
}

/// The machine that the engine runs on.
pub trait Host: Send + Sync {
    /// The calling process, under the name that the machine has now.
    fn identity(&self) -> Result<ProcessIdentity, PortError>;

    /// Whether a process of this machine may still run. The host name is not compared.
    ///
    /// `false` is taken as proof, so answer `true` when in doubt.
    fn is_alive(&self, process: &ProcessIdentity) -> bool;

    /// Random bits for new ids.
    fn entropy(&self) -> u64;
}

/// Reads plans and project files. Writes go through [`Repository`](super::Repository).
#[async_trait]
pub trait Files: Send + Sync {
    /// The text at `path`, or `None` if nothing is there.
    ///
    /// A file over `max_bytes`, or one that is not a regular file, is refused without being read.
    async fn read(&self, path: &Utf8Path, max_bytes: usize) -> Result<Option<String>, FileError>;

    /// The names in the directory at `path`, or `None` if no directory is there.
    async fn list(&self, path: &Utf8Path) -> Result<Option<Vec<String>>, PortError>;

    /// `path` made absolute and free of symbolic links, or `None` if nothing is there.
    async fn resolve(&self, path: &Utf8Path) -> Result<Option<Utf8PathBuf>, PortError>;
}

/// Why a file gave no text.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum FileError {
    /// It is over the limit.
    #[error("it is larger than the limit of {max_bytes} bytes")]
    TooLarge {
        /// The limit.
        max_bytes: usize,
    },
    /// It is in another encoding, or binary.
    #[error("it is not UTF-8 text; save it as UTF-8")]
    NotText,
    /// It is a directory, a pipe or the like.
    #[error("it is not a regular file")]
    NotAFile,
    /// The system refused.
    #[error(transparent)]
    Unreadable(#[from] PortError),
}
