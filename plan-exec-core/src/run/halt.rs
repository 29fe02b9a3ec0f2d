//! Every reason for a run to pause or fail.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Status;
use crate::id::BranchName;
use crate::operation::Usd;
use crate::plan::{Tampering, TaskNumber};
use crate::text;

/// Why a run waits for the user. Its `Display` is one sentence; [`Halt::detail`] is the evidence.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Halt {
    /// The user asked for a pause.
    Requested,
    /// The controller was interrupted, and stopped what it had launched.
    Interrupted,
    /// An agent said that it cannot go on.
    Blocked { reason: String },
    /// The plan in the worktree changed in a way that only the user may allow.
    PlanChanged(Tampering),
    /// Git could not commit for a reason that is not the worker's, as when signing fails or hangs.
    CannotCommit { output: String },
    /// QA sent a task back as often as it may.
    QaFailed { task: TaskNumber, findings: String },
    /// The run has cost as much as it may.
    SpendingCap { spent: Usd, cap: Usd },
    /// The run has a cap, and an agent gave no price for what it used.
    Unpriced,
    /// The user's own checkout changed where the run expected no change, and nothing was moved.
    CheckoutChanged { paths: String },
    /// The user's own checkout changed while QA was reading it, and nothing was moved.
    ChangedUnderQa { task: TaskNumber },
    /// A task's attempts made no progress.
    NoProgress { task: TaskNumber, attempts: u32, why: String },
    /// An agent's model cannot be used, and there is no fallback left.
    ModelUnusable { message: String },
    /// An agent's provider has been failing for the whole of `outage_timeout`.
    Outage { message: String },
    /// A review stage, or QA, gave no verdict that can be used.
    NoVerdict { stage: String, why: String },
    /// A planner's drafts kept having these faults.
    NoPlan { faults: String },
    /// The worktree has another branch checked out, or none. Only one that holds all accepted work
    /// is `adoptable`.
    BranchMoved { expected: BranchName, found: Option<BranchName>, adoptable: bool },
    /// The branch no longer contains the last accepted commit.
    HistoryRewritten { branch: BranchName },
    /// A merge or the like was left half done in the worktree.
    Unfinished { what: String },
    /// The worktree is no longer there.
    WorktreeGone,
    /// The set-up command of a new worktree failed.
    SetUpFailed { output: String },
    /// A hook refused a commit that only records the plan, a wave's marker or a set's gaps.
    PlanRefused { output: String },
    /// Nothing proves that an operation is gone, so nothing else may start.
    Unprovable { reason: String },
    /// The controller died, and `doctor --reconcile` put the run to rest.
    Abandoned,
    /// Something that the run relies on, such as git or the disk, failed.
    Broken { message: String },
}

impl Halt {
    /// [`Status::Paused`] or [`Status::Failed`].
    pub fn status(&self) -> Status {
        match self {
            Self::Requested
            | Self::Interrupted
            | Self::Blocked { .. }
            | Self::PlanChanged(_)
            | Self::CannotCommit { .. }
            | Self::QaFailed { .. }
            | Self::SpendingCap { .. }
            | Self::Unpriced
            | Self::CheckoutChanged { .. }
            | Self::ChangedUnderQa { .. } => Status::Paused,
            _ => Status::Failed,
        }
    }

    /// Whether resuming is the user's decision to try again, and so refills the counts. A crash is
    /// not, or a loop that ends in one would never end.
    pub(super) fn refills(&self) -> bool {
        match self {
            Self::Blocked { .. } | Self::QaFailed { .. } => true,
            Self::Abandoned | Self::Unprovable { .. } => false,
            _ => self.status() == Status::Failed,
        }
    }

    /// Whether other tasks can go on beside the one that it stopped.
    pub(super) fn concerns_one_task(&self) -> bool {
        matches!(
            self,
            Self::Blocked { .. }
                | Self::PlanChanged(_)
                | Self::QaFailed { .. }
                | Self::NoProgress { .. }
                | Self::NoVerdict { .. }
                | Self::BranchMoved { .. }
                | Self::HistoryRewritten { .. }
                | Self::Unfinished { .. }
                | Self::WorktreeGone
        )
    }

