//! Finding the processes of an operation, and stopping them.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, io, thread};

use nix::unistd::{Pid, getsid};
use plan_exec_core::id::{Digest, OperationId};
use rustix::process::Signal;

use crate::host::system::{self, Process, ProcessId};

const OPERATION: &str = "PLAN_EXEC_OPERATION";

/// The operations that enclose this one, as when a check runs plan-exec. The inner run's processes
/// belong to them too.
const OUTER_OPERATIONS: &str = "PLAN_EXEC_OUTER_OPERATIONS";

/// A search gives up if processes come and go this many times faster than it can look at them.
const MAX_PASSES: usize = 200;

/// Marks a supervisor, and so all that inherit its environment.
pub(super) fn mark_environment(command: &mut Command, operation: &OperationId) {
    let outer: Vec<String> =
        [OUTER_OPERATIONS, OPERATION].iter().filter_map(|name| env::var(name).ok()).collect();
    if !outer.is_empty() {
        command.env(OUTER_OPERATIONS, outer.join(" "));
    }
    command.env(OPERATION, operation.as_str());
}

/// Marks the calling supervisor and its descendants in a way that needs no environment.
pub(super) fn mark_descendants(operation: &OperationId) {
    system::brand(brand(operation));
}

/// Sixty bits of the id's digest, above any limit that a person would set.
fn brand(operation: &OperationId) -> u64 {
    let digest = Digest::of(operation.as_str());
    let digits = digest.as_str().chars().take(15).filter_map(|digit| digit.to_digit(16));
    digits.fold(1, |number, digit| number << 4 | u64::from(digit))
}

/// How to know the processes of one operation. Their descendants count too; the caller never does.
#[derive(Debug)]
pub(super) struct Search {
    operation: OperationId,
    brand: u64,
    /// No process that started before this can be one.
    pub not_before: u64,
    /// Those that are known by identity.
    pub known: BTreeSet<ProcessId>,
    /// Whether the caller is the supervisor, so that all of its session counts.
    own_session: bool,
}

enum Look {
    Member(Process),
    Other(Process),
    /// It is another user's, and tells nothing.
    Hidden,
    /// It ended, or was starting a program, so it may have left a child that no pass has listed.
    Missed(Option<Process>),
}

impl Search {
    pub(super) fn for_operation(operation: &OperationId) -> Self {
        let (operation, brand) = (operation.clone(), brand(operation));
        Self { operation, brand, not_before: 0, known: BTreeSet::new(), own_session: false }
    }

    pub(super) fn by_supervisor(operation: &OperationId) -> io::Result<Self> {
        let own = ProcessId::own()?;
        let marked = Self::for_operation(operation);
        Ok(Self { not_before: own.started, known: [own].into(), own_session: true, ..marked })
    }

    /// The processes that run now. An empty answer is proof.
    ///
    /// A listing is no snapshot: a process can fork and exit between being listed and being looked
    /// at. So the table is listed again until every newcomer has been seen alive and as a stranger.
    pub(super) fn run(&self) -> io::Result<Vec<Process>> {
        let mut table = BTreeMap::new();
        let mut members = BTreeSet::new();
        let mut done = BTreeSet::new();
        let mut missed = BTreeSet::new();
        for pass in 0..MAX_PASSES {
            let mut settled = pass > 0;
            for pid in system::pids(self.not_before)? {
                if done.contains(&pid) {
                    continue;
                }
                let look = self.look(pid)?;
                if let Look::Member(process) | Look::Other(process) | Look::Missed(Some(process)) =
                    look
                {
                    table.insert(pid, process);
                }
                match look {
                    // A zombie and an empty environment look the same the second time.
                    Look::Missed(_) if missed.insert(pid) => {
                        settled = false;
                        continue;
                    }
                    Look::Member(_) => _ = members.insert(pid),
                    _ => {}
                }
                done.insert(pid);
            }
            let found = with_descendants(members.clone(), &table);
            if settled || !found.is_empty() {
                return Ok(found);
            }
        }
        Err(io::Error::other("processes start and end too fast to be searched; try again"))
    }

