//! A fresh, read-only look at one task's change, between its checks and its commit.

use std::fmt::Write as _;

use serde::{Deserialize, Serialize};

use super::Turn;
use crate::Timestamp;
use crate::id::{CommitId, TreeId};
use crate::operation::Role;
use crate::plan::TaskNumber;
use crate::ports::Diff;
use crate::prompt::Values;
use crate::review::Raised;
use crate::run::Halt;
use crate::run::briefing::{Brief, Job};
use crate::run::reader::Reader;
use crate::run::site::Scope;
use crate::run::step::{Answer, Context, Slot, Want};

const STAGE: &str = "qa";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Qa {
    task: TaskNumber,
    /// What is being judged.
    tree: TreeId,
    reader: Reader,
    step: Step,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    Diff,
    Read(Diff),
    /// Is HEAD where it was?
    Survey,
    /// Are the files?
    Compare,
}

pub(super) enum Assurance {
    Passed(TreeId),
    Failed {
        findings: String,
        summary: String,
    },
    /// The worktree is no longer this tree, so the verdict is void.
    Meddled(TreeId),
    NoVerdict(Halt),
    /// The run rested before QA answered.
    Unfinished,
}

impl Qa {
    pub(super) fn new(task: TaskNumber, tree: TreeId) -> Self {
        Self { task, tree, reader: Reader::new(), step: Step::Diff }
    }

    pub(super) fn reader(&self) -> &Reader {
        &self.reader
    }

    pub(super) fn end_wait(&mut self) {
        self.reader.end_wait();
    }

    pub(super) fn want(&self, now: Timestamp, tip: &CommitId) -> Want {
        match self.step {
            Step::Diff => Want::Diff { from: tip.clone(), to: Some(self.tree.clone()) },
            Step::Read(_) => self.reader.want(Slot::Main, now).unwrap_or(Want::Survey),
            Step::Survey => Want::Survey,
            Step::Compare => Want::Stage(Scope::Task(self.task)),
        }
    }

    pub(super) fn job(&self, turn: Option<&Turn>, cx: &Context<'_>) -> Result<Option<Job>, Halt> {
        let (Step::Read(diff), Some(patience)) = (&self.step, self.reader.patience()) else {
            return Ok(None);
        };
        let plan = cx.started_plan()?;
        let values = Values {
            diff: Some(diff),
            report: turn.map_or("", |turn| &turn.reply),
            feedback: self.reader.complaint(),
            ..cx.values(STAGE, Some(&plan), Some(self.task))
        };
        let config = &cx.book.config;
        Ok(Some(Job::Agent(Brief {
            role: Role::Qa,
            stage: STAGE.to_owned(),
            task: Some(self.task),
            profile: patience.profile(config.profile_for(Role::Qa), config).to_owned(),
            prompt: cx.book.prompts.render_for_verdict(STAGE, &values)?,
            conversation: None,
        })))
    }

    /// Returns whether QA can simply be dropped, because nothing has run.
    pub(super) fn reenter(&mut self) -> bool {
        if let Step::Read(_) | Step::Compare = self.step {
            self.step = Step::Survey;
        }
        self.step == Step::Diff
    }

    pub(super) fn on(&mut self, answer: Answer, cx: &mut Context<'_>) -> Option<Assurance> {
        match answer {
            Answer::Diffed(diff) => self.step = Step::Read(diff),
            Answer::Ended(_, outcome) => {
                let profile = cx.book.config.profile_for(Role::Qa).to_owned();
                self.reader.ended(&outcome, "QA", &profile, cx);
            }
            Answer::Surveyed(survey) if cx.site.is_at_tip(&survey.checkout) => {
                // After a rest the change goes through the gate again, which compares it anyway.
                if cx.site.permit.is_some() {
                    return Some(self.assurance());
                }
                self.step = Step::Compare;
            }
            Answer::Staged(tree) if tree == self.tree => return Some(self.assurance()),
            Answer::Surveyed(survey) => {
                if cx.site.permit.is_none() {
                    cx.site.blame_agent(&survey.checkout);
                }
                return Some(Assurance::Meddled(self.tree.clone()));
            }
            Answer::Staged(_) => return Some(Assurance::Meddled(self.tree.clone())),
            Answer::Inspected(_) | Answer::Committed(_) => {}
        }
        None
    }

    fn assurance(&self) -> Assurance {
        match &self.reader {
            Reader::Asking { .. } => Assurance::Unfinished,
            Reader::Failed(halt) => Assurance::NoVerdict(halt.clone()),
            Reader::Answered(findings) if findings.is_empty() => {
                Assurance::Passed(self.tree.clone())
            }
            Reader::Answered(findings) => {
                let summaries: Vec<_> = findings.iter().map(|finding| &finding.summary).collect();
                Assurance::Failed {
                    findings: list(findings),
                    summary: crate::text::some_of(&summaries),
                }
            }
        }
    }
}

fn list(findings: &[Raised]) -> String {
    let mut list = String::new();
    for Raised { severity, summary, evidence, fix, .. } in findings {
        let _ = writeln!(list, "- {severity}: {summary}");
        let _ = evidence.iter().try_for_each(|evidence| writeln!(list, "  Seen at: {evidence}"));
        let _ = fix.iter().try_for_each(|fix| writeln!(list, "  Suggested: {fix}"));
    }
    list.trim_end().to_owned()
}
