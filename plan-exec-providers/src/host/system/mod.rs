//! The process table. All that differs between Linux and macOS is in the two files beside this one.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod platform;

use std::io;
use std::sync::OnceLock;

use plan_exec_core::ports::ProcessIdentity;
use rustix::process::{Pid, Signal};
use serde::{Deserialize, Serialize};

pub(crate) use platform::{
    ADOPTS_ORPHANS, adopt_orphans, boot, brand, environment, has_brand, name_process,
    pid_namespace, pids, pinned_path, process,
};

/// Names one process of this boot, even after its pid has gone to another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct ProcessId {
    pub pid: u32,
    pub started: u64,
}

/// A process that can still run code, which a zombie cannot.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Process {
    pub id: ProcessId,
    pub parent: u32,
}

impl ProcessId {
    /// The calling process.
    pub(crate) fn own() -> io::Result<Self> {
        let own = process(std::process::id())?;
        own.map(|own| own.id).ok_or_else(|| io::Error::other("it is not in the process table"))
    }

    /// Sends a signal, unless the pid now belongs to another process. Only a later look at the
    /// table shows whether it had any effect.
    pub(crate) fn signal(self, signal: Signal) {
        if let Ok(Some(found)) = process(self.pid)
            && found.id == self
            && let Some(pid) = to_pid(self.pid)
        {
            let _ = rustix::process::kill_process(pid, signal);
        }
    }
}

/// The calling process, under the name that the machine has now.
pub(crate) fn identity() -> io::Result<ProcessIdentity> {
    static LIFELONG: OnceLock<(ProcessId, String)> = OnceLock::new();
    let lifelong =
        LIFELONG.get().cloned().map_or_else(|| io::Result::Ok((ProcessId::own()?, boot()?)), Ok)?;
    let (ProcessId { pid, started }, boot) = LIFELONG.get_or_init(|| lifelong).clone();
    Ok(ProcessIdentity { host: host_name(), boot, pid, started })
}

pub(crate) fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

/// The answer for a pid that the table does not show: gone, unless it is only hidden from this user.
fn unlisted(pid: u32) -> io::Result<Option<Process>> {
    match to_pid(pid).map(rustix::process::test_kill_process) {
        Some(Err(rustix::io::Errno::PERM)) => Err(io::ErrorKind::PermissionDenied.into()),
        _ => Ok(None),
    }
}

fn to_pid(pid: u32) -> Option<Pid> {
    Pid::from_raw(pid.try_into().ok()?)
}
