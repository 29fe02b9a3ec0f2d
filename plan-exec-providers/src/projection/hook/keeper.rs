//! The detached process that runs one call of a hook, so that the timeout holds and the result is
//! kept even if plan-exec has exited.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use plan_exec_core::operation::Ending;
use plan_exec_core::text;
use rustix::process::{Pid, Signal, kill_process_group};
use serde::{Deserialize, Serialize};

use crate::agent::script_command;
use crate::bridge::{Executable, detach};
use crate::disk::{Flush, create_private_dir, if_present, write_atomic};
use crate::git::forget_repository_variables;

/// The first argument of a keeper.
pub(crate) const ARGUMENT: &str = "--keep-plan-exec-hook";

/// Holds the keeper's [`Call`]. A script may have a token in it, and anyone can read arguments.
const CALL: &str = "PLAN_EXEC_HOOK_CALL";

/// One run of a hook's script.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Call {
    pub script: String,
    pub timeout: Duration,
    pub directory: Utf8PathBuf,
    pub variables: BTreeMap<String, String>,
    pub log: Utf8PathBuf,
}

/// Says how the last call of the hook with this `log` failed, and is absent if it did not.
pub(super) fn failure_file(log: &Utf8Path) -> Utf8PathBuf {
    log.with_extension("failure")
}

impl Call {
    /// Starts a keeper, and returns when it ends.
    pub(super) fn make(&self, input: &str) {
        if let Err(error) = self.hand_over(input) {
            // With nowhere to write even this, the run's own next save will say what is wrong.
            let _ = self.record(Err(error));
        }
    }

    fn hand_over(&self, input: &str) -> io::Result<()> {
        let directory = self.log.parent().unwrap_or(&self.log);
        create_private_dir(directory, Flush::No)?;
        let log = File::options().append(true).create(true).open(&self.log)?;
        // Unlike a pipe, a file takes any amount whether or not the hook reads it.
        let mut stdin = tempfile::tempfile_in(directory)?;
        stdin.write_all(input.as_bytes())?;
        stdin.rewind()?;
        let mut keeper = Executable::Own.command()?;
        keeper.arg(ARGUMENT).env(CALL, serde_json::to_string(self)?);
        keeper.stdin(stdin).stdout(log.try_clone()?).stderr(log).status().map(drop)
    }

    /// How the script failed, if it did. What it leaves running on purpose, such as a browser, stays.
    fn perform(&self) -> io::Result<Option<String>> {
        let mut command = script_command(&self.script, &[]);
        forget_repository_variables(&mut command);
        command.env_remove(CALL).envs(&self.variables);
        command.current_dir(&self.directory).env("PWD", &self.directory).process_group(0);
        let mut script = command.spawn()?;
        let group = Pid::from_child(&script);
        let (sender, ended) = mpsc::channel();
        thread::spawn(move || sender.send(script.wait()));
        let Ok(status) = ended.recv_timeout(self.timeout) else {
            kill_process_group(group, Signal::KILL)?;
            return Ok(Some(format!(
                "was killed after {} (timeout)",
                text::duration(self.timeout)
            )));
        };
        let status = status?;
        let ending = status.code().map(Ending::Exited).or(status.signal().map(Ending::Signalled));
        Ok(ending.filter(|_| !status.success()).map(|ending| ending.to_string()))
    }

    fn record(&self, result: io::Result<Option<String>>) -> io::Result<()> {
        let file = failure_file(&self.log);
        let cannot_run = |error| Some(format!("could not run in {}: {error}", self.directory));
        match result.unwrap_or_else(cannot_run) {
            Some(failure) => write_atomic(file, failure, Flush::No),
            None => if_present(fs::remove_file(file)).map(drop),
        }
    }
}

/// The keeper's side. The script inherits its three streams.
pub(crate) fn main() -> io::Result<i32> {
    detach()?;
    let call: Call = serde_json::from_str(&std::env::var(CALL).map_err(io::Error::other)?)?;
    call.record(call.perform()).map(|()| 0)
}
