//! `plan-exec report`.
//!
//! An [`Account`] is the JSON, and all that the two templates get. A template escapes every value
//! for its format unless a filter has, so no text from a plan or an agent can become markup.

mod account;
mod markdown;
mod render;
mod timeline;

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use plan_exec_core::run::Run;

use self::account::Account;
use crate::console::Text;
use crate::context::{Context, no_run_here};
use crate::exit::{Exit, Failure, Result};

#[derive(Debug, clap::Args)]
pub(crate) struct Report {
    /// The run's id, or its start [default: this worktree's run, or this repository's latest]
    run: Option<String>,
    /// Write one self-contained page, with a timeline, in place of the Markdown
    #[arg(long, value_name = "PATH")]
    html: Option<Utf8PathBuf>,
}

impl Report {
    pub(super) async fn execute(self, context: &Context) -> Result<Exit> {
        let run = self.choose_run(context).await?;
        let account = Account::gather(context, &run).await?;
        let shown = match &self.html {
            Some(path) => {
                write_page(path, &render::page(&account).map_err(Failure::failed)?)?;
                path.to_string()
            }
            None => render::markdown(&account).map_err(Failure::failed)?,
        };
        context.console.result(&account, || Text::of(shown));
        Ok(Exit::Done)
    }

    async fn choose_run(&self, context: &Context) -> Result<Run> {
        let engine = &context.engine;
        if let Some(prefix) = &self.run {
            return Ok(engine.load(&engine.find(prefix).await?).await?);
        }
        let here = context.current_directory()?;
        let works_here = |run: &Run| {
            let place = run.place();
            !place.is_in_place() && here.starts_with(&place.worktree)
        };
        let runs = engine.runs_in(&here).await?.into_iter();
        runs.max_by_key(|run| (works_here(run), run.created_at())).ok_or_else(no_run_here)
    }
}

fn write_page(path: &Utf8Path, page: &str) -> Result<()> {
    // One slip, such as `--html docs/plans/login.md`, must not cost the user a file.
    let is_page = matches!(path.extension(), Some("html" | "htm"));
    if !is_page && path.metadata().is_ok_and(|old| old.is_file() && old.len() > 0) {
        return Err(Failure::refused(format!(
            "{path} exists and is not an .html file; name another, such as report.html"
        )));
    }
    fs::write(path, page).map_err(|error| {
        Failure::refused(format!(
            "cannot write {path}: {error}; name a file in a directory that you can write to"
        ))
    })
}
