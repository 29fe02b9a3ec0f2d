//! `plan-exec run`.

use std::num::NonZeroUsize;

use camino::{Utf8Path, Utf8PathBuf};
use plan_exec_core::config::Config;
use plan_exec_core::engine::{Isolation, Start};
use plan_exec_core::operation::Role;
use plan_exec_core::plan::{self, Imported, Plan};
use plan_exec_core::{Refusal, run};

use super::resume::{Answers, PlanFlags};
use crate::context::Context;
use crate::drive::Order;
use crate::exit::{Exit, Failure, Result};
use crate::settings::{Flags, Settings};
use crate::tools::Tool;
use crate::{ask, plan_file, view};

#[derive(Debug, Default, clap::Args)]
pub(crate) struct Run {
    /// The plan, or the directory of a set of waves [default: pick one from docs/plans]
    plan: Option<Utf8PathBuf>,
    /// Work on a new branch in a new worktree (the default with no terminal)
    #[arg(long, conflicts_with = "in_place")]
    worktree: bool,
    /// Work on the current branch, in this checkout
    #[arg(long)]
    in_place: bool,
    #[command(flatten)]
    flags: Flags,
    /// Have a QA agent read each task's change before it is committed
    #[arg(long)]
    qa: bool,
    /// Allow neither manual steps nor changes to the plan's items
    #[arg(long)]
    strict: bool,
    /// Run up to this many independent tasks side by side
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Convert the run's copy of a plan that is in another format
    #[arg(long)]
    import: bool,
    /// Run the waves that were added to a finished set
    #[arg(long)]
    gaps: bool,
    #[command(flatten)]
    changed_plan: PlanFlags,
    /// Print the run's id, and go on in the background
    #[arg(long)]
    detach: bool,
    /// Start without asking
    #[arg(long, short)]
    yes: bool,
}

impl Run {
    pub(super) fn of(plan: Utf8PathBuf, flags: Flags, yes: bool) -> Self {
        Self { plan: Some(plan), flags, yes, ..Self::default() }
    }

    pub(super) async fn execute(self, context: &Context) -> Result<Exit> {
        Tool::git().require()?;
        let path = match &self.plan {
            Some(path) => path.clone(),
            None => plan_file::pick(context).await?,
        };
        let start = match context.engine.unfinished_run(&path).await {
            Ok(Some(run)) => self.continuation(context, path, &run).await?,
            Ok(None) => self.beginning(context, path).await?,
            Err(error) => {
                // A path that leads to no file is the likelier slip than one that leaves the repository.
                let is_missing = !path.exists();
                return Err(if is_missing { Refusal::NoPlan(path).into() } else { error.into() });
            }
        };
        let order = Order::Start(start);
        if self.detach { order.hand_over(context) } else { order.carry_out(context).await }
    }

    async fn beginning(&self, context: &Context, path: Utf8PathBuf) -> Result<Start> {
        let mut settings = Settings::load(context, &path).await?;
        self.apply(&mut settings.config);
        let plan = match path.is_dir() {
            true => None,
            false => Some(self.read_plan(context, &path, &mut settings.config).await?),
        };
        let config = settings.staffed(Role::Worker, plan.as_ref())?;
        if self.qa && !self.yes {
            context.console.note(&match &plan {
                Some(plan) => view::outline(plan),
                None => view::waves(&context.engine.read_waves(&path).await?),
            });
            if !self.may_ask() {
                return Err(Failure::refused("--qa asks before it starts; pass --yes to agree"));
            }
            ask::confirm("Run these tasks, with QA after each?", true)?;
        }
        let isolation = match self.named_isolation() {
            Some(named) => named,
            None if self.may_ask() => ask_for_isolation()?,
            None => Isolation::Worktree,
        };
        Ok(Start { plan: path, isolation, config, gaps: self.gaps, resume: self.answers().into() })
    }

    /// At a terminal, a plan that an import would cure is offered one.
    async fn read_plan(
        &self,
        context: &Context,
        path: &Utf8Path,
        config: &mut Config,
    ) -> Result<Plan> {
        let refusal = match context.engine.read_plan(path).await {
            Ok(plan) => return Ok(plan),
            Err(refusal) => refusal,
        };
        let Refusal::InvalidPlan { text, .. } = &refusal else { return Err(refusal.into()) };
        if config.import {
            let imported =
                plan::import(text).map_err(|cause| Failure::not_importable(path, text, cause))?;
            return Ok(imported.plan);
        }
        let Some(Ok(Imported { plan, changes })) = self.may_ask().then(|| plan::import(text))
        else {
            return Err(refusal.into());
        };
        context.console.note(view::import(path, &changes).gap());
        ask::confirm("Run it with these changes?", true)?;
        config.import = true;
        Ok(plan)
    }

    async fn continuation(
        &self,
        context: &Context,
        plan: Utf8PathBuf,
        run: &run::Run,
    ) -> Result<Start> {
        let config = run.config().clone();
        let isolation =
            if run.place().is_in_place() { Isolation::InPlace } else { Isolation::Worktree };
        let mut wished = config.clone();
        self.apply(&mut wished);
        // The cap is the one setting that a flag can still change.
        wished.max_cost = config.max_cost;
        if wished != config || self.named_isolation().is_some_and(|named| named != isolation) {
            context.console.warn(format_args!(
                "this plan has an unfinished run, which keeps the settings it started with; to \
                 start afresh, end it with `plan-exec cancel {}`",
                run.id()
            ));
        }
        let mut answers = self.answers();
        if self.may_ask() {
            answers.complete(context, &context.engine.report(run).await?)?;
        }
        Ok(Start { plan, isolation, config, gaps: self.gaps, resume: answers.into() })
    }

    fn named_isolation(&self) -> Option<Isolation> {
        let in_place = self.in_place.then_some(Isolation::InPlace);
        in_place.or(self.worktree.then_some(Isolation::Worktree))
    }

    fn may_ask(&self) -> bool {
        !self.yes && ask::is_possible()
    }

    fn apply(&self, config: &mut Config) {
        self.flags.apply(config, Role::Worker);
        config.qa |= self.qa;
        config.strict |= self.strict;
        config.import |= self.import;
        config.jobs = self.jobs.unwrap_or(config.jobs);
    }

    fn answers(&self) -> Answers {
        let (changed_plan, max_cost) = (self.changed_plan, self.flags.max_cost);
        Answers { changed_plan, max_cost, retry_task: true, ..Answers::default() }
    }
}

fn ask_for_isolation() -> Result<Isolation> {
    ask::choose(
        "Where should the agents work?",
        [
            (
                "In a new worktree, on a new branch (your checkout stays as it is)",
                Isolation::Worktree,
            ),
            ("In place, on the current branch", Isolation::InPlace),
        ],
    )
}
