//! What is kept of a writing agent's turn. None of it is evidence that the work was done.

use std::fmt::Write as _;

use serde::{Deserialize, Serialize};

use crate::operation::{Conversation, Ending, Outcome};
use crate::review::{Objection, read_objections};
use crate::text;

const REPLY_BYTES: usize = 4096;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::run) struct Turn {
    pub(super) ending: Ending,
    /// The end of its reply.
    pub(in crate::run) reply: String,
    /// The end of its error stream.
    errors: String,
    pub(super) denials: Vec<String>,
    pub(super) blocked: Option<String>,
    pub(super) subject: Option<String>,
    pub(in crate::run) objections: Vec<Objection>,
    pub(super) conversation: Option<Conversation>,
}

impl Turn {
    /// `earlier_denials` are those of the turn that this one continues.
    pub(super) fn read(outcome: &Outcome, earlier_denials: &[String]) -> Self {
        let reply = text::printable(&outcome.reply);
        let lines = reply.lines().rev().filter(|line| !line.trim().is_empty());
        let blocked = lines.clone().next().and_then(|line| labelled(line, "BLOCKED"));
        let subject = lines.clone().find_map(|line| labelled(line, "COMMIT"));
        Self {
            ending: outcome.ending.clone(),
            reply: text::tail(&reply, REPLY_BYTES),
            errors: text::tail(&outcome.log, 1024),
            denials: earlier_denials
                .iter()
                .chain(&outcome.denials)
                .take(10)
                .map(|it| text::one_line(it, 200))
                .collect(),
            blocked: blocked.map(|reason| text::one_line(reason, 1000)),
            subject: subject.filter(|subject| !subject.is_empty()).map(str::to_owned),
            objections: read_objections(&reply),
            conversation: outcome.conversation.clone(),
        }
    }

    /// Why a turn that left these items open was not accepted, for the next agent and for the user.
    pub(super) fn left_open(&self, open: &[String]) -> String {
        let mut why = String::new();
        if !self.denials.is_empty() {
            let _ = writeln!(why, "The agent's permissions denied: {}", self.denials.join("; "));
        }
        why.push_str("These boxes are still open:\n");
        for item in open.iter().take(20) {
            let _ = writeln!(why, "- {}", text::one_line(item, 200));
        }
        if self.ending != Ending::Exited(0) {
            let _ = writeln!(why, "The agent {}.\n{}", self.ending, self.errors);
        }
        let _ = match self.reply.as_str() {
            "" => write!(why, "It gave no reply."),
            reply => write!(why, "Its last reply:\n{}", text::tail(reply, 2048)),
        };
        why
    }
}

/// What follows `LABEL:` on a line that holds nothing else but emphasis.
fn labelled<'a>(line: &'a str, label: &str) -> Option<&'a str> {
    let is_emphasis = |c: char| matches!(c, '*' | '`') || c.is_whitespace();
    let rest = line.trim_start_matches(is_emphasis).strip_prefix(label)?;
    let value = rest.trim_start_matches('*').strip_prefix(':')?.trim_matches(['*', ' ', '\t']);
    // One backtick at an end is emphasis only if it has no partner inside.
    let quoted = value.strip_suffix('`').map(|inner| inner.trim_prefix('`'));
    Some(quoted.filter(|inner| !inner.contains('`')).unwrap_or(value))
}
