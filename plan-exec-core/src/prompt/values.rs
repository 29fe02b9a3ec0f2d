//! The variables of a template. Every template gets all of them, empty where they do not apply.

use serde::Serialize;

use crate::ports::Diff;
use crate::review::{Finding, Raised};

#[derive(Debug, Default, Serialize)]
pub(crate) struct Values<'a> {
    pub(crate) stage: &'a str,
    pub(crate) strict: bool,
    pub(crate) plan: Option<PlanValues<'a>>,
    pub(crate) task: Option<TaskValues<'a>>,
    pub(crate) checks: Vec<CheckOutput<'a>>,
    /// Why the last attempt or answer was not accepted.
    pub(crate) feedback: Option<String>,
    /// From the user.
    pub(crate) notes: &'a [String],
    /// The commit that `diff` starts from.
    pub(crate) since: &'a str,
    pub(crate) diff: Option<&'a Diff>,
    pub(crate) second_look: bool,
    pub(crate) findings: Vec<&'a Finding>,
    /// The last reply of the agent whose work is being read.
    pub(crate) report: &'a str,
    /// What a planner is to plan, and the version that it is to improve on.
    pub(crate) requirement: &'a str,
    pub(crate) draft: Option<&'a str>,
    /// What a panel told its judge.
    pub(crate) answers: Vec<Answer<'a>>,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct PlanValues<'a> {
    pub(crate) path: &'a str,
    /// The plan as started, unless it is too long to send.
    pub(crate) text: Option<String>,
    pub(crate) before: &'a str,
    pub(crate) after: &'a str,
    pub(crate) task_count: usize,
    /// The boxes that belong to no task.
    pub(crate) criteria: Vec<String>,
    /// What workers changed in it, ticks aside.
    pub(crate) edits: String,
    pub(crate) manual_steps: Vec<String>,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct TaskValues<'a> {
    pub(crate) number: u32,
    pub(crate) title: &'a str,
    pub(crate) section: &'a str,
    pub(crate) checks_deferred: bool,
}

#[derive(Debug, Serialize)]
pub(crate) struct CheckOutput<'a> {
    pub(crate) command: &'a str,
    /// Whether a change is rejected when it fails.
    pub(crate) gates: bool,
    pub(crate) passed: bool,
    pub(crate) output: &'a str,
}

#[derive(Debug, Serialize)]
pub(crate) struct Answer<'a> {
    pub(crate) findings: &'a [Raised],
}

impl Values<'_> {
    /// Values to try a template on before a run starts.
    pub(super) fn sample() -> Self {
        static DIFF: Diff = Diff {
            patch: String::new(),
            cut: false,
            files: Vec::new(),
            insertions: 0,
            deletions: 0,
        };
        Self {
            stage: "comprehensive",
            plan: Some(PlanValues::default()),
            task: Some(TaskValues::default()),
            diff: Some(&DIFF),
            ..Self::default()
        }
    }
}
