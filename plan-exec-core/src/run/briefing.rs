//! From what a stage wants done to the request that a bridge gets.

use super::step::Context;
use super::{Check, CheckStanding, Halt, Purpose};
use crate::id::OperationId;
use crate::operation::{AgentCall, Conversation, Request, Role, Work};
use crate::plan::{Plan, TaskNumber};
use crate::prompt::{CheckOutput, PlanValues, TaskValues, Values};

/// A longer plan is named to reviewers instead of shown.
const MAX_INLINE_PLAN_BYTES: usize = 100 * 1024;

pub(super) enum Job {
    Agent(Brief),
    Check(Check),
    SetUp(String),
    /// With this message.
    Commit(String),
}

pub(super) struct Brief {
    pub(super) role: Role,
    pub(super) stage: String,
    pub(super) task: Option<TaskNumber>,
    pub(super) profile: String,
    pub(super) prompt: String,
    pub(super) conversation: Option<Conversation>,
}

impl Context<'_> {
    pub(super) fn request(&mut self, job: Job) -> Result<(Request, Purpose), Halt> {
        let timeout = self.book.config.limits.check_timeout;
        let (work, purpose) = match job {
            Job::Agent(brief) => self.agent_call(brief)?,
            Job::Check(check) => {
                let purpose = Purpose::Check { command: check.label() };
                (Work::Script { script: check.command, timeout }, purpose)
            }
            Job::SetUp(script) => (Work::Script { script, timeout }, Purpose::SetUp),
            Job::Commit(message) => {
                let source = self.site.place.source.clone();
                (Work::Commit { message, source, timeout }, Purpose::Commit)
            }
        };
        let directory = self.site.place.worktree.clone();
        let plan = self.book.current_plan().map(|plan| directory.join(plan));
        self.book.launches += 1;
        let operation = OperationId::new(&self.book.id, self.book.launches);
        let (run, start) = (self.book.id.clone(), self.book.base.clone());
        Ok((Request { run, operation, directory, start, plan, work }, purpose))
    }

    fn agent_call(&mut self, brief: Brief) -> Result<(Work, Purpose), Halt> {
        let Brief { role, stage, task, profile, prompt, conversation } = brief;
        let (config, spent) = (&self.book.config, self.book.spending.priced);
        if let Some(cap) = config.max_cost.filter(|cap| spent >= *cap) {
            return Err(Halt::SpendingCap { spent, cap });
        }
        if config.max_cost.is_some() && std::mem::take(&mut self.book.spent_unseen) {
            return Err(Halt::Unpriced);
        }
        let choice = config.choose(&profile)?;
        let model = self.book.models.launch(&choice.agent.name, choice.model);
        self.site.untouched = false;
        let agent = choice.agent.name.clone();
        let purpose = Purpose::Agent { role, stage: stage.clone(), task, agent };
        let call = AgentCall {
            model,
            effort: choice.effort,
            stage,
            task: task.map(TaskNumber::get),
            conversation,
            ..AgentCall::new(choice.agent, role, prompt, &config.limits)
        };
        Ok((Work::Agent(Box::new(call)), purpose))
    }

    /// The values that every prompt gets. `plan` is the plan as started.
    pub(super) fn values<'a>(
        &'a self,
        stage: &'a str,
        plan: Option<&'a Plan>,
        task: Option<TaskNumber>,
    ) -> Values<'a> {
        let book = &*self.book;
        let checks = self.site.checks.iter().map(|check| CheckOutput {
            command: &check.command,
            gates: check.gates,
            passed: check.standing() == CheckStanding::Passing,
            output: check.output(),
        });
        Values {
            stage,
            strict: book.config.strict,
            plan: plan.zip(book.plan.as_ref()).map(|(plan, record)| PlanValues {
                path: record.path.as_str(),
                before: plan.preamble(),
                after: plan.postscript(),
                task_count: plan.tasks().len(),
                ..PlanValues::default()
            }),
            task: plan.zip(task).and_then(|(plan, number)| {
                let task = plan.task(number)?;
                Some(TaskValues {
                    number: number.get(),
                    title: &task.title,
                    section: plan.section(task),
                    checks_deferred: task.checks_deferred,
                })
            }),
            checks: checks.collect(),
            since: book.base.short(),
            ..Values::default()
        }
    }

    /// The whole plan, or all the waves of a set, for those who read the finished work.
    pub(super) fn plan_for_readers(&self) -> Result<Option<PlanValues<'_>>, Halt> {
        let Some(path) = self.book.subject() else { return Ok(None) };
        let (mut values, mut text) =
            (PlanValues { path: path.as_str(), ..PlanValues::default() }, String::new());
        for (started, _) in self.book.versions(self.site) {
            let started = self.shelf.get(started)?;
            text.push_str(started.source());
            text.push('\n');
            values.criteria.extend(started.outside().iter().map(|item| item.text.clone()));
        }
        values.edits = self.book.plan_edits(self.site, self.shelf)?;
        let steps = self.book.all_tasks().flat_map(|(_, task)| &task.manual_steps);
        values.manual_steps =
            steps.map(|step| format!("{} ({})", step.text, step.reason)).collect();
        values.text = (text.len() < MAX_INLINE_PLAN_BYTES).then_some(text);
        Ok(Some(values))
    }
}
