//! `plan-exec fork create`.

use std::io::{self, Read};

use plan_exec_core::config::Config;
use plan_exec_core::fork::{Description, Effort, Forks, Name, NewFork, Owner};
use plan_exec_core::operation::{Access, Role};

use super::keeper;
use crate::console::Text;
use crate::context::Context;
use crate::exit::{Failure, Result};
use crate::settings::Settings;

#[derive(Debug, clap::Args)]
pub(super) struct Create {
    /// One or two words of a-z, such as api-review
    name: Name,
    /// All that the agent is told about the work, or - to read that from standard input
    #[arg(allow_hyphen_values = true)]
    task: String,
    /// What the work is for, in 3 to 6 words
    #[arg(long, value_name = "TEXT")]
    description: Description,
    /// The profile that does the work; pick the lowest that will get it right
    #[arg(long, value_name = "fast|balanced|deep", default_value_t)]
    effort: Effort,
    /// Let it change files; it then has the checkout to itself
    #[arg(long)]
    write: bool,
}

impl Create {
    pub(super) async fn execute(
        self,
        context: &Context,
        forks: &Forks,
        owner: &Owner,
    ) -> Result<()> {
        let Self { name, task, description, effort, write } = self;
        let task = if task == "-" { read_task()? } else { task };
        let directory = context.current_directory()?;
        let config = staffed(Settings::load(context, &directory).await?, effort)?;
        let access = if write { Access::Write } else { Access::Read };
        let new = NewFork { name, description, task, directory, config, effort, access };
        let status = forks.create(owner, new).await?;
        keeper::ensure(context, owner, &status.id);
        context.console.result(&status, || Text::of(&status.id));
        Ok(())
    }
}

/// It reads one byte past the limit, which is enough for the task to be refused.
fn read_task() -> Result<String> {
    let mut task = Vec::new();
    let read = io::stdin().take(NewFork::MAX_TASK_BYTES as u64 + 1).read_to_end(&mut task);
    read.map_err(|error| Failure::refused(format!("the task cannot be read: {error}")))?;
    Ok(String::from_utf8_lossy_owned(task))
}

/// A fork needs what a run would need whose one part is a worker with the fork's profile.
fn staffed(mut settings: Settings, effort: Effort) -> Result<Config> {
    let config = settings.config.clone();
    let profile = config.profiles.get(effort.profile(&config)).cloned().unwrap_or_default();
    settings.config = Config { reviews: Vec::new(), qa: false, max_cost: None, ..config.clone() };
    settings.config.profiles.insert(Role::Worker.to_string(), profile);
    Ok(Config { agent: settings.staffed(Role::Worker, None)?.agent, ..config })
}
