//! From a worktree that is not there to one that is ready for work.

use serde::{Deserialize, Serialize};

use super::Site;
use crate::operation::Ending;
use crate::ports::Checkout;
use crate::run::step::{Answer, Context, Slot, Want};
use crate::run::{Aim, Book, Halt};
use crate::{Timestamp, text};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::run) enum Readiness {
    Unbuilt,
    SetUp,
    /// The set-up command has ended, and what it made must be told from work.
    Sweep {
        ending: Ending,
        output: String,
        ended_at: Timestamp,
    },
    Ready,
}

impl Site {
    pub(super) fn built(&mut self, book: &Book) {
        if self.readiness == Readiness::Unbuilt {
            let has_set_up = book.config.worktree.setup.is_some() && book.aim == Aim::Branch;
            self.readiness = if has_set_up { Readiness::SetUp } else { Readiness::Ready };
        }
    }

    /// What the set-up is waiting for, once the worktree is built and until it is ready.
    pub(in crate::run) fn set_up_want(&self) -> Option<Want> {
        match self.readiness {
            Readiness::SetUp => Some(Want::Operation(Slot::SetUp)),
            Readiness::Sweep { .. } => Some(Want::Survey),
            Readiness::Unbuilt | Readiness::Ready => None,
        }
    }
}

impl Context<'_> {
    pub(in crate::run) fn on_set_up(&mut self, answer: Answer) -> Result<(), Halt> {
        match (self.site.readiness.clone(), answer) {
            (Readiness::SetUp, Answer::Ended(_, outcome)) => {
                let output = text::tail(&outcome.log, 4096);
                let (ending, ended_at) = (outcome.ending, outcome.ended_at);
                self.site.readiness = Readiness::Sweep { ending, output, ended_at };
            }
            (Readiness::Sweep { ending, output, ended_at }, Answer::Surveyed(survey)) => {
                self.sweep(&survey.changes, Some(ended_at));
                self.site.readiness = match (&survey.checkout, &ending) {
                    // The guards will notice, and build it again if they may.
                    (Checkout::Missing, _) | (_, Ending::Exited(0)) => Readiness::Ready,
                    _ => Readiness::SetUp,
                };
                if let Ending::Exited(1..) | Ending::Signalled(_) | Ending::Limit(_) = ending {
                    let output = format!("{output}\n(it {ending})").trim_start().to_owned();
                    return Err(Halt::SetUpFailed { output });
                }
            }
            _ => {}
        }
        Ok(())
    }
}
