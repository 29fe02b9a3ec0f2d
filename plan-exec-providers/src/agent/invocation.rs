//! How to start an agent, as a value.

use std::process::Command;
use std::{fs, io};

use camino::{Utf8Path, Utf8PathBuf};

use super::Setting;
use crate::disk::{self, Flush};

/// A command line, and what must be in place before it runs.
#[derive(Debug, Default)]
pub(super) struct Invocation {
    pub words: Vec<String>,
    pub variables: Vec<(&'static str, String)>,
    pub files: Vec<(Utf8PathBuf, String)>,
    /// Directories to make if they are missing and their parent is not.
    pub directories: Vec<Utf8PathBuf>,
}

impl Invocation {
    pub(super) fn of(words: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self::default().args(words)
    }

    pub(super) fn args(mut self, words: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.words.extend(words.into_iter().map(|word| word.as_ref().to_owned()));
        self
    }

    /// Adds `flag` before each of `values`, such as those of an `Option`.
    pub(super) fn option(self, flag: &str, values: impl IntoIterator<Item: AsRef<str>>) -> Self {
        values.into_iter().fold(self, |this, value| this.args([flag, value.as_ref()]))
    }

    pub(super) fn env(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.variables.push((name, value.into()));
        self
    }

    pub(super) fn file(mut self, path: &Utf8Path, content: impl Into<String>) -> Self {
        self.files.push((path.to_owned(), content.into()));
        self
    }

    /// Writes the files, and gives the command behind the user's wrapper.
    pub(super) fn set_up(mut self, setting: &Setting<'_>) -> Result<Command, String> {
        if let Some(path) = setting.prompt_file() {
            self = self.file(&path, &setting.call.prompt);
        }
        for (path, content) in &self.files {
            hand_out(setting.handouts, path, content)
                .map_err(|error| format!("cannot write {path}: {error}"))?;
        }
        for directory in &self.directories {
            // The agent can work without it.
            let _ = fs::create_dir(directory);
        }
        let mut words = setting.call.agent.wrapper.iter().chain(&self.words);
        let program = words.next().ok_or("the agent's command is empty")?;
        // Systems differ on which directory a relative path starts from.
        let mut command = if program.contains('/') {
            Command::new(setting.worktree.join(program))
        } else {
            Command::new(program)
        };
        command.args(words).envs(&setting.call.environment).envs(self.variables);
        Ok(command)
    }
}

fn hand_out(handouts: &Utf8Path, path: &Utf8Path, content: &str) -> io::Result<()> {
    disk::create_subdir(handouts)?;
    disk::write_atomic(path, content, Flush::No)
}
