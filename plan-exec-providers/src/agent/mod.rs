//! The agents that the [local bridge](crate::bridge) can run.
//!
//! An adapter is a command line and a decoder of what the program prints. The supervisor does all
//! the rest in the same way for each: pipes, logs, limits, stopping and proof.

// What the adapters share is not all used by each.
#![cfg_attr(
    not(all(
        feature = "acp",
        feature = "claude",
        feature = "codex",
        feature = "command",
        feature = "gemini",
        feature = "opencode",
        feature = "pi",
        feature = "shell"
    )),
    allow(dead_code, unused)
)]

#[cfg(feature = "acp")]
mod acp;
mod adapter;
#[cfg(feature = "claude")]
mod claude;
#[cfg(feature = "codex")]
mod codex;
#[cfg(feature = "command")]
mod command;
mod dialogue;
pub(crate) mod faults;
#[cfg(feature = "gemini")]
mod gemini;
mod installation;
mod invocation;
mod minutes;
mod note;
#[cfg(feature = "opencode")]
mod opencode;
#[cfg(feature = "pi")]
mod pi;
#[cfg(test)]
mod playback;
mod replay;
#[cfg(feature = "shell")]
pub(crate) mod shell;
mod tail;
mod tally;
mod transcript;

use std::ffi::OsString;
use std::process::Command;

use camino::Utf8Path;
use plan_exec_core::config::AgentKind;
use plan_exec_core::operation::{AgentCall, Request};

use self::adapter::{Adapter, Setting, on, parse};
pub(crate) use self::dialogue::{Dialogue, Progress};
pub use self::installation::{billing_variables, find_on_path, install_hint};
use self::invocation::Invocation;
pub(crate) use self::minutes::Entries;
pub(crate) use self::note::{Note, NoteId};
#[doc(hidden)]
pub use self::replay::replay;
pub(crate) use self::tail::Tail;
pub(crate) use self::transcript::Outbox;
use self::transcript::Transcript;

const PLAN: &str = "PLAN_EXEC_PLAN";
const TASK: &str = "PLAN_EXEC_TASK";

fn adapter(call: &AgentCall) -> Result<Box<dyn Adapter>, String> {
    match &call.agent.kind {
        #[cfg(feature = "claude")]
        AgentKind::Claude => Ok(Box::<claude::Claude>::default()),
        #[cfg(feature = "codex")]
        AgentKind::Codex => Ok(Box::new(codex::Codex::new(jiff::tz::TimeZone::system()))),
        #[cfg(feature = "pi")]
        AgentKind::Pi => Ok(Box::<pi::Pi>::default()),
        #[cfg(feature = "opencode")]
        AgentKind::Opencode => Ok(Box::<opencode::Opencode>::default()),
        #[cfg(feature = "gemini")]
        AgentKind::Gemini => Ok(Box::<gemini::Gemini>::default()),
        #[cfg(feature = "acp")]
        AgentKind::Acp(words) => Ok(Box::new(acp::Acp::new(words.clone()))),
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
///
/// Files for the agent to read are written to `handouts`, which is outside the worktree.
pub(crate) fn prepare(
    request: &Request,
    call: &AgentCall,
    handouts: &Utf8Path,
) -> Result<(Command, Dialogue), String> {
    let adapter = adapter(call)?;
    let variable = |name: &str| {
        let value = call.environment.get(name).cloned().or_else(|| std::env::var(name).ok());
        value.filter(|value| !value.is_empty())
    };
    let setting = Setting { call, worktree: &request.directory, handouts, variable: &variable };
    let mut command = adapter.invocation(&setting)?.set_up(&setting)?;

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
    Ok((command, Dialogue::begin(adapter, &setting)))
}

/// The command that runs `script` and stops at its first failure.
pub(crate) fn script_command(script: &str, options: &[OsString]) -> Command {
    let mut command = Command::new("/bin/sh");
    command.arg("-e").args(options).args(["-c", "--", script]);
    command
}
