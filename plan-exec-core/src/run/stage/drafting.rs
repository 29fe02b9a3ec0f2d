//! A planner writes a plan, and tries again with the parser's words until it is a valid one.
//!
//! It works in a throwaway worktree from which only the plan is taken, so it can change nothing else.

use serde::{Deserialize, Serialize};

use crate::operation::{Outcome, Role};
use crate::plan::Plan;
use crate::prompt::Values;
use crate::run::briefing::{Brief, Job};
use crate::run::patience::Patience;
use crate::run::site::Author;
use crate::run::step::{Answer, Context, Flow, Slot, Want};
use crate::run::{EventKind, Halt, PlanFile};
use crate::{Timestamp, text};

/// Where a planner that can write may put the plan, from the worktree's root.
pub(in crate::run) const DRAFT_FILE: &str = "plan-exec-draft.md";
const MAX_ATTEMPTS: u32 = 3;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::run) struct Drafting {
    requirement: String,
    /// The version to improve on: the one that the user saw, or the last that was not valid.
    draft: Option<String>,
    faults: Option<String>,
    attempts: u32,
    pub(super) patience: Patience,
    step: Step,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    Guard,
    Write,
    Read { reply: String },
}

impl Drafting {
    pub(in crate::run) fn new(requirement: String, draft: Option<String>) -> Self {
        let (patience, step) = (Patience::default(), Step::Guard);
        Self { requirement, draft, faults: None, attempts: 0, patience, step }
    }

    pub(super) fn want(&self, now: Timestamp) -> Want {
        match self.step {
            Step::Guard => self.patience.waiting_until(now).map_or(Want::Inspect, Want::Time),
            Step::Write => Want::Operation(Slot::Main),
            Step::Read { .. } => Want::Inspect,
        }
    }

    pub(super) fn reenter(&mut self) {
        if self.step == Step::Write {
            self.step = Step::Guard;
        }
    }

    pub(super) fn job(&self, cx: &Context<'_>) -> Result<Job, Halt> {
        let (book, role) = (&*cx.book, Role::Planner);
        let values = Values {
            requirement: &self.requirement,
            draft: self.draft.as_deref(),
            feedback: self.faults.clone(),
            notes: &book.notes,
            ..cx.values("planning", None, None)
        };
        Ok(Job::Agent(Brief {
            role,
            stage: values.stage.to_owned(),
            task: None,
            profile: self.patience.profile(book.config.profile_for(role), &book.config).to_owned(),
            prompt: book.prompts.render(role.as_str(), &values)?,
            conversation: None,
        }))
    }

    pub(super) fn on(&mut self, answer: Answer, cx: &mut Context<'_>) -> Flow<Plan> {
        match (std::mem::replace(&mut self.step, Step::Guard), answer) {
            (Step::Guard, Answer::Inspected(_)) => self.step = Step::Write,
            (Step::Write, Answer::Ended(_, outcome)) => self.wrote(*outcome, cx)?,
            (Step::Read { reply }, Answer::Inspected(file)) => return self.judge(file, &reply, cx),
            _ => {}
        }
        Ok(None)
    }

    fn wrote(&mut self, outcome: Outcome, cx: &mut Context<'_>) -> Result<(), Halt> {
        cx.site.author = Author::Agent(outcome.head);
        let profile = cx.book.config.profile_for(Role::Planner).to_owned();
        if self.patience.had_its_turn(&outcome.ending, &profile, cx)? {
            self.step =
                Step::Read { reply: if outcome.reply_cut { String::new() } else { outcome.reply } };
        }
        Ok(())
    }

    fn judge(&mut self, file: PlanFile, reply: &str, cx: &mut Context<'_>) -> Flow<Plan> {
        let text = match file {
            PlanFile::Text(text) if self.draft.as_ref() != Some(&text) => text,
            _ => unwrapped(reply),
        };
        let invalid = match Plan::parse(&text) {
            Ok(plan) => return Ok(Some(plan)),
            Err(invalid) => invalid,
        };
        let faults =
            invalid.errors().take(20).map(ToString::to_string).collect::<Vec<_>>().join("\n");
        cx.tell(EventKind::Warning {
            message: format!("The draft is not a valid plan:\n{faults}"),
        });
        self.attempts += 1;
        if self.attempts >= MAX_ATTEMPTS {
            self.attempts = 0;
            let faults = format!("{faults}\nIts last draft ends:\n{}", text::tail(&text, 2048));
            return Err(Halt::NoPlan { faults });
        }
        self.faults = Some(faults);
        self.draft = Some(text).filter(|text| !text.trim().is_empty()).or(self.draft.take());
        Ok(None)
    }
}

/// The plan in a reply, without the greeting before it or the code fence around it.
fn unwrapped(reply: &str) -> String {
    let lines: Vec<_> = reply.lines().collect();
    let start = lines.iter().position(|line| line.starts_with('#')).unwrap_or(0);
    let fence = lines[..start].iter().rfind(|line| !line.trim().is_empty());
    let is_fenced = fence.is_some_and(|line| line.starts_with("```"));
    let end = lines
        .iter()
        .rposition(|line| is_fenced && line.starts_with("```"))
        .filter(|end| *end > start);
    lines[start..end.unwrap_or(lines.len())].iter().flat_map(|line| [line, "\n"]).collect()
}

#[cfg(test)]
mod tests {
    use super::unwrapped;

    #[test]
    fn a_greeting_and_an_outer_fence_are_dropped_and_inner_fences_stay() {
        let plan = "# Plan\n\n```sh\ntrue\n```\n";
        assert_eq!(unwrapped(plan), plan);
        assert_eq!(unwrapped(&format!("Here it is:\n\n````markdown\n{plan}````\nEnjoy.")), plan);
    }
}
