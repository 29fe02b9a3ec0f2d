//! Stage the worktree, run the checks on it, and look at what they left behind.

use serde::{Deserialize, Serialize};

use super::briefing::Job;
use super::checks::LastRun;
use super::site::{Author, Scope};
use super::step::{Answer, Context, Slot, Survey, Want};
use super::{Check, EventKind};
use crate::id::TreeId;
use crate::operation::{Ending, Outcome};
use crate::{Timestamp, text};

const FAILURE_OUTPUT_BYTES: usize = 4096;
const PASS_OUTPUT_BYTES: usize = 1024;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Gate {
    mode: Mode,
    step: Step,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Mode {
    /// Stop at the first gating check that fails.
    Judge,
    /// Learn how every check stands.
    Measure,
    /// Only stage.
    Deferred,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    Stage,
    Check { pass: Pass, index: usize, failed_once: bool },
    Survey { pass: Pass, result: Ruling },
}

/// One go through the checks.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Pass {
    tree: TreeId,
    /// When the last check ended. A file that is newer is not of their making.
    quiet_since: Option<Timestamp>,
    /// The checks that passed only when run again. That is flakiness unless they changed the files.
    passed_late: Vec<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Ruling {
    /// No gating check stands in the way.
    Passed,
    /// The gating check at this index failed twice.
    Failed(usize),
    /// The checks did not all get to run, and must start over from an inspection.
    Unfinished,
}

pub(super) struct Gated {
    pub(super) tree: TreeId,
    pub(super) result: Ruling,
    /// Whether the files on disk are no longer those of `tree`.
    pub(super) rewritten: bool,
}

impl Gate {
    pub(super) fn new(mode: Mode) -> Self {
        Self { mode, step: Step::Stage }
    }

    pub(super) fn want(&self, scope: Scope) -> Want {
        match self.step {
            Step::Stage => Want::Stage(scope),
            Step::Check { .. } => Want::Operation(Slot::Main),
            Step::Survey { .. } => Want::Survey,
        }
    }

    pub(super) fn job(&self, checks: &[Check]) -> Option<Job> {
        let Step::Check { index, .. } = self.step else { return None };
        checks.get(index).map(|check| Job::Check(check.clone()))
    }

    /// Winds up after a rest, during which anything may have changed. Returns whether the gate can
    /// simply be dropped, because no check has left anything that it must still look at.
    pub(super) fn reenter(&mut self) -> bool {
        match &self.step {
            Step::Stage => return true,
            Step::Check { pass, .. } => {
                self.step = Step::Survey { pass: pass.clone(), result: Ruling::Unfinished };
            }
            Step::Survey { .. } => {}
        }
        false
    }

    pub(super) fn on(&mut self, answer: Answer, cx: &mut Context<'_>) -> Option<Gated> {
        match (self.step.clone(), answer) {
            (Step::Stage, Answer::Staged(tree)) => {
                self.run_from(0, Pass { tree, quiet_since: None, passed_late: Vec::new() }, cx)
            }
            (Step::Check { pass, index, failed_once }, Answer::Ended(_, outcome)) => {
                self.check_ended(pass, index, failed_once, &outcome, cx)
            }
            (Step::Survey { pass, result }, Answer::Surveyed(survey)) => {
                Some(conclude(pass, result, &survey, cx))
            }
            _ => None,
        }
    }

    fn run_from(&mut self, first: usize, pass: Pass, cx: &Context<'_>) -> Option<Gated> {
        let checks = if self.mode == Mode::Deferred { &[] } else { cx.site.checks.as_slice() };
        let due = (first..checks.len()).find(|&index| !checks[index].passed_on(&pass.tree));
        self.step = match due {
            Some(index) => Step::Check { pass, index, failed_once: false },
            None if pass.quiet_since.is_some() => Step::Survey { pass, result: Ruling::Passed },
            None => {
                return Some(Gated { tree: pass.tree, result: Ruling::Passed, rewritten: false });
            }
        };
        None
    }

    fn check_ended(
        &mut self,
        mut pass: Pass,
        index: usize,
        failed_once: bool,
        outcome: &Outcome,
        cx: &mut Context<'_>,
    ) -> Option<Gated> {
        pass.quiet_since = Some(outcome.ended_at);
        if let Some(head) = outcome.head.clone().filter(|head| *head != cx.site.tip) {
            cx.site.author = Author::Agent(Some(head));
        }
        let had_its_say =
            matches!(outcome.ending, Ending::Exited(_) | Ending::Signalled(_) | Ending::Limit(_));
        let Some(check) = cx.site.checks.get_mut(index).filter(|_| had_its_say) else {
            self.step = Step::Survey { pass, result: Ruling::Unfinished };
            return None;
        };
        if outcome.ending == Ending::Exited(0) {
            let output = text::tail(&outcome.log, PASS_OUTPUT_BYTES);
            check.last = LastRun::Passed { tree: pass.tree.clone(), output };
            pass.passed_late.extend(failed_once.then_some(index));
            return self.run_from(index + 1, pass, cx);
        }

        let rejects = self.mode == Mode::Judge && check.gates;
        let would_be_news = check.gates || check.last == LastRun::Never;
        if would_be_news && !failed_once {
            self.step = Step::Check { pass, index, failed_once: true };
            return None;
        }
        let output = text::tail(&outcome.log, FAILURE_OUTPUT_BYTES);
        let output = format!("{output}\n(it {})", outcome.ending).trim_start().to_owned();
        check.last = LastRun::Failed { output };
        if rejects {
            self.step = Step::Survey { pass, result: Ruling::Failed(index) };
            return None;
        }
        self.run_from(index + 1, pass, cx)
    }
}

fn conclude(pass: Pass, result: Ruling, survey: &Survey, cx: &mut Context<'_>) -> Gated {
    let Pass { tree, quiet_since, passed_late } = pass;
    if !cx.site.is_at_tip(&survey.checkout) {
        cx.book.interruptions += 1;
        return Gated { tree, result: Ruling::Unfinished, rewritten: false };
    }
    let rewritten = cx.sweep(&survey.changes, quiet_since);
    for index in passed_late.into_iter().filter(|_| !rewritten) {
        if let Some(check) = cx.site.checks.get_mut(index) {
            check.flaky = true;
            let command = check.label();
            cx.tell(EventKind::Flaky { command });
        }
    }
    Gated { tree, result, rewritten }
}
