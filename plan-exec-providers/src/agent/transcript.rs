//! What a decoder has learned so far, in terms that fit every agent.

use std::collections::VecDeque;

use jiff::SignedDuration;
use plan_exec_core::Timestamp;
use plan_exec_core::operation::{Action, Conversation, Ending, Fault, Outcome, Usage};
use serde::Serialize;
use serde_json::Value;

use super::minutes::Minutes;
use super::{NoteId, Progress, Tail, tally};

const MAX_DENIALS: usize = 20;
const MAX_LABEL_BYTES: usize = 200;

/// How long an agent may retry by itself, before the run takes over and waits in plain sight.
const OWN_RETRIES: SignedDuration = SignedDuration::from_secs(10);
/// The same once the model has answered, when stopping the agent also loses its conversation.
const OWN_RETRIES_AT_WORK: SignedDuration = SignedDuration::from_secs(60);

/// Bytes on their way to an agent's standard input.
#[derive(Debug, Default)]
pub(crate) struct Outbox {
    pub unsent: VecDeque<u8>,
    /// Whether the input ends after them.
    pub closed: bool,
}

impl Outbox {
    pub(super) fn send(&mut self, bytes: &[u8]) {
        self.unsent.extend(bytes);
    }

    /// Sends one line of JSON.
    pub(super) fn send_event(&mut self, event: &impl Serialize) {
        serde_json::to_writer(&mut self.unsent, event).expect("an event has only string keys");
        self.send(b"\n");
    }

    pub(super) fn close(&mut self) {
        self.closed = true;
    }
}

/// Every part has a bound, whatever the agent prints.
#[derive(Debug)]
pub(super) struct Transcript {
    /// When the event in hand arrived.
    pub now: Timestamp,
    pub input: Outbox,
    pub progress: Progress,
    pub doing: Option<String>,
    /// How often the model has answered.
    pub turns: u32,
    /// Whether the model's next words begin a turn, for an agent that does not mark them.
    between_turns: bool,
    pub reply: Tail,
    /// Whether an event that was too long to read may have held a later reply.
    pub reply_in_doubt: bool,
    /// What the conversation had used before this call.
    earlier: Usage,
    /// What this call alone has used.
    pub usage: Option<Usage>,
    /// The agent's id for the conversation, if a later call can continue it.
    pub conversation: Option<String>,
    pub denials: Vec<String>,
    /// The fault that the agent is retrying after, and when the first of its kind came.
    pub trouble: Option<(Fault, Timestamp)>,
    /// Notes that the agent has taken or declined, which their senders have yet to hear.
    pub receipts: Vec<(NoteId, bool)>,
    /// Kept only for a fork.
    pub minutes: Option<Minutes>,
}

impl Transcript {
    pub(super) fn after(earlier: Usage) -> Self {
        Self {
            now: Timestamp::UNIX_EPOCH,
            input: Outbox::default(),
            progress: Progress::Working,
            doing: None,
            turns: 0,
            between_turns: true,
            reply: Tail::new(Outcome::MAX_REPLY_BYTES),
            reply_in_doubt: false,
            earlier,
            usage: None,
            conversation: None,
            denials: Vec::new(),
            trouble: None,
            receipts: Vec::new(),
            minutes: None,
        }
    }

    pub(super) fn is_doing(&mut self, what: &str) {
        self.doing = Some(one_line(what, MAX_LABEL_BYTES));
        match (&mut self.minutes, what) {
            (Some(minutes), "thinking") => minutes.step(self.now, Action::Thinking),
            (Some(minutes), "message") => minutes.step(self.now, Action::Message),
            _ => {}
        }
    }

    pub(super) fn uses_tool(&mut self, name: &str, arguments: &Value) {
        self.is_doing(&format!("tool {name}"));
        if let Some(minutes) = &mut self.minutes {
            minutes.goes_on_after(self.reply.clone().into_text().text);
            minutes.step(self.now, Action::tool(name, arguments));
        }
    }

    /// The model has begun an answer, so whatever was wrong has passed.
    pub(super) fn begins_turn(&mut self) {
        if let Some(minutes) = &mut self.minutes {
            minutes.goes_on_after(self.reply.clone().into_text().text);
        }
        self.turns = self.turns.saturating_add(1);
        self.trouble = None;
        self.advance(Progress::Working);
    }

