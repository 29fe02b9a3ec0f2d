//! Turning the plans that other tools write into valid ones, by the smallest edit.

use std::fmt;

use serde::Serialize;

use super::{Diagnostic, InvalidPlan, Plan, parse};

/// A plan made by [`import`], and how it differs from its source.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Imported {
    /// The valid plan.
    pub plan: Plan,
    /// What was changed, in the order of the lines. Empty if the plan is the source.
    pub changes: Vec<ImportChange>,
}

/// One edit that [`import`] made.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ImportChange {
    /// The line of the source, counted from 1.
    pub line: usize,
    /// What was done there, in one line with no control character.
    pub what: String,
}

impl fmt::Display for ImportChange {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "line {}: {}", self.line, self.what)
    }
}

/// Why [`import`] cannot make a plan of a text.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum NotImportable {
    /// It has no task, no step and no box that is work.
    #[error(
        "the text holds no work; add a `### Task 1: Title` heading, or a list of `- [ ]` items"
    )]
    NoWork,
    /// It is past a limit, or the plan made of it would be.
    #[error("{0}")]
    PastLimit(Diagnostic),
    /// It has faults whose cure depends on what the author meant. Lines and spans are the source's.
    #[error("{}", summary(.0))]
    NeedsAuthor(Vec<Diagnostic>),
}

impl NotImportable {
    /// The faults to show, each with its line in the source. Empty for [`Self::NoWork`].
    pub fn diagnostics(&self) -> &[Diagnostic] {
        match self {
            Self::NoWork => &[],
            Self::PastLimit(limit) => std::slice::from_ref(limit),
            Self::NeedsAuthor(faults) => faults,
        }
    }
}

fn summary(faults: &[Diagnostic]) -> String {
    match faults {
        [] => String::new(),
        [only] => only.to_string(),
        [first, rest @ ..] => format!("{first} (and {} more)", rest.len()),
    }
}

/// The smallest edit of `source` that is a valid plan. A valid plan comes back unchanged.
///
/// # Errors
///
/// [`NotImportable`] names the cause and the cure.
pub fn import(source: &str) -> Result<Imported, NotImportable> {
    let invalid = match Plan::parse(source) {
        Ok(plan) => return Ok(Imported { plan, changes: Vec::new() }),
        Err(invalid) => invalid,
    };
    if invalid.tasks().is_empty() && invalid.outside().is_empty() {
        return Err(NotImportable::NoWork);
    }
    let (text, changes) = with_sound_tasks(source, &invalid);
    let plan = Plan::parse(&text)
        .map_err(|_| NotImportable::NeedsAuthor(invalid.errors().cloned().collect()))?;
    Ok(Imported { plan, changes })
}

/// `source` with each task numbered in turn and given a box if it has none.
fn with_sound_tasks(source: &str, invalid: &InvalidPlan) -> (String, Vec<ImportChange>) {
    let (mut text, mut changes, mut copied) = (String::new(), Vec::new(), 0);
    let mut tasks = (1..).zip(invalid.tasks()).peekable();
    for line in parse::lines(source) {
        let Some((number, task)) = tasks.next_if(|(_, task)| task.span.start == line.start) else {
            continue;
        };
        let mut heading = format!("### Task {number}: {}", task.title);
        if task.items.is_empty() {
            heading += &format!("\n\n- [ ] {}", task.title);
        }
        if heading != line.text {
            changes
                .push(ImportChange { line: task.line, what: format!("made this task {number}") });
        }
        text.extend([&source[copied..line.start], &heading]);
        copied = line.start + line.text.len();
    }
    (text + &source[copied..], changes)
}
