//! `plan-exec pause`.

use plan_exec_core::id::RunId;

use crate::context::Context;
use crate::exit::{Exit, Result};
use crate::view;

#[derive(Debug, clap::Args)]
pub(crate) struct Pause {
    /// The run's id, or its start [default: this repository's unfinished run]
    run: Option<String>,
    /// A note for the agent that takes the work up again
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
}

impl Pause {
    pub(super) async fn execute(self, context: &Context) -> Result<Exit> {
        let run = context.choose_run(self.run.as_deref(), |run| run.error.is_none()).await?;
        pause(context, &run, self.note).await
    }
}

pub(super) async fn pause(context: &Context, run: &RunId, note: Option<String>) -> Result<Exit> {
    let report = context.engine.report(&context.engine.pause(run, note).await?).await?;
    context.console.result(&report, || view::brief(&report));
    Ok(Exit::Done)
}
