//! OpenCode, through `opencode run --format json`.
//!
//! No event marks its end, and none its retries, which wait for as long as the provider says. So after
//! a last-looking step or a logged error it is [halting](Progress::Halting), until another step begins.

mod events;
#[cfg(test)]
mod tests;

use plan_exec_core::operation::{Ending, Fault};
use serde_json::{Value, json};

use self::events::{Error, Event, Part};
use super::faults::{self, after, fault_message};
use super::{Adapter, Invocation, Progress, Setting, Transcript, parse};

/// Settings that are laid over those of the user and the project.
const CONFIG: &str = "OPENCODE_CONFIG_CONTENT";

/// An agent's rules beat all others, and no other settings have an agent of this name. The built-in
/// `plan` agent can write through its shell.
const READER: &str = "plan-exec-reader";

const REFUSALS: [&str; 2] = ["The user rejected permission", "The user has specified a rule"];

#[derive(Default)]
pub(super) struct Opencode {
    /// The cause of an `UnknownError`, which only its log gives.
    cause: Option<String>,
    /// Whether an error event has come since the last step. It says more than the log of that error.
    has_failed: bool,
}

impl Adapter for Opencode {
    fn invocation(&self, setting: &Setting<'_>) -> Result<Invocation, String> {
        let call = setting.call;
        let mut invocation = Invocation::of(["opencode", "run", "--format", "json", "--thinking"])
            .args(["--print-logs", "--log-level", "ERROR"])
            // It trusts `PWD` over its real directory, and asks a model for a title if it has none.
            .args(["--dir", setting.worktree.as_str()])
            .args(["--title", &format!("plan-exec {}", call.role)])
            .env(CONFIG, config(setting)?.to_string());
        if !setting.writes() {
            // The project's plugins and tools are programs, which no permission binds.
            invocation =
                invocation.args(["--agent", READER]).env("OPENCODE_DISABLE_PROJECT_CONFIG", "1");
        }
        Ok(invocation
            .option("--model", call.model.as_ref())
            .option("--variant", call.effort.as_ref())
            .option("--session", setting.conversation())
            .args(&call.agent.args))
    }

    fn prints_events(&self) -> bool {
        true
    }

    fn decode(&mut self, line: &str, transcript: &mut Transcript) {
        let Some(Event { kind, session_id, part, error }) = parse(line) else { return };
        transcript.conversation = transcript.conversation.take().or(session_id);
        match &*kind {
            "step_start" => {
                self.has_failed = false;
                transcript.begins_turn();
                transcript.replies("");
                transcript.is_doing("thinking");
            }
            "text" => {
                transcript.is_doing("message");
                transcript.reply.push(format!("{}\n", part.text).as_bytes());
            }
            "tool_use" => tool_ended(part, transcript),
            "step_finish" => {
                transcript.spends(part.usage());
                if part.reason == "stop" {
                    transcript.advance(Progress::Halting(Ending::Exited(0)));
                }
            }
            "error" => self.error(error, transcript),
            _ => {}
        }
    }

    fn decode_log(&mut self, line: &str, transcript: &mut Transcript) {
        let quoted = |name| {
            let rest = after(line, name)?;
            serde_json::Deserializer::from_str(rest).into_iter::<String>().next()?.ok()
        };
        if line.contains(READER) && line.contains("Falling back to default agent") {
            let message =
                format!("it is not read-only without {CONFIG}; let the wrapper pass that on");
            transcript.advance(Progress::Doomed(Ending::Fault(Fault::Unusable { message })));
        } else if line.contains(" message=failed ") {
            self.cause = quoted(" error=");
        } else if line.contains(r#" message="stream error" "#)
            && line.contains(" small=false ")
            && !line.contains(" mode=subagent ")
            && !self.has_failed
            && let Some(words) = quoted(" error.error=")
        {
            let fault = faults::retried(None, &words, transcript.now);
            transcript.retries_after(fault.clone());
            transcript.advance(Progress::Halting(Ending::Fault(fault)));
        }
    }
}

impl Opencode {
    fn error(&mut self, error: Error, transcript: &mut Transcript) {
        let Error { name, data } = error;
        let (now, turns) = (transcript.now, transcript.turns);
        let words = self.cause.take().unwrap_or_else(|| data.message.clone());
        let detailed = format!("{words} {}", data.response_body);
        let message = fault_message(&words);
        let ending = match &*name {
            "APIError" if data.is_retryable => {
                Ending::Fault(faults::retried(data.status_code, &detailed, now))
            }
            "APIError" => faults::ending(data.status_code, &detailed, turns, now),
            "ContextOverflowError" | "MessageOutputLengthError" | "MessageAbortedError" => {
                Ending::Exited(1)
            }
            // Its words for any failure of its own read like an outage.
            _ if words.starts_with("Unexpected server error") && turns == 0 => {
                Ending::Fault(Fault::Unusable { message })
            }
            "ProviderAuthError" => Ending::Fault(Fault::Unusable { message }),
            _ => faults::ending(None, &words, turns, now),
        };
        self.has_failed = true;
        transcript.replies(&words);
        transcript.advance(Progress::Halting(match ending {
            Ending::Fault(fault) => Ending::Fault(faults::delayed(fault, data.retry_after(), now)),
            ending => ending,
        }));
    }
}

/// It reports a tool only once the tool has ended.
fn tool_ended(part: Part, transcript: &mut Transcript) {
    let Part { tool, state, .. } = part;
    let object = state.input.command.or(state.input.file_path).unwrap_or_default();
    transcript.uses_tool(&tool, &object.as_str().into());
    if REFUSALS.iter().any(|refusal| state.error.starts_with(refusal)) {
        transcript.was_denied(&format!("{tool} {object}"));
    } else if let ("invalid", Some(missing)) = (&*tool, state.input.tool) {
        transcript.was_denied(&missing);
    }
}

fn config(setting: &Setting<'_>) -> Result<Value, String> {
    let own = (setting.variable)(CONFIG).unwrap_or_else(|| "{}".into());
    let mut config = serde_json::from_str(&own)
        .map_err(|error| format!("{CONFIG} is not plain JSON ({error}); mend it or unset it"))?;
    // Otherwise one refused action ends the whole call, as if it had succeeded.
    lay_over(&mut config, json!({"experimental": {"continue_loop_on_deny": true}}));
    if !setting.writes() {
        // The pattern covers the tools of every MCP server.
        let denied = json!({"*_*": "deny", "bash": "deny", "edit": "deny", "task": "deny"});
        lay_over(
            &mut config,
            json!({"agent": {READER: {"mode": "primary", "permission": denied}}}),
        );
    }
    if setting.prompt_file().is_some() {
        let allowed =
            json!({"permission": {"external_directory": {setting.handouts.join("*"): "allow"}}});
        let for_reader = json!({"agent": {READER: allowed}});
        lay_over(&mut config, if setting.writes() { allowed } else { for_reader });
    }
    Ok(config)
}

fn lay_over(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            for (key, value) in over {
                lay_over(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, over) => *base = over,
    }
}
