//! The Pi coding agent, through `pi --mode rpc`.

mod events;
#[cfg(test)]
mod tests;

use plan_exec_core::operation::{Ending, Fault};
use serde_json::json;

use self::events::{Answer, CompactionEnd, Header, MessageEnd, Response, Retry, ToolStart, Update};
use super::faults::{self, fault_message};
use super::{Adapter, Invocation, Note, NoteId, Setting, Transcript, on, parse};

const READING_TOOLS: [&str; 4] = ["read", "grep", "find", "ls"];

#[derive(Default)]
pub(super) struct Pi {
    writes: bool,
    phase: Phase,
    /// The model's last message.
    last: Option<Last>,
    /// Notes that wait for the prompt to be under way.
    unsent: Vec<Note>,
    /// Notes that it has yet to answer for.
    unanswered: Vec<NoteId>,
}

#[derive(Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Starting,
    Running,
    /// It will do no more unless a note starts it again.
    Settled,
}

struct Last {
    stop_reason: String,
    error: String,
}

impl Adapter for Pi {
    fn invocation(&self, setting: &Setting<'_>) -> Result<Invocation, String> {
        let call = setting.call;
        let mut invocation = Invocation::of(["pi", "--mode", "rpc"]);
        if !setting.writes() {
            // The list alone would leave it MCP tools, and the project's extensions.
            let tools = READING_TOOLS.join(",");
            invocation = invocation.args(["--tools", &tools, "--no-mcp", "--no-approve"]);
        }
        Ok(invocation
            .option("--model", call.model.as_ref())
            .option("--thinking", call.effort.as_ref())
            .option("--session", setting.conversation())
            .args(&call.agent.args))
    }

    fn begin(&mut self, setting: &Setting<'_>, transcript: &mut Transcript) {
        self.writes = setting.writes();
        transcript.input.send_event(&json!({"type": "get_state"}));
        transcript.input.send_event(&json!({"type": "prompt", "message": setting.opening()}));
    }

    fn prints_events(&self) -> bool {
        true
    }

    fn decode(&mut self, line: &str, transcript: &mut Transcript) {
        let Some(Header { kind, id }) = parse(line) else { return };
        match &*kind {
            "response" => on(line, |event| self.response(id.as_deref(), event, transcript)),
            "agent_start" => {
                self.phase = Phase::Running;
                std::mem::take(&mut self.unsent)
                    .into_iter()
                    .for_each(|it| self.steer(it, transcript));
            }
            "turn_start" => transcript.is_doing("thinking"),
            "message_update" => on(line, |event: Update| {
                if event.assistant_message_event.kind == "text_start" {
                    transcript.is_doing("message");
                }
            }),
            "message_end" => on(line, |event: MessageEnd| self.answer(event.message, transcript)),
            "compaction_end" => {
                on(line, |event: CompactionEnd| transcript.spends(event.result.usage.into()));
            }
            "tool_execution_start" => on(line, |ToolStart { tool_name, args }| {
                transcript.uses_tool(&tool_name, &args);
                if !self.writes && !READING_TOOLS.contains(&&*tool_name) {
                    transcript.was_denied(&tool_name);
                }
            }),
            "auto_retry_start" => on(line, |event: Retry| {
                transcript.retries_after(faults::retried(
                    None,
                    &event.error_message,
                    transcript.now,
                ));
            }),
            // Nobody is there to answer an extension's question. A request that is none ignores this.
            "extension_ui_request" => transcript
                .input
                .send_event(&json!({"type": "extension_ui_response", "id": id, "cancelled": true})),
            "agent_settled" => {
                self.phase = Phase::Settled;
                self.conclude_if_done(transcript);
            }
            _ => {}
        }
    }

    /// Unlike the `steer` command, this starts it again if it has just settled.
    fn steer(&mut self, note: Note, transcript: &mut Transcript) {
        if self.phase == Phase::Starting {
            return self.unsent.push(note);
        }
        transcript.input.send_event(&json!({
            "type": "prompt",
            "id": note.id.as_str(),
            "message": note.message(),
            "streamingBehavior": "steer",
        }));
        self.unanswered.push(note.id);
    }
}

impl Pi {
    fn response(&mut self, id: Option<&str>, event: Response, transcript: &mut Transcript) {
        let Response { command, success, error, data } = event;
        let note = self.unanswered.extract_if(.., |note| Some(note.as_str()) == id).next();
        match (&*command, note) {
            (_, Some(note)) => {
                if data.disposition == "started" {
                    self.phase = Phase::Running;
                }
                // One that is queued after the end would stay in the queue.
                transcript.receipts.push((note, success && self.phase == Phase::Running));
                self.conclude_if_done(transcript);
            }
            ("get_state", _) => transcript.conversation = data.session_id,
            ("prompt", _) if !success => {
                let message = fault_message(&error);
                transcript.concludes(Ending::Fault(Fault::Unusable { message }));
            }
            // An extension took the prompt, and no model will answer it.
            ("prompt", _) if data.disposition == "handled" => {
                transcript.concludes(Ending::Exited(0))
            }
            _ => {}
        }
    }

    fn answer(&mut self, answer: Answer, transcript: &mut Transcript) {
        let Answer { content, stop_reason, error_message: error, usage } = answer;
        transcript.spends(usage.into());
        if stop_reason == "error" {
            transcript.replies(&error);
        } else {
            transcript.begins_turn();
            let texts = content.iter().filter(|block| block.kind == "text");
            transcript.replies(&texts.map(|block| &*block.text).collect::<Vec<_>>().join("\n"));
        }
        self.last = Some(Last { stop_reason, error });
    }

    /// It exits with 0 whatever happened, so its last message decides.
    fn conclude_if_done(&self, transcript: &mut Transcript) {
        if self.phase != Phase::Settled || !self.unanswered.is_empty() {
            return;
        }
        let ending = match self.last.as_ref().map(|last| (&*last.stop_reason, &last.error)) {
            Some(("stop", _)) => {
                // What was too long to read came after the end: `agent_end` repeats every message.
                transcript.reply_in_doubt = false;
                Ending::Exited(0)
            }
            Some(("error", error)) => faults::ending(None, error, transcript.turns, transcript.now),
            _ => Ending::Exited(1),
        };
        transcript.concludes(ending);
    }
}