    /// The model is answering. Its first words after [`Self::tool_ended`] begin a turn and a reply.
    pub(super) fn model_speaks(&mut self) {
        self.trouble = None;
        if std::mem::take(&mut self.between_turns) {
            self.begins_turn();
            self.replies("");
        }
    }

    pub(super) fn tool_ended(&mut self) {
        self.between_turns = true;
        self.is_doing("thinking");
    }

    /// Replaces the reply so far.
    pub(super) fn replies(&mut self, text: &str) {
        self.reply = Tail::new(Outcome::MAX_REPLY_BYTES);
        self.reply.push(text.as_bytes());
        self.reply_in_doubt = false;
    }

    /// Adds to the reply of the present turn.
    pub(super) fn goes_on_replying(&mut self, text: &str) {
        self.model_speaks();
        self.is_doing("message");
        self.reply.push(text.as_bytes());
    }

    /// Counts a part of this call.
    pub(super) fn spends(&mut self, part: Usage) {
        self.usage = Some(self.usage.map_or(part, |so_far| tally::sum(so_far, part)));
    }

    /// Takes a total that includes the earlier calls of the conversation.
    pub(super) fn has_spent(&mut self, running_total: Usage) {
        if !tally::follows(self.earlier, running_total) {
            self.earlier = Usage::default();
        }
        self.usage = Some(tally::since(self.earlier, running_total));
    }

    /// Takes what an agent has used in this call, but with the cost of the whole conversation.
    pub(super) fn has_spent_with_running_cost(&mut self, usage: Usage) {
        (self.earlier.input_tokens, self.earlier.output_tokens) = (0, 0);
        self.has_spent(usage);
    }

    pub(super) fn was_denied(&mut self, action: &str) {
        let action = one_line(action, MAX_LABEL_BYTES);
        if self.denials.len() < MAX_DENIALS && !self.denials.contains(&action) {
            self.denials.push(action);
        }
    }

    /// The agent says that it will try again. It is stopped if waiting for that is no use.
    pub(super) fn retries_after(&mut self, fault: Fault) {
        self.is_doing(&format!("retrying after {}", fault.message()));
        let since = self.trouble.take().map(|(_, since)| since);
        let hopeless = match (&fault, since) {
            (Fault::UsageLimit { .. }, _) => true,
            // The first retry may succeed with a refreshed token.
            (Fault::Unusable { .. }, since) => since.is_some(),
            (Fault::Passing { .. }, since) => {
                let patience = if self.turns == 0 { OWN_RETRIES } else { OWN_RETRIES_AT_WORK };
                since.is_some_and(|since| self.now.duration_since(since) > patience)
            }
        };
        if hopeless {
            self.advance(Progress::Doomed(Ending::Fault(fault.clone())));
        }
        self.trouble = Some((fault, since.unwrap_or(self.now)));
    }

    /// The agent has given its result, and is told that nothing more will come.
    pub(super) fn concludes(&mut self, ending: Ending) {
        self.input.close();
        self.advance(Progress::Concluded(ending));
    }

    /// Moves on, unless the agent is already being stopped.
    pub(super) fn advance(&mut self, progress: Progress) {
        if !matches!(self.progress, Progress::Doomed(_)) {
            self.progress = progress;
        }
    }

    /// The ending that the agent's own events gave.
    pub(super) fn ending(&self) -> Option<&Ending> {
        match &self.progress {
            Progress::Working => None,
            Progress::Halting(ending) | Progress::Concluded(ending) | Progress::Doomed(ending) => {
                Some(ending)
            }
        }
    }

    pub(super) fn conversation(&self) -> Option<Conversation> {
        let total = self.usage.map_or(self.earlier, |usage| {
            let earlier =
                Usage { cost: self.earlier.cost.or(tally::nothing().cost), ..self.earlier };
            tally::sum(earlier, usage)
        });
        self.conversation.clone().map(|id| Conversation { id, total })
    }
}

pub(super) fn one_line(text: &str, max_bytes: usize) -> String {
    let start = &text[..text.floor_char_boundary(max_bytes)];
    let line = start.replace(char::is_control, " ").trim().to_owned();
    if start.len() < text.len() { line + "…" } else { line }
}
