//! The worktree, as the run knows it.

mod guard;
mod plan_file;
mod sieve;

use std::collections::VecDeque;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use sieve::Litter;
pub(crate) use sieve::{Scope, Sieve};

use super::step::{Answer, Context, Slot, Want};
use super::{EventKind, Halt, Kept};
use crate::id::{CommitId, Digest, RefName, TreeId};
use crate::operation::Ending;
use crate::plan::TaskNumber;
use crate::ports::{Checkout, Commit, FileChange, Head, Lineage, Place};
use crate::{Timestamp, text};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Site {
    pub(crate) place: Place,
    /// The last accepted commit.
    pub(crate) tip: CommitId,
    /// Its tree.
    pub(super) tree: TreeId,
    pub(super) readiness: Readiness,
    /// Writes that are decided. They come before anything else, and even on the way to a rest.
    pub(super) chores: VecDeque<Chore>,
    pub(super) litter: Litter,
    pub(super) author: Author,
    /// Whether no agent has ever worked here.
    pub(super) untouched: bool,
    /// Present from a `resume` until the guards next pass.
    pub(super) permit: Option<Permit>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Readiness {
    Unbuilt,
    SetUp,
    /// The set-up command has ended, and what it made must be told from work.
    Sweep {
        ending: Ending,
        output: String,
        ended_at: Timestamp,
    },
    Ready,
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

/// A write to the worktree. Paths are from its root.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Chore {
    Fold {
        keep: RefName,
    },
    SetAside {
        keep: RefName,
        scope: Scope,
    },
    /// Brings back the difference from a commit to a tree.
    Apply {
        from: CommitId,
        tree: TreeId,
    },
    /// Skipped if the file no longer has the digest `over`, so that a write which was decided before
    /// a crash never lands on an edit made after it.
    WritePlan {
        path: Utf8PathBuf,
        plan: Digest,
        over: Option<Digest>,
    },
    Move {
        from: Utf8PathBuf,
        to: Utf8PathBuf,
    },
    /// Deletes a worktree and branch that hold nothing of their own.
    Remove,
}

impl Site {
    pub(crate) fn new(place: Place, tip: &Commit, exists: bool) -> Self {
        Self {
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

    /// Notes what a check, hook or set-up command that was done by `quiet_since` created, and returns
    /// whether anything else differs from the index.
    pub(super) fn sweep(&mut self, changes: &[FileChange], quiet_since: Option<Timestamp>) -> bool {
        self.litter.gather(changes, quiet_since);
        self.work(changes).iter().any(|change| change.unstaged)
    }

    /// The changes that count against a clean tree.
    pub(super) fn work<'a>(&self, changes: &'a [FileChange]) -> Vec<&'a FileChange> {
        Sieve::new(self.litter.clone()).sort(changes).work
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
        to_write.chain(to_adopt)
    }

    /// What the set-up is waiting for, once the worktree is built and until it is ready.
    pub(super) fn set_up_want(&self) -> Option<Want> {
        match self.readiness {
            Readiness::SetUp => Some(Want::Operation(Slot::SetUp)),
            Readiness::Sweep { .. } => Some(Want::Survey),
            Readiness::Unbuilt | Readiness::Ready => None,
        }
    }

    pub(super) fn on_set_up(&mut self, answer: Answer) -> Result<(), Halt> {
        match (self.readiness.clone(), answer) {
            (Readiness::SetUp, Answer::Ended(_, outcome)) => {
                let output = text::tail(&outcome.log, 4096);
                let (ending, ended_at) = (outcome.ending, outcome.ended_at);
                self.readiness = Readiness::Sweep { ending, output, ended_at };
            }
            (Readiness::Sweep { ending, output, ended_at }, Answer::Surveyed(survey)) => {
                self.sweep(&survey.changes, Some(ended_at));
                self.readiness = match (&survey.checkout, &ending) {
                    // The guards will notice, and build it again if they may.
                    (Checkout::Missing, _) | (_, Ending::Exited(0)) => Readiness::Ready,
                    _ => Readiness::SetUp,
                };
                if let Ending::Exited(1..) | Ending::Signalled(_) | Ending::Limit(_) = ending {
                    let output = format!("{output}\n(it {ending})").trim_start().to_owned();
                    return Err(Halt::SetUpFailed { output });
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl Context<'_> {
    pub(super) fn advance_tip(&mut self, commit: &Commit) {
        self.site.tip = commit.id.clone();
        self.site.tree = commit.tree.clone();
        self.site.author = Author::User;
    }

    /// Takes the commits after the tip off the branch, and leaves their files.
    pub(super) fn fold(&mut self, what: &str) {
        let keep = self.keep(what);
        self.queue(Chore::Fold { keep });
    }

    /// Puts the branch and the files in `scope` back at the tip.
    pub(super) fn set_aside(&mut self, scope: Scope, what: &str) {
        let keep = self.keep(what);
        self.queue(Chore::SetAside { keep, scope });
    }

    /// Makes the worktree hold `tree`, an uncommitted version of `task`'s change, again.
    pub(super) fn go_back_to(&mut self, tree: TreeId, task: TaskNumber, what: &str) {
        self.set_aside(Scope::Task(task), what);
        self.queue(Chore::Apply { from: self.site.tip.clone(), tree });
    }

    pub(super) fn queue(&mut self, chore: Chore) {
        if let Chore::Fold { .. } | Chore::SetAside { .. } = chore {
            // If the chore fails, what it was to take off the branch must not pass for the user's.
            self.site.author = Author::Agent(None);
        }
        self.plan_file_may_change();
        self.site.chores.push_back(chore);
    }

    fn keep(&mut self, what: &str) -> RefName {
        let number = self.book.kept.len() + 1;
        let name = RefName::new(format!("refs/plan-exec/{}/{number}", self.book.id));
        let kept = Kept { name: name.clone(), what: what.to_owned() };
        self.book.kept.push(kept.clone());
        self.tell(EventKind::Kept(kept));
        name
    }
}
