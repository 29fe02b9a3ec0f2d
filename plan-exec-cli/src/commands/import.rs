//! `plan-exec import`.

use camino::Utf8PathBuf;
use plan_exec_core::Refusal;
use plan_exec_core::plan::{self, Imported};
use plan_exec_core::text::count;
use serde_json::json;

use crate::console::{PLAIN, Text};
use crate::context::Context;
use crate::exit::{Exit, Failure, Result};
use crate::{plan_file, view};

#[derive(Debug, clap::Args)]
pub(crate) struct Import {
    /// A plan or task list in another format
    file: Utf8PathBuf,
    /// Write the plan to this file [default: standard output]
    #[arg(long, short, value_name = "PATH", conflicts_with = "in_place")]
    output: Option<Utf8PathBuf>,
    /// Change the file itself
    #[arg(long)]
    in_place: bool,
    /// Overwrite a file that is already at --output
    #[arg(long, requires = "output")]
    force: bool,
}

impl Import {
    pub(super) async fn execute(self, context: &Context) -> Result<Exit> {
        let Imported { plan, changes } = match context.engine.read_plan(&self.file).await {
            Ok(plan) => Imported { plan, changes: Vec::new() },
            Err(Refusal::InvalidPlan { text, .. }) => plan::import(&text)
                .map_err(|cause| Failure::not_importable(&self.file, &text, cause))?,
            Err(refusal) => return Err(refusal.into()),
        };
        let destination = match &self.output {
            Some(output) if !plan_file::holds(output, &plan) => {
                plan_file::claim(output, self.force)?;
                Some(output)
            }
            Some(output) => Some(output),
            None => self.in_place.then_some(&self.file),
        };
        if let Some(path) = destination.filter(|path| !plan_file::holds(path, &plan)) {
            plan_file::save(path, &plan)?;
        }

        let console = &context.console;
        let mut told = match changes.as_slice() {
            [] => Text::of(format!("{} is a valid plan as it is.", self.file)),
            changes => view::import(&self.file, changes),
        };
        if let Some(path) = destination {
            told.line(PLAIN, format!("{path} has {}.", count(plan.tasks().len(), "task")));
        }
        console.note(&told);
        match destination {
            None if !console.is_json() => console.document(plan.source()),
            _ => {
                let result =
                    json!({ "path": destination, "plan": plan.source(), "changes": changes });
                console.result(&result, Text::default);
            }
        }
        Ok(Exit::Done)
    }
}
