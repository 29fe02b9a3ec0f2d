//! Commands that are told when a run needs its user, or no longer does.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::limits::friendly;
use crate::run::{EventKind, Status};
use crate::time;

/// A shorter wait is over before anyone could act on the news.
const LONG_WAIT: Duration = Duration::from_mins(1);

/// A `[hooks.NAME]` table.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hook {
    /// The script, run with `sh -e`. It gets the event as JSON on standard input.
    pub run: String,
    /// When to run it. The default is on every occasion.
    #[serde(default = "Hook::every_occasion")]
    pub on: Vec<Occasion>,
    /// It is killed after this long.
    #[serde(default = "Hook::default_timeout", with = "friendly")]
    pub timeout: Duration,
}

impl Hook {
    fn every_occasion() -> Vec<Occasion> {
        use Occasion::{Cancelled, Completed, CompletedWithFindings, Failed, Paused, Waiting};
        vec![Completed, CompletedWithFindings, Failed, Paused, Cancelled, Waiting]
    }

    fn default_timeout() -> Duration {
        Duration::from_mins(1)
    }
}

/// What a [`Hook`] can be told of. All but the last are a run's new [`Status`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Occasion {
    /// The run is complete, and nothing is open.
    Completed,
    /// It reached its end, and leaves something to the user.
    CompletedWithFindings,
    /// It could not go on.
    Failed,
    /// It waits for the user.
    Paused,
    /// The user ended it.
    Cancelled,
    /// It waits for a usage limit to reset, or a minute or more for a provider to recover.
    Waiting,
}

impl Occasion {
    /// The occasion that `event` is, if it is one.
    pub fn of(event: &EventKind) -> Option<Self> {
        match event {
            EventKind::Halted { status, .. } | EventKind::Finished { status } => match status {
                Status::Completed => Some(Self::Completed),
                Status::CompletedWithFindings => Some(Self::CompletedWithFindings),
                Status::Failed => Some(Self::Failed),
                Status::Paused => Some(Self::Paused),
                Status::Cancelled => Some(Self::Cancelled),
                _ => None,
            },
            EventKind::Waiting(wait) => {
                let is_long = time::between(wait.since, wait.until) >= LONG_WAIT;
                (wait.usage_limit || is_long).then_some(Self::Waiting)
            }
            _ => None,
        }
    }

    /// Its name in the config and in the event.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Completed => "completed",
            Self::CompletedWithFindings => "completed_with_findings",
            Self::Failed => "failed",
            Self::Paused => "paused",
            Self::Cancelled => "cancelled",
            Self::Waiting => "waiting",
        }
    }
}
