//! What a run was asked to do and what has come of it, apart from where it is in its work.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::models::Models;
use super::stage::DRAFT_FILE;
use super::{Halt, Set, Shelf, Site, Spending, StageReview, TaskRecord};
use crate::Timestamp;
use crate::config::Config;
use crate::id::{CommitId, Digest, RefName, RunId};
use crate::prompt::Prompts;
use crate::review::Ledger;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Book {
    pub(crate) id: RunId,
    pub(crate) config: Config,
    pub(crate) prompts: Prompts,
    pub(crate) base: CommitId,
    /// Where the worktrees of tasks that run side by side are made.
    pub(crate) worktrees: Utf8PathBuf,
    /// A review of a branch that was made elsewhere has no plan, nor has a set after its last wave.
    pub(crate) plan: Option<PlanRecord>,
    pub(crate) set: Option<Set>,
    pub(crate) aim: Aim,
    pub(crate) tasks: Vec<TaskRecord>,
    pub(crate) reviews: Vec<StageReview>,
    pub(crate) ledger: Ledger,
    pub(crate) waivers: Vec<Waiver>,
    /// Whether finalize has had its one repair.
    pub(crate) repair_tried: bool,
    /// From the user, for the next agent that writes.
    pub(crate) notes: Vec<String>,
    pub(super) models: Models,
    /// How many operation ids have been used. It is saved before each launch, so none is used twice.
    pub(super) launches: u64,
    /// Operations that vanished since one last got anywhere.
    pub(crate) interruptions: u32,
    /// How many tasks' worktrees could not be removed. What they hold is no later lane's to reuse.
    #[serde(default)]
    pub(super) stray_lanes: u32,
    pub(crate) spending: Spending,
    /// An agent has used tokens without giving their price, and the user has not been told.
    pub(super) spent_unseen: bool,
    pub(crate) kept: Vec<Kept>,
    /// Where agents left changes in another repository, which no commit of the run holds.
    #[serde(default)]
    pub(super) stranded: BTreeSet<String>,
    pub(crate) warnings: Vec<String>,
    /// The projections that are failing, and why.
    pub(crate) degraded: BTreeMap<String, String>,
    pub(crate) diff_stat: Option<DiffStat>,
}

/// What a run is to leave behind.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Aim {
    Branch,
    /// Only findings, none of which is fixed. The worktree is a throwaway.
    Findings,
    /// Only a new plan. The worktree is a throwaway.
    Plan,
}

/// The versions of the plan that a run goes by. Their texts are on the [`Shelf`](super::Shelf).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PlanRecord {
    /// From the worktree's root.
    pub(crate) path: Utf8PathBuf,
    /// Where it goes at the end: a name that was free at the start.
    pub(crate) archive: Utf8PathBuf,
    pub(crate) archived: bool,
    /// As started or adopted. Prompts use this one, so no agent writes another's orders.
    pub(crate) started: Digest,
    /// Of the user's file at the start, which is not the plan's own text if that was imported.
    pub(crate) file: Digest,
    pub(crate) users_copy: UsersCopy,
    /// The open boxes that belong to no task.
    pub(crate) outside: Vec<String>,
}

/// What the plan in the user's own checkout should hold.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum UsersCopy {
    /// Anything else is the user's edit.
    Known(Digest),
    /// The run works in place, and something of its own may have changed the file.
    InUse,
}

/// The audit record of a `skip`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Waiver {
    /// The stage that was waived.
    pub stage: String,
    /// The user's reason.
    pub reason: String,
    /// The commit that the run was at.
    pub commit: CommitId,
    /// When it took effect.
    pub at: Timestamp,
}

/// A change that was taken off the branch, and the ref that still holds it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kept {
    /// The ref.
    #[serde(rename = "ref")]
    pub name: RefName,
    /// What it holds.
    pub what: String,
}

/// The size of a run's work, its plan aside.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct DiffStat {
    /// Files changed.
    pub files: usize,
    /// Lines added.
    pub insertions: u64,
    /// Lines removed.
    pub deletions: u64,
}

impl Book {
    pub(crate) fn new(
        id: RunId,
        config: Config,
        prompts: Prompts,
        base: CommitId,
        worktrees: Utf8PathBuf,
    ) -> Self {
        let mut book = Self {
            id,
            reviews: Vec::new(),
            worktrees,
            set: None,
            launches: 0,
            config,
            prompts,
            base,
            plan: None,
            aim: Aim::Branch,
            tasks: Vec::new(),
            ledger: Ledger::default(),
            waivers: Vec::new(),
            repair_tried: false,
            notes: Vec::new(),
            models: Models::default(),
            interruptions: 0,
            stray_lanes: 0,
            spending: Spending::default(),
            spent_unseen: false,
            kept: Vec::new(),
            stranded: BTreeSet::new(),
            warnings: Vec::new(),
            degraded: BTreeMap::new(),
            diff_stat: None,
        };
        book.plan_reviews();
        book
    }

    /// The plan, or the set's directory, from the worktree's root.
    pub(crate) fn subject(&self) -> Option<&Utf8Path> {
        self.set.as_ref().map(|set| &*set.directory).or(self.plan.as_ref().map(|plan| &*plan.path))
    }

    /// What agents and commits are told that the plan is: in a set, the current wave while there is one.
    pub(super) fn current_plan(&self) -> Option<&Utf8Path> {
        let draft = (self.aim == Aim::Plan).then_some(DRAFT_FILE.as_ref());
        self.plan.as_ref().map(|plan| &*plan.path).or(self.subject()).or(draft)
    }

    /// The plan, or each wave, as started and as accepted at the tip of `site`.
    pub(super) fn versions<'a>(
        &'a self,
        site: &'a Site,
    ) -> impl Iterator<Item = (&'a Digest, &'a Digest)> {
        let waves = self.set.iter().flat_map(Set::waves).map(|it| (&it.plan.started, &it.accepted));
        waves.chain(self.plan.iter().map(|plan| &plan.started).zip(&site.plan))
    }

    pub(crate) fn plan_edits(&self, site: &Site, shelf: &Shelf) -> Result<String, Halt> {
        let difference =
            |(started, accepted)| Ok(shelf.get(started)?.difference(&*shelf.get(accepted)?));
        self.versions(site).map(difference).collect()
    }
}
