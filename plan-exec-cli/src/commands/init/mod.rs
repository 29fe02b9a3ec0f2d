//! `plan-exec init`.

mod project;

use std::fs::File;
use std::io::{ErrorKind, Write};

use plan_exec_core::Refusal;
use serde_json::json;

use crate::console::Text;
use crate::context::Context;
use crate::exit::{Exit, Failure, Result};
use crate::settings::PROJECT_FILE;
use crate::view;

#[derive(Debug, clap::Args)]
pub(crate) struct Init {}

impl Init {
    pub(super) async fn execute(self, context: &Context) -> Result<Exit> {
        let here = context.current_directory()?;
        let root = context.root_of(&here).await.ok_or(Refusal::NotARepository(here))?;
        let path = context.config.clone().unwrap_or_else(|| root.join(PROJECT_FILE));
        let checks = context.engine.infer_checks(&root).await;
        let (setup, copy) = (project::set_up_command(&root), project::local_settings(&root)?);
        let config = fill_in(
            include_str!("template.toml"),
            [
                ("checks", (!checks.is_empty()).then(|| checks.clone().into())),
                ("copy", (!copy.is_empty()).then(|| copy.clone().into())),
                ("setup", setup.clone().map(Into::into)),
            ],
        );

        let written = File::create_new(&path).and_then(|mut it| it.write_all(config.as_bytes()));
        written.map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => Failure::refused(format!(
                "{path} exists, and was left as it is; edit it, or move it away for a new one"
            )),
            _ => Failure::failed(format!("cannot write {path}: {error}")),
        })?;

        let value = json!({ "path": path, "checks": checks, "setup": setup, "copy": copy });
        context.console.result(&value, || {
            let mut text = Text::of(format!("Wrote {path}"));
            let none = checks.is_empty().then_some("none found; add yours, or name them in plans");
            view::field(&mut text, "Checks", checks.iter().map(String::as_str).chain(none));
            view::field(&mut text, "Set-up", &setup);
            view::field(&mut text, "Copied", &copy);
            view::next(&mut text, "Next", "plan-exec run PLAN");
            text
        });
        Ok(Exit::Done)
    }
}

/// `template`, with each value that was found in place of its key's commented example.
fn fill_in(template: &str, found: [(&str, Option<toml::Value>); 3]) -> String {
    let fill = |line: &str| {
        let (key, _example) = line.strip_prefix("# ")?.split_once(" = ")?;
        let (_, value) = found.iter().find(|(name, _)| *name == key)?;
        Some(format!("{key} = {}", value.as_ref()?))
    };
    template.lines().map(|line| fill(line).unwrap_or_else(|| line.to_owned()) + "\n").collect()
}
