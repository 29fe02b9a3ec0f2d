//! The worktree, as the run knows it.

mod chore;
mod guard;
mod lane;
mod plan_file;
mod set_up;
mod sieve;

use std::collections::{BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};

pub(crate) use chore::Chore;
pub(crate) use lane::is_lane;
pub(super) use set_up::Readiness;
use sieve::Litter;
pub(crate) use sieve::{Scope, Sieve};

use super::step::Context;
use super::{Book, Check};
use crate::Timestamp;
use crate::id::{CommitId, Digest, TreeId};
use crate::ports::{Checkout, Commit, FileChange, Head, Lineage, Place};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Site {
    pub(crate) place: Place,
    /// The last accepted commit.
    pub(crate) tip: CommitId,
    /// Its tree.
    pub(super) tree: TreeId,
    /// The plan as the tip has it.
    pub(crate) plan: Option<Digest>,
    /// The frozen checks, and how they have fared here.
    pub(super) checks: Vec<Check>,
    pub(super) post: Post,
    pub(super) readiness: Readiness,
    /// Writes that are decided. They come before anything else, and even on the way to a rest.
    pub(super) chores: VecDeque<Chore>,
    /// The files in which the last change to be applied conflicted.
    pub(super) conflicts: Vec<String>,
    litter: Litter,
    pub(super) author: Author,
    /// Whether no agent has ever worked here.
    pub(super) untouched: bool,
    /// Present from a `resume` until the guards next pass.
    pub(super) permit: Option<Permit>,
}

/// What a worktree is to its run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Post {
    /// It has the run's branch.
    Main,
    /// It is one task's. Only the lane that has the turn may commit.
    Lane { has_turn: bool },
    /// It was one task's, and nothing rests on it any more.
    Leaving,
}

/// Who made any commits that follow the tip.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Author {
    /// Nothing of the run's has been at work, so they are kept as they are.
    User,
    /// An agent has, and left HEAD here if that is known. Its commits are folded into ours.
    Agent(Option<CommitId>),
}

/// What a user's `resume` allows. Any of them allows mending the worktree from the last commit.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Permit {
    pub(crate) adopt_branch: bool,
    pub(crate) plan: Option<PlanChoice>,
    /// How often the worktree has been mended under this permit.
    pub(crate) mends: u8,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum PlanChoice {
    Restore,
    Adopt {
        plan: Digest,
        /// Only the user may declare work done by ticking it.
        by_user: bool,
        inferred_checks: Vec<String>,
    },
}

impl Site {
    pub(super) fn new(
        place: Place,
        tip: &Commit,
        exists: bool,
        plan: Option<Digest>,
        checks: Vec<Check>,
    ) -> Self {
        Self {
            plan,
            checks,
            post: Post::Main,
            conflicts: Vec::new(),
            place,
            tip: tip.id.clone(),
            tree: tip.tree.clone(),
            readiness: if exists { Readiness::Ready } else { Readiness::Unbuilt },
            chores: VecDeque::new(),
            litter: Litter::default(),
            author: Author::User,
            untouched: true,
            permit: None,
        }
    }

    /// Takes over where a run whose record is lost left off, with an agent perhaps halfway through.
    pub(crate) fn inherit(&mut self, agent_was_at_work: bool) {
        self.permit = Some(Permit::default());
        self.untouched = false;
        if agent_was_at_work {
            self.author = Author::Agent(None);
        }
    }

    /// What checks and hooks made, which no commit holds.
    pub(crate) fn left_out(&self) -> impl Iterator<Item = &str> {
        self.litter.paths()
    }

    pub(super) fn is_at_tip(&self, checkout: &Checkout) -> bool {
        matches!(
            checkout,
            Checkout::Present(Head { branch: Some(branch), lineage: Lineage::AtTip(_), unfinished: None })
                if *branch == self.place.branch
        )
    }

    /// Notes that any commits after the tip are not the user's, in case taking them off fails.
    pub(super) fn blame_agent(&mut self, checkout: &Checkout) {
        if let Checkout::Present(Head { lineage: Lineage::Ahead { head, .. }, .. }) = checkout {
            self.author = Author::Agent(Some(head.id.clone()));
        }
    }

    /// No commit can hold the `nested` changes, though a check may pass only because of them. Those that
    /// an agent made are added to `stranded`, for as long as they are there.
    pub(super) fn note_nested(
        &mut self,
        nested: Vec<String>,
        by_agent: bool,
        stranded: &mut BTreeSet<String>,
    ) {
        if self.post == Post::Main {
            stranded.retain(|path| nested.contains(path));
        }
        for path in nested {
            if self.litter.add(&path) && by_agent {
                stranded.insert(path);
            }
        }
    }

    pub(super) fn sieve(&self, book: &Book) -> Sieve {
        Sieve::new(self.litter.clone(), book.sealed_paths())
    }

    pub(super) fn documents(&self) -> impl Iterator<Item = &Digest> {
        let to_write = self.chores.iter().filter_map(|chore| match chore {
            Chore::WritePlan { plan, .. } => Some(plan),
            _ => None,
        });
        let to_adopt = match self.permit.as_ref().and_then(|permit| permit.plan.as_ref()) {
            Some(PlanChoice::Adopt { plan, .. }) => Some(plan),
            _ => None,
        };
        to_write.chain(to_adopt).chain(&self.plan)
    }

    /// What an earlier `resume` allowed stands if a crash kept it from being done.
    pub(super) fn allow(&mut self, permit: Permit) {
        let earlier = self.permit.take().unwrap_or_default();
        let adopt_branch = permit.adopt_branch || earlier.adopt_branch;
        self.permit = Some(Permit { adopt_branch, plan: permit.plan.or(earlier.plan), mends: 0 });
    }

    pub(super) fn is_adopting(&self) -> bool {
        matches!(self.permit, Some(Permit { plan: Some(PlanChoice::Adopt { .. }), .. }))
    }
}

impl Context<'_> {
    /// Notes what a check, hook or set-up command that was done by `quiet_since` created, and returns
    /// whether anything else differs from the index.
    pub(super) fn sweep(&mut self, changes: &[FileChange], quiet_since: Option<Timestamp>) -> bool {
        self.site.litter.gather(changes, quiet_since);
        self.work(changes).iter().any(|change| change.unstaged)
    }

    /// The changes that count against a clean tree.
    pub(super) fn work<'a>(&self, changes: &'a [FileChange]) -> Vec<&'a FileChange> {
        self.site.sieve(self.book).sort(changes).work
    }

    pub(super) fn advance_tip(&mut self, commit: &Commit) {
        self.site.tip = commit.id.clone();
        self.site.tree = commit.tree.clone();
        self.site.author = Author::User;
    }
}
