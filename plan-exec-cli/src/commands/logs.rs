//! `plan-exec logs`.

use std::time::Duration;

use camino::Utf8PathBuf;
use plan_exec_core::id::RunId;
use plan_exec_core::liveness::{Group, Situation};
use plan_exec_core::run::{Event, EventKind};
use serde::Serialize;

use crate::console::Text;
use crate::context::{Context, no_run_here};
use crate::exit::{Exit, Result};
use crate::view;

/// To be woken by the store, a reader would have to leave its mark there. So it looks again.
const LOOK_EVERY: Duration = Duration::from_millis(250);

#[derive(Debug, clap::Args)]
pub(crate) struct Logs {
    /// The run's id, or its start [default: this repository's unfinished or latest run]
    run: Option<String>,
    /// Keep printing until nothing drives the run
    #[arg(long, short)]
    follow: bool,
}

#[derive(Serialize)]
struct Entry<'a> {
    #[serde(flatten)]
    event: &'a Event,
    /// Where a launched operation's raw output is.
    #[serde(skip_serializing_if = "Option::is_none")]
    output_log: Option<Utf8PathBuf>,
}

impl Logs {
    pub(super) async fn execute(self, context: &Context) -> Result<Exit> {
        let run = self.choose_run(context).await?;
        let mut next = print_from(context, &run, 0).await?;
        while self.follow && context.console.lost_output().is_none() {
            let report = context.report(&run).await?;
            if context.console.is_live() {
                context.console.board(&view::board(&report));
            }
            // An event is written just after the record that holds it, so wait even at the end.
            context.engine.clock.sleep(LOOK_EVERY).await;
            next = print_from(context, &run, next).await?;
            let verdict = &report.verdict;
            if verdict.group != Group::Live && verdict.situation != Situation::CannotCheck {
                context.console.note(Text::of("").append(view::brief(&report)));
                break;
            }
        }
        Ok(Exit::Done)
    }

    async fn choose_run(&self, context: &Context) -> Result<RunId> {
        if self.run.is_none() {
            let runs = context.engine.runs_in(&context.current_directory()?).await?;
            if runs.iter().all(|run| run.status().is_final()) {
                return runs.last().map(|latest| latest.id().clone()).ok_or_else(no_run_here);
            }
        }
        context.choose_run(self.run.as_deref(), |run| run.verdict.group == Group::Live).await
    }
}

/// Prints the events from number `from` on, and returns the number of the next.
async fn print_from(context: &Context, run: &RunId, from: usize) -> Result<usize> {
    let (events, next) = context.engine.history(run, from).await?;
    for event in &events {
        let output_log = match &event.kind {
            EventKind::Launched { operation, .. } => Some(context.home.output_log(run, operation)),
            _ => None,
        };
        let entry = Entry { event, output_log };
        context.console.result(&entry, || view::logged(event, entry.output_log.as_deref()));
    }
    Ok(next)
}
