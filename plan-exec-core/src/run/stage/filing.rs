//! The commits that hold no work: the plan at the start, a set's markers and gaps, and the archive.

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::tidy::confirm_plan;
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
    /// A hook has rewritten the file, and its version is the one to commit.
    reformatted: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Plan,
    /// A file of our own writing, or with no text its removal.
    Note {
        path: Utf8PathBuf,
        text: Option<String>,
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
    /// The user has committed or changed the tasks since finalize, so the run is not verified after all.
    Overtaken,
}

impl Filing {
    pub(super) fn plan() -> Self {
        Self::new(Kind::Plan)
    }

    pub(super) fn note(path: Utf8PathBuf, text: Option<String>) -> Self {
        Self::new(Kind::Note { path, text })
    }

    pub(super) fn archive(verified: &CommitId) -> Self {
        Self::new(Kind::Archive { verified: verified.clone() })
    }

    fn new(kind: Kind) -> Self {
        Self { kind, step: Step::Inspect, reformatted: false }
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
        let start_over = match &mut self.step {
            Step::Commit(commit) => commit.reenter(),
            Step::Inspect | Step::Stage => true,
        };
        if start_over {
            self.step = Step::Inspect;
        }
    }

    fn scope(&self, book: &Book) -> Scope {
        let plan = book.plan.iter();
        Scope::Only(match &self.kind {
            Kind::Plan => book.opening_paths(),
            Kind::Note { path, .. } => vec![path.clone()],
            Kind::Archive { .. } => {
                plan.flat_map(|it| [it.path.clone(), it.archive.clone()]).collect()
            }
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
            Kind::Plan => {
                if self.put_plans(file, cx)?.is_none() {
                    return Ok(None);
                }
            }
            Kind::Note { .. } if self.reformatted => {}
            Kind::Note { path, text } => {
                cx.queue(Chore::Write { path: path.clone(), text: text.clone() })
            }
            Kind::Archive { verified } if *verified != cx.site.tip => {
                if file.digest().is_none() {
                    cx.set_aside(self.scope(cx.book), "an unfinished move of the plan");
                }
                return Ok(Some(Filed::Overtaken));
            }
            Kind::Archive { .. } => {
                if file.digest().is_none() {
                    // The run may have rested since the move, and the moved file been edited.
                    cx.set_aside(self.scope(cx.book), "an unfinished move of the plan");
                } else if confirm_plan(file, cx).is_err() {
                    return Ok(Some(Filed::Overtaken));
                }
                let plan = cx.plan()?;
                cx.queue(Chore::Move { from: plan.path.clone(), to: plan.archive.clone() });
            }
        }
        self.step = Step::Stage;
        Ok(None)
    }

    fn put_plans(&self, file: &PlanFile, cx: &mut Context<'_>) -> Flow<()> {
        let in_place = cx.site.place.is_in_place();
        if let Some(as_given) = cx.book.plan.as_ref().map(|plan| plan.file.clone()) {
            // In place the file is the user's, and is replaced only while it is what they gave.
            if !self.reformatted && (!in_place || file.digest() == Some(as_given)) {
                let plan = (*cx.accepted_plan()?).clone();
                if cx.site.untouched {
                    cx.write_plan(plan, file.digest())?;
                } else {
                    cx.replace_plan(file, plan, "the plan as an earlier run left it")?;
                }
            } else {
                let Some(edit) = cx.read_plan(file, None)? else { return Ok(None) };
                cx.site.plan = Some(cx.write_plan(edit.plan, file.digest())?);
            }
        }
        let waves = cx.book.set.iter().flat_map(|set| &set.queued).filter(|_| !self.reformatted);
        let writes = waves.map(|wave| Chore::WritePlan {
            path: wave.plan.path.clone(),
            plan: wave.accepted.clone(),
            over: in_place.then(|| wave.plan.file.clone()),
        });
        cx.site.chores.extend(writes);
        Ok(Some(()))
    }

    fn commit(&mut self, tree: TreeId, cx: &Context<'_>) -> Flow<Filed> {
        if tree == cx.site.tree {
            return Ok(Some(Filed::Done));
        }
        let name = cx.book.subject().and_then(|path| path.file_name()).unwrap_or_default();
        let (stage, subject) = match (&self.kind, cx.book.wave()) {
            (Kind::Plan, _) => (Trailers::PLAN_STAGE, format!("docs: record plan {name}")),
            (Kind::Note { .. }, Some(wave)) => {
                ("wave", format!("chore: mark wave {wave} of {name} complete"))
            }
            (Kind::Note { .. }, None) => ("gaps", format!("docs: update the gaps of {name}")),
            (Kind::Archive { .. }, _) => {
                (Trailers::ARCHIVE_STAGE, format!("chore: archive {name}"))
            }
        };
        let message = Trailers::of_stage(cx.book, stage).below(&subject, "");
        let commit = Committing::new(tree, self.scope(cx.book), message, !self.reformatted);
        self.step = Step::Commit(Box::new(commit));
        Ok(None)
    }

    fn committed(&mut self, result: Committed, cx: &mut Context<'_>) -> Flow<Filed> {
        self.step = Step::Inspect;
        let why_not = match (&self.kind, result) {
            (_, Committed::Interrupted) => return Ok(None),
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
            (_, Committed::Done { .. }) => return Ok(Some(Filed::Done)),
            (_, Committed::Refused(output)) => return Err(Halt::PlanRefused { output }),
            (_, Committed::Stuck(halt)) => return Err(halt),
            (_, Committed::Rewritten) => {
                self.reformatted = true;
                return Ok(None);
            }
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
