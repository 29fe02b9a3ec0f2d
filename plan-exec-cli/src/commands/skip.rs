//! `plan-exec skip`.

use crate::context::Context;
use crate::drive::Order;
use crate::exit::{Exit, Failure, Result};
use crate::{ask, view};

const EXTENT: &str = "This covers each unpassed stage of its round, and findings stay open.";

#[derive(Debug, clap::Args)]
pub(crate) struct Skip {
    /// The run's full id
    run: String,
    /// Why; it stays on the run's record
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: String,
    /// Waive without asking
    #[arg(long, short)]
    yes: bool,
}

impl Skip {
    pub(super) async fn execute(self, context: &Context) -> Result<Exit> {
        let run = context.exact_run(&self.run).await?;
        if !self.yes {
            if !ask::is_possible() {
                return Err(Failure::refused("a waiver must be confirmed; pass --yes"));
            }
            let report = context.report(&run).await?;
            context.console.note(view::situation(&report).gap());
            let stage = &report.stage;
            ask::confirm(&format!("Waive {stage}? {EXTENT}"), false)?;
        }
        Order::Skip { run, reason: self.reason }.carry_out(context).await
    }
}
