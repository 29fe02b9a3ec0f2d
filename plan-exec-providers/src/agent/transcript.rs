//! What a decoder has learned so far, in terms that fit every agent.

use std::collections::VecDeque;

use plan_exec_core::Timestamp;
use plan_exec_core::operation::{Conversation, Ending, Outcome, Usage};

use super::{Progress, Tail};

const MAX_DENIALS: usize = 20;
const MAX_LABEL_BYTES: usize = 200;
const MAX_MESSAGE_BYTES: usize = 1000;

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
    pub turns: u32,
    pub reply: Tail,
    /// Whether an event that was too long to read may have held a later reply.
    pub reply_in_doubt: bool,
    /// What this call alone has used.
    pub usage: Option<Usage>,
    pub conversation: Option<Conversation>,
    pub denials: Vec<String>,
}

impl Transcript {
    pub(super) fn new() -> Self {
        Self {
            now: Timestamp::UNIX_EPOCH,
            input: Outbox::default(),
            progress: Progress::Working,
            doing: None,
            turns: 0,
            reply: Tail::new(Outcome::MAX_REPLY_BYTES),
            reply_in_doubt: false,
            usage: None,
            conversation: None,
            denials: Vec::new(),
        }
    }

    pub(super) fn is_doing(&mut self, what: &str) {
        self.doing = Some(one_line(what, MAX_LABEL_BYTES));
    }

    /// Replaces the reply so far.
    pub(super) fn replies(&mut self, text: &str) {
        self.reply = Tail::new(Outcome::MAX_REPLY_BYTES);
        self.reply.push(text.as_bytes());
        self.reply_in_doubt = false;
    }

    pub(super) fn was_denied(&mut self, action: &str) {
        let action = one_line(action, MAX_LABEL_BYTES);
        if self.denials.len() < MAX_DENIALS && !self.denials.contains(&action) {
            self.denials.push(action);
        }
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
            Progress::Concluded(ending) | Progress::Doomed(ending) => Some(ending),
        }
    }
}

/// A provider's words, made fit for a fault.
pub(super) fn fault_message(words: &str) -> String {
    one_line(words, MAX_MESSAGE_BYTES)
}

fn one_line(text: &str, max_bytes: usize) -> String {
    let start = &text[..text.floor_char_boundary(max_bytes)];
    let line = start.replace(char::is_control, " ").trim().to_owned();
    if start.len() < text.len() { line + "…" } else { line }
}
