//! Claude Code, through `claude -p --output-format stream-json`.

mod events;
#[cfg(test)]
mod tests;

use std::time::Duration;

use plan_exec_core::Timestamp;
use plan_exec_core::operation::{
    Access, AgentCall, Conversation, Ending, Fault, Limit, Outcome, Usage,
};
use serde::Deserialize;
use signal_hook::consts::SIGTERM;

use self::events::{Assistant, Block, Denial, Final, Header, LimitInfo, RateLimit, Retry};
use super::transcript::fault_message;
use super::{Adapter, Progress, Transcript};

/// Edits and shell commands go unasked. The user's own deny rules and hooks still apply.
const WRITER: [&str; 4] = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"];

/// The shell stays for `git log` and `git diff`; whatever would need approval is denied. The `plan`
/// mode also blocks writes, but then fails the whole call.
const READER: [&str; 4] = ["--permission-mode", "dontAsk", "--tools", "Read,Grep,Glob,Bash"];

/// Its own backoff stays under this. A longer wait is a limit, which the run can sit out visibly.
const LONGEST_RETRY: Duration = Duration::from_secs(60);

pub(super) struct Claude {
    /// What the conversation had used before this call.
    earlier: Usage,
    last_message: String,
    /// The kind of the API error that the next result is about.
    error: Option<String>,
    /// When a limit that has been reached lifts.
    resets_at: Option<Timestamp>,
}

impl Adapter for Claude {
    fn command_line(&self, call: &AgentCall) -> Result<Vec<String>, String> {
        let mut words = vec!["claude", "-p", "--output-format", "stream-json", "--verbose"];
        words.extend(if call.role.access() == Access::Write { WRITER } else { READER });
        // This also ends the list of tools, which would swallow a bare word of the user's.
        let max_turns = call.max_turns.to_string();
        words.extend(["--max-turns", &max_turns]);
        let conversation = call.conversation.as_ref().map(|conversation| &conversation.id);
        for (flag, value) in [
            ("--model", call.model.as_ref()),
            ("--effort", call.effort.as_ref()),
            ("--resume", conversation),
        ] {
            words.extend(value.into_iter().flat_map(|value| [flag, value]));
        }
        Ok(words.into_iter().map(String::from).chain(call.agent.args.clone()).collect())
    }

    fn prints_events(&self) -> bool {
        true
    }

    fn decode(&mut self, line: &str, transcript: &mut Transcript) {
        let Some(Header { kind, subtype, session_id }) = parse(line) else { return };
        match (&*kind, subtype.as_deref()) {
            ("system", Some("init")) => {
                let total = transcript.conversation.as_ref().map_or(self.earlier, |so| so.total);
                transcript.conversation = session_id.map(|id| Conversation { id, total });
                transcript.advance(Progress::Working);
                transcript.is_doing("thinking");
            }
            ("system", Some("api_retry")) => on(line, |event| self.retry(event, transcript)),
            ("rate_limit_event", _) => on(line, |event| self.limit(event)),
            ("assistant", _) => on(line, |event| self.message(event, transcript)),
            ("user", _) => transcript.is_doing("thinking"),
            ("result", _) => on(line, |event| self.result(event, transcript)),
            _ => {}
        }
    }

    /// It catches SIGTERM, and exits with the code that a shell would report.
    fn finish(&self, outcome: &mut Outcome) {
        if outcome.ending == Ending::Exited(128 + SIGTERM) {
            outcome.ending = Ending::Signalled(SIGTERM);
        }
    }
}

impl Claude {
    pub(super) fn new(call: &AgentCall) -> Self {
        let earlier = call.conversation.as_ref().map(|earlier| earlier.total).unwrap_or_default();
        Self { earlier, last_message: String::new(), error: None, resets_at: None }
    }

    fn message(&mut self, event: Assistant, transcript: &mut Transcript) {
        self.error = event.error;
        if self.error.is_some() {
            return;
        }
        // A message comes as one event for each of its blocks. A subagent's are not turns.
        if event.parent_tool_use_id.is_none() && event.message.id != self.last_message {
            self.last_message = event.message.id;
            transcript.turns += 1;
        }
        // Work in the background can wake it after a result.
        transcript.advance(Progress::Working);
        for Block { kind, name, text } in event.message.content {
            match &*kind {
                "tool_use" => transcript.is_doing(&format!("tool {name}")),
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
        let Retry { attempt, retry_delay_ms, error_status, error } = event;
        let status = error_status.map(|status| format!(" (HTTP {status})")).unwrap_or_default();
        let words = format!("{}{status}", error.as_deref().unwrap_or("no answer"));
        transcript.is_doing(&format!("retrying after {words}"));

        let delay = Duration::from_millis(retry_delay_ms as u64);
        let doomed = match self.fault(error_status, error.as_deref(), &words, transcript.now) {
            // The first retry may succeed with a refreshed token. Ten more take three minutes.
            Some(fault @ Fault::Unusable { .. }) if attempt > 1 => fault,
            Some(fault @ Fault::UsageLimit { .. }) => fault,
            Some(Fault::Passing { message }) if delay > LONGEST_RETRY => {
                let resets_at = transcript.now.checked_add(delay).unwrap_or(Timestamp::MAX);
                Fault::UsageLimit { message, resets_at }
            }
            _ => return,
        };
        transcript.advance(Progress::Doomed(Ending::Fault(doomed)));
    }

    fn result(&mut self, event: Final, transcript: &mut Transcript) {
        let total = event.running_total();
        transcript.usage = Some(since(self.earlier, total));
        if let Some(conversation) = &mut transcript.conversation {
            conversation.total = total;
        }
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
        transcript.advance(Progress::Concluded(ending));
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
            (Some(401..=404), _)
            | (_, Some("authentication_failed" | "billing_error" | "model_not_found")) => {
                Some(Fault::Unusable { message })
            }
            (None, Some("invalid_request" | "max_output_tokens")) => None,
            (None | Some(408 | 409 | 500..), _) => Some(Fault::Passing { message }),
            _ => None,
        }
    }
}

/// What a running total has gained. One that has shrunk was counted afresh.
fn since(earlier: Usage, total: Usage) -> Usage {
    let input_tokens = total.input_tokens.checked_sub(earlier.input_tokens);
    let output_tokens = total.output_tokens.checked_sub(earlier.output_tokens);
    let (Some(input_tokens), Some(output_tokens)) = (input_tokens, output_tokens) else {
        return total;
    };
    let cost = total.cost.map(|cost| cost - earlier.cost.unwrap_or_default());
    Usage { input_tokens, output_tokens, cost }
}

fn parse<'a, Event: Deserialize<'a>>(line: &'a str) -> Option<Event> {
    serde_json::from_str(line).ok()
}

fn on<'a, Event: Deserialize<'a>>(line: &'a str, handle: impl FnOnce(Event)) {
    if let Some(event) = parse(line) {
        handle(event);
    }
}
