//! The small language in which the parts of a run say what they want and hear what happened.

use std::sync::Arc;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::site::Scope;
use super::{Book, Chore, Event, EventKind, Halt, PlanRecord, Shelf, Sieve, Site};
use crate::Timestamp;
use crate::id::{CommitId, TreeId};
use crate::operation::Outcome;
use crate::plan::Plan;
use crate::ports::{Checkout, Diff, DirectCommit, FileChange};

/// What a part of the run is waiting for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Want {
    /// The guards on the worktree, and then the plan file.
    Inspect,
    /// The worktree's HEAD and changed files, with no guard.
    Survey,
    /// These files in the index.
    Stage(Scope),
    /// The difference from a commit to a tree, or else to the tip.
    Diff { from: CommitId, to: Option<TreeId> },
    /// A commit of this tree, if it can be made without an operation.
    Commit { tree: TreeId, message: String },
    /// The outcome of the operation in this slot, which is launched if there is none.
    Operation(Slot),
    /// This time to come.
    Time(Timestamp),
    /// Nothing that the world can give.
    Nothing,
}

/// Who gets an operation's outcome.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Slot {
    /// The one thing that a stage is doing.
    Main,
    /// One of a round's readers.
    Seat(usize),
    /// The worktree's set-up.
    SetUp,
    /// Nobody: another run launched it here, and this one only waits for its end.
    Inherited,
}

/// The answer to a [`Want`].
#[derive(Debug)]
pub(super) enum Answer {
    /// HEAD is the tip, on the run's branch, and this is the plan file.
    Inspected(PlanFile),
    Surveyed(Survey),
    Staged(TreeId),
    Diffed(Diff),
    Committed(DirectCommit),
    Ended(Slot, Box<Outcome>),
}

#[derive(Debug, Clone)]
pub(crate) struct Survey {
    pub(crate) checkout: Checkout,
    pub(crate) changes: Vec<FileChange>,
}

/// What is at the plan's path in the worktree.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum PlanFile {
    Text(String),
    /// Nothing, but there is a file of its name in `completed/`.
    Moved,
    Missing,
    Unreadable(String),
}

/// Work on the repository that a run needs from the engine. Each is quick and safe to repeat.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Errand {
    Build {
        copy: Vec<String>,
    },
    Chore(Chore, Sieve),
    Inspect {
        plan: Option<Utf8PathBuf>,
    },
    Survey,
    Stage {
        sieve: Sieve,
        /// Whether it wipes out what the index shows: that a check or hook rewrote a file, or that
        /// a new file is an agent's.
        erases: bool,
    },
    Commit {
        tree: TreeId,
        message: String,
    },
    Diff {
        from: CommitId,
        to: TreeId,
        without: Vec<Utf8PathBuf>,
    },
}

impl Errand {
    /// Whether the record must be saved first. If a crash wipes out the memory of any other errand,
    /// the run simply asks again.
    pub(crate) fn must_be_on_record(&self) -> bool {
        matches!(
            self,
            Self::Build { .. }
                | Self::Chore(..)
                | Self::Commit { .. }
                | Self::Stage { erases: true, .. }
        )
    }
}

/// The result of an [`Errand`].
#[derive(Debug, Clone)]
pub(crate) enum Found {
    /// A write is done. Only applying a change can meet conflicts.
    Done {
        conflicts: Vec<String>,
    },
    Inspected(Checkout, PlanFile),
    Surveyed(Survey),
    /// `nested` lists the changes that lie in another repository.
    Staged {
        tree: TreeId,
        nested: Vec<String>,
    },
    Diffed(Diff),
    Committed(DirectCommit),
}

/// `None` while a part of the run has more to do, and then its result. After a [`Halt`] the part
/// must be left where a `resume` should take it up.
pub(super) type Flow<T> = Result<Option<T>, Halt>;

/// All that a part of the run may read and change, besides itself.
pub(super) struct Context<'a> {
    pub(super) now: Timestamp,
    pub(super) book: &'a mut Book,
    pub(super) site: &'a mut Site,
    pub(super) shelf: &'a mut Shelf,
    pub(super) events: &'a mut Vec<Event>,
}

impl Context<'_> {
    pub(super) fn tell(&mut self, kind: EventKind) {
        self.events.push(Event { at: self.now, run: self.book.id.clone(), kind });
    }

    /// Tells of something that the closing summary should repeat.
    pub(super) fn warn(&mut self, message: String) {
        self.book.warnings.push(message.clone());
        self.tell(EventKind::Warning { message });
    }

    pub(super) fn plan(&self) -> Result<&PlanRecord, Halt> {
        self.book.plan.as_ref().ok_or_else(|| Halt::Broken { message: "it has no plan".into() })
    }

    pub(super) fn started_plan(&self) -> Result<Arc<Plan>, Halt> {
        self.shelf.get(&self.plan()?.started)
    }

    pub(super) fn accepted_plan(&self) -> Result<Arc<Plan>, Halt> {
        self.shelf.get(self.site.plan.as_ref().unwrap_or(&self.plan()?.started))
    }
}
