use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::Conversation;
use crate::config::{Agent, Limits};
use crate::id::{CommitId, Digest, OperationId, RunId};

/// Everything that a bridge needs to launch one operation.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    /// The run that asks.
    pub run: RunId,
    /// This launch.
    pub operation: OperationId,
    /// The root of the worktree, where the work runs.
    pub directory: Utf8PathBuf,
    /// The commit that the run started from, for the claim on the worktree. All zeros where a fork
    /// has none.
    pub start: CommitId,
    /// The absolute path of the run's plan in the worktree, if it has one.
    pub plan: Option<Utf8PathBuf>,
    /// What to run.
    pub work: Work,
}

impl Request {
    /// Tells this request from any other that comes under the same operation id.
    pub fn digest(&self) -> Digest {
        Digest::of(serde_json::to_vec(self).expect("a request has only string keys"))
    }

    /// Whether the work may change the worktree.
    pub fn access(&self) -> Access {
        match &self.work {
            Work::Agent(call) => call.role.access(),
            Work::Script { .. } | Work::Commit { .. } => Access::Write,
        }
    }

    /// Whether the launch leaves a claim and honours those it finds.
    ///
    /// A fork that only reads does neither: no verdict rests on what it sees, it must not hold up a
    /// run, and its directory need not be a worktree.
    pub fn takes_claim(&self) -> bool {
        !matches!(&self.work, Work::Agent(call) if call.role == Role::Fork(Access::Read))
    }
}

/// Whether an operation needs a worktree to itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    /// It changes nothing, and may run beside other readers.
    Read,
    /// It runs alone.
    Write,
}

/// The kinds of thing that an operation runs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    /// One turn of a coding agent.
    Agent(Box<AgentCall>),
    /// A check or a set-up command.
    Script {
        /// Run with `sh -e`.
        script: String,
        /// How long it may take.
        timeout: Duration,
    },
    /// A commit of the index as it stands, even if that changes nothing.
    ///
    /// It ends with code 0 on success and [`Work::HOOK_REFUSED`] if a hook said no. Any other code
    /// means that git itself could not commit, as when signing fails.
    Commit {
        /// The whole message, trailers included.
        message: String,
        /// The checkout whose hooks apply, even those that a new worktree lacks.
        source: Utf8PathBuf,
        /// How long hooks and signing may take.
        timeout: Duration,
    },
}

impl Work {
    /// The exit code of a commit that a hook refused.
    pub const HOOK_REFUSED: i32 = 1;
}

/// One prompt for one agent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct AgentCall {
    /// Which program answers.
    pub agent: Agent,
    /// The model, or the agent's own default.
    pub model: Option<String>,
    /// The reasoning effort, in the agent's own words, or its default.
    pub effort: Option<String>,
    /// What the agent is here to do.
    pub role: Role,
    /// `implementation`, the name of a review stage, and so on.
    pub stage: String,
    /// The task's number in its plan, where there is a task.
    pub task: Option<u32>,
    /// The whole prompt.
    pub prompt: String,
    /// An earlier conversation to continue, instead of starting afresh.
    pub conversation: Option<Conversation>,
    /// The agent is stopped once it has printed nothing for this long.
    pub idle_timeout: Duration,
    /// The agent is stopped after this many model turns.
    pub max_turns: u32,
    /// Variables that the agent gets on top of those it inherits.
    pub environment: BTreeMap<String, String>,
}

impl AgentCall {
    /// A fresh call that serves no task, on the agent's own model, in a stage named after `role`.
    pub fn new(agent: Agent, role: Role, prompt: impl Into<String>, limits: &Limits) -> Self {
        Self {
            agent,
            model: None,
            effort: None,
            role,
            stage: role.to_string(),
            task: None,
            prompt: prompt.into(),
            conversation: None,
            idle_timeout: limits.idle_timeout,
            max_turns: limits.max_turns.get(),
            environment: BTreeMap::new(),
        }
    }
}

/// The job of an agent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// Does one task of the plan.
    Worker,
    /// Reads the branch and reports findings.
    Reviewer,
    /// Answers the findings of a round.
    Fixer,
    /// Weighs the answers of a review panel.
    Judge,
    /// Reads one task's change before it is committed.
    Qa,
    /// Repairs a check that the plan names and that has never passed.
    Finalizer,
    /// Reads a finished set against its objectives.
    Verifier,
    /// Writes a plan, as its reply.
    Planner,
    /// Does a piece of side work, with the access that its owner asked for.
    Fork(Access),
}

impl Role {
    /// The name in `PLAN_EXEC_ROLE`, which is also the name of the role's profile.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Worker => "worker",
            Self::Reviewer => "reviewer",
            Self::Fixer => "fixer",
            Self::Judge => "judge",
            Self::Qa => "qa",
            Self::Finalizer => "finalizer",
            Self::Verifier => "verifier",
            Self::Planner => "planner",
            Self::Fork(_) => "fork",
        }
    }

    /// Whether the role may change files.
    pub fn access(self) -> Access {
        match self {
            Self::Worker | Self::Fixer | Self::Finalizer => Access::Write,
            Self::Reviewer | Self::Judge | Self::Qa | Self::Verifier | Self::Planner => {
                Access::Read
            }
            Self::Fork(access) => access,
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
