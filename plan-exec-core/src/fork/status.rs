//! All that there is to say about a fork, in the shape of `fork status --json`.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::machine::Fork;
use super::{Description, Effort, ForkId, Kind};
use crate::Timestamp;
use crate::operation::{Access, Step, Usd};

/// How far a fork is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// It is saved, and its agent is not yet known to be launched.
    Starting,
    /// Its agent is at work, or being stopped.
    Working,
    /// It has ended with a final report.
    Completed,
    /// It has ended with a notice that says what went wrong.
    Failed,
    /// Its owner ended it.
    Cancelled,
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Starting => "starting",
            Self::Working => "working",
            Self::Completed => "completed",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
        })
    }
}

/// A fork as its owner sees it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// Its id.
    pub id: ForkId,
    /// How far it is.
    pub state: State,
    /// What it is for.
    pub description: Description,
    /// How much reasoning it gets.
    pub effort: Effort,
    /// Whether it may change files.
    pub write: bool,
    /// Its final report, once it is completed.
    pub report: Option<String>,
    /// Why it has none, once it has failed or is cancelled.
    pub notice: Option<String>,
    /// Its progress reports, oldest first.
    pub progress: Vec<String>,
    /// Its agent's latest steps, oldest first. Only [`Forks::status`](super::Forks::status) gives
    /// them, and only until the fork ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub activity: Option<Vec<Step>>,
    /// What could not be looked at.
    pub warnings: Vec<String>,
    /// What its finished turns cost, as far as its agent said.
    pub cost: Option<Usd>,
    /// When it was created.
    pub created_at: Timestamp,
    /// When it ended.
    pub ended_at: Option<Timestamp>,
}

impl From<&Fork> for Status {
    fn from(fork: &Fork) -> Self {
        let texts = |kind| {
            let of_kind = fork.reports().iter().filter(move |report| report.kind == kind);
            of_kind.map(|report| report.text.clone())
        };
        Self {
            id: fork.id.clone(),
            state: fork.state(),
            description: fork.description.clone(),
            effort: fork.effort,
            write: fork.access == Access::Write,
            report: texts(Kind::Final).next(),
            notice: texts(Kind::Notice).next(),
            progress: texts(Kind::Progress).collect(),
            activity: None,
            warnings: Vec::new(),
            cost: fork.cost,
            created_at: fork.created_at,
            ended_at: fork.ended_at(),
        }
    }
}
