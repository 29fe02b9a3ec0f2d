//! `plan-exec steer`.

use plan_exec_core::engine::Steered;
use serde_json::json;

use crate::console::Text;
use crate::context::Context;
use crate::exit::{Exit, Failure, Result};

#[derive(Debug, clap::Args)]
#[command(allow_missing_positional = true)]
pub(crate) struct Steer {
    /// The run's id, or its start [default: this repository's unfinished run]
    run: Option<String>,
    /// The note, in quotes
    text: String,
}

impl Steer {
    pub(super) async fn execute(self, context: &Context) -> Result<Exit> {
        let is_only_an_id = self.run.is_none()
            && context.engine.find(&self.text).await.is_ok_and(|id| id.as_str() == self.text);
        if is_only_an_id || self.text.trim().is_empty() {
            return Err(Failure::refused(r#"there is no note; use `plan-exec steer RUN "TEXT"`"#));
        }
        let run = context.choose_run(self.run.as_deref(), |run| run.error.is_none()).await?;
        let delivery = context.engine.steer(&run, self.text).await?;
        context.console.result(&json!({ "id": run, "delivery": delivery }), || match delivery {
            Steered::Live => Text::of(format!("The live agent of run {run} has the note.")),
            Steered::NextPrompt => {
                Text::of(format!("The note goes into the next prompt of run {run}."))
            }
        });
        Ok(Exit::Done)
    }
}
