//! The two commits that hold nothing but the plan: the one that adds it, and the one that archives it.

use serde::{Deserialize, Serialize};

use crate::id::{CommitId, TreeId};
use crate::run::briefing::Job;
use crate::run::commit::{Committed, Committing};
use crate::run::site::Scope;
use crate::run::step::{Answer, Context, Flow, Want};
use crate::run::{Book, Chore, EventKind, Halt, PlanFile, Trailers};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::run) struct Filing {
    kind: Kind,
    step: Step,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Plan {
        /// A hook has rewritten the plan, and its version is the one to commit.
        reformatted: bool,
    },
    Archive {
        /// The commit that finalize vouched for.
        verified: CommitId,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    Inspect,
    Stage,
    Commit(Box<Committing>),
}

pub(super) enum Filed {
    Done,
    /// The user has committed since finalize, so the run is not verified after all.
    Overtaken,
}

impl Filing {
    pub(super) fn plan() -> Self {
        Self { kind: Kind::Plan { reformatted: false }, step: Step::Inspect }
    }

    pub(super) fn archive(verified: &CommitId) -> Self {
        Self { kind: Kind::Archive { verified: verified.clone() }, step: Step::Inspect }
    }

    pub(super) fn want(&self, book: &Book) -> Want {
        match &self.step {
            Step::Inspect => Want::Inspect,
            Step::Stage => Want::Stage(self.scope(book)),
            Step::Commit(commit) => commit.want(),
        }
    }

    pub(super) fn job(&self) -> Option<Job> {
        let Step::Commit(commit) = &self.step else { return None };
        commit.job()
    }

    pub(super) fn reenter(&mut self) {
        if self.step == Step::Stage || self.job().is_some() {
            self.step = Step::Inspect;
        }
    }

    fn scope(&self, book: &Book) -> Scope {
        Scope::Only(match (&book.plan, &self.kind) {
            (Some(plan), Kind::Plan { .. }) => vec![plan.path.clone()],
            (Some(plan), Kind::Archive { .. }) => vec![plan.path.clone(), plan.archive.clone()],
            (None, _) => Vec::new(),
        })
    }

    pub(super) fn on(&mut self, answer: Answer, cx: &mut Context<'_>) -> Flow<Filed> {
        match (&mut self.step, answer) {
            (Step::Inspect, Answer::Inspected(file)) => self.put_in_place(&file, cx),
            (Step::Stage, Answer::Staged(tree)) => self.commit(tree, cx),
            (Step::Commit(commit), answer) => {
                commit.on(answer, cx)?.map_or(Ok(None), |result| self.committed(result, cx))
            }
            _ => Ok(None),
        }
    }

    fn put_in_place(&mut self, file: &PlanFile, cx: &mut Context<'_>) -> Flow<Filed> {
        match &self.kind {
            Kind::Plan { reformatted: false } if !cx.site.place.is_in_place() => {
                cx.write_plan((*cx.accepted_plan()?).clone(), file.digest())?;
            }
            Kind::Plan { .. } => {
                let Some(edit) = cx.read_plan(file, None)? else { return Ok(None) };
                cx.write_plan(edit.plan.clone(), file.digest())?;
                cx.accept_plan(edit.plan);
            }
            Kind::Archive { verified } if *verified != cx.site.tip => {
                if file.digest().is_none() {
                    cx.set_aside(self.scope(cx.book), "an unfinished move of the plan");
                }
                return Ok(Some(Filed::Overtaken));
            }
            Kind::Archive { .. } => {
                let plan = cx.plan()?;
                cx.queue(Chore::Move { from: plan.path.clone(), to: plan.archive.clone() });
            }
        }
        self.step = Step::Stage;
        Ok(None)
    }

    fn commit(&mut self, tree: TreeId, cx: &Context<'_>) -> Flow<Filed> {
        if tree == cx.site.tree {
            return Ok(Some(Filed::Done));
        }
        let name = cx.plan()?.path.file_name().unwrap_or_default();
        let (stage, subject, may_restage) = match self.kind {
            Kind::Plan { reformatted } => {
                (Trailers::PLAN_STAGE, format!("docs: record plan {name}"), !reformatted)
            }
            Kind::Archive { .. } => {
                (Trailers::ARCHIVE_STAGE, format!("chore: archive {name}"), true)
            }
        };
        let message = Trailers::of_stage(cx.book, stage).below(&subject, "");
        let commit = Committing::new(tree, self.scope(cx.book), message, may_restage);
        self.step = Step::Commit(Box::new(commit));
        Ok(None)
    }

    fn committed(&mut self, result: Committed, cx: &mut Context<'_>) -> Flow<Filed> {
        self.step = Step::Inspect;
        let why_not = match (&mut self.kind, result) {
            (_, Committed::Interrupted) => return Ok(None),
            (Kind::Plan { .. }, Committed::Done { .. }) => return Ok(Some(Filed::Done)),
            (Kind::Plan { .. }, Committed::Refused(output)) => {
                return Err(Halt::PlanRefused { output });
            }
            (Kind::Plan { .. }, Committed::Stuck(halt)) => return Err(halt),
            (Kind::Plan { reformatted }, Committed::Rewritten) => {
                *reformatted = true;
                return Ok(None);
            }
            (Kind::Archive { .. }, Committed::Done { .. }) => {
                if let Some(plan) = &mut cx.book.plan {
                    plan.archived = true;
                    let path = plan.archive.clone();
                    cx.tell(EventKind::Archived { path });
                }
                return Ok(Some(Filed::Done));
            }
            // Nothing checks the archive's commit, so it may do nothing but move the plan.
            (Kind::Archive { .. }, Committed::Rewritten) => {
                cx.set_aside(Scope::Work, "what a hook changed in the archive's commit");
                "a hook changed files".to_owned()
            }
            (Kind::Archive { .. }, Committed::Refused(output)) => {
                format!("a hook refused: {output}")
            }
            (Kind::Archive { .. }, Committed::Stuck(halt)) => halt.explanation(),
        };
        self.give_up(&why_not, cx);
        Ok(Some(Filed::Done))
    }

    /// Leaves the plan where it is. That does not fail a run whose work is verified.
    pub(super) fn give_up(&self, why: &str, cx: &mut Context<'_>) {
        cx.warn(format!("The plan was not archived: {why}"));
        cx.set_aside(self.scope(cx.book), "an unfinished move of the plan");
    }
}
