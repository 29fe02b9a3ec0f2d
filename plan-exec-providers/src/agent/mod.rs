//! The agents that the [local bridge](crate::bridge) can run.
//!
//! An adapter is a command line and a decoder of what the program prints. The supervisor does all
//! the rest in the same way for each: pipes, logs, limits, stopping and proof.

// What the adapters share is not all used by each.
#![cfg_attr(
    not(all(feature = "claude", feature = "command", feature = "shell")),
    allow(dead_code, unused)
)]

#[cfg(feature = "claude")]
mod claude;
#[cfg(feature = "command")]
mod command;
mod dialogue;
#[cfg(feature = "shell")]
pub(crate) mod shell;
mod tail;
mod transcript;

use std::env;
use std::ffi::OsString;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use plan_exec_core::config::AgentKind;
use plan_exec_core::operation::{AgentCall, Outcome, Request};
use rustix::fs::Access;

pub(crate) use self::dialogue::{Dialogue, Progress};
pub(crate) use self::tail::Tail;
pub(crate) use self::transcript::Outbox;
use self::transcript::Transcript;

const PLAN: &str = "PLAN_EXEC_PLAN";
const TASK: &str = "PLAN_EXEC_TASK";

/// What is particular to one kind of agent.
trait Adapter {
    /// The program and its arguments, with the user's own among them, or why it cannot take the call.
    fn command_line(&self, call: &AgentCall) -> Result<Vec<String>, String>;

    /// Gives the agent its prompt. One that speaks a protocol keeps its input open, and goes on
    /// writing to it from [`Adapter::decode`].
    fn begin(&mut self, call: &AgentCall, input: &mut Outbox) {
        input.send(call.prompt.as_bytes());
        input.close();
    }

    /// Whether the output is one event a line. If not, all of it is the reply.
    fn prints_events(&self) -> bool {
        false
    }

    /// Takes in one event. A line that it does not understand is no error.
    fn decode(&mut self, _line: &str, _transcript: &mut Transcript) {}

    /// Has the last word, once the agent is gone and the transcript is in the outcome.
    fn finish(&self, _outcome: &mut Outcome) {}
}

fn adapter(call: &AgentCall) -> Result<Box<dyn Adapter>, String> {
    match &call.agent.kind {
        #[cfg(feature = "claude")]
        AgentKind::Claude => Ok(Box::new(claude::Claude::new(call))),
        #[cfg(feature = "command")]
        AgentKind::Command(words) => Ok(Box::new(command::AnyProgram(words.clone()))),
        #[cfg(feature = "shell")]
        AgentKind::Shell => Ok(Box::new(shell::Shell)),
        #[allow(unreachable_patterns)]
        _ => Err(format!(
            "this build has no adapter for `{}`; turn on its feature in plan-exec-providers",
            call.agent.name
        )),
    }
}

/// The command that starts an agent and the dialogue to hold with it, or why it cannot be used.
pub(crate) fn prepare(request: &Request, call: &AgentCall) -> Result<(Command, Dialogue), String> {
    let adapter = adapter(call)?;
    let words = [call.agent.wrapper.clone(), adapter.command_line(call)?].concat();
    let (program, arguments) = words.split_first().ok_or("the agent's command is empty")?;
    // Systems differ on which directory a relative path starts from.
    let mut command = if program.contains('/') {
        Command::new(request.directory.join(program))
    } else {
        Command::new(program)
    };
    command.args(arguments);

    let task = call.task.map(|task| task.to_string());
    for (name, value) in [
        ("PLAN_EXEC_ROLE", Some(call.role.as_str())),
        ("PLAN_EXEC_STAGE", Some(&*call.stage)),
        (TASK, task.as_deref()),
        (PLAN, request.plan.as_deref().map(Utf8Path::as_str)),
        ("PLAN_EXEC_MODEL", call.model.as_deref()),
        ("PLAN_EXEC_EFFORT", call.effort.as_deref()),
    ] {
        match value {
            Some(value) => command.env(name, value),
            // An outer run may have set it.
            None => command.env_remove(name),
        };
    }
    Ok((command, Dialogue::begin(adapter, call)))
}

/// The command that runs `script` and stops at its first failure.
pub(crate) fn script_command(script: &str, options: &[OsString]) -> Command {
    let mut command = Command::new("/bin/sh");
    command.arg("-e").args(options).args(["-c", "--", script]);
    command
}

/// The first executable file called `program` in a directory of `PATH`. Nothing is run.
///
/// Relative entries are passed over, since they would let a repository supply the agent.
pub fn find_on_path(program: &str) -> Option<Utf8PathBuf> {
    env::split_paths(&env::var_os("PATH")?)
        .filter(|directory| directory.is_absolute())
        .map(|directory| directory.join(program))
        .filter(|path| path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok())
        .find_map(|path| path.try_into().ok())
}
