//! The codes by which scripts tell one situation from another.

use serde::Serialize;

use crate::run::Halt;

/// What a run needs, broadly.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Group {
    /// It claims to be at work, and is proven not to be.
    Abandoned,
    /// It claims to be at work, and the evidence is mixed.
    Ambiguous,
    /// A controller is driving it.
    Live,
    /// It rests until the user acts.
    Waiting,
    /// It is over.
    Finished,
}

/// Every situation that a run can be in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Situation {
    /// An operation runs, and has shown activity lately.
    Working,
    /// An operation runs, and has shown no activity lately.
    Quiet,
    /// An agent has run for longer than its turns should take.
    OverBudget,
    /// The controller is between two operations.
    BetweenSteps,
    /// The controller is waiting out a provider's fault or usage limit.
    WaitingForProvider,
    /// The controller is stopping the run's operations for a cancellation or a waiver.
    Stopping,
    /// The bridge cannot be asked about an operation.
    CannotCheck,
    /// The lease names another machine.
    OtherMachine,
    /// The controller exists, and has stopped beating.
    ControllerStalled,
    /// An operation runs, and no controller waits for it.
    Unattended,
    /// Nothing shows that an operation runs, and nothing proves it gone.
    Unprovable,
    /// The controller and every operation are gone.
    WorkerGone,
    /// The same, with a waiver pending.
    WaiverStranded,
    /// The same, with a cancellation pending.
    CancelStranded,
    /// The user paused or interrupted it.
    Paused,
    /// An agent says that something outside the run blocks it.
    Blocked,
    /// The plan changed.
    PlanChanged,
    /// Git could not commit.
    CannotCommit,
    /// QA keeps failing a task.
    QaFailed,
    /// The spending cap is reached.
    SpendingCap,
    /// The user's own checkout changed under a reader.
    CheckoutChanged,
    /// A task made no progress.
    TaskFailed,
    /// The model or its provider cannot be used.
    ProviderFailed,
    /// A reader gave no verdict.
    ReviewFailed,
    /// The worktree is on another branch.
    BranchMoved,
    /// Accepted commits were rewritten.
    HistoryRewritten,
    /// The worktree is gone.
    WorktreeGone,
    /// It failed for another reason.
    Failed,
    /// It is complete.
    Completed,
    /// It reached its end, and leaves something to the user.
    CompletedWithFindings,
    /// It was cancelled.
    Cancelled,
}

impl Situation {
    pub(super) fn of(halt: &Halt) -> Self {
        match halt {
            Halt::Requested | Halt::Interrupted => Self::Paused,
            Halt::Blocked { .. } => Self::Blocked,
            Halt::PlanChanged(_) => Self::PlanChanged,
            Halt::CannotCommit { .. } => Self::CannotCommit,
            Halt::QaFailed { .. } => Self::QaFailed,
            Halt::SpendingCap { .. } | Halt::Unpriced => Self::SpendingCap,
            Halt::CheckoutChanged { .. } | Halt::ChangedUnderQa { .. } => Self::CheckoutChanged,
            Halt::NoProgress { .. } => Self::TaskFailed,
            Halt::ModelUnusable { .. } | Halt::Outage { .. } => Self::ProviderFailed,
            Halt::NoVerdict { .. } => Self::ReviewFailed,
            Halt::BranchMoved { .. } => Self::BranchMoved,
            Halt::HistoryRewritten { .. } => Self::HistoryRewritten,
            Halt::WorktreeGone => Self::WorktreeGone,
            Halt::Unfinished { .. }
            | Halt::NoPlan { .. }
            | Halt::SetUpFailed { .. }
            | Halt::PlanRefused { .. }
            | Halt::Unprovable { .. }
            | Halt::Abandoned
            | Halt::Broken { .. } => Self::Failed,
        }
    }
}