    /// The output, reply or difference behind it. It may run to many lines.
    pub fn detail(&self) -> Option<&str> {
        match self {
            Self::PlanChanged(Tampering { difference: detail, .. })
            | Self::CannotCommit { output: detail }
            | Self::QaFailed { findings: detail, .. }
            | Self::NoProgress { why: detail, .. }
            | Self::NoPlan { faults: detail }
            | Self::SetUpFailed { output: detail }
            | Self::PlanRefused { output: detail } => Some(detail.as_str()),
            _ => None,
        }
        .filter(|detail| !detail.is_empty())
    }

    /// The sentence, followed by the detail.
    pub fn explanation(&self) -> String {
        self.detail().map_or_else(|| self.to_string(), |detail| format!("{self}\n{detail}"))
    }
}

impl fmt::Display for Halt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Requested => f.write_str("The run was paused on request."),
            Self::Interrupted => f.write_str("The run was interrupted, and its work is kept."),
            Self::Blocked { reason } => write!(f, "The agent is blocked: {reason}"),
            Self::PlanChanged(tampering) => write!(f, "The plan changed. {tampering}"),
            Self::CannotCommit { .. } => f.write_str(
                "Git could not make the commit; see that signing and hooks work unattended.",
            ),
            Self::QaFailed { task, .. } => write!(f, "Task {task} keeps failing QA."),
            Self::SpendingCap { spent, cap } => {
                write!(f, "The run has cost {spent}, and its cap is {cap}.")
            }
            Self::CheckoutChanged { paths } => write!(
                f,
                "The checkout changed, and the change may be yours ({paths}). Commit what you want \
                 to keep; resuming moves the rest to a ref."
            ),
            Self::ChangedUnderQa { task } => write!(
                f,
                "The checkout changed while QA was reading it. Undo the change, or resume to have \
                 it checked and read as part of task {task}."
            ),
            Self::NoProgress { task, attempts, .. } => {
                let attempts = text::count(*attempts as usize, "attempt");
                write!(f, "Task {task} made no progress in {attempts}.")
            }
            Self::ModelUnusable { message } => {
                write!(f, "The model or its provider cannot be used: {message}")
            }
            Self::Outage { message } => {
                write!(f, "The provider kept failing until outage_timeout: {message}")
            }
            Self::NoVerdict { stage, why } => {
                write!(f, "The {stage} review gave no verdict: {why}")
            }
            Self::BranchMoved { expected, found: Some(found), .. } => {
                write!(f, "The worktree moved from branch {expected} to {found}.")
            }
            Self::BranchMoved { expected, found: None, .. } => {
                write!(f, "The worktree moved from branch {expected} to a detached HEAD.")
            }
            Self::HistoryRewritten { branch } => {
                write!(f, "Accepted commits on branch {branch} were rewritten or dropped.")
            }
            Self::Unfinished { what } => write!(f, "A {what} was left half done in the worktree."),
            Self::NoPlan { .. } => {
                f.write_str("The planner wrote no valid plan in three attempts.")
            }
            Self::Unpriced => f.write_str(
                "The agent gave no price for its model, so the spending cap cannot be kept. Give the \
                 model a price in the agent's own settings, or resume for one more turn.",
            ),
            Self::WorktreeGone => f.write_str("The worktree is gone."),
            Self::SetUpFailed { .. } => f.write_str("The worktree's set-up command failed."),
            Self::PlanRefused { .. } => f.write_str(
                "A hook refused the plan's commit; mend the cause or commit it yourself.",
            ),
            Self::Unprovable { reason } => write!(f, "Nothing proves the worker gone: {reason}"),
            Self::Abandoned => f.write_str("The run's controller died, and nothing is running."),
            Self::Broken { message } => write!(f, "The run could not go on: {message}"),
        }
    }
}

impl From<crate::config::ConfigError> for Halt {
    fn from(error: crate::config::ConfigError) -> Self {
        Self::Broken { message: error.to_string() }
    }
}
