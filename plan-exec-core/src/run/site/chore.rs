//! Writes to the worktree. Each is put on record first, so that a crash can only repeat it.

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::{Author, Scope, Site};
use crate::id::{CommitId, Digest, RefName, TreeId};
use crate::plan::TaskNumber;
use crate::run::step::Context;
use crate::run::{Book, EventKind, Kept};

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
    /// With no text, deletes the file.
    Write {
        path: Utf8PathBuf,
        text: Option<String>,
    },
    /// Deletes a ref that served a join and holds nothing of its own.
    Forget {
        kept: RefName,
    },
    /// Deletes a worktree and branch that hold nothing of their own.
    Remove,
}

impl Site {
    /// The first chore is done or, if there is none, the worktree is built.
    pub(in crate::run) fn chore_done(&mut self, mut conflicts: Vec<String>, book: &Book) {
        match self.chores.pop_front() {
            Some(Chore::Fold { .. } | Chore::SetAside { .. }) => self.author = Author::User,
            Some(Chore::Apply { .. }) => {
                // The plan is merged by its sections instead.
                conflicts.retain(|path| book.plan.as_ref().is_none_or(|plan| plan.path != *path));
                self.conflicts = conflicts;
            }
            Some(_) => {}
            None => self.built(book),
        }
    }
}

impl Context<'_> {
    /// Takes the commits after the tip off the branch, and leaves their files.
    pub(in crate::run) fn fold(&mut self, what: &str) {
        let keep = self.keep(what);
        self.queue(Chore::Fold { keep });
    }

    /// Puts the branch and the files in `scope` back at the tip.
    pub(in crate::run) fn set_aside(&mut self, scope: Scope, what: &str) {
        let keep = self.keep(what);
        self.queue(Chore::SetAside { keep, scope });
    }

    /// Makes the worktree hold `tree`, an uncommitted version of `task`'s change, again.
    pub(in crate::run) fn go_back_to(&mut self, tree: TreeId, task: TaskNumber, what: &str) {
        self.set_aside(Scope::Task(task), what);
        self.queue(Chore::Apply { from: self.site.tip.clone(), tree });
    }

    pub(in crate::run) fn queue(&mut self, chore: Chore) {
        self.plan_file_may_change();
        self.site.chores.push_back(chore);
    }

    fn keep(&mut self, what: &str) -> RefName {
        let number = self.book.kept.len() + 1;
        let name = RefName::new(format!("refs/plan-exec/{}/{number}", self.book.id));
        self.name_kept(name.clone(), what);
        name
    }

    /// Tells the user of a ref that holds something they may want.
    pub(in crate::run) fn name_kept(&mut self, name: RefName, what: &str) {
        let kept = Kept { name, what: what.to_owned() };
        if !self.book.kept.contains(&kept) {
            self.book.kept.push(kept.clone());
            self.tell(EventKind::Kept(kept));
        }
    }
}
