//! The record of a run, and the rules that move it.
//!
//! A [`Run`] never acts. `needs` says what it is waiting for, the engine gets that done, and `handle`
//! takes the result. Needs follow from the record alone, so recovery is not a code path of its own: a
//! controller that loads the record after a crash asks the same question and carries on.

mod book;
mod briefing;
mod change;
mod checks;
mod commit;
mod crew;
mod desk;
mod event;
mod gate;
mod halt;
mod handoff;
mod inference;
mod machine;
mod models;
mod opening;
mod operations;
mod patience;
mod reader;
mod record;
mod requests;
mod set;
mod shelf;
mod site;
mod spending;
mod stage;
mod step;
mod tasks;
mod trailers;
mod unresolved;

use std::fmt;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

pub(crate) use book::{Aim, Book, PlanRecord, UsersCopy};
pub use book::{DiffStat, Kept, Waiver};
pub use checks::{Check, CheckSource, CheckStanding};
pub use event::{Event, EventKind};
pub use halt::Halt;
pub(crate) use inference::{PROJECT_FILES, infer_checks};
pub(crate) use machine::{At, Input, Need, Output};
pub use models::ModelOverride;
pub(crate) use opening::{Draft, Inheritance, Opening};
pub use operations::{Operation, Purpose};
pub use patience::Wait;
pub use record::{FORMAT_VERSION, RecordError};
pub(crate) use requests::{Command, Resumption};
pub use set::SetState;
pub(crate) use set::{Set, Wave, marked_commits, wave_number};
pub(crate) use shelf::Shelf;
pub(crate) use site::{Chore, Permit, PlanChoice, Sieve, Site, is_lane};
pub use spending::Spending;
pub use stage::{ReviewState, StageReview};
pub(crate) use step::{Errand, Found, PlanFile, Survey};
pub use tasks::{TaskRecord, TaskState};
pub(crate) use trailers::Footprints;
pub use unresolved::{Unresolved, UnresolvedKind};

use crate::Timestamp;
use crate::config::Config;
use crate::id::{CommitId, Digest, OperationId, RunId};
use crate::liveness::Lease;
use crate::plan::TaskNumber;
use crate::ports::Place;
use crate::review::Finding;
use crew::Crew;
use desk::Desk;
use trailers::Trailers;

/// One run of a plan, or one review of a branch.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    created_at: Timestamp,
    updated_at: Timestamp,
    standing: Standing,
    pub(crate) lease: Lease,
    main: Desk,
    crew: Crew,
    pub(crate) book: Book,
}

/// Whether a run is meant to be moving, and if not, why.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Standing {
    Running,
    /// Nothing new starts until a `resume`. What is in flight may finish, and is judged then.
    Halted(Halt),
    /// A waiver waits for the proof that every operation is gone.
    Skipping {
        reason: String,
    },
    /// So does a cancellation.
    Cancelling,
    Cancelled {
        at: Timestamp,
    },
    Completed {
        at: Timestamp,
    },
}

/// What a record claims. Whether anything is really running is a matter for a
/// [`Verdict`](crate::liveness::Verdict).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// The worktree, the plan's commit or the first run of the checks is under way.
    Starting,
    /// Tasks or reviews are under way.
    Running,
    /// It waits for the user, and nothing went wrong with the work.
    Paused,
    /// A waiver waits for an operation to end.
    SkipPending,
    /// A cancellation waits for an operation to end.
    CancelPending,
    /// It was ended by the user, for good.
    Cancelled,
    /// It could not go on. It can be resumed.
    Failed,
    /// Every task is committed, the checks pass, and no finding or waiver is open.
    Completed,
    /// It reached its end, and something is left for the user.
    CompletedWithFindings,
}

impl Status {
    /// Whether the run is over for good.
    pub fn is_final(self) -> bool {
        self == Self::Cancelled || self.is_complete()
    }

    /// Whether the run reached its end, with or without findings.
    pub fn is_complete(self) -> bool {
        matches!(self, Self::Completed | Self::CompletedWithFindings)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Starting => "starting",
            Self::Running => "running",
            Self::Paused => "paused",
            Self::SkipPending => "skip_pending",
            Self::CancelPending => "cancel_pending",
            Self::Cancelled => "cancelled",
            Self::Failed => "failed",
            Self::Completed => "completed",
            Self::CompletedWithFindings => "completed_with_findings",
        })
    }
}

impl Run {
    fn desks(&self) -> impl Iterator<Item = (At, &Desk)> {
        [(At::Main, &self.main)].into_iter().chain(self.crew.desks())
    }

    fn desks_mut(&mut self) -> impl Iterator<Item = &mut Desk> {
        [&mut self.main].into_iter().chain(self.crew.desks_mut())
    }

    fn operation_mut(&mut self, id: &OperationId) -> Option<&mut Operation> {
        self.desks_mut().find_map(|desk| desk.operations.get_mut(id))
    }

    /// The run's own worktree.
    pub(crate) fn site(&self) -> &Site {
        &self.main.site
    }

    /// Every worktree of the run: its own, and those of the tasks that run side by side.
    pub(crate) fn places(&self) -> impl Iterator<Item = (Option<TaskNumber>, &Place)> {
        self.desks().map(|(at, desk)| match at {
            At::Main => (None, &desk.site.place),
            At::Lane(task) => (Some(task), &desk.site.place),
        })
    }

