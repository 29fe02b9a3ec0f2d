//! Claude Code, through `claude -p` with JSON lines in both directions.

mod events;
#[cfg(test)]
mod tests;

use std::time::Duration;

use plan_exec_core::Timestamp;
use plan_exec_core::operation::{Ending, Fault, Limit};
use serde_json::{Value, json};

use self::events::{Assistant, Block, Denial, Final, Header, LimitInfo, RateLimit, Retry};
use super::faults::{self, fault_message};
use super::{Adapter, Invocation, Note, NoteId, Progress, Setting, Transcript, on, parse};

/// Edits and shell commands go unasked. The user's own deny rules and hooks still apply.
const WRITER: &[&str] = &["--permission-mode", "acceptEdits", "--allowedTools", "Bash"];

/// It has no shell, which any allow rule would turn into a way to write, and neither the project's
/// hooks nor an MCP server. The `plan` mode also blocks writes, but then fails the whole call.
const READER: &[&str] = &[
    "--permission-mode",
    "dontAsk",
    "--tools",
    "Read,Grep,Glob",
    "--setting-sources",
    "user",
    "--strict-mcp-config",
];

/// Seven take about a minute, and the default of ten takes three. Left to give up by itself, it
/// still says what the call has cost.
const MAX_RETRIES: (&str, &str) = ("CLAUDE_CODE_MAX_RETRIES", "7");

#[derive(Default)]
pub(super) struct Claude {
    last_message: String,
    /// The kind of the API error that the next result is about.
    error: Option<String>,
    /// When a limit that has been reached lifts.
    resets_at: Option<Timestamp>,
    /// Notes that it has yet to acknowledge.
    notes: Vec<NoteId>,
}

impl Adapter for Claude {
    fn invocation(&self, setting: &Setting<'_>) -> Result<Invocation, String> {
        let call = setting.call;
        let (retries, few) = MAX_RETRIES;
        Ok(Invocation::of(["claude", "-p", "--verbose", "--replay-user-messages"])
            .args(["--input-format", "stream-json", "--output-format", "stream-json"])
            .args(if setting.writes() { WRITER } else { READER })
            .option("--add-dir", setting.prompt_file().map(|_| setting.handouts))
            // This also ends the list before it, which would swallow a bare word of the user's.
            .option("--max-turns", Some(call.max_turns.to_string()))
            .option("--model", call.model.as_ref())
            .option("--effort", call.effort.as_ref())
            .option("--resume", setting.conversation())
            .args(&call.agent.args)
            .env(retries, (setting.variable)(retries).unwrap_or_else(|| few.into())))
    }

    fn begin(&mut self, setting: &Setting<'_>, transcript: &mut Transcript) {
        transcript.input.send_event(&user_message(&setting.opening()));
    }

    fn prints_events(&self) -> bool {
        true
    }

    fn decode(&mut self, line: &str, transcript: &mut Transcript) {
        let Some(header) = parse::<Header>(line) else { return };
        let about = header.command_uuid.or(header.uuid);
        for note in self.notes.extract_if(.., |note| Some(note.as_str()) == about.as_deref()) {
            transcript.receipts.push((note, true));
        }
        match (&*header.kind, header.subtype.or(header.state).as_deref()) {
            ("system", Some("init")) => {
                transcript.conversation = header.session_id;
                transcript.advance(Progress::Working);
                transcript.is_doing("thinking");
            }
            // A note that came too late for one answer gets another, even once the input is closed.
            ("command_lifecycle", Some("started")) => transcript.advance(Progress::Working),
            ("system", Some("api_retry")) => on(line, |event| self.retry(event, transcript)),
            ("rate_limit_event", _) => on(line, |event| self.limit(event)),
            ("assistant", _) => on(line, |event| self.message(event, transcript)),
            ("user", _) => transcript.is_doing("thinking"),
            ("result", _) => on(line, |event| self.result(event, transcript)),
            _ => {}
        }
    }

