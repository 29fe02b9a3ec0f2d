//! Tasks and their items.

use std::fmt;
use std::num::NonZeroU32;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::manual;

/// The number of a task in its plan, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct TaskNumber(NonZeroU32);

impl TaskNumber {
    /// Task 1.
    pub const FIRST: Self = Self(NonZeroU32::MIN);

    /// The task with this number, unless it is 0.
    pub fn new(number: u32) -> Option<Self> {
        NonZeroU32::new(number).map(Self)
    }

    /// The number as the heading shows it.
    pub const fn get(self) -> u32 {
        self.0.get()
    }

    /// The task's position in [`Plan::tasks`](super::Plan::tasks), counted from 0.
    pub const fn index(self) -> usize {
        self.get() as usize - 1
    }

    /// The number that follows this one.
    #[must_use]
    pub const fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }
}

impl fmt::Display for TaskNumber {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// A `### Task N: Title` section: the work of one agent, and one commit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Task {
    /// The number in the heading.
    pub number: TaskNumber,
    /// The text after the heading's colon.
    pub title: String,
    /// The line of the heading, counted from 1.
    pub line: usize,
    /// Every box of the section, nested ones included, in order.
    pub items: Vec<Item>,
    /// The `Depends on:` setting.
    pub depends_on: Dependencies,
    /// The `Profile:` setting.
    pub profile: Option<String>,
    /// `Checks: deferred`: the task ends red on purpose, and the next task's gate covers it.
    pub checks_deferred: bool,
    pub(super) span: Range<usize>,
}

impl Task {
    /// The items that are not ticked and, unless `strict`, not marked `MANUAL: reason`.
    pub fn open_items(&self, strict: bool) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(move |item| item.is_open(strict))
    }
}

/// The tasks that must be done before a task starts.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Dependencies {
    /// Every task with a lower number.
    #[default]
    AllEarlier,
    /// These earlier tasks, in ascending order. Empty for `Depends on: none`.
    Only(Vec<TaskNumber>),
}

/// A checkbox and its text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Item {
    /// The Markdown after the box, with wrapped lines joined.
    pub text: String,
    /// Whether the box is ticked.
    pub checked: bool,
    /// The line of the box, counted from 1.
    pub line: usize,
    /// The item's own `sh`, `bash` and `shell` blocks, joined and dedented, with LF line endings.
    pub script: Option<String>,
    /// The paragraphs and plain bullets inside the item.
    pub(super) notes: Vec<String>,
    pub(super) tick_offset: usize,
    /// Where `text` ends in the source.
    pub(super) text_end: usize,
}

impl Item {
    /// The position in the source of the byte between the brackets.
    pub fn tick_offset(&self) -> usize {
        self.tick_offset
    }

    /// The reason given after `MANUAL:`, in the item's text or at the start of a note inside it.
    pub fn manual_reason(&self) -> Option<&str> {
        manual::mark(self).map(|mark| mark.reason)
    }

    pub(super) fn is_open(&self, strict: bool) -> bool {
        !self.checked && (strict || self.manual_reason().is_none())
    }
}
