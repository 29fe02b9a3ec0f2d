//! Make one commit of the index, and find out what really happened.

use serde::{Deserialize, Serialize};

use super::briefing::Job;
use super::site::{Author, Scope};
use super::step::{Answer, Context, Flow, Slot, Survey, Want};
use super::{Halt, Sieve, Trailers};
use crate::id::{CommitId, TreeId};
use crate::operation::{Ending, Work};
use crate::ports::{Commit, DirectCommit, Lineage};
use crate::{Timestamp, text};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Committing {
    /// What was checked, and so what the commit should hold.
    tree: TreeId,
    /// What was staged.
    scope: Scope,
    /// Whether a hook that changes files gets another round. One that always does must not loop.
    may_restage: bool,
    step: Step,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    /// Where no hook or signing is involved, there is nothing to supervise.
    Direct {
        message: String,
    },
    Commit {
        message: String,
    },
    Confirm {
        ending: Ending,
        output: String,
        ended_at: Timestamp,
    },
}

pub(super) enum Committed {
    /// It is the new tip. With `leftovers`, tracked files on disk differ from it.
    Done { commit: CommitId, leftovers: bool },
    /// A hook changed files, and there is no commit. They must be judged afresh.
    Rewritten,
    /// A hook said no, with this output.
    Refused(String),
    /// Git itself could not do it.
    Stuck(Halt),
    /// Nothing came of it.
    Interrupted,
}

impl Committing {
    pub(super) fn new(tree: TreeId, scope: Scope, message: String, may_restage: bool) -> Self {
        Self { tree, scope, may_restage, step: Step::Direct { message } }
    }

    pub(super) fn tree(&self) -> &TreeId {
        &self.tree
    }

    pub(super) fn want(&self) -> Want {
        match &self.step {
            Step::Direct { message } => {
                Want::Commit { tree: self.tree.clone(), message: message.clone() }
            }
            Step::Commit { .. } => Want::Operation(Slot::Main),
            Step::Confirm { .. } => Want::Survey,
        }
    }

    /// Winds up after a rest. Returns whether it can simply be dropped, because git has not been run.
    pub(super) fn reenter(&mut self) -> bool {
        if let Step::Direct { .. } = self.step {
            self.look(Ending::Lost);
        }
        matches!(self.step, Step::Commit { .. })
    }

    fn look(&mut self, ending: Ending) {
        self.step = Step::Confirm { ending, output: String::new(), ended_at: Timestamp::MIN };
    }

    pub(super) fn job(&self) -> Option<Job> {
        let Step::Commit { message } = &self.step else { return None };
        Some(Job::Commit(message.clone()))
    }

    pub(super) fn on(&mut self, answer: Answer, cx: &mut Context<'_>) -> Flow<Committed> {
        match answer {
            Answer::Ended(_, outcome) => {
                let output = text::tail(&outcome.log, 4096);
                let (ending, ended_at) = (outcome.ending, outcome.ended_at);
                self.step = Step::Confirm { ending, output, ended_at };
                Ok(None)
            }
            Answer::Committed(DirectCommit::Made(commit)) if self.may_restage => {
                Ok(Some(accept(commit, false, cx)))
            }
            Answer::Committed(direct) => {
                match (direct, &mut self.step) {
                    (DirectCommit::Declined, Step::Direct { message }) => {
                        self.step = Step::Commit { message: std::mem::take(message) };
                    }
                    _ => self.look(Ending::Lost),
                }
                Ok(None)
            }
            Answer::Surveyed(survey) => self.confirm(survey, cx),
            _ => Ok(None),
        }
    }

    /// The branch decides, not the exit code: git may have been killed a moment after it committed.
    fn confirm(&self, survey: Survey, cx: &mut Context<'_>) -> Flow<Committed> {
        let Step::Confirm { ending, output, ended_at } = &self.step else { return Ok(None) };
        let Some(lineage) = cx.stand(survey.checkout)? else { return Ok(None) };
        let rewritten = match &self.scope {
            Scope::Only(paths) => {
                // Beside an agent's unstaged files, there is no telling what a hook made.
                if cx.site.untouched {
                    cx.sweep(&survey.changes, Some(*ended_at));
                }
                Sieve::fresh().only(paths).sort(&survey.changes).work.iter().any(|it| it.unstaged)
            }
            _ => cx.sweep(&survey.changes, Some(*ended_at)),
        };

        if let Lineage::Ahead { first, head } = lineage {
            let marked = Trailers::read(&first.message).is_some_and(|ours| ours.run == cx.book.id);
            if !marked && *ending != Ending::Exited(0) {
                cx.book.interruptions += 1;
                return Ok(Some(Committed::Interrupted));
            }
            let unchecked = rewritten || first.tree != self.tree;
            if unchecked && self.may_restage && head == first {
                cx.site.author = Author::Agent(Some(first.id));
                cx.fold("a commit whose files a hook changed");
                return Ok(Some(Committed::Rewritten));
            }
            let leftovers = rewritten && head == first;
            return Ok(Some(accept(first, leftovers, cx)));
        }

        Ok(Some(match ending {
            Ending::Exited(Work::HOOK_REFUSED) if rewritten && self.may_restage => {
                Committed::Rewritten
            }
            Ending::Exited(Work::HOOK_REFUSED) => Committed::Refused(output.clone()),
            Ending::Exited(_) | Ending::Limit(_) => {
                let output = format!("{output}\n(git {ending}, and the branch did not move)");
                Committed::Stuck(Halt::CannotCommit { output: output.trim_start().to_owned() })
            }
            _ => Committed::Interrupted,
        }))
    }
}

fn accept(commit: Commit, leftovers: bool, cx: &mut Context<'_>) -> Committed {
    cx.advance_tip(&commit);
    cx.book.interruptions = 0;
    Committed::Done { commit: commit.id, leftovers }
}
