use std::time::Duration;

use serde::Serialize;

use super::{Evidence, Group, Hold, NextCommand, ResumeFlags, Situation};
use crate::ports::{Checkout, Head, Lineage, Observation};
use crate::run::{Halt, Operation, Purpose, Run, Standing, Status};
use crate::{text, time};

/// A generous guess at one model turn. Passing it is a reason to look, never proof of a stall.
const TURN_ALLOWANCE: Duration = Duration::from_secs(120);
/// Activity older than this is not called recent.
const RECENT: Duration = Duration::from_secs(30);

/// A run's situation, and the one safe thing to do about it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Verdict {
    /// What the run needs, broadly.
    pub group: Group,
    /// A stable code for the situation.
    pub situation: Situation,
    /// The situation in plain words.
    pub summary: String,
    /// What to do, or `None` if nothing is left to do. The run accepts it.
    #[serde(rename = "next_command")]
    pub next: Option<NextCommand>,
}

/// The least reassuring thing that the evidence says of a run's operations.
enum Operations<'a> {
    /// None, or all proven gone, or never launched. Resuming fences those.
    Gone,
    Running(&'a Operation, &'a Observation),
    Unprovable(&'a str),
    Unreachable(String),
}

impl<'a> Operations<'a> {
    fn of(run: &'a Run, evidence: &'a Evidence) -> Self {
        let each = run.operations().zip(&evidence.operations).map(|(operation, seen)| match seen {
            Ok(Observation::Ended(_) | Observation::Unlaunched) => (0, Self::Gone),
            Ok(seen @ Observation::Running(_)) => (1, Self::Running(operation, seen)),
            Ok(Observation::Unprovable(reason)) => (2, Self::Unprovable(reason)),
            Err(error) => (3, Self::Unreachable(error.to_string())),
        });
        each.max_by_key(|(doubt, _)| *doubt).map_or(Self::Gone, |(_, operations)| operations)
    }
}

impl Verdict {
    /// The verdict on `run`.
    pub fn of(run: &Run, evidence: &Evidence) -> Self {
        let judge = Judge { run, evidence };
        if run.status().is_final() {
            return judge.finished();
        }
        let operations = Operations::of(run, evidence);
        match (run.lease.hold(evidence, run.operations().next().is_some()), run.halt()) {
            (Hold::Foreign { beating }, _) => judge.foreign(beating),
            (_, Some(halt)) => judge.resting(halt, &operations),
            (Hold::Live, None) => judge.driven(&operations),
            (hold, None) => judge.undriven(hold, &operations),
        }
    }
}

struct Judge<'a> {
    run: &'a Run,
    evidence: &'a Evidence,
}

fn verdict(group: Group, situation: Situation, summary: String, next: NextCommand) -> Verdict {
    Verdict { group, situation, summary, next: Some(next) }
}

