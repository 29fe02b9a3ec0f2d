use async_trait::async_trait;
use camino::Utf8PathBuf;
use plan_exec_core::ports::{PortError, Projection};
use plan_exec_core::run::{Event, ReviewState, Run, Status, TaskState};
use serde::Serialize;

use crate::disk::{Flush, create_private_dir, write_atomic};
use crate::error::Doing;

/// The stages that follow the reviews, in order. A run that is past them all is `complete`.
const CLOSING: [(&str, &str); 3] = [
    ("finalize", "Verify the branch"),
    ("stats", "Collect statistics"),
    ("archive", "Archive the plan"),
];

/// One step of a run: a task of the plan, or a later stage.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Todo {
    /// Names the step within its run: `implementation:2` for a task, else the stage.
    pub key: String,
    /// What is to be done.
    pub title: String,
    /// How far it is. A step that a run has halted at is pending.
    pub status: TodoStatus,
    /// Why the run has halted here, or what was left open.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notes: Option<String>,
}

/// How far a [`Todo`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TodoStatus {
    /// Nothing works on it.
    Pending,
    /// The run is at this step.
    InProgress,
    /// The run is past it.
    Done,
}

impl Todo {
    /// The steps of `run`, in order. Of a set, the tasks are those of the current wave.
    pub fn list(run: &Run) -> Vec<Self> {
        let mut steps: Vec<_> = tasks(run).chain(reviews(run)).chain(closing(run)).collect();
        if run.halt().is_some() || run.status() == Status::Cancelled {
            let mut reason = run.halt().map(|halt| halt.explanation());
            for step in steps.iter_mut().filter(|step| step.status != TodoStatus::Done) {
                step.status = TodoStatus::Pending;
                step.notes = reason.take();
            }
        }
        steps
    }

    fn new(key: &str, title: String, status: TodoStatus) -> Self {
        Self { key: key.to_owned(), title, status, notes: None }
    }

    /// A waived stage is behind the run, and must not look as if it had passed.
    fn unless_waived(self, run: &Run) -> Self {
        match run.waivers().iter().find(|waiver| waiver.stage == self.key) {
            Some(waiver) => Self {
                title: format!("FORCE-SKIPPED: {}", self.title),
                status: TodoStatus::Done,
                notes: Some(waiver.reason.clone()),
                ..self
            },
            None => self,
        }
    }
}

fn tasks(run: &Run) -> impl Iterator<Item = Todo> {
    run.tasks().iter().map(|task| {
        let status = match task.state {
            TaskState::Pending => TodoStatus::Pending,
            TaskState::InProgress => TodoStatus::InProgress,
            TaskState::Done => TodoStatus::Done,
        };
        let title = format!("Task {}: {}", task.number, task.title);
        Todo::new(&format!("implementation:{}", task.number), title, status)
    })
}

fn reviews(run: &Run) -> impl Iterator<Item = Todo> {
    let current = run.reviews().iter().find(|review| review.stage == run.stage());
    run.reviews().iter().map(move |review| {
        let status = match review.state {
            ReviewState::Passed | ReviewState::Unresolved | ReviewState::Waived => TodoStatus::Done,
            _ if current.is_some_and(|it| it.round == review.round) => TodoStatus::InProgress,
            ReviewState::Due | ReviewState::NeedsFix => TodoStatus::Pending,
        };
        let notes = (review.state == ReviewState::Unresolved).then(|| "Findings are open".into());
        let todo = Todo::new(&review.stage, format!("Review: {}", review.stage), status);
        Todo { notes, ..todo }.unless_waived(run)
    })
}

fn closing(run: &Run) -> impl Iterator<Item = Todo> {
    let reached = match run.stage() {
        "complete" => Some(CLOSING.len()),
        current => CLOSING.iter().position(|(stage, _)| *stage == current),
    };
    CLOSING.iter().enumerate().map(move |(index, (stage, title))| {
        let status = match reached {
            Some(reached) if index < reached => TodoStatus::Done,
            Some(reached) if index == reached => TodoStatus::InProgress,
            _ => TodoStatus::Pending,
        };
        Todo::new(stage, (*title).to_owned(), status).unless_waived(run)
    })
}

/// Keeps each run's [`Todo::list`] in a JSON file, for a host's own list to show.
#[derive(Debug, Clone)]
pub struct TodoList {
    directory: Utf8PathBuf,
}

impl TodoList {
    /// Lists that are written to `<run id>.json` in `directory`, which no worktree should hold.
    pub fn new(directory: impl Into<Utf8PathBuf>) -> Self {
        Self { directory: directory.into() }
    }
}

#[async_trait]
impl Projection for TodoList {
    fn name(&self) -> &str {
        "todo list"
    }

    async fn project(&self, run: &Run, _: &[Event]) -> Result<(), PortError> {
        let path = self.directory.join(format!("{}.json", run.id()));
        let writing = format!("write {path}");
        let json = serde_json::to_vec_pretty(&Todo::list(run)).doing(&writing)?;
        create_private_dir(&self.directory, Flush::No).doing(&writing)?;
        write_atomic(&path, json, Flush::No).doing(&writing)
    }
}
