//! The plan's tasks: how each has fared, and which may start.

use serde::{Deserialize, Serialize};

use super::step::Context;
use super::{Book, EventKind, Halt};
use crate::id::CommitId;
use crate::operation::Usd;
use crate::plan::{Dependencies, ManualStep, Plan, Task, TaskNumber};

/// A task and how it has fared.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskRecord {
    /// Its number in the plan.
    pub number: TaskNumber,
    /// Its title.
    pub title: String,
    /// How far it is.
    pub state: TaskState,
    /// The tasks that it waits for, or `None` for all earlier ones.
    #[serde(default, skip_serializing_if = "is_default")]
    pub needs: Option<Vec<TaskNumber>>,
    /// The attempts that have been judged, the accepted one included.
    #[serde(default, skip_serializing_if = "is_default")]
    pub attempts: u32,
    /// Its commit, unless it is not done or was done before the run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub commit: Option<CommitId>,
    /// The items that it left to a person.
    #[serde(default, skip_serializing_if = "is_default")]
    pub manual_steps: Vec<ManualStep>,
    /// Why QA sent it back, once for each time.
    #[serde(default, skip_serializing_if = "is_default")]
    pub qa_failures: Vec<String>,
    /// What its agents cost, as far as they said.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cost: Option<Usd>,
}

/// Keeps the record of a long plan small, since it is written whole at every step.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// How far a task is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskState {
    /// Not begun.
    Pending,
    /// Begun and not accepted, whatever its boxes say.
    InProgress,
    /// Accepted, or ticked before the run began.
    Done,
}

impl TaskRecord {
    /// The tasks as `plan` has them. Notes that were already in `earlier` are no manual steps.
    pub(super) fn read_all(plan: &Plan, earlier: &Plan, strict: bool) -> Vec<Self> {
        // The tip is red between a task that defers its checks and the next, so those two run alone.
        let mut barrier: Option<TaskNumber> = None;
        let read = |task: &Task| {
            let follows_deferral = barrier.is_some_and(|barrier| barrier == task.number);
            let needs = match &task.depends_on {
                Dependencies::Only(_) if task.checks_deferred || follows_deferral => None,
                Dependencies::Only(tasks) => Some(tasks.iter().copied().chain(barrier).collect()),
                Dependencies::AllEarlier => None,
            };
            barrier = task.checks_deferred.then(|| task.number.next()).or(barrier);
            let done = task.open_items(strict).next().is_none();
            Self {
                number: task.number,
                title: task.title.clone(),
                state: if done { TaskState::Done } else { TaskState::Pending },
                needs,
                attempts: 0,
                commit: None,
                manual_steps: if done {
                    plan.manual_steps(earlier, task.number)
                } else {
                    Vec::new()
                },
                qa_failures: Vec::new(),
                cost: None,
            }
        };
        plan.tasks().iter().map(read).collect()
    }

    /// This task of a newly adopted plan, with the history of the task that it was.
    pub(super) fn succeeding(self, old: Self) -> Self {
        let (number, needs) = (self.number, self.needs.clone());
        match (old.state, self.state) {
            (TaskState::Done, TaskState::Done) => Self { number, needs, ..old },
            // Its files are not committed yet, so it must pass the gate even if it is all ticked.
            (TaskState::InProgress, _) => Self { number, needs, state: TaskState::Pending, ..old },
            _ => Self { attempts: old.attempts, cost: old.cost, ..self },
        }
    }
}

impl Book {
    pub(super) fn task_mut(&mut self, number: TaskNumber) -> Option<&mut TaskRecord> {
        self.tasks.get_mut(number.index())
    }

    /// The tasks that are not done and wait for no other, in order.
    pub(super) fn ready_tasks(&self) -> impl Iterator<Item = TaskNumber> {
        let is_done = |task: &TaskNumber| {
            self.tasks.get(task.index()).is_none_or(|it| it.state == TaskState::Done)
        };
        let open = self.tasks.iter().filter(|task| task.state != TaskState::Done).enumerate();
        open.filter(move |(earlier_open, task)| match &task.needs {
            Some(needs) => *earlier_open == 0 || needs.iter().all(is_done),
            None => *earlier_open == 0,
        })
        .map(|(_, task)| task.number)
    }
}

impl Context<'_> {
    pub(super) fn start_task(&mut self, task: TaskNumber) {
        let of = self.book.tasks.len();
        let Some(record) = self.book.task_mut(task) else { return };
        record.state = TaskState::InProgress;
        let title = record.title.clone();
        self.tell(EventKind::TaskStarted { task, of, title });
    }

    /// Records that the tip of the run's branch is `task`'s commit.
    pub(super) fn accept_task(&mut self, task: TaskNumber) -> Result<(), Halt> {
        let manual_steps = self.accepted_plan()?.manual_steps(&*self.started_plan()?, task);
        let commit = self.site.tip.clone();
        let Some(record) = self.book.task_mut(task) else { return Ok(()) };
        record.state = TaskState::Done;
        record.attempts += 1;
        record.commit = Some(commit.clone());
        record.manual_steps = manual_steps;
        let title = record.title.clone();
        self.tell(EventKind::TaskAccepted { task, title, commit });
        Ok(())
    }
}
