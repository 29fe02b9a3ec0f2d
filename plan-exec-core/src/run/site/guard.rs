//! The guards before each launch: the right worktree, the right branch, the right history.

use super::{Author, Post, Readiness, Scope};
use crate::ports::{Checkout, Head, Lineage};
use crate::run::step::{Context, Flow};
use crate::run::{EventKind, Halt};

impl Context<'_> {
    /// Makes sure that the worktree has the run's branch checked out, with every accepted commit.
    ///
    /// `None` means that a `resume` allowed mending it, and that it must be looked at again.
    pub(in crate::run) fn stand(&mut self, checkout: Checkout) -> Flow<Lineage> {
        let Checkout::Present(Head { branch, lineage, unfinished }) = checkout else {
            if self.site.place.is_in_place() || !self.may_mend() {
                return Err(Halt::WorktreeGone);
            }
            self.site.readiness = Readiness::Unbuilt;
            return Ok(None);
        };

        let holds_our_work = lineage != Lineage::Diverged;
        let may_adopt = self.site.permit.as_ref().is_some_and(|permit| permit.adopt_branch);
        let other = branch.as_ref().filter(|branch| **branch != self.site.place.branch);
        if let Some(to) = other.filter(|_| may_adopt && holds_our_work).cloned() {
            let from = std::mem::replace(&mut self.site.place.branch, to.clone());
            self.warn(format!("The run moved from branch {from} to {to}, as asked."));
        }

        let expected = self.site.place.branch.clone();
        let halt = if branch.as_ref() != Some(&expected) {
            let adoptable = branch.is_some() && holds_our_work && self.site.post == Post::Main;
            Halt::BranchMoved { expected, found: branch, adoptable }
        } else if !holds_our_work {
            Halt::HistoryRewritten { branch: expected }
        } else if let Some(what) = unfinished {
            Halt::Unfinished { what }
        } else {
            return Ok(Some(lineage));
        };
        if matches!(halt, Halt::BranchMoved { adoptable: true, .. }) || !self.may_mend() {
            return Err(halt);
        }
        self.set_aside(Scope::Work, "the worktree as it was before it was put back on its branch");
        Ok(None)
    }

    /// As [`Self::stand`], and deals with commits after the tip. Returns whether HEAD is now the tip.
    pub(in crate::run) fn guard(&mut self, checkout: Checkout) -> Result<bool, Halt> {
        match self.stand(checkout)? {
            None => return Ok(false),
            Some(Lineage::Ahead { head, .. }) => {
                // Once the user has committed on top of an agent, folding would rewrite their commit.
                let is_agents = match &self.site.author {
                    Author::Agent(left_at) => left_at.as_ref().is_none_or(|at| *at == head.id),
                    Author::User => false,
                };
                if is_agents {
                    self.fold("commits that an agent made itself");
                    return Ok(false);
                }
                self.tell(EventKind::UserCommits { commit: head.id.clone() });
                self.advance_tip(&head);
            }
            Some(_) => self.site.author = Author::User,
        }
        Ok(true)
    }

    /// Once to build the worktree and once to reset it. After that, more of the same will not help.
    fn may_mend(&mut self) -> bool {
        let permit = self.site.permit.as_mut().filter(|permit| permit.mends < 2);
        permit.map(|permit| permit.mends += 1).is_some()
    }
}
