//! `plan-exec cancel`.

use plan_exec_core::id::RunId;
use plan_exec_core::run::Status;

use crate::context::Context;
use crate::exit::{Exit, Result};
use crate::view;

#[derive(Debug, clap::Args)]
pub(crate) struct Cancel {
    /// The run's id, or its start [default: this repository's unfinished run]
    run: Option<String>,
    /// End the run even if nothing proves that its worker is gone
    #[arg(long)]
    force: bool,
}

impl Cancel {
    pub(super) async fn execute(self, context: &Context) -> Result<Exit> {
        let run = context.choose_run(self.run.as_deref(), |_| true).await?;
        cancel(context, &run, self.force).await
    }
}

pub(super) async fn cancel(context: &Context, run: &RunId, force: bool) -> Result<Exit> {
    let report = context.engine.report(&context.engine.cancel(run, force).await?).await?;
    context.console.result(&report, || view::brief(&report));
    Ok(if report.status == Status::Cancelled { Exit::Done } else { Exit::Failed })
}
