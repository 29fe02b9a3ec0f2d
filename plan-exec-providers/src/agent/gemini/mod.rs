//! Google's Gemini CLI, through `gemini --output-format stream-json`.

#[cfg(test)]
mod tests;

use plan_exec_core::operation::{Ending, Fault, Limit, Outcome, Usage};
use serde::Deserialize;

use super::faults::{self, fault_message};
use super::{Adapter, Invocation, Setting, Transcript, parse};

/// With the lowest priority, so that any rule of the user's beats it.
const WRITER: &str = r#"[[rule]]
toolName = "run_shell_command"
decision = "allow"
priority = 0
allowRedirection = true
allowCommandSubstitution = true
"#;

/// In any mode the model may otherwise enter and leave the planning mode, and is then free to write.
const READER: &str = r#"[[rule]]
toolName = [
  "write_file", "replace", "run_shell_command", "save_memory", "enter_plan_mode", "exit_plan_mode",
  "mcp_*", "discovered_tool_*",
]
decision = "deny"
priority = 999
"#;

const TRUST: &str = "GEMINI_CLI_TRUST_WORKSPACE";

const NO_EFFORT: &str = "gemini takes an effort only from its own settings; take `effort` out of \
    the profile, and name a model alias that has a `thinkingConfig` there";

const REFUSALS: [&str; 2] = ["policy_violation", "tool_not_registered"];

#[derive(Default)]
pub(super) struct Gemini {
    /// The words of an error that may be the API's, which only the exit code can tell.
    failure: Option<Failure>,
}

struct Failure {
    words: String,
    turns: u32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    #[serde(rename = "type")]
    kind: String,
    session_id: Option<String>,
    role: String,
    content: String,
    tool_name: String,
    parameters: serde_json::Value,
    status: String,
    error: Error,
    stats: Option<Tokens>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Error {
    #[serde(rename = "type")]
    kind: String,
    message: String,
}

#[derive(Deserialize)]
struct Tokens {
    input_tokens: u64,
    output_tokens: u64,
}

impl Adapter for Gemini {
    fn invocation(&self, setting: &Setting<'_>) -> Result<Invocation, String> {
        let (call, handouts) = (setting.call, setting.handouts);
        if call.effort.is_some() {
            return Err(NO_EFFORT.into());
        }
        if handouts.as_str().contains(',') {
            return Err(format!(
                "gemini cannot be given {handouts}, as it splits paths at commas; move PLAN_EXEC_HOME"
            ));
        }
        let (mode, rules) =
            if setting.writes() { ("auto_edit", WRITER) } else { ("default", READER) };
        let policy = handouts.join("policy.toml");
        // Naming any policy makes it pass over the user's own.
        let users = setting.directory("GEMINI_CLI_HOME", "").map(|it| it.join(".gemini/policies"));
        let invocation = Invocation::of(["gemini", "--output-format", "stream-json"])
            .option("--policy", [policy.clone()].into_iter().chain(users))
            // This replaces any that the project names. It is ignored where a machine has its own.
            .option("--admin-policy", (!setting.writes()).then_some(&policy))
            .option("--include-directories", setting.prompt_file().map(|_| handouts))
            // It will not start in a directory that nobody has vouched for, as every worktree is.
            .args(["--skip-trust", "--approval-mode", mode])
            .option("--model", call.model.as_ref())
            .option("--resume", setting.conversation())
            .args(&call.agent.args)
            .file(&policy, rules);
        // It reads the project's settings, with their hooks and servers, before its flags. So this
        // keeps them from a reader even where the user trusts the directory.
        Ok(if setting.writes() { invocation } else { invocation.env(TRUST, "false") })
    }

    fn prints_events(&self) -> bool {
        true
    }

    fn decode(&mut self, line: &str, transcript: &mut Transcript) {
        let Some(event) = parse::<Event>(line) else { return };
        match &*event.kind {
            "init" => {
                transcript.conversation = event.session_id;
                transcript.is_doing("thinking");
            }
            "message" if event.role == "assistant" => transcript.goes_on_replying(&event.content),
            "tool_use" => {
                transcript.model_speaks();
                transcript.uses_tool(&event.tool_name, &event.parameters);
            }
            "tool_result" => {
                let Error { kind, message } = event.error;
                if REFUSALS.contains(&&*kind) || message.starts_with("Path not in workspace") {
                    transcript.was_denied(&message);
                }
                transcript.tool_ended();
            }
            "result" => self.result(event, transcript),
            _ => {}
        }
    }

    /// Its ten tries take more than three minutes, and make no event.
    fn decode_log(&mut self, line: &str, transcript: &mut Transcript) {
        if line.starts_with("Attempt ")
            && line.contains(" Retrying ")
            && transcript.ending().is_none()
        {
            // A subagent's request may have succeeded since the last series, and made no event.
            transcript.trouble.take_if(|_| line.starts_with("Attempt 1 "));
            transcript.retries_after(faults::retried(None, line, transcript.now));
        }
    }

    /// After an API error it exits with the last eight bits of the HTTP status.
    fn finish(&self, outcome: &mut Outcome) {
        let Some(Failure { words, turns }) = &self.failure else { return };
        if let Ending::Exited(code) = outcome.ending {
            let status = (400..=529).find(|status| i32::from(status % 256) == code && code > 1);
            outcome.ending = faults::ending(status, words, *turns, outcome.ended_at);
        }
    }
}

impl Gemini {
    fn result(&mut self, event: Event, transcript: &mut Transcript) {
        if let Some(Tokens { input_tokens, output_tokens }) = event.stats {
            transcript.spends(Usage { input_tokens, output_tokens, cost: None });
        }
        let Error { kind, message: words } = event.error;
        if event.status != "success" {
            transcript.replies(&words);
        }
        let ending = match &*kind {
            _ if event.status == "success" => Ending::Exited(0),
            "FatalTurnLimitedError" => Ending::Limit(Limit::Turns),
            "FatalAuthenticationError" | "FatalConfigError" | "ModelNotFoundError" => {
                Ending::Fault(Fault::Unusable { message: fault_message(&words) })
            }
            "TerminalQuotaError" | "RetryableQuotaError" => {
                Ending::Fault(faults::retried(Some(429), &words, transcript.now))
            }
            // A tool, a hook or the input stopped it.
            _ if kind.is_empty() || kind.starts_with("Fatal") => Ending::Exited(1),
            _ => {
                self.failure = Some(Failure { words, turns: transcript.turns });
                Ending::Exited(0)
            }
        };
        transcript.concludes(ending);
    }
}