    fn look(&self, pid: u32) -> io::Result<Look> {
        let process = match system::process(pid) {
            Ok(Some(process)) => process,
            Ok(None) => return Ok(Look::Missed(None)),
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                return Ok(Look::Hidden);
            }
            Err(error) => return Err(error),
        };
        if process.id.started < self.not_before {
            return Ok(Look::Other(process));
        }
        if self.known.contains(&process.id)
            || (self.own_session && in_own_session(pid))
            || system::has_brand(pid, self.brand)
        {
            return Ok(Look::Member(process));
        }
        Ok(match system::environment(pid)? {
            Some(entries) if entries.is_empty() => Look::Missed(Some(process)),
            Some(entries) if entries.iter().any(|entry| self.is_mark(entry)) => {
                Look::Member(process)
            }
            _ => Look::Other(process),
        })
    }

    fn is_mark(&self, entry: &str) -> bool {
        matches!(entry.split_once('='), Some((OPERATION | OUTER_OPERATIONS, ids))
            if ids.split(' ').any(|id| id == self.operation.as_str()))
    }
}

/// Whether `pid` is in the session that the calling process leads.
///
/// A kernel thread is in session 0, as is a process whose leader is outside this pid namespace.
/// `nix` can hold that answer, and `rustix` cannot.
fn in_own_session(pid: u32) -> bool {
    getsid(Some(Pid::from_raw(pid.cast_signed()))) == Ok(Pid::this())
}

fn with_descendants(mut members: BTreeSet<u32>, table: &BTreeMap<u32, Process>) -> Vec<Process> {
    loop {
        let before = members.len();
        for (&pid, process) in table {
            if members.contains(&process.parent) {
                members.insert(pid);
            }
        }
        if members.len() == before {
            members.remove(&std::process::id());
            return members.iter().filter_map(|pid| table.get(pid).copied()).collect();
        }
    }
}

/// Processes that outlasted SIGKILL: another user's, or stuck in the kernel.
#[derive(Debug, thiserror::Error)]
#[error("{} cannot be stopped", describe(.0))]
pub(super) struct Unstoppable(pub Vec<ProcessId>);

fn describe(processes: &[ProcessId]) -> String {
    let named: Vec<String> = processes.iter().map(|id| format!("process {}", id.pid)).collect();
    if named.is_empty() { "a process that this user cannot see".into() } else { named.join(", ") }
}

/// Stops processes: SIGTERM, a short grace, then SIGKILL.
#[derive(Debug)]
pub(super) struct Sweep {
    began: Instant,
    warned: BTreeSet<u32>,
}

impl Sweep {
    /// The pause between two strikes, since nothing announces the end of a process that is no child.
    pub(super) const PAUSE: Duration = Duration::from_millis(10);
    const GRACE: Duration = Duration::from_secs(2);
    const PATIENCE: Duration = Duration::from_secs(15);

    pub(super) fn begin() -> Self {
        Self { began: Instant::now(), warned: BTreeSet::new() }
    }

    /// Returns once `search` finds nothing.
    pub(super) fn clear(mut search: Search) -> io::Result<Result<(), Unstoppable>> {
        let mut sweep = Self::begin();
        loop {
            let survivors = search.run()?;
            if survivors.is_empty() {
                return Ok(Ok(()));
            }
            if let Err(unstoppable) = sweep.strike(&survivors) {
                return Ok(Err(unstoppable));
            }
            // One that was found through its parent must still be found once that is gone.
            search.known = survivors.iter().map(|process| process.id).collect();
            thread::sleep(Self::PAUSE);
        }
    }

    /// Sends each survivor the signal that is due. Call it again until there are none.
    pub(super) fn strike(&mut self, survivors: &[Process]) -> Result<(), Unstoppable> {
        let elapsed = self.began.elapsed();
        if elapsed > Self::PATIENCE {
            return Err(Unstoppable(survivors.iter().map(|process| process.id).collect()));
        }
        if elapsed > Self::GRACE {
            survivors.iter().for_each(|process| process.id.signal(Signal::KILL));
            return Ok(());
        }
        // What a process starts after its warning may be its way of tidying up, and is left to it.
        let tidying = |process: &Process| self.warned.contains(&process.parent);
        let due: Vec<ProcessId> = (survivors.iter())
            .filter(|process| !self.warned.contains(&process.id.pid) && !tidying(process))
            .map(|process| process.id)
            .collect();
        for process in due {
            process.signal(Signal::TERM);
            // A stopped process would never act on the warning.
            process.signal(Signal::CONT);
            self.warned.insert(process.pid);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_that_leads_no_session_claims_none_of_the_table() {
        let claimed: Vec<u32> =
            system::pids(0).unwrap().into_iter().filter(|&pid| in_own_session(pid)).collect();
        assert_eq!(claimed, [0_u32; 0]);
    }
}
