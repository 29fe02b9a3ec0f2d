//! The binary that supervisors run.

use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use camino::{Utf8Path, Utf8PathBuf};

use crate::host::system;

/// What `ps` calls the processes that run it.
pub(super) const PROCESS_NAME: &str = "plan-exec";

static OWN_IS_ABLE: AtomicBool = AtomicBool::new(false);

/// A binary that calls [`supervise_if_asked`](super::supervise_if_asked).
///
/// An upgrade in the middle of a run must not pair a launcher with a supervisor of another version,
/// so where the system allows it, this stands for the file and not for its path.
#[derive(Debug)]
pub(crate) enum Executable {
    Own,
    Helper { path: Utf8PathBuf, file: File },
}

impl Executable {
    pub(super) fn open(path: &Utf8Path) -> io::Result<Self> {
        Ok(Self::Helper { path: path.canonicalize_utf8()?, file: File::open(path)? })
    }

    pub(super) fn declare_own_able() {
        OWN_IS_ABLE.store(true, Ordering::Relaxed);
    }

    pub(crate) fn command(&self) -> io::Result<Command> {
        let program = match self {
            // Otherwise the child would run the host's `main`, and might launch again without end.
            Self::Own if !OWN_IS_ABLE.load(Ordering::Relaxed) => {
                return Err(io::Error::other(
                    "this program cannot supervise; call `bridge::supervise_if_asked()` first in \
                     `main`, or name a helper with `LocalBridge::with_helper`",
                ));
            }
            Self::Own => system::pinned_path(None).map_or_else(std::env::current_exe, Ok)?,
            Self::Helper { path, file } => {
                system::pinned_path(Some(file)).unwrap_or_else(|| path.into())
            }
        };
        let mut command = Command::new(program);
        command.arg0(PROCESS_NAME);
        Ok(command)
    }
}
