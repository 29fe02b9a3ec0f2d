use std::fmt;

use serde::{Deserialize, Serialize};

use super::Usage;
use crate::Timestamp;
use crate::id::CommitId;

/// The proof that every process of an operation is gone, with what is known of its work.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    /// How it ended.
    pub ending: Ending,
    /// When the last process was seen to be gone.
    pub ended_at: Timestamp,
    /// An agent's final reply. Past [`Outcome::MAX_REPLY_BYTES`] it is the reply's end.
    pub reply: String,
    /// Whether the start of the reply was dropped. A verdict is never read from a part.
    pub reply_cut: bool,
    /// The last [`Outcome::MAX_LOG_BYTES`] of a script's or commit's two streams, or of an agent's
    /// error stream.
    pub log: String,
    /// The worktree's HEAD at the end, which tells an agent's commits from a user's later ones.
    pub head: Option<CommitId>,
    /// What this operation alone used, if the agent says.
    pub usage: Option<Usage>,
    /// The agent's conversation, if a later call can continue it.
    pub conversation: Option<Conversation>,
    /// Actions that the agent's own permission rules refused, each in a few words.
    pub denials: Vec<String>,
}

impl Outcome {
    /// The most that [`Outcome::reply`] holds.
    pub const MAX_REPLY_BYTES: usize = 256 * 1024;
    /// The most that [`Outcome::log`] holds.
    pub const MAX_LOG_BYTES: usize = 8 * 1024;

    /// An outcome of which only the ending is known.
    pub fn bare(ending: Ending, ended_at: Timestamp) -> Self {
        Self {
            ending,
            ended_at,
            reply: String::new(),
            reply_cut: false,
            log: String::new(),
            head: None,
            usage: None,
            conversation: None,
            denials: Vec::new(),
        }
    }
}

/// How an operation ended. None of these says that the work was done.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// The program exited with this code. An agent that reported success and then had to be
    /// stopped counts as 0.
    Exited(i32),
    /// The program died of this signal, which the bridge did not send.
    Signalled(i32),
    /// It was stopped on request.
    Stopped,
    /// It was stopped at a limit.
    Limit(Limit),
    /// The agent could not get its model to work.
    Fault(Fault),
    /// Its processes are gone, and nothing recorded how they ended.
    Lost,
    /// It never started, and its id is fenced so that it never will.
    NeverStarted,
    /// The bridge would not or could not start it, for this reason, which names the cure.
    Refused(String),
}

/// A limit that stops an operation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    /// An agent printed nothing for too long.
    Idle,
    /// An agent took too many turns.
    Turns,
    /// A script or a commit took too long.
    Time,
}

/// A failure of the model's provider, which says nothing about the task.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// An overload, a rate limit or an outage: worth another try soon.
    Passing {
        /// The provider's words.
        message: String,
    },
    /// A limit that lifts at a known time.
    UsageLimit {
        /// The provider's words.
        message: String,
        /// When to try again.
        resets_at: Timestamp,
    },
    /// A bad key, an unknown model or a missing program: no retry will help.
    Unusable {
        /// The provider's words.
        message: String,
    },
}

impl Fault {
    /// The provider's words.
    pub fn message(&self) -> &str {
        let (Self::Passing { message }
        | Self::UsageLimit { message, .. }
        | Self::Unusable { message }) = self;
        message
    }
}

/// A conversation that an agent has kept.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conversation {
    /// The agent's own id for it.
    pub id: String,
    /// What it has used so far. Some agents report running totals, from which this is subtracted.
    pub total: Usage,
}

/// Reads after a subject: "the check *exited with code 2*".
impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exited with code {code}"),
            Self::Signalled(signal) => write!(f, "died of signal {signal}"),
            Self::Stopped => f.write_str("was stopped"),
            Self::Limit(Limit::Idle) => f.write_str("went silent and was stopped (idle_timeout)"),
            Self::Limit(Limit::Turns) => f.write_str("ran out of turns (max_turns)"),
            Self::Limit(Limit::Time) => f.write_str("ran out of time (check_timeout)"),
            Self::Fault(fault) => write!(f, "could not use its model: {}", fault.message()),
            Self::Lost => f.write_str("is gone and left no result"),
            Self::NeverStarted => f.write_str("never started"),
            Self::Refused(reason) => write!(f, "could not start: {reason}"),
        }
    }
}
