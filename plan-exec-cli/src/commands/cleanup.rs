//! `plan-exec cleanup`.

use plan_exec_core::engine::{self, Retired};
use plan_exec_core::text::count;
use serde_json::json;

use crate::console::{PLAIN, Text};
use crate::context::Context;
use crate::exit::{Exit, Result};
use crate::view;

#[derive(Debug, clap::Args)]
pub(crate) struct Cleanup {
    /// One run's full id, however recent [default: every run that ended over 7 days ago]
    run: Option<String>,
    /// Really delete; without it, this is a preview
    #[arg(long)]
    apply: bool,
    /// Failed runs too, which can then no longer be resumed
    #[arg(long)]
    include_failed: bool,
}

impl Cleanup {
    pub(super) async fn execute(self, context: &Context) -> Result<Exit> {
        let run = match &self.run {
            Some(named) => Some(context.exact_run(named).await?),
            None => None,
        };
        let Self { apply, include_failed, .. } = self;
        let retired =
            context.engine.cleanup(engine::Cleanup { run, include_failed, apply }).await?;
        let runs = retired.iter().map(|Retired { id, report }| match report {
            Some(report) => json!(report),
            None => json!({ "id": id }),
        });
        let result = json!({ "applied": apply, "runs": runs.collect::<Vec<_>>() });
        context.console.result(&result, || self.render(&retired));
        Ok(Exit::Done)
    }

    fn render(&self, retired: &[Retired]) -> Text {
        if retired.is_empty() {
            let failed = " A failed run is kept unless you pass --include-failed.";
            let failed = if self.include_failed { "" } else { failed };
            return Text::of(format!("No run is due: a record is kept for 7 days.{failed}"));
        }
        let verb = if self.apply { "Deleted" } else { "Would delete" };
        let mut text = Text::of(format!("{verb} {}:", count(retired.len(), "record")));
        for Retired { id, report } in retired {
            let label = report.as_ref().map_or_else(|| format!("{id} (unreadable)"), view::label);
            text.line(PLAIN, format!("  {label}"));
        }
        text.line(PLAIN, "Worktrees, branches and progress logs stay.");
        if !self.apply {
            let run = self.run.as_ref().map_or_default(|run| format!(" {run}"));
            let failed = if self.include_failed { " --include-failed" } else { "" };
            view::next(&mut text, "Next", format!("plan-exec cleanup{run}{failed} --apply"));
        }
        text
    }
}
