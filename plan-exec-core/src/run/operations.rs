//! The operations that a run has launched and not yet judged.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::step::Slot;
use crate::Timestamp;
use crate::id::{Digest, OperationId};
use crate::operation::{Access, Outcome, Request, Role};
use crate::plan::TaskNumber;
use crate::ports::Tracked;

/// One launch, from the moment it is decided until its outcome has been used.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Operation {
    /// What a bridge knows it by.
    pub tracked: Tracked,
    /// What it is for.
    pub purpose: Purpose,
    /// When it was decided.
    pub launched_at: Timestamp,
    /// Of its request. An inherited operation has none.
    digest: Option<Digest>,
    pub(super) slot: Slot,
    pub(super) state: State,
    pub(super) stop: Stop,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum State {
    /// It may be running. `errors` counts the bridge's failures to say, in a row.
    Watched {
        errors: u8,
    },
    /// It may be running, and watching has led nowhere.
    Unproven,
    Ended(Box<Outcome>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Stop {
    NotWanted,
    Wanted,
    Sent,
}

/// What an operation is for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
#[non_exhaustive]
pub enum Purpose {
    /// An agent's turn.
    Agent {
        /// Its job.
        role: Role,
        /// The stage that it serves.
        stage: String,
        /// The task that it serves, if any.
        task: Option<TaskNumber>,
        /// The agent's name.
        agent: String,
    },
    /// A check.
    Check {
        /// The check's first line.
        command: String,
    },
    /// The set-up command of a new worktree.
    SetUp,
    /// A commit, with its hooks and signing.
    Commit,
    /// Something that an earlier run left running in the worktree.
    Inherited,
}

impl Purpose {
    /// A reader must not be steered, or its verdict would be the user's.
    pub(crate) fn takes_notes(&self) -> bool {
        matches!(self, Self::Agent { role, .. } if role.access() == Access::Write)
    }
}

impl fmt::Display for Purpose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Agent { role: Role::Qa, task: Some(task), .. } => write!(f, "QA of task {task}"),
            Self::Agent { role, task: Some(task), .. } => write!(f, "the {role} of task {task}"),
            Self::Agent { role: role @ (Role::Reviewer | Role::Judge), stage, .. } => {
                write!(f, "the {stage} {role}")
            }
            Self::Agent { role, .. } => write!(f, "the {role}"),
            Self::Check { command } => write!(f, "the check `{command}`"),
            Self::SetUp => f.write_str("the set-up command"),
            Self::Commit => f.write_str("the commit"),
            Self::Inherited => f.write_str("an earlier run's operation"),
        }
    }
}

impl Operation {
    pub(super) fn has_ended(&self) -> bool {
        matches!(self.state, State::Ended(_))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Operations(Vec<Operation>);

impl Operations {
    pub(super) fn add(&mut self, request: &Request, slot: Slot, purpose: Purpose, now: Timestamp) {
        self.push(request.into(), Some(request.digest()), slot, purpose, now);
    }

    pub(super) fn inherit(&mut self, tracked: Tracked, now: Timestamp) {
        if self.get_mut(&tracked.id).is_none() {
            self.push(tracked, None, Slot::Inherited, Purpose::Inherited, now);
        }
    }

    fn push(
        &mut self,
        tracked: Tracked,
        digest: Option<Digest>,
        slot: Slot,
        purpose: Purpose,
        launched_at: Timestamp,
    ) {
        let (state, stop) = (State::Watched { errors: 0 }, Stop::NotWanted);
        self.0.push(Operation { tracked, purpose, launched_at, digest, slot, state, stop });
    }

    pub(super) fn get_mut(&mut self, id: &OperationId) -> Option<&mut Operation> {
        self.0.iter_mut().find(|operation| operation.tracked.id == *id)
    }

    pub(super) fn in_flight(&self) -> impl Iterator<Item = &Operation> {
        self.0.iter().filter(|operation| !operation.has_ended())
    }

    pub(super) fn all_gone(&self) -> bool {
        self.in_flight().next().is_none()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn occupies(&self, slot: Slot) -> bool {
        self.0.iter().any(|operation| operation.slot == slot)
    }

    /// Removes the first operation that has ended.
    pub(super) fn take_ended(&mut self) -> Option<(Slot, Purpose, Box<Outcome>)> {
        let index = self.0.iter().position(Operation::has_ended)?;
        let Operation { slot, purpose, state: State::Ended(outcome), .. } = self.0.remove(index)
        else {
            return None;
        };
        Some((slot, purpose, outcome))
    }

    /// Forgets the outcomes that nobody will judge.
    pub(super) fn drop_ended(&mut self) {
        self.0.retain(|operation| !operation.has_ended());
    }

    pub(super) fn stop_all(&mut self) {
        self.0.iter_mut().for_each(|operation| operation.stop = Stop::Wanted);
    }

    /// Gives the bridge a fresh chance to say what became of each operation.
    pub(super) fn watch_again(&mut self) {
        for operation in self.0.iter_mut().filter(|operation| !operation.has_ended()) {
            operation.state = State::Watched { errors: 0 };
        }
    }
}