    /// The run's id.
    pub fn id(&self) -> &RunId {
        &self.book.id
    }

    /// What the record claims.
    pub fn status(&self) -> Status {
        match &self.standing {
            Standing::Running if self.main.stage.is_opening() => Status::Starting,
            Standing::Running => Status::Running,
            Standing::Halted(halt) => halt.status(),
            Standing::Skipping { .. } => Status::SkipPending,
            Standing::Cancelling => Status::CancelPending,
            Standing::Cancelled { .. } => Status::Cancelled,
            Standing::Completed { .. } if self.is_clean() => Status::Completed,
            Standing::Completed { .. } => Status::CompletedWithFindings,
        }
    }

    fn is_clean(&self) -> bool {
        self.book.waivers.is_empty() && self.unresolved().is_empty()
    }

    /// Why the run is paused or failed, if it is.
    pub fn halt(&self) -> Option<&Halt> {
        match &self.standing {
            Standing::Halted(halt) => Some(halt),
            _ => None,
        }
    }

    /// The stage that the run is in, such as `implementation`, or a review stage's name.
    pub fn stage(&self) -> &str {
        self.main.stage.name(&self.book)
    }

    /// The wait for a model's provider that holds the run up, if one does at `now`.
    pub(crate) fn wait(&self, now: Timestamp) -> Option<&Wait> {
        self.desks()
            .flat_map(|(_, desk)| desk.stage.waits())
            .filter(|wait| !wait.is_over(now))
            .min_by_key(|wait| wait.until)
    }

    /// Where the run works.
    pub fn place(&self) -> &Place {
        &self.main.site.place
    }

    /// The absolute path in the worktree of the plan, before it is archived, or of the set. A review has
    /// neither.
    pub fn plan_path(&self) -> Option<Utf8PathBuf> {
        Some(self.main.site.place.worktree.join(self.book.subject()?))
    }

    /// The copy of the plan that an agent may have changed.
    pub(crate) fn working_copy(&self) -> Option<Utf8PathBuf> {
        let place = self.crew.with_changed_plan().unwrap_or(self.place());
        Some(place.worktree.join(&self.book.plan.as_ref()?.path))
    }

    /// The user's own copy of the plan.
    pub(crate) fn users_copy(&self) -> Option<Utf8PathBuf> {
        Some(self.main.site.place.source.join(&self.book.plan.as_ref()?.path))
    }

    pub(crate) fn standing(&self) -> &Standing {
        &self.standing
    }

    /// What the plan in the user's checkout holds unless they have changed it, if that is known.
    pub(crate) fn expected_users_copy(&self) -> Option<&Digest> {
        let UsersCopy::Known(digest) = &self.book.plan.as_ref()?.users_copy else { return None };
        let being_written = self.main.site.place.is_in_place() && !self.main.site.chores.is_empty();
        (!being_written && !self.main.stage.is_closing()).then_some(digest)
    }

    /// Whether the worktree is the user's to have changed: nothing of the run's is left to judge.
    pub(crate) fn is_handed_over(&self) -> bool {
        self.halt().is_some() && self.main.operations.is_empty() && self.main.site.chores.is_empty()
    }

    /// The settings that the run works under.
    pub fn config(&self) -> &Config {
        &self.book.config
    }

    /// The commit that the run started from.
    pub fn base(&self) -> &CommitId {
        &self.book.base
    }

    /// The last accepted commit.
    pub fn tip(&self) -> &CommitId {
        &self.main.site.tip
    }

    /// The plan's tasks, in order. In a set, those of the current wave.
    pub fn tasks(&self) -> &[TaskRecord] {
        &self.book.tasks
    }

    /// The frozen checks. None means that the run is unchecked.
    pub fn checks(&self) -> &[Check] {
        &self.main.site.checks
    }

    /// The review stages, in order.
    pub fn reviews(&self) -> &[StageReview] {
        &self.book.reviews
    }

    /// Every finding that a reviewer has raised, open or closed.
    pub fn findings(&self) -> &[Finding] {
        self.book.ledger.all()
    }

    /// The stages that the user has waived.
    pub fn waivers(&self) -> &[Waiver] {
        &self.book.waivers
    }

    /// What stands between this run and a clean result.
    pub fn unresolved(&self) -> Vec<Unresolved> {
        self.book.unresolved(if self.main.stage.is_closing() { self.checks() } else { &[] })
    }

    /// The operations that are not yet proven gone.
    pub fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.desks().flat_map(|(_, desk)| desk.operations.in_flight())
    }

    /// When the run began.
    pub fn created_at(&self) -> Timestamp {
        self.created_at
    }

    /// When it last moved. Neither a heartbeat nor giving up the lease counts.
    pub fn updated_at(&self) -> Timestamp {
        self.updated_at
    }

    /// When it was completed or cancelled.
    pub(crate) fn finished_at(&self) -> Option<Timestamp> {
        match self.standing {
            Standing::Cancelled { at } | Standing::Completed { at } => Some(at),
            _ => None,
        }
    }
}
