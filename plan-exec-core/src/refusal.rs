use camino::Utf8PathBuf;

use crate::config::ConfigError;
use crate::fork::ForkId;
use crate::id::{BranchName, RunId};
use crate::liveness::Verdict;
use crate::plan::{InvalidPlan, NotImportable};
use crate::run::Status;
use crate::text;

/// Why a command did nothing. Each message names the cause and the cure.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message says what it means")]
pub enum Refusal {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error("there is no plan at {0}; check the path")]
    NoPlan(Utf8PathBuf),
    #[error("{path} cannot be used: {why}")]
    UnusableFile { path: Utf8PathBuf, why: String },
    /// `text` is what the diagnostics point into.
    #[error("{path} is not a valid plan; `plan-exec check` shows why")]
    InvalidPlan { path: Utf8PathBuf, text: String, faults: InvalidPlan },
    #[error("{path} cannot be imported: {cause}")]
    NotImportable { path: Utf8PathBuf, cause: NotImportable },
    #[error(
        "{0} holds no wave; name each wave's plan `wave-1-PLAN.md`, `wave-2-PLAN.md` and so on"
    )]
    NoWaves(Utf8PathBuf),
    #[error("this set was finished before wave {0} was added; pass --gaps to run the new waves")]
    SetIsFinished(u32),
    #[error("{0} is one plan, and --gaps is for the directory of a set; leave the flag out")]
    NotASet(Utf8PathBuf),
    #[error("{0} is not in a git repository; work inside one, or run `git init`")]
    NotARepository(Utf8PathBuf),
    #[error("the repository has no commit yet; make one first")]
    NoCommit,
    #[error("HEAD is detached; switch to a branch first")]
    DetachedHead,
    #[error("a {0} is under way in this checkout; finish or abort it first")]
    Unfinished(String),
    #[error("git has no identity to commit with; set user.name and user.email with `git config`")]
    NoIdentity,
    #[error(
        "this checkout has uncommitted changes ({}); commit or stash them first",
        text::some_of(.0)
    )]
    DirtyCheckout(Vec<String>),
    #[error("there is no commit to compare with; name one with --base REF")]
    NoBase,
    #[error(
        "`{0}` is no commit that shares history with HEAD; check the name, or fetch it (a shallow \
         clone needs `git fetch --unshallow`)"
    )]
    UnknownBase(String),
    #[error("there is nothing to review: HEAD has no commit that its base lacks; see --base")]
    NothingToReview,
    #[error("no review stage is configured; name one with --reviews")]
    NoReviews,
    #[error("run {other} is at work in this checkout; see `plan-exec status {other}`")]
    CheckoutBusy { other: RunId },
    #[error(
        "an operation of run {other} is not proven gone from this checkout; wait for it or, once you \
         are sure, withdraw its claim with `plan-exec cleanup {other} --apply`"
    )]
    CheckoutClaimed { other: RunId },
    #[error(
        "branch {0} holds an unfinished run of this plan; run it with --worktree, or delete the branch"
    )]
    UnfinishedBranch(BranchName),
    #[error("fork {0} is writing in this checkout; see `plan-exec fork wait {0}`, or cancel it")]
    ForkIsWriting(ForkId),
    #[error("there is no run {0}; `plan-exec status --all` lists them")]
    NoSuchRun(String),
    #[error("several runs fit ({}); name one", text::some_of(.0))]
    SeveralRuns(Vec<String>),
    #[error("run {run} is {status}, so that is no longer possible")]
    Ended { run: RunId, status: Status },
    /// The run's situation calls for another command, or for further flags.
    #[error("{} Next: {}", .0.summary, .0.next.as_ref().map_or_default(ToString::to_string))]
    Situation(Box<Verdict>),
    #[error("run {0} was last held on this machine; leave out --same-machine")]
    SameMachineAlready(RunId),
    #[error("run {run} is not at rest; pause it first with `plan-exec pause {run}`")]
    NotAtRest { run: RunId },
    #[error("run {run} is in {stage}, and only reviews and finalize can be waived")]
    CannotBeWaived { run: RunId, stage: String },
    #[error("run {0} is stopping its agents for a waiver; pause it once that is done")]
    WaiverPending(RunId),
    #[error("say what the plan should achieve, in at most 2 MiB")]
    NoRequirement,
    #[error("a waiver needs a reason; give one with --reason")]
    NoReason,
    #[error("a note may have at most {max_bytes} bytes; put more in a file and name the file")]
    NoteTooLong { max_bytes: usize },
    #[error("run {run} is {status}; end it first with `plan-exec cancel {run}`")]
    NotOver { run: RunId, status: Status },
    #[error("a process of run {0} is still running; wait for it to end")]
    StillRunning(RunId),
}
