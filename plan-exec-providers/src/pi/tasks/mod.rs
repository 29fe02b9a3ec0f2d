//! Shows a run in the task list of a Pi session.

mod list;
mod lock;

use std::fs::{self, File};
use std::io::Write;

use async_trait::async_trait;
use camino::{Utf8Path, Utf8PathBuf};
use plan_exec_core::ports::{PortError, Projection};
use plan_exec_core::run::{Event, Run};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use self::list::List;
use self::lock::Lock;
use crate::disk::{Flush, if_present, write_atomic};
use crate::error::{Doing, Result};

const CONFIG: &str = "tasks-config.json";

/// Without this, a run in place would commit the list, or take it for a reviewer's edit.
const IGNORED: &str = "/.gitignore\n/.tmp*\n/tasks-*\n";

/// The task list that pi-tasks 0.9 keeps for one Pi session, as a [`Projection`].
///
/// Each step of a run gets a row, marked as the run's own. Rows that were edited or cleared are put
/// back, and all others are left as they are. Another version of pi-tasks, a list that is not the
/// session's own, or a damaged file leaves the projection degraded.
#[derive(Debug, Clone, Deserialize)]
pub struct TaskList {
    /// The installed version of pi-tasks.
    pub version: String,
    /// Pi's working directory.
    pub workspace: Utf8PathBuf,
    /// Pi's id for the session.
    pub session: String,
    /// Where Pi keeps the user's settings, by default `~/.pi/agent`.
    pub agent_directory: Utf8PathBuf,
    /// The value of `PI_TASKS` in Pi's environment, which overrides its settings.
    pub chosen_list: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    task_scope: Option<String>,
}

impl TaskList {
    /// The file that pi-tasks reads for this session.
    fn path(&self) -> Result<Utf8PathBuf> {
        let Self { version, workspace, session, agent_directory, chosen_list } = self;
        let unusable = |why: String| Err(PortError::new(why));
        if !version.starts_with("0.9.") {
            return unusable(format!("pi-tasks {version} is installed, and only 0.9 is known"));
        }
        if chosen_list.as_ref().is_some_and(|list| !list.is_empty()) {
            return unusable(
                "PI_TASKS names a list that is not the session's own; unset it".into(),
            );
        }
        if session.contains('/') {
            return unusable(format!("{session:?} is not the id of a session"));
        }
        let own: Settings = read(&workspace.join(".pi").join(CONFIG))?;
        let users: Settings = read(&agent_directory.join(CONFIG))?;
        let name = format!("tasks-{session}.json");
        let local = workspace.join(".pi/tasks").join(&name);
        match own.task_scope.or(users.task_scope).as_deref() {
            Some("session-global") if !local.exists() => {
                let key = workspace.as_str().trim_start_matches('/').replace(['/', '\\', ':'], "-");
                Ok(agent_directory.join(format!("tasks/sessions/--{key}--/{name}")))
            }
            None | Some("session" | "session-global") => Ok(local),
            Some(scope) => {
                unusable(format!("pi-tasks' taskScope is {scope:?}; make it \"session\""))
            }
        }
    }
}

#[async_trait]
impl Projection for TaskList {
    fn name(&self) -> &str {
        "pi-tasks"
    }

    async fn project(&self, run: &Run, _: &[Event]) -> Result<()> {
        let path = self.path()?;
        let writing = format!("write {path}");
        let directory = path.parent().unwrap_or(&path);
        fs::create_dir_all(directory).doing(&writing)?;
        if let Ok(mut ignore) = File::create_new(directory.join(".gitignore")) {
            ignore.write_all(IGNORED.as_bytes()).doing(&writing)?;
        }

        let _turn = Lock::on(&path).await.doing(&writing)?;
        let before: List = read(&path)?;
        let mut list = before.clone();
        list.show(run);
        if list == before {
            return Ok(());
        }
        let json = serde_json::to_vec_pretty(&list).doing(&writing)?;
        write_atomic(&path, json, Flush::No).doing(&writing)
    }
}

/// A file that is missing or blank holds the default.
fn read<T: DeserializeOwned + Default>(path: &Utf8Path) -> Result<T> {
    let reading = format!("read {path}");
    let text = if_present(fs::read_to_string(path)).doing(&reading)?.unwrap_or_default();
    match text.trim_start_matches('\u{feff}').trim() {
        "" => Ok(T::default()),
        json => serde_json::from_str(json).doing(&reading),
    }
}
