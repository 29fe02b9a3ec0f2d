//! macOS: no process can adopt orphans or brand its descendants.
//!
//! So a process that leaves its session, loses its parent and clears its environment is out of sight.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use sysctl::Sysctl;
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::{Process, ProcessId, unlisted};

pub(crate) const ADOPTS_ORPHANS: bool = false;

pub(crate) fn boot() -> io::Result<String> {
    // The time of boot would not do: it moves when the clock is set.
    sysctl::Ctl::new("kern.bootsessionuuid")
        .and_then(|boot| boot.value_string())
        .map_err(io::Error::other)
}

pub(crate) fn pid_namespace() -> io::Result<Option<u64>> {
    Ok(None)
}

/// A look at one process costs a listing of all, so the old ones are left out here.
pub(crate) fn pids(not_before: u64) -> io::Result<Vec<u32>> {
    let table = table(ProcessesToUpdate::All, ProcessRefreshKind::nothing())?;
    if table.processes().is_empty() {
        return Err(io::Error::other("the process table is hidden"));
    }
    let young = table.processes().values().filter(|found| found.start_time() >= not_before);
    Ok(young.map(|found| found.pid().as_u32()).collect())
}

pub(crate) fn process(pid: u32) -> io::Result<Option<Process>> {
    let key = Pid::from_u32(pid);
    let table = table(ProcessesToUpdate::Some(&[key]), ProcessRefreshKind::nothing())?;
    // Another user's process is listed with no start time.
    let Some(found) = table.process(key).filter(|found| found.start_time() != 0) else {
        return unlisted(pid);
    };
    Ok((found.status() != ProcessStatus::Zombie).then(|| Process {
        id: ProcessId { pid, started: found.start_time() },
        parent: found.parent().map_or(0, Pid::as_u32),
    }))
}

pub(crate) fn environment(pid: u32) -> io::Result<Option<Vec<String>>> {
    let key = Pid::from_u32(pid);
    let wanted = ProcessRefreshKind::nothing().with_environ(UpdateKind::Always);
    let table = table(ProcessesToUpdate::Some(&[key]), wanted)?;
    let entries = table.process(key).map_or(&[][..], |found| found.environ());
    Ok(Some(entries.iter().map(|entry| entry.to_string_lossy().into_owned()).collect()))
}

pub(crate) fn adopt_orphans() -> io::Result<()> {
    Ok(())
}

pub(crate) fn brand(_number: u64) {}

pub(crate) fn has_brand(_pid: u32, _number: u64) -> bool {
    false
}

pub(crate) fn pinned_path(_program: Option<&File>) -> Option<PathBuf> {
    None
}

pub(crate) fn name_process(_name: &str) {}

fn table(which: ProcessesToUpdate<'_>, details: ProcessRefreshKind) -> io::Result<System> {
    let mut table = System::new().map_err(io::Error::other)?;
    table.refresh_processes_specifics(which, true, details);
    Ok(table)
}
