//! Linux: everything is in `/proc`.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use rustix::io::Errno;
use rustix::process::{Resource, Rlimit};

use super::{Process, ProcessId, unlisted};
use crate::disk::if_present;

/// After [`adopt_orphans`], a process with no children has no descendants.
pub(crate) const ADOPTS_ORPHANS: bool = true;

/// The kernel's fixed number for the pid namespace that holds all others.
const ROOT_PID_NAMESPACE: u64 = 0xEFFF_FFFC;

pub(crate) fn boot() -> io::Result<String> {
    Ok(fs::read_to_string("/proc/sys/kernel/random/boot_id")?.trim().to_owned())
}

/// The pid namespace of this process, or `None` if it sees every process of the machine.
pub(crate) fn pid_namespace() -> io::Result<Option<u64>> {
    let namespace = if_present(fs::metadata("/proc/self/ns/pid"))?;
    Ok(namespace.map(|namespace| namespace.ino()).filter(|&id| id != ROOT_PID_NAMESPACE))
}

/// At least every process that started at `not_before` or later.
pub(crate) fn pids(_not_before: u64) -> io::Result<Vec<u32>> {
    if fs::read_link("/proc/self")?.as_os_str() != std::process::id().to_string().as_str() {
        return Err(io::Error::other("/proc shows another pid namespace; mount this one's own"));
    }
    let mut pids = Vec::new();
    for entry in fs::read_dir("/proc")? {
        pids.extend(entry?.file_name().to_str().and_then(|name| name.parse::<u32>().ok()));
    }
    Ok(pids)
}

pub(crate) fn process(pid: u32) -> io::Result<Option<Process>> {
    let Some(stat) = read(pid, "stat")? else { return unlisted(pid) };
    let stat = String::from_utf8_lossy(&stat);
    // The second field is the program's name in brackets, and may hold any character.
    let after_name: Vec<&str> = stat.rsplit(')').next().unwrap_or("").split_whitespace().collect();
    let field = |number: usize| after_name.get(number - 3).copied().unwrap_or("");
    let (state, parent, threads, started) = (field(3), field(4), field(20), field(22));
    // A process whose first thread has ended shows as a zombie while its other threads run on.
    if matches!(state, "Z" | "X") && matches!(threads, "0" | "1") {
        return Ok(None);
    }
    let id = ProcessId { pid, started: started.parse().map_err(io::Error::other)? };
    Ok(Some(Process { id, parent: parent.parse().map_err(io::Error::other)? }))
}

/// The `NAME=value` entries that a process started with, or `None` if this user may not see them.
/// They are empty for a moment while it starts a program, and while it exits.
pub(crate) fn environment(pid: u32) -> io::Result<Option<Vec<String>>> {
    match read(pid, "environ") {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(None),
        block => {
            let block = block?.unwrap_or_default();
            let entries = String::from_utf8_lossy(&block);
            Ok(Some(entries.split_terminator('\0').map(str::to_owned).collect()))
        }
    }
}

pub(crate) fn adopt_orphans() -> io::Result<()> {
    Ok(rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?)
}

/// Marks this process and all its descendants with a number.
///
/// The number is kept as the limit on file locks, which Linux has not enforced since 2.4. Unlike a
/// variable, it outlasts `env -i`, and shows for any user's process. A lowered hard limit leaves no
/// room for it, and then the other marks have to do.
pub(crate) fn brand(number: u64) {
    let limit = Rlimit { current: Some(number), ..rustix::process::getrlimit(Resource::Locks) };
    let _ = rustix::process::setrlimit(Resource::Locks, limit);
}

pub(crate) fn has_brand(pid: u32, number: u64) -> bool {
    let limits = fs::read_to_string(format!("/proc/{pid}/limits")).unwrap_or_default();
    let locks = limits.lines().find_map(|line| line.strip_prefix("Max file locks"));
    locks.and_then(|limits| limits.split_whitespace().next()?.parse().ok()) == Some(number)
}

/// A path that runs `program` from a child of this process, even once its file has been replaced.
/// With no `program`, it runs this process's own executable.
pub(crate) fn pinned_path(program: Option<&File>) -> Option<PathBuf> {
    Some(match program {
        Some(file) => format!("/proc/self/fd/{}", file.as_raw_fd()).into(),
        None => "/proc/self/exe".into(),
    })
}

/// Sets the name that `ps` shows, which after a [`pinned_path`] would be `exe` or a number.
pub(crate) fn name_process(name: &str) {
    let _ = fs::write("/proc/self/comm", name);
}

/// A file about a process, or `None` if the process is gone.
fn read(pid: u32, name: &str) -> io::Result<Option<Vec<u8>>> {
    match fs::read(format!("/proc/{pid}/{name}")) {
        Err(error) if Errno::from_io_error(&error) == Some(Errno::SRCH) => Ok(None),
        other => if_present(other),
    }
}