    /// It names the note's id when it queues the note, and again when the model gets it.
    fn steer(&mut self, note: Note, transcript: &mut Transcript) {
        let mut message = user_message(&note.message());
        message["uuid"] = note.id.as_str().into();
        transcript.input.send_event(&message);
        self.notes.push(note.id);
    }
}

fn user_message(text: &str) -> Value {
    json!({"type": "user", "message": {"role": "user", "content": text}})
}

impl Claude {
    fn message(&mut self, event: Assistant, transcript: &mut Transcript) {
        self.error = event.error;
        if self.error.is_some() {
            return;
        }
        // A message comes as one event for each of its blocks. A subagent's are not turns.
        if event.parent_tool_use_id.is_none() && event.message.id != self.last_message {
            self.last_message = event.message.id;
            transcript.begins_turn();
        }
        // Work in the background can wake it after a result.
        transcript.advance(Progress::Working);
        transcript.trouble = None;
        for Block { kind, name, text, input } in event.message.content {
            match &*kind {
                "tool_use" => transcript.uses_tool(&name, &input),
                "text" if event.parent_tool_use_id.is_none() => {
                    transcript.is_doing("message");
                    transcript.replies(&text);
                }
                _ => transcript.is_doing("thinking"),
            }
        }
    }

    fn limit(&mut self, event: RateLimit) {
        let LimitInfo { status, resets_at, is_using_overage } = event.rate_limit_info;
        let reached = resets_at.filter(|_| status == "rejected" && !is_using_overage);
        self.resets_at = reached.and_then(|second| Timestamp::from_second(second).ok());
    }

    fn retry(&mut self, event: Retry, transcript: &mut Transcript) {
        let Retry { retry_delay_ms, error_status, error } = event;
        let status = error_status.map_or_default(|status| format!(" (HTTP {status})"));
        let words = format!("{}{status}", error.as_deref().unwrap_or("no answer"));
        if let Some(fault) = self.fault(error_status, error.as_deref(), &words, transcript.now) {
            let delay = Duration::from_millis(retry_delay_ms as u64);
            transcript.retries_after(faults::delayed(fault, delay, transcript.now));
        }
    }

    fn result(&mut self, event: Final, transcript: &mut Transcript) {
        transcript.has_spent(event.running_total());
        for Denial { tool_name, tool_input } in event.permission_denials {
            let object = tool_input.command.or(tool_input.file_path).unwrap_or_default();
            transcript.was_denied(&format!("{tool_name} {object}"));
        }
        let words = event.result.unwrap_or_else(|| event.errors.join("\n"));
        transcript.replies(&words);

        // The subtype is `success` after an API error too.
        let error = self.error.take();
        let from_api = event.terminal_reason.as_deref() == Some("api_error")
            || event.api_error_status.is_some()
            || error.is_some();
        let ending = if event.subtype == "error_max_turns" {
            Ending::Limit(Limit::Turns)
        } else if !event.is_error {
            Ending::Exited(0)
        } else {
            let fault =
                self.fault(event.api_error_status, error.as_deref(), &words, transcript.now);
            fault.filter(|_| from_api).map_or(Ending::Exited(1), Ending::Fault)
        };
        transcript.concludes(ending);
    }

    /// `None` if the request itself was at fault, as when the prompt is too long.
    fn fault(
        &self,
        status: Option<u16>,
        kind: Option<&str>,
        words: &str,
        now: Timestamp,
    ) -> Option<Fault> {
        let message = fault_message(words);
        match (status, kind) {
            (Some(429), _) | (_, Some("rate_limit")) => Some(match self.resets_at {
                Some(resets_at) if resets_at > now => Fault::UsageLimit { message, resets_at },
                _ => Fault::Passing { message },
            }),
            (_, Some("authentication_failed" | "billing_error" | "model_not_found")) => {
                Some(Fault::Unusable { message })
            }
            (None, Some("invalid_request" | "max_output_tokens")) => None,
            (None, _) => Some(Fault::Passing { message }),
            (Some(_), _) => faults::classify(status, words, now),
        }
    }
}
