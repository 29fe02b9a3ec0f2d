//! A run's settings: flags, over the repository's file, over the user's.

mod agent;
mod file;
mod flags;

use camino::{Utf8Path, Utf8PathBuf};
use etcetera::base_strategy::{BaseStrategy, Xdg};
use plan_exec_core::config::Config;
use toml::{Table, Value};

pub(crate) use self::agent::billing_warnings;
pub(crate) use self::flags::Flags;
use crate::context::Context;
use crate::exit::{Failure, Result};

pub(crate) const PROJECT_FILE: &str = ".plan-exec.toml";
const MAX_FILE_BYTES: usize = 256 * 1024;

/// What the config files say.
#[derive(Debug, Default)]
pub(crate) struct Settings {
    pub(crate) config: Config,
    /// The files that were found, the weakest first.
    pub(crate) files: Vec<Utf8PathBuf>,
    /// The top of the checkout that they are for, if they are for one.
    pub(crate) root: Option<Utf8PathBuf>,
}

impl Settings {
    /// The settings for the repository that holds `path`.
    pub(crate) async fn load(context: &Context, path: &Utf8Path) -> Result<Self> {
        let root = context.root_of(path).await;
        let project = context.config.clone().or_else(|| Some(root.as_ref()?.join(PROJECT_FILE)));
        let (mut merged, mut files) = (Table::new(), Vec::new());
        for path in users_file().into_iter().chain(project) {
            let unusable = |why: &dyn std::fmt::Display| {
                Failure::refused(format!("the config {path} cannot be used: {why}"))
            };
            match context.engine.files.read(&path, MAX_FILE_BYTES).await {
                Ok(Some(text)) => merge(&mut merged, file::parse(&path, &text)?),
                Ok(None) if context.config.as_ref() != Some(&path) => continue,
                Ok(None) => return Err(unusable(&"there is no such file; check the path")),
                Err(why) => return Err(unusable(&why)),
            }
            files.push(path);
        }
        Ok(Self { config: merged.try_into().map_err(Failure::refused)?, files, root })
    }
}

fn users_file() -> Option<Utf8PathBuf> {
    Xdg::new().ok()?.config_dir().join("plan-exec/config.toml").try_into().ok()
}

/// Tables merge key by key. Anything else, a list included, is replaced whole.
fn merge(under: &mut Table, over: Table) {
    // A model and an effort are in the words of the agent that they were written for.
    if under.get("agent").zip(over.get("agent")).is_some_and(|(old, new)| old != new) {
        under.retain(|key, value| value.is_table() || !matches!(key, "model" | "effort"));
    }
    for (key, value) in over {
        match (under.get_mut(&key), value) {
            (Some(Value::Table(under)), Value::Table(over)) => merge(under, over),
            (_, value) => drop(under.insert(key, value)),
        }
    }
}
