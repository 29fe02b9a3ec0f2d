//! What a fork's agent has said and done, on its way to the journal.

use plan_exec_core::Timestamp;
use plan_exec_core::operation::{Action, Step};

/// Entries that are not yet written down.
#[derive(Debug, Default)]
pub(crate) struct Entries {
    pub steps: Vec<Step>,
    pub remarks: Vec<String>,
}

/// Decoders say the same thing many times over. This keeps each once.
#[derive(Debug, Default)]
pub(super) struct Minutes {
    pub entries: Entries,
    last_action: Option<Action>,
    last_remark: String,
}

impl Minutes {
    pub(super) fn step(&mut self, at: Timestamp, action: Action) {
        if matches!(action, Action::Tool { .. }) || self.last_action.as_ref() != Some(&action) {
            self.last_action = Some(action.clone());
            self.entries.steps.push(Step { at, action });
        }
    }

    /// The agent goes on, so its reply so far was not its last word.
    pub(super) fn goes_on_after(&mut self, reply: String) {
        if !reply.trim().is_empty() && reply != self.last_remark {
            self.last_remark.clone_from(&reply);
            self.entries.remarks.push(reply);
        }
    }
}
