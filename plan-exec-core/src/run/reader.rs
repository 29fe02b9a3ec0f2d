//! One read-only agent, asked until it gives a verdict or has had its chances.

use serde::{Deserialize, Serialize};

use super::Halt;
use super::patience::Patience;
use super::step::{Context, Slot, Want};
use crate::operation::{Ending, Outcome};
use crate::review::{Raised, read_verdict};
use crate::{Timestamp, text};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Reader {
    Asking {
        patience: Patience,
        /// What was wrong with its first answer. It gets no third chance.
        complaint: Option<String>,
    },
    Answered(Vec<Raised>),
    Failed(Halt),
}

impl Reader {
    pub(super) fn new() -> Self {
        Self::Asking { patience: Patience::default(), complaint: None }
    }

    /// `None` once it has answered or failed.
    pub(super) fn want(&self, slot: Slot, now: Timestamp) -> Option<Want> {
        Some(self.patience()?.waiting_until(now).map_or(Want::Operation(slot), Want::Time))
    }

    pub(super) fn patience(&self) -> Option<&Patience> {
        let Self::Asking { patience, .. } = self else { return None };
        Some(patience)
    }

    pub(super) fn end_wait(&mut self) {
        if let Self::Asking { patience, .. } = self {
            patience.wait = None;
        }
    }

    pub(super) fn answer(&self) -> Option<&[Raised]> {
        let Self::Answered(findings) = self else { return None };
        Some(findings)
    }

    pub(super) fn failure(&self) -> Option<&Halt> {
        let Self::Failed(halt) = self else { return None };
        Some(halt)
    }

    pub(super) fn complaint(&self) -> Option<String> {
        let Self::Asking { complaint, .. } = self else { return None };
        complaint.clone()
    }

    pub(super) fn ended(
        &mut self,
        outcome: &Outcome,
        stage: &str,
        profile: &str,
        cx: &mut Context<'_>,
    ) {
        let Self::Asking { patience, complaint } = self else { return };
        let crashed = matches!(outcome.ending, Ending::Signalled(_));
        match patience.had_its_turn(&outcome.ending, profile, cx) {
            Err(halt) => *self = Self::Failed(halt),
            Ok(false) if !crashed => {}
            Ok(_) => match verdict(outcome) {
                Ok(findings) => *self = Self::Answered(findings),
                Err(why) if complaint.is_none() => *complaint = Some(why),
                Err(why) => {
                    let last_words =
                        if outcome.reply.is_empty() { &outcome.log } else { &outcome.reply };
                    let why = match text::one_line(&text::tail(last_words, 300), 310) {
                        words if words.is_empty() => why,
                        words => format!("{why}. Its last words: {words}"),
                    };
                    *self = Self::Failed(Halt::NoVerdict { stage: stage.to_owned(), why });
                }
            },
        }
    }
}

/// Only the whole reply of an agent that ended well is a verdict.
fn verdict(outcome: &Outcome) -> Result<Vec<Raised>, String> {
    if outcome.ending != Ending::Exited(0) {
        return Err(format!("it {}", outcome.ending));
    }
    if outcome.reply_cut {
        return Err(format!("its reply is over {} bytes", Outcome::MAX_REPLY_BYTES));
    }
    read_verdict(&outcome.reply).map_err(|unreadable| unreadable.to_string())
}
