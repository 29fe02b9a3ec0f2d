//! `plan-exec doctor`.

use std::thread;

use camino::{Utf8Path, Utf8PathBuf};
use plan_exec_core::id::RunId;
use serde::Serialize;

use super::status::overview;
use crate::console::{PLAIN, Text};
use crate::context::Context;
use crate::exit::{Exit, Result};
use crate::settings::Settings;
use crate::tools::Tool;
use crate::view::{self, Overview};

#[derive(Debug, clap::Args)]
pub(crate) struct Doctor {
    /// Put every provably abandoned run to rest as failed; nothing is launched
    #[arg(long)]
    reconcile: bool,
    /// Also list the runs that ended more than a day ago
    #[arg(long)]
    all: bool,
}

#[derive(Serialize)]
struct Examination<'a> {
    #[serde(flatten)]
    overview: Overview,
    tools: Vec<Examined>,
    config_files: Vec<Utf8PathBuf>,
    state_directory: &'a Utf8Path,
    #[serde(skip_serializing_if = "Option::is_none")]
    reconciled: Option<Vec<RunId>>,
}

#[derive(Serialize)]
struct Examined {
    #[serde(flatten)]
    tool: Tool,
    version: Option<String>,
}

impl Doctor {
    pub(super) async fn execute(self, context: &Context) -> Result<Exit> {
        let reset = if self.reconcile { Some(context.engine.reconcile().await?) } else { None };
        let examination = Examination {
            overview: overview(context, self.all).await?,
            tools: examine_tools(),
            config_files: Settings::load(context, ".".into()).await.unwrap_or_default().files,
            state_directory: context.home.path(),
            reconciled: reset.map(|runs| runs.iter().map(|run| run.id().clone()).collect()),
        };
        context.console.result(&examination, || examination.render());
        Ok(Exit::Done)
    }
}

/// Side by side, since some agent CLIs take seconds to start.
fn examine_tools() -> Vec<Examined> {
    let tools = [Tool::git()].into_iter().chain(Tool::agents());
    let examine = |tool: Tool| thread::spawn(|| Examined { version: tool.version(), tool });
    let threads: Vec<_> = tools.map(examine).collect();
    threads.into_iter().flat_map(|thread| thread.join()).collect()
}

impl Examination<'_> {
    fn render(&self) -> Text {
        let mut text = Text::default();
        for Examined { tool, version } in &self.tools {
            let standing = match (&tool.path, version, tool.install) {
                (Some(path), Some(version), _) => format!("{version}, at {path}"),
                (Some(path), None, _) => format!("at {path}, but it gave no version"),
                (None, _, Some(install)) => format!("not found; to install: {install}"),
                (None, _, None) => "not found".to_owned(),
            };
            view::field(&mut text, &tool.name, [standing]);
        }
        view::field(&mut text, "config", &self.config_files);
        view::field(&mut text, "state", [self.state_directory]);
        match self.reconciled.as_deref() {
            None => {}
            Some([]) => drop(text.gap().line(PLAIN, "No run is provably abandoned.")),
            Some(runs) => {
                text.gap();
                for run in runs {
                    text.line(PLAIN, format!("Put run {run} to rest as failed."));
                }
            }
        }
        text.gap().append(self.overview.render());
        text
    }
}
