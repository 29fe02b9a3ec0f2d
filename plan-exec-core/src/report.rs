//! All that there is to say about a run, in the shape of `status --json`.

use std::collections::BTreeMap;
use std::time::Duration;

use camino::Utf8PathBuf;
use serde::Serialize;

use crate::id::{BranchName, CommitId, OperationId, RunId};
use crate::liveness::{Evidence, Verdict};
use crate::operation::Usd;
use crate::ports::{Activity, Observation};
use crate::review::Finding;
use crate::run::{
    Aim, CheckSource, CheckStanding, DiffStat, Halt, Kept, Purpose, Run, SetState, Spending,
    StageReview, Status, TaskState, Unresolved, Wait, Waiver,
};
use crate::{Timestamp, time};

/// A finished run leaves the default list this long after its end.
const LISTED_FOR: Duration = Duration::from_hours(24);

/// A run's record, read together with fresh evidence.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The run's id.
    pub id: RunId,
    /// What the record claims.
    pub status: Status,
    /// What the evidence makes of that.
    #[serde(flatten)]
    pub verdict: Verdict,
    /// The stage that the run is in.
    pub stage: String,
    /// How far the set is, if the run is of one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub set_state: Option<SetState>,
    /// Whether a finished set's branch is in the checkout that it was started from.
    #[serde(skip)]
    pub branch_is_merged: bool,
    /// Why it is paused or failed, with the output or difference behind that.
    pub error: Option<String>,
    /// The path in the worktree of the plan, or of the set. A review of a branch has none.
    pub plan: Option<Utf8PathBuf>,
    /// Where the plan is now, if it has been archived.
    pub archived_plan: Option<Utf8PathBuf>,
    /// The checkout that the run was started from.
    pub source: Utf8PathBuf,
    /// The checkout that it works in.
    pub worktree: Utf8PathBuf,
    /// Its branch.
    pub branch: BranchName,
    /// The commit that it started from.
    pub base: CommitId,
    /// Its last accepted commit.
    pub tip: CommitId,
    /// Whether it only reports findings or writes a plan, and so leaves no branch.
    pub report_only: bool,
    /// The plan's tasks.
    pub tasks: Vec<TaskReport>,
    /// The frozen checks. None means that the run is unchecked.
    pub checks: Vec<CheckReport>,
    /// The review stages. None means that no review runs.
    pub reviews: Vec<StageReview>,
    /// Every finding that a reviewer has raised.
    pub findings: Vec<Finding>,
    /// What is left for the user.
    pub unresolved_findings: Vec<Unresolved>,
    /// The waivers.
    pub skipped_stages: Vec<Waiver>,
    /// The plan's open boxes that belong to no task.
    pub outside: Vec<String>,
    /// What may be running.
    pub operations: Vec<OperationReport>,
    /// The wait for a provider that holds the run up.
    pub wait: Option<Wait>,
    /// Changes that were taken off the branch, each under its ref.
    pub kept: Vec<Kept>,
    /// What checks and hooks made in the worktree, which no commit holds.
    pub left_out: Vec<String>,
    /// What went amiss without stopping the run.
    pub warnings: Vec<String>,
    /// The projections that are failing, and why.
    pub degraded: BTreeMap<String, String>,
    /// The whole cost, if every agent gave its part.
    pub cost: Option<Usd>,
    /// What the agents have used, as far as they said.
    pub spending: Spending,
    /// The size of the work, once it is verified.
    pub diff: Option<DiffStat>,
    /// When the run began.
    pub created_at: Timestamp,
    /// When it last moved.
    pub updated_at: Timestamp,
    /// When it was completed or cancelled.
    pub finished_at: Option<Timestamp>,
    /// When the evidence was gathered.
    pub checked_at: Timestamp,
}

/// A task, with every field present.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TaskReport {
    /// Its number in the plan.
    pub number: u32,
    /// Its wave, in a set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wave: Option<u32>,
    /// Its own worktree, while it runs beside other tasks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worktree: Option<Utf8PathBuf>,
    /// Its title.
    pub title: String,
    /// How far it is.
    pub state: TaskState,
    /// The attempts that have been judged, the accepted one included.
    pub attempts: u32,
    /// Its commit.
    pub commit: Option<CommitId>,
    /// Why QA sent it back, once for each time.
    pub qa_failures: Vec<String>,
    /// What its agents cost, as far as they said.
    pub cost: Option<Usd>,
}

