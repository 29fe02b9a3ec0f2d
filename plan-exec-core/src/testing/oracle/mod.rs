//! Holds the engine to its promises. It is told of everything as it happens, and judges by what is
//! true in the world.

mod completion;
mod launches;
mod records;
mod worktrees;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use camino::Utf8Path;

use super::model::{Pid, State, Tree, note};
use super::{Call, Mishap};
use crate::id::{BranchName, CommitId, RunId};
use crate::run::Status;

/// Far more than opening a thousand tasks side by side takes.
const MAX_STEPS_AT_ONCE: u32 = 50_000;

/// What plan-exec promises.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Promise {
    /// No writer starts in a worktree until every earlier process there is proven gone, and a
    /// controller that has lost its lease changes nothing.
    OneWriter,
    /// A completed run has its boxes ticked and committed, its checks passed and its reviews clean.
    NoFalseDone,
    /// No accepted work or finished verdict is redone, no change is discarded, and a run in a worktree
    /// leaves the user's checkout alone.
    NothingIsLost,
    /// Every loop has a bound, a stopped run stays stopped, and the next commands lead to an end.
    EverythingEnds,
    /// A run accepts the command that its verdict names.
    OneVerdict,
    /// Looking at a run changes nothing and runs nothing.
    ReadsNeverWrite,
}

impl fmt::Display for Promise {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::OneWriter => "One writer",
            Self::NoFalseDone => "No false \"done\"",
            Self::NothingIsLost => "Nothing is lost",
            Self::EverythingEnds => "Everything ends",
            Self::OneVerdict => "One verdict",
            Self::ReadsNeverWrite => "Reads never write",
        })
    }
}

#[derive(Default)]
pub(super) struct Oracle {
    /// The first promise to be broken, and how.
    pub(super) broken: Option<(Promise, String)>,
    /// Whether the user has asked for work in their own checkout.
    pub(super) source_is_lent: bool,
    /// Whether the plan's move to the archive is committed, which leaves no work for a lost run to find.
    pub(super) has_archived: bool,
    /// Polls and calls since time last passed or a process began.
    pub(super) steps_at_once: u32,
    runs: BTreeMap<RunId, Dossier>,
    /// The files that agents wrote as their work, by worktree and path.
    work: BTreeSet<(String, String)>,
    /// What they wrote in them.
    drafts: BTreeSet<Arc<str>>,
    /// The texts that an agent, a check or the user wrote over, which are not the run's to keep.
    overwritten: BTreeSet<Arc<str>>,
    /// The texts that came out of a merge, whose sides are kept.
    merged: BTreeSet<Arc<str>>,
    /// The worktrees in which nothing has happened, since the last writer, that could void a verdict.
    undisturbed: BTreeSet<String>,
    /// For each operation, the index that it found.
    indexes: BTreeMap<usize, Tree>,
    /// The moment at which the clock or a host's name last changed.
    confused_at: u64,
}

/// What is known of one run. It outlasts the record.
#[derive(Default)]
struct Dossier {
    /// Every version of its record.
    records: Vec<Arc<str>>,
    last_saved_by: Pid,
    /// The moment of its holder's last save.
    beat_at: u64,
    holder: Option<Pid>,
    /// The branch that gets its commits.
    branch: Option<BranchName>,
    ended_as: Option<Status>,
    /// The commits that git made of a task's checked files, untouched by any hook, and that have yet to
    /// reach the run's branch.
    offered: Vec<(TaskName, CommitId)>,
    /// Those that have.
    accepted: Vec<(TaskName, CommitId)>,
    users_commits: Vec<CommitId>,
    /// The turns that each seat has finished since the user last chose to try again.
    turns: BTreeMap<launches::Seat, launches::Turns>,
    /// The seats that have given a verdict on the files as they are.
    verdicts: BTreeSet<launches::Seat>,
}

/// A task's number, after the file name of its plan, since a set has several.
type TaskName = (String, u32);

fn task_name(plan: Option<&Utf8Path>, task: u32) -> TaskName {
    (plan.and_then(Utf8Path::file_name).unwrap_or_default().to_owned(), task)
}

impl Oracle {
    fn dossier(&mut self, run: &RunId) -> &mut Dossier {
        self.runs.entry(run.clone()).or_default()
    }

    fn void_verdicts(&mut self) {
        self.runs.values_mut().for_each(|dossier| dossier.verdicts.clear());
        self.undisturbed.clear();
    }

    /// The process that last took a run's lease.
    pub(super) fn last_holder(&self, run: &RunId) -> Option<Pid> {
        self.runs.get(run)?.holder
    }

    pub(super) fn end_of(&self, run: &RunId) -> Option<Status> {
        self.runs.get(run)?.ended_as
    }

    pub(super) fn ends(&self) -> impl Iterator<Item = Status> {
        self.runs.values().filter_map(|dossier| dossier.ended_as)
    }
}

impl State {
    pub(super) fn broke(&mut self, promise: Promise, how: String) {
        note!(self, "BROKEN: {promise}: {how}");
        self.oracle.broken.get_or_insert((promise, how));
    }

    pub(super) fn witness_call(&mut self, pid: Pid, call: Call) {
        self.witness_step(pid);
        if self.processes[pid].only_reads && !call.is_inert() {
            self.broke(
                Promise::ReadsNeverWrite,
                format!("p{pid} called {call:?} to look at a run"),
            );
        }
    }

    /// A process that spins may never yield, so it is killed, which makes its next call wait for ever.
    pub(super) fn witness_step(&mut self, pid: Pid) {
        self.oracle.steps_at_once += 1;
        if self.oracle.steps_at_once > MAX_STEPS_AT_ONCE {
            self.broke(Promise::EverythingEnds, format!("p{pid} spins, and lets no time pass"));
            self.kill(pid);
        }
    }

    pub(super) fn witness_mishap(&mut self, mishap: &Mishap) {
        match mishap {
            Mishap::MoveClock(_) | Mishap::RenameHost(_) => {
                self.oracle.confused_at = self.next_moment();
            }
            Mishap::DeleteWorktrees => {
                self.oracle.void_verdicts();
                for root in Vec::from_iter(self.git.worktrees.keys().cloned()) {
                    self.witness_overwrite(&self.git.disk(root), &Tree::default());
                }
            }
            // A result that nobody had read yet is gone, and has to be asked for again.
            Mishap::DeleteOperationDirectories => {
                for dossier in self.oracle.runs.values_mut() {
                    dossier.verdicts.clear();
                    dossier.turns.clear();
                }
            }
            _ => {}
        }
    }
}
