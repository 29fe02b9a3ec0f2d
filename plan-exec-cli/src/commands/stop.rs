//! `plan-exec stop`.

use plan_exec_core::Refusal;
use plan_exec_core::run::Status;

use super::cancel::cancel;
use super::pause::pause;
use crate::context::Context;
use crate::exit::{Exit, Failure, Result};
use crate::{ask, view};

#[derive(Debug, clap::Args)]
pub(crate) struct Stop {
    /// The run's id, or its start [default: this repository's unfinished run]
    run: Option<String>,
}

impl Stop {
    pub(super) async fn execute(self, context: &Context) -> Result<Exit> {
        let run = context.choose_run(self.run.as_deref(), |_| true).await?;
        let report = context.report(&run).await?;
        if report.status.is_final() {
            return Err(Refusal::Ended { run, status: report.status }.into());
        }
        if report.status == Status::CancelPending {
            return cancel(context, &run, false).await;
        }
        if !ask::is_possible() {
            return Err(Failure::refused(format!(
                "there is no terminal to ask at; use `plan-exec pause {run}`, which can be resumed, \
                 or `plan-exec cancel {run}`, which is final"
            )));
        }
        let options = [
            ("Pause: the worker finishes, and the run can be resumed", false),
            ("Cancel: the worker is stopped, and the run ends for good", true),
        ];
        match ask::choose(&format!("How should {} stop?", view::label(&report)), options)? {
            true => cancel(context, &run, false).await,
            false => pause(context, &run, None).await,
        }
    }
}
