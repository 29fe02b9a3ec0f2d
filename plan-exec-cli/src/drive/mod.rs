//! Driving a run until it rests, in this process or in the background.

pub(crate) mod detach;
mod progress;
mod signals;

use std::sync::Arc;

use futures::future::BoxFuture;
use plan_exec_core::Engine;
use plan_exec_core::engine::{Controller, Planning, Resume, Review, Start};
use plan_exec_core::id::RunId;
use plan_exec_core::plan::Plan;
use plan_exec_core::report::Report;
use serde::{Deserialize, Serialize};

use self::progress::Progress;
use crate::console::{Console, Text};
use crate::context::Context;
use crate::exit::{Exit, Result};
use crate::settings::billing_warnings;
use crate::tools::Tool;
use crate::view;

/// What to drive, with every question answered. It can be handed to another process.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Order {
    Start(Start),
    Resume { run: RunId, how: Resume },
    Skip { run: RunId, reason: String },
    Review(Review),
}

/// A report as a line among events.
#[derive(Serialize)]
struct ReportEvent<'a> {
    event: &'static str,
    #[serde(flatten)]
    report: &'a Report,
}

impl Order {
    /// Drives the run until it rests, and says what came of it.
    pub(crate) async fn carry_out(self, context: &Context) -> Result<Exit> {
        self.take_lease(context, context.console.clone()).await?.finish(context).await
    }

    async fn take_lease(self, context: &Context, console: Console) -> Result<Drive> {
        Tool::git().require()?;
        // From before the lease is taken, so that no signal leaves a run that only looks alive.
        let (_, interrupt) = signals::listen(console.clone())?;
        let (engine, progress) = watched(context, &console);
        let controller = match self {
            Self::Start(start) => engine.start(start).await,
            Self::Resume { run, how } => engine.resume(&run, how).await,
            Self::Skip { run, reason } => engine.skip(&run, &reason).await,
            Self::Review(review) => engine.review(review).await,
        }?;
        billing_warnings(controller.run().config()).iter().for_each(|it| console.warn(it));
        Ok(Drive { controller, interrupt, progress, console })
    }
}

/// Has a planner write a plan, and tells what happens meanwhile.
pub(crate) async fn write_plan(context: &Context, planning: Planning) -> Result<Plan> {
    let (listening, interrupt) = signals::listen(context.console.clone())?;
    let (engine, progress) = watched(context, &context.console);
    let plan = engine.write_plan(planning, interrupt).await;
    progress.flush().await;
    listening.end();
    Ok(plan?)
}

/// The engine, with what it does shown on `console`.
fn watched(context: &Context, console: &Console) -> (Engine, Arc<Progress>) {
    let progress = Arc::new(Progress::new(console.clone(), context.engine.clone()));
    let mut engine = context.engine.clone();
    engine.projections.push(progress.clone());
    (engine, progress)
}

/// A run whose lease this process holds.
struct Drive {
    controller: Controller,
    interrupt: BoxFuture<'static, ()>,
    progress: Arc<Progress>,
    console: Console,
}

impl Drive {
    async fn finish(self, context: &Context) -> Result<Exit> {
        let rested = self.controller.drive_until(self.interrupt).await;
        self.progress.flush().await;
        let report = context.engine.report(&rested?).await?;
        if !self.console.is_json() {
            self.console.note(&Text::of(""));
        }
        let last = ReportEvent { event: "rested", report: &report };
        self.console.result(&last, || view::summary(&report));
        Ok(Exit::Rested(report.status))
    }
}
