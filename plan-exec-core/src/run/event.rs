//! What happened, for logs, terminals and hosts. No decision rests on an event.

use std::fmt;
use std::time::Duration;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::{Kept, Purpose, Status, Wait};
use crate::id::{BranchName, CommitId, OperationId, RunId};
use crate::operation::{Ending, Usage};
use crate::plan::TaskNumber;
use crate::review::FindingId;
use crate::{Timestamp, text, time};

/// One thing that happened in a run. It is told only after the record that holds it is saved.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    /// When.
    pub at: Timestamp,
    /// In which run.
    pub run: RunId,
    /// What.
    #[serde(flatten)]
    pub kind: EventKind,
}

/// What happened. Its `Display` may hold text from plans and agents: see [`text::printable`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "event")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's comment covers its fields")]
pub enum EventKind {
    /// The run began.
    Started { plan: Option<Utf8PathBuf>, worktree: Utf8PathBuf, branch: BranchName, tasks: usize },
    /// The plan was not in the format, and its copy for this run was converted with these changes.
    Imported { plan: Utf8PathBuf, changes: Vec<String> },
    /// A controller took the run up again.
    Resumed,
    /// These changes in the source checkout are not in the worktree.
    LeftBehind { paths: Vec<String> },
    /// These are the checks from now on. None means that the run is unchecked.
    ChecksFrozen { commands: Vec<String> },
    /// This check fails before any task has run, so it holds none back.
    FailingAtStart { command: String, output: String },
    /// This check failed and then passed on the same files.
    Flaky { command: String },
    /// A task was begun.
    TaskStarted { task: TaskNumber, of: usize, title: String },
    /// An operation was decided, on behalf of this task of this wave if it serves one.
    Launched {
        operation: OperationId,
        purpose: Purpose,
        #[serde(skip_serializing_if = "Option::is_none")]
        task: Option<TaskNumber>,
        #[serde(skip_serializing_if = "Option::is_none")]
        wave: Option<u32>,
    },
    /// An operation was proven gone.
    Ended {
        operation: OperationId,
        purpose: Purpose,
        ending: Ending,
        took: Duration,
        usage: Option<Usage>,
    },
    /// A task's attempt, or a fix, was sent back.
    Rejected { task: Option<TaskNumber>, reason: String },
    /// A task was committed.
    TaskAccepted { task: TaskNumber, title: String, commit: CommitId },
    /// A task waits for the user, while those that do not depend on it go on.
    TaskHeld { task: TaskNumber, reason: String },
    /// A wave's marker was committed.
    WaveDone { wave: u32 },
    /// A fix or the final repair was committed.
    FixAccepted { commit: CommitId },
    /// A review stage gave its verdict.
    Reviewed { stage: String, commit: CommitId, open: Vec<String>, closed: Vec<FindingId> },
    /// The run waits for a provider.
    Waiting(Wait),
    /// Another profile takes over from one whose model cannot be used.
    FellBack { profile: String, reason: String },
    /// The user's own commits, up to this one, were found on the branch and stay there.
    UserCommits { commit: CommitId },
    /// A change was taken off the branch and put under a ref.
    Kept(Kept),
    /// A stage was waived.
    Waived { stage: String, reason: String, commit: CommitId },
    /// The plan was moved here.
    Archived { path: Utf8PathBuf },
    /// The user left a note with their pause. It belongs in this file, from the worktree's root.
    Handoff { path: Utf8PathBuf, text: String },
    /// Something is amiss, and the run goes on.
    Warning { message: String },
    /// The run paused or failed.
    Halted { status: Status, reason: String },
    /// The run is over.
    Finished { status: Status },
}

impl EventKind {
    /// Whether a person who follows the run can do without it.
    pub fn is_routine(&self) -> bool {
        match self {
            Self::Launched { purpose, .. } => *purpose == Purpose::Commit,
            Self::Ended { purpose, ending, .. } => {
                *purpose == Purpose::Commit && *ending == Ending::Exited(0)
            }
            _ => false,
        }
    }
}

