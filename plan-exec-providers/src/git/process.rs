//! Runs `git` and reads its answer.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, Output, Stdio};

use camino::Utf8Path;
use plan_exec_core::ports::PortError;

use super::{Git, forget_repository_variables};
use crate::error::Result;

/// Git flushes neither loose objects nor refs by default, so a power cut could leave a record that
/// names a lost commit. Its upkeep would outlive the command and take locks.
pub(super) const WRITING: [&str; 8] = [
    "-c",
    "core.fsync=loose-object,reference",
    "-c",
    "core.fsyncMethod=fsync",
    "-c",
    "gc.auto=0",
    "-c",
    "maintenance.auto=false",
];

/// These change what our arguments mean.
const INTERFERING_VARIABLES: [&str; 5] = [
    "GIT_DIFF_OPTS",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
];

impl Git {
    /// Git as the user has it, for the repository at `directory`.
    pub(super) fn command(&self, directory: &Utf8Path) -> Command {
        let mut command = Command::new("git");
        command.current_dir(directory).envs(self.variables.iter().cloned());
        forget_repository_variables(&mut command);
        command
    }

    /// A git that asks nothing, runs no hook and writes only what it is told to.
    pub(super) fn query(&self, directory: &Utf8Path) -> Command {
        let mut command = self.command(directory);
        for name in INTERFERING_VARIABLES {
            command.env_remove(name);
        }
        command.args(["--no-optional-locks", "-c", "core.hooksPath=/dev/null"]);
        // Ctrl-C goes to the terminal's process group. It asks for a pause, and must not fail a step.
        command.process_group(0).env("GIT_TERMINAL_PROMPT", "0").stdin(Stdio::null());
        command
    }
}

/// Runs a git command to its end.
pub(super) trait Run {
    /// What it printed.
    fn bytes(&mut self) -> Result<Vec<u8>>;

    /// The line that it printed, or `None` if it exited with `absent`.
    fn line_unless(&mut self, absent: i32) -> Result<Option<String>>;

    /// The line that it printed.
    fn line(&mut self) -> Result<String> {
        self.bytes().map(|bytes| as_line(&bytes))
    }

    /// For a command that is run for its effect.
    fn run(&mut self) -> Result<()> {
        self.bytes().map(drop)
    }
}

impl Run for Command {
    fn bytes(&mut self) -> Result<Vec<u8>> {
        let output = self.output().map_err(not_started)?;
        succeeded(self, output)
    }

    fn line_unless(&mut self, absent: i32) -> Result<Option<String>> {
        let output = self.output().map_err(not_started)?;
        if output.status.code() == Some(absent) {
            return Ok(None);
        }
        succeeded(self, output).map(|bytes| Some(as_line(&bytes)))
    }
}

/// The records of output that was asked for with `-z`.
pub(super) fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|record| !record.is_empty())
}

pub(super) fn not_started(error: io::Error) -> PortError {
    let cure = match error.kind() {
        io::ErrorKind::NotFound => "; install git and put it on PATH",
        _ => "",
    };
    PortError::new(format!("cannot run git: {error}{cure}"))
}

/// The standard output of a command that succeeded, or git's own words for why it did not.
pub(super) fn succeeded(command: &Command, output: Output) -> Result<Vec<u8>> {
    if output.status.success() {
        return Ok(output.stdout);
    }
    let mut words = command.get_args().filter_map(|argument| argument.to_str());
    let verb = words.find(|word| !word.starts_with('-') && !word.contains('=')).unwrap_or_default();
    let directory = command.get_current_dir().unwrap_or(".".as_ref()).display();
    let said = as_line(&output.stderr);
    let cause = if said.is_empty() { output.status.to_string() } else { said };
    Err(PortError::new(format!("git {verb} failed in {directory}: {cause}")))
}

fn as_line(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\n').to_owned()
}
