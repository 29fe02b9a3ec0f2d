//! Make one commit of the index, and find out what really happened.

use serde::{Deserialize, Serialize};

use super::briefing::Job;
use super::site::Scope;
use super::step::{Answer, Context, Flow, Slot, Survey, Want};
use super::{Halt, Sieve, Trailers};
use crate::id::{CommitId, TreeId};
use crate::operation::{Ending, Work};
use crate::ports::Lineage;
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
    Commit { message: String },
    Confirm { ending: Ending, output: String, ended_at: Timestamp },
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
        Self { tree, scope, may_restage, step: Step::Commit { message } }
    }

    pub(super) fn tree(&self) -> &TreeId {
        &self.tree
    }

    pub(super) fn want(&self) -> Want {
        match self.step {
            Step::Commit { .. } => Want::Operation(Slot::Main),
            Step::Confirm { .. } => Want::Survey,
        }
    }

    /// `None` once git has been run, from when on only [`Self::on`] can tell how things stand.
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
                cx.fold("a commit whose files a hook changed");
                return Ok(Some(Committed::Rewritten));
            }
            let leftovers = rewritten && head == first;
            cx.advance_tip(&first);
            cx.book.interruptions = 0;
            return Ok(Some(Committed::Done { commit: first.id, leftovers }));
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