/// A check, and how it stands.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CheckReport {
    /// The script.
    pub command: String,
    /// Where it came from.
    pub source: CheckSource,
    /// How it ended the last time it ran.
    pub state: CheckStanding,
    /// Whether failing it rejects a change.
    pub gates: bool,
    /// Whether it has both failed and passed on the same files.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub flaky: bool,
}

/// An operation that the record has not seen the end of.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct OperationReport {
    /// Its id.
    pub id: OperationId,
    /// What it is for.
    pub purpose: Purpose,
    /// The worktree that it runs in.
    pub worktree: Utf8PathBuf,
    /// When it was decided.
    pub launched_at: Timestamp,
    /// Whether it was seen to be running just now.
    pub running: bool,
    /// Its latest sign of life.
    pub activity: Option<Activity>,
}

impl Report {
    /// The report on `run`.
    pub fn of(run: &Run, evidence: &Evidence) -> Self {
        let (book, place) = (&run.book, run.place());
        let tasks = book.all_tasks().map(|(wave, task)| TaskReport {
            wave,
            worktree: run
                .places()
                .find(|(lane, _)| {
                    *lane == Some(task.number)
                        && wave == book.set.as_ref().and_then(|set| set.current)
                })
                .map(|(_, place)| place.worktree.clone()),
            number: task.number.get(),
            title: task.title.clone(),
            state: task.state,
            attempts: task.attempts,
            commit: task.commit.clone(),
            qa_failures: task.qa_failures.clone(),
            cost: task.cost,
        });
        let checks = run.checks().iter().map(|check| CheckReport {
            command: check.command.clone(),
            source: check.source,
            state: check.standing(),
            gates: check.gates,
            flaky: check.flaky,
        });
        let operations = run.operations().enumerate().map(|(index, operation)| {
            let running = match evidence.operations.get(index) {
                Some(Ok(Observation::Running(activity))) => Some(activity.clone()),
                _ => None,
            };
            OperationReport {
                id: operation.tracked.id.clone(),
                purpose: operation.purpose.clone(),
                worktree: operation.tracked.directory.clone(),
                launched_at: operation.launched_at,
                running: running.is_some(),
                activity: running.flatten(),
            }
        });
        let archived = book.plan.as_ref().filter(|plan| plan.archived);
        Self {
            id: run.id().clone(),
            status: run.status(),
            verdict: Verdict::of(run, evidence),
            stage: run.stage().to_owned(),
            set_state: run.set_state(evidence.merged),
            branch_is_merged: evidence.merged,
            error: run.halt().map(Halt::explanation),
            plan: run.plan_path(),
            archived_plan: archived.map(|plan| place.worktree.join(&plan.archive)),
            source: place.source.clone(),
            worktree: place.worktree.clone(),
            branch: place.branch.clone(),
            base: run.base().clone(),
            tip: run.tip().clone(),
            report_only: book.aim != Aim::Branch,
            tasks: tasks.collect(),
            checks: checks.collect(),
            reviews: run.reviews().to_vec(),
            findings: run.findings().to_vec(),
            unresolved_findings: run.unresolved(),
            skipped_stages: book.waivers.clone(),
            outside: book.plan.as_ref().map_or_default(|plan| plan.outside.clone()),
            operations: operations.collect(),
            wait: run.wait(evidence.now).cloned(),
            kept: book.kept.clone(),
            left_out: run.site().left_out().map(str::to_owned).collect(),
            warnings: book.warnings.clone(),
            degraded: book.degraded.clone(),
            cost: book.spending.cost(),
            spending: book.spending,
            diff: book.diff_stat,
            created_at: run.created_at(),
            updated_at: run.updated_at(),
            finished_at: run.finished_at(),
            checked_at: evidence.now,
        }
    }

    /// Whether the default list leaves it out: it is over or failed, and has not moved for a day.
    pub fn is_old_news(&self) -> bool {
        let is_terminal = self.status.is_final() || self.status == Status::Failed;
        is_terminal
            && self.operations.is_empty()
            && time::between(self.updated_at, self.checked_at) > LISTED_FOR
    }
}
