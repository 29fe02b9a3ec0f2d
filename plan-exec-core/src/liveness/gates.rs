//! What a verdict allows: taking a run over, and deleting its record.

use std::time::Duration;

use super::{Evidence, Group, Hold, NextCommand, ResumeFlags, Situation, Verdict};
use crate::ports::Observation;
use crate::run::{Halt, Run, Status};
use crate::{Refusal, time};

const RETENTION: Duration = Duration::from_hours(7 * 24);

impl Verdict {
    /// Whether a `resume` that brings these `answers` may take the lease.
    pub(crate) fn admits(&self, run: &Run, answers: ResumeFlags) -> Result<(), Refusal> {
        let refused = || Err(Refusal::Situation(Box::new(self.clone())));
        if self.group == Group::Finished {
            return Err(Refusal::Ended { run: run.id().clone(), status: run.status() });
        }
        if answers.same_machine && self.situation != Situation::OtherMachine {
            return Err(Refusal::SameMachineAlready(run.id().clone()));
        }
        let asked = match (&self.next, self.situation) {
            (Some(NextCommand::Resume(_, asked)), _) => *asked,
            // A controller that only waits loses nothing to one that tries at once.
            (_, Situation::WaitingForProvider | Situation::Unprovable) => ResumeFlags::default(),
            (Some(NextCommand::Cancel(_)), _) => ResumeFlags::default(),
            _ => return refused(),
        };
        let cap_is_raised = match run.halt() {
            Some(&Halt::SpendingCap { spent, .. }) => {
                answers.max_cost.is_some_and(|cap| cap > spent)
            }
            _ => true,
        };
        let is_answered = |asked: bool, answered: bool| answered || !asked;
        let all_answered = is_answered(asked.same_machine, answers.same_machine)
            && is_answered(asked.adopt_current_branch, answers.adopt_current_branch)
            && is_answered(asked.restore_plan, answers.restore_plan)
            && is_answered(asked.retry_task, answers.retry_task);
        if all_answered && cap_is_raised { Ok(()) } else { refused() }
    }

    /// Whether a waiver may take the lease. It answers for everything but a machine.
    pub(crate) fn admits_waiver(&self) -> Result<(), Refusal> {
        match self.situation {
            Situation::OtherMachine => Err(Refusal::Situation(Box::new(self.clone()))),
            _ => Ok(()),
        }
    }

    /// Whether something of the run's may be changing its worktree, or be about to.
    pub(crate) fn may_be_at_work(&self, evidence: &Evidence) -> bool {
        matches!(self.group, Group::Live | Group::Ambiguous) || is_running(evidence)
    }
}

fn is_running(evidence: &Evidence) -> bool {
    evidence.operations.iter().any(|seen| matches!(seen, Ok(Observation::Running(_))))
}

/// How a record comes up for deletion.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Retirement {
    Named,
    Sweep { include_failed: bool },
}

impl Retirement {
    /// `Ok(false)` for a run that a sweep passes over.
    pub(crate) fn allows(
        self,
        run: &Run,
        verdict: &Verdict,
        evidence: &Evidence,
    ) -> Result<bool, Refusal> {
        let (id, status) = (run.id().clone(), run.status());
        if !status.is_final() && status != Status::Failed {
            return Err(Refusal::NotOver { run: id, status });
        }
        let is_held =
            matches!(run.lease.hold(evidence, false), Hold::Live | Hold::Foreign { beating: true });
        if is_held || is_running(evidence) {
            return Err(Refusal::StillRunning(id));
        }
        let Self::Sweep { include_failed } = self else { return Ok(true) };
        let age = time::between(run.finished_at().unwrap_or(run.updated_at()), evidence.now);
        let is_wanted = verdict.group == Group::Finished || include_failed;
        let is_proven_gone =
            evidence.operations.iter().all(|it| matches!(it, Ok(Observation::Ended(_))));
        Ok(is_wanted && is_proven_gone && age > RETENTION)
    }
}