impl Judge<'_> {
    fn finished(&self) -> Verdict {
        let (situation, summary) = match self.run.status() {
            Status::Completed => (Situation::Completed, "The run is complete."),
            Status::CompletedWithFindings => (
                Situation::CompletedWithFindings,
                "The run reached its end, and leaves something to you.",
            ),
            _ if self.run.operations().next().is_some() => (
                Situation::Cancelled,
                "The run was cancelled without proof that its worker is gone.",
            ),
            _ => (Situation::Cancelled, "The run was cancelled."),
        };
        Verdict { group: Group::Finished, situation, summary: summary.to_owned(), next: None }
    }

    fn foreign(&self, beating: bool) -> Verdict {
        let host = self.run.lease.host();
        if beating {
            let summary = format!("A controller on {host} is driving the run.");
            return verdict(Group::Live, Situation::OtherMachine, summary, self.look_again());
        }
        let summary = format!(
            "Its lease names {host}, which is not this machine's name, so nothing here can tell whether \
             its worker runs. Resume it there, or here if this machine had that name."
        );
        let flags = ResumeFlags { same_machine: true, ..self.answers() };
        let next = NextCommand::Resume(self.run.id().clone(), flags);
        verdict(Group::Ambiguous, Situation::OtherMachine, summary, next)
    }

    fn driven(&self, operations: &Operations<'_>) -> Verdict {
        let (situation, summary) = match operations {
            Operations::Unreachable(why) => return self.cannot_check(why),
            Operations::Unprovable(why) => return self.cannot_check(why),
            _ if *self.run.standing() != Standing::Running => {
                (Situation::Stopping, "The run is stopping its worker.".to_owned())
            }
            Operations::Running(operation, seen) => self.at_work(operation, seen),
            Operations::Gone => match self.waiting() {
                Some(waiting) => (Situation::WaitingForProvider, waiting),
                None => (Situation::BetweenSteps, "The run is between two steps.".to_owned()),
            },
        };
        verdict(Group::Live, situation, summary, self.look_again())
    }

    fn at_work(&self, operation: &Operation, seen: &Observation) -> (Situation, String) {
        let (now, who) = (self.evidence.now, &operation.purpose);
        let age = time::between(operation.launched_at, now);
        let budget = TURN_ALLOWANCE * self.run.config().limits.max_turns.get();
        let running = format!("The run is waiting for {who}, {} so far", text::duration(age));
        let activity = match seen {
            Observation::Running(activity) => activity.as_ref(),
            _ => None,
        };
        match activity.map(|activity| time::between(activity.at, now)) {
            _ if age > budget && matches!(who, Purpose::Agent { .. }) => (
                Situation::OverBudget,
                format!("{running}. That is longer than its turns should take, so have a look."),
            ),
            Some(silence) if silence < RECENT => {
                (Situation::Working, format!("{running}. It is active."))
            }
            Some(silence) => {
                let silence = text::duration(silence);
                (Situation::Quiet, format!("{running}. It has been silent for {silence}."))
            }
            None => (Situation::Quiet, format!("{running}. It has reported no activity.")),
        }
    }

    fn waiting(&self) -> Option<String> {
        let wait = self.run.wait(self.evidence.now)?;
        let cause = if wait.usage_limit { "a usage limit" } else { "a provider fault" };
        Some(format!(
            "The run is waiting out {cause} until {:.0} ({}). Resuming tries at once.",
            wait.until, wait.reason
        ))
    }

    fn undriven(&self, hold: Hold, operations: &Operations<'_>) -> Verdict {
        let next = match self.run.standing() {
            Standing::Cancelling => NextCommand::Cancel(self.run.id().clone()),
            _ => self.resume(),
        };
        let (group, situation, summary) = match (operations, self.run.standing()) {
            (Operations::Unreachable(why), _) => return self.cannot_check(why),
            (Operations::Unprovable(why), _) => return self.unprovable(why),
            _ if hold == Hold::Stalled => (
                Group::Ambiguous,
                Situation::ControllerStalled,
                "Its controller exists but has stopped responding. Taking over is safe.".to_owned(),
            ),
            (Operations::Running(operation, _), _) => (
                Group::Ambiguous,
                Situation::Unattended,
                format!("Its controller is gone, and {} is still running.", operation.purpose),
            ),
            (Operations::Gone, Standing::Cancelling) => (
                Group::Abandoned,
                Situation::CancelStranded,
                "The worker is gone, and no controller is left to finish the cancellation."
                    .to_owned(),
            ),
            (Operations::Gone, Standing::Skipping { .. }) => (
                Group::Abandoned,
                Situation::WaiverStranded,
                "The worker is gone, and no controller is left to carry out the waiver.".to_owned(),
            ),
            (Operations::Gone, _) => {
                let waiting = self.waiting().map_or_default(|waiting| format!(" {waiting}"));
                let summary = format!("Its controller is gone, and nothing is running.{waiting}");
                (Group::Abandoned, Situation::WorkerGone, summary)
            }
        };
        verdict(group, situation, self.with_plan_note(summary), next)
    }

    fn resting(&self, halt: &Halt, operations: &Operations<'_>) -> Verdict {
        let mut situation = Situation::of(halt);
        let mut summary = match (operations, halt) {
            (Operations::Unreachable(why), _) => return self.cannot_check(why),
            (Operations::Unprovable(why), _) => return self.unprovable(why),
            (_, Halt::Unprovable { .. }) => {
                "The run lost sight of its worker, and can see it again.".into()
            }
            (_, Halt::ModelUnusable { .. }) => {
                format!("{halt}\n(For another model, resume with `--model NAME --keep-model`.)")
            }
            _ => halt.to_string(),
        };
        if let Operations::Running(operation, _) = operations {
            summary.push_str(&format!(" For now, {} is still running.", operation.purpose));
        }
        let answers = self.answers();
        if answers.adopt_current_branch && situation != Situation::BranchMoved {
            situation = Situation::BranchMoved;
            summary.push_str(" The worktree is on another branch now.");
        }
        if answers.adopt_current_branch {
            summary
                .push_str(&format!(" Switch it back to {}, or adopt it.", self.run.place().branch));
        }
        if self.evidence.shows_user_elsewhere(self.run.place()) {
            let branch = &self.run.place().branch;
            summary.push_str(&format!(
                " Resuming checks out {branch}, so commit or stash your changes first."
            ));
        }
        if answers.restore_plan {
            situation = Situation::PlanChanged;
        }
        verdict(Group::Waiting, situation, self.with_plan_note(summary), self.resume())
    }

    fn with_plan_note(&self, summary: String) -> String {
        if !self.answers().restore_plan {
            return summary;
        }
        let whose =
            if self.evidence.plan_changed { " Your copy of the plan has changed." } else { "" };
        format!("{summary}{whose} To go on with the new version, pass --adopt-plan instead.")
    }

    fn cannot_check(&self, why: &str) -> Verdict {
        let summary = format!(
            "The worker cannot be checked right now: {why}. Mend that and look again, or give up with \
             `cancel --force`."
        );
        verdict(Group::Ambiguous, Situation::CannotCheck, summary, self.look_again())
    }

    fn unprovable(&self, why: &str) -> Verdict {
        let summary =
            format!("Nothing proves that the worker is gone, so no other may start: {why}.");
        let next = NextCommand::ForceCancel(self.run.id().clone());
        verdict(Group::Ambiguous, Situation::Unprovable, summary, next)
    }

    fn look_again(&self) -> NextCommand {
        NextCommand::Status(self.run.id().clone())
    }

    fn resume(&self) -> NextCommand {
        NextCommand::Resume(self.run.id().clone(), self.answers())
    }

    /// The questions that a `resume` would be asked.
    fn answers(&self) -> ResumeFlags {
        let (run, halt) = (self.run, self.run.halt());
        if *run.standing() == Standing::Cancelling {
            return ResumeFlags::default();
        }
        let on_adoptable_branch = matches!(
            &self.evidence.checkout,
            Some(Checkout::Present(Head { branch: Some(branch), lineage, .. }))
                if *branch != run.place().branch && *lineage != Lineage::Diverged
        );
        ResumeFlags {
            same_machine: false,
            adopt_current_branch: on_adoptable_branch && run.is_handed_over(),
            restore_plan: self.evidence.plan_changed || matches!(halt, Some(Halt::PlanChanged(_))),
            retry_task: matches!(halt, Some(Halt::Blocked { .. })),
            max_cost: match halt {
                Some(&Halt::SpendingCap { spent, .. }) => Some((spent + spent).next_dollar()),
                _ => None,
            },
        }
    }
}
