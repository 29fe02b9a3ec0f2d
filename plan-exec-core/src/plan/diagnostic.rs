//! What is wrong with a plan, where, and how to cure it.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Contents, Item, Task};

/// Whether a [`Diagnostic`] stops a plan from running.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// The plan is refused.
    Error,
    /// The plan runs, but perhaps not as its author meant.
    Warning,
}

impl fmt::Display for Severity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
        })
    }
}

/// One fault or doubt. Its texts are single lines with no control character.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Diagnostic {
    /// Whether the plan is refused.
    pub severity: Severity,
    /// The line, counted from 1.
    pub line: usize,
    /// The bytes to point at, within that line. Empty for a fault of the whole text.
    pub span: Range<usize>,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub cure: String,
    /// Whether [`import`](super::import()) gives a valid plan that is free of it.
    pub importable: bool,
}

impl Diagnostic {
    /// An error about the text as a whole.
    pub(super) fn of_plan(message: impl Into<String>, cure: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            line: 1,
            span: 0..0,
            message: message.into(),
            cure: cure.into(),
            importable: false,
        }
    }

    /// This error, reduced to a warning unless `serious`.
    pub(super) fn error_if(self, serious: bool) -> Self {
        Self { severity: if serious { Severity::Error } else { Severity::Warning }, ..self }
    }

    pub(super) fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "line {}: {}; {}", self.line, self.message, self.cure)
    }
}

/// A text that cannot run as a plan, with as much of it as could be read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InvalidPlan(Box<Contents>);

impl InvalidPlan {
    pub(super) fn new(contents: Contents) -> Self {
        Self(Box::new(contents))
    }

    /// Every error and warning, in the order of their lines. At least one is an error.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0.diagnostics
    }

    /// The diagnostics that are errors.
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics().iter().filter(|diagnostic| diagnostic.is_error())
    }

    /// The tasks, those with a faulty heading included. Numbers may repeat or leave gaps.
    pub fn tasks(&self) -> &[Task] {
        &self.0.tasks
    }

    /// The validation commands.
    pub fn checks(&self) -> &[String] {
        &self.0.checks
    }

    /// The boxes that belong to no task.
    pub fn outside(&self) -> &[Item] {
        &self.0.outside
    }
}

impl fmt::Display for InvalidPlan {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&summary(self.errors()))
    }
}

/// The first of `faults`, and how many more there are.
pub(super) fn summary<'a>(faults: impl IntoIterator<Item = &'a Diagnostic>) -> String {
    let mut faults = faults.into_iter();
    let first = faults.next().map_or_default(Diagnostic::to_string);
    match faults.count() {
        0 => first,
        more => format!("{first} (and {more} more)"),
    }
}

impl std::error::Error for InvalidPlan {}