impl fmt::Display for EventKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Started { plan: Some(_), worktree, branch, tasks } => {
                write!(
                    f,
                    "Started {} on branch {branch}, in {worktree}",
                    text::count(*tasks, "task")
                )
            }
            Self::Started { worktree, .. } => write!(f, "Started a review in {worktree}"),
            Self::Imported { plan, changes } => {
                write!(f, "Imported {plan} with {}", text::count(changes.len(), "change"))?;
                changes.iter().take(10).try_for_each(|change| write!(f, "\n{change}"))
            }
            Self::TaskHeld { task, reason } => write!(f, "Task {task} waits for you. {reason}"),
            Self::WaveDone { wave } => write!(f, "Wave {wave} is done"),
            Self::Handoff { path, .. } => write!(f, "Left a note for the next worker in {path}"),
            Self::Resumed => f.write_str("Resumed"),
            Self::LeftBehind { paths } => {
                write!(f, "Left behind in your checkout, uncommitted: {}", text::some_of(paths))
            }
            Self::ChecksFrozen { commands } if commands.is_empty() => {
                f.write_str("No checks: the result will be unchecked")
            }
            Self::ChecksFrozen { commands } => {
                write!(f, "Checks:\n{}", commands.join("\n").trim_end())
            }
            Self::FailingAtStart { command, output } => write!(
                f,
                "The check `{command}` already fails; it holds nothing back until it has passed\n{}",
                text::tail(output, 600)
            ),
            Self::Flaky { command } => write!(f, "The check `{command}` is flaky"),
            Self::TaskStarted { task, of, title } => write!(f, "Task {task} of {of}: {title}"),
            Self::Launched { purpose: purpose @ Purpose::Agent { agent, .. }, .. } => {
                write!(f, "Starting {purpose} ({agent})")
            }
            Self::Launched { purpose, task: Some(task), .. } => {
                write!(f, "Starting {purpose} for task {task}")
            }
            Self::Launched { purpose, .. } => write!(f, "Starting {purpose}"),
            Self::Ended { purpose, ending, took, usage, .. } => {
                let took = text::duration(*took);
                match ending {
                    Ending::Exited(0) if matches!(purpose, Purpose::Check { .. }) => {
                        write!(f, "After {took}, {purpose} passed")?;
                    }
                    Ending::Exited(0) => write!(f, "After {took}, {purpose} ended")?,
                    _ => write!(f, "After {took}, {purpose} {ending}")?,
                }
                usage.and_then(|usage| usage.cost).map_or(Ok(()), |cost| write!(f, " ({cost})"))
            }
            Self::Rejected { task: Some(task), reason } => {
                write!(f, "Task {task} is not accepted. {reason}")
            }
            Self::Rejected { task: None, reason } => write!(f, "The fix is not accepted. {reason}"),
            Self::TaskAccepted { task, commit, .. } => {
                write!(f, "Task {task} is accepted as {}", commit.short())
            }
            Self::FixAccepted { commit } => write!(f, "The fix is accepted as {}", commit.short()),
            Self::Reviewed { stage, commit, open, closed } => {
                write!(f, "The {stage} review of {}: ", commit.short())?;
                match open.len() {
                    0 => f.write_str("passed")?,
                    open => write!(f, "{} open", text::count(open, "finding"))?,
                }
                if !closed.is_empty() {
                    write!(f, ", {} closed", closed.len())?;
                }
                open.iter().try_for_each(|finding| write!(f, "\n{finding}"))
            }
            Self::Waiting(Wait { since, until, usage_limit, reason }) => {
                let length = text::duration(time::between(*since, *until));
                match usage_limit {
                    true => write!(
                        f,
                        "Waiting {length} for a usage limit to reset, at {until:.0}: {reason}"
                    ),
                    false => write!(f, "Waiting {length} after a provider fault: {reason}"),
                }
            }
            Self::FellBack { profile, reason } => write!(f, "Falling back to {profile}. {reason}"),
            Self::UserCommits { commit } => {
                write!(f, "Keeping your commits up to {}", commit.short())
            }
            Self::Kept(Kept { name, what }) => write!(f, "Kept under {name}: {what}"),
            Self::Waived { stage, reason, .. } => write!(f, "Waived {stage}: {reason}"),
            Self::Archived { path } => write!(f, "Moved the plan to {path}"),
            Self::Warning { message } => write!(f, "Warning: {message}"),
            Self::Halted { status, reason } => write!(f, "The run is {status}. {reason}"),
            Self::Finished { status } => write!(f, "The run is {status}"),
        }
    }
}
