//! `plan-exec resume`, and the questions that a run may ask first.

use clap::builder::NonEmptyStringValueParser as NonEmpty;
use plan_exec_core::engine::{self, PlanAnswer};
use plan_exec_core::liveness::{Group, NextCommand};
use plan_exec_core::operation::Usd;
use plan_exec_core::report::Report;
use plan_exec_core::run::ModelOverride;

use crate::context::Context;
use crate::drive::Order;
use crate::exit::{Exit, Result};
use crate::{ask, view};

#[derive(Debug, clap::Args)]
pub(crate) struct Resume {
    /// The run's id, or its start [default: this repository's unfinished run]
    run: Option<String>,
    #[command(flatten)]
    answers: Answers,
    /// Print the run's id, and go on in the background
    #[arg(long)]
    detach: bool,
}

impl Resume {
    pub(super) async fn execute(self, context: &Context) -> Result<Exit> {
        let Self { run, mut answers, detach } = self;
        let run = context.choose_run(run.as_deref(), |it| it.verdict.group != Group::Live).await?;
        answers.complete(context, &context.report(&run).await?)?;
        let order = Order::Resume { run, how: answers.into() };
        if detach { order.hand_over(context) } else { order.carry_out(context).await }
    }
}

#[derive(Debug, Default, clap::Args)]
pub(super) struct Answers {
    /// The model for the next launch alone; `current` is the agent's own default
    #[arg(long, value_name = "current|MODEL", value_parser = NonEmpty::new())]
    pub(super) model: Option<String>,
    /// Use that model for the rest of the run, wherever the one that it replaces would be
    #[arg(long, requires = "model")]
    pub(super) keep_model: bool,
    /// The machine that the run's lease names is this one, under an earlier name
    #[arg(long)]
    pub(super) same_machine: bool,
    /// Go on with the branch that the worktree has checked out now
    #[arg(long)]
    pub(super) adopt_current_branch: bool,
    #[command(flatten)]
    pub(super) changed_plan: PlanFlags,
    /// Whatever blocked the task has been dealt with
    #[arg(long)]
    pub(super) retry_task: bool,
    /// A note for the next agent that writes
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub(super) note: Option<String>,
    /// A new spending cap
    #[arg(long, value_name = "USD")]
    pub(super) max_cost: Option<Usd>,
}

#[derive(Debug, Clone, Copy, Default, clap::Args)]
pub(super) struct PlanFlags {
    /// If the plan has changed, go on with the new version
    #[arg(long, conflicts_with = "restore_plan")]
    adopt_plan: bool,
    /// If the plan has changed, go on with the version that the run accepted
    #[arg(long)]
    restore_plan: bool,
}

impl PlanFlags {
    fn answer(self) -> Option<PlanAnswer> {
        let adopt = self.adopt_plan.then_some(PlanAnswer::Adopt);
        adopt.or(self.restore_plan.then_some(PlanAnswer::Restore))
    }
}

impl Answers {
    /// At a terminal, asks what the run's verdict wants to know and no flag has said.
    pub(super) fn complete(&mut self, context: &Context, report: &Report) -> Result<()> {
        let Some(NextCommand::Resume(_, wanted)) = report.verdict.next else { return Ok(()) };
        let machine = wanted.same_machine && !self.same_machine;
        let branch = wanted.adopt_current_branch && !self.adopt_current_branch;
        let plan = wanted.restore_plan && self.changed_plan.answer().is_none();
        let retry = wanted.retry_task && !self.retry_task;
        let cap = wanted.max_cost.filter(|_| self.max_cost.is_none());
        if !ask::is_possible() || !(machine || branch || plan || retry || cap.is_some()) {
            return Ok(());
        }

        context.console.note(view::situation(report).gap());
        if machine {
            ask::confirm("Did this machine have that name?", false)?;
            self.same_machine = true;
        }
        if branch {
            ask::confirm("Go on with the branch that is checked out now?", false)?;
            self.adopt_current_branch = true;
        }
        if plan {
            let options = [("The one that the run accepted", false), ("The changed one", true)];
            let adopt_plan = ask::choose("Which version of the plan should it follow?", options)?;
            self.changed_plan = PlanFlags { adopt_plan, restore_plan: !adopt_plan };
        }
        if retry {
            ask::confirm("Has that been dealt with?", false)?;
            self.retry_task = true;
        }
        if let Some(suggested) = cap {
            self.max_cost = Some(ask::amount("What may the whole run cost?", suggested)?);
        }
        Ok(())
    }
}

impl From<Answers> for engine::Resume {
    fn from(answers: Answers) -> Self {
        Self {
            model: answers.model.map(|model| match model.as_str() {
                "current" => ModelOverride::Current,
                _ => ModelOverride::Named(model),
            }),
            keep_model: answers.keep_model,
            note: answers.note,
            max_cost: answers.max_cost,
            same_machine: answers.same_machine,
            adopt_current_branch: answers.adopt_current_branch,
            plan: answers.changed_plan.answer(),
            retry_task: answers.retry_task,
        }
    }
}
