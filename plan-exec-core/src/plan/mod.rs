//! Plans: reading them, ticking them, and judging what an agent made of one.
//!
//! A [`Plan`] owns its source and never reformats it: a tick changes one byte. Anything that
//! looks like work is read as work, listed as [outside](Plan::outside), or named in a
//! [`Diagnostic`].
//!
//! ```
//! use plan_exec_core::plan::{EditRules, Plan, TaskNumber};
//!
//! let plan = Plan::parse("### Task 1: Greet\n- [ ] Say hello\n### Task 2: Leave\n- [ ] Wave\n")?;
//!
//! // The worker on task 1 ticks everything in sight.
//! let edited = plan.source().replace("[ ]", "[x]");
//! let rules = EditRules { task: Some(TaskNumber::FIRST), strict: false, scripts_frozen: false };
//! let edit = plan.compare(&edited, rules)?;
//!
//! assert!(edit.open.is_empty());
//! assert_eq!(edit.restored_boxes, 1);
//! assert!(!edit.plan.tasks()[1].items[0].checked);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod adopt;
mod compare;
mod diagnostic;
mod diff;
mod excuse;
mod import;
mod manual;
mod pairing;
mod parse;
mod task;
mod text;

use std::ops::Range;
use std::sync::Arc;

pub use adopt::OwnTicks;
pub use compare::{Edit, EditRules, Tampering};
pub use diagnostic::{Diagnostic, InvalidPlan, Severity};
pub use import::{ImportChange, Imported, NotImportable, import};
pub use manual::ManualStep;
pub use task::{Dependencies, Item, Task, TaskNumber};

/// The size of the largest plan, in bytes.
pub const MAX_BYTES: usize = 2 * 1024 * 1024;
/// The most tasks that a plan may have.
pub const MAX_TASKS: usize = 1_000;
/// How deep lists and quotes may nest.
pub const MAX_NESTING: usize = 32;

/// A valid plan, with its source. Clones share their data.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Plan {
    source: Arc<str>,
    contents: Arc<Contents>,
}

/// All that could be read from a text, valid or not.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
struct Contents {
    title: Option<String>,
    tasks: Vec<Task>,
    checks: Vec<String>,
    outside: Vec<Item>,
    diagnostics: Vec<Diagnostic>,
}

impl Contents {
    fn is_valid(&self) -> bool {
        !self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// The bytes from the first task's heading to the end of the last task.
    fn task_span(&self) -> Range<usize> {
        match (self.tasks.first(), self.tasks.last()) {
            (Some(first), Some(last)) => first.span.start..last.span.end,
            _ => 0..0,
        }
    }
}

impl Plan {
    /// Reads a plan, in time proportional to its size.
    ///
    /// # Errors
    ///
    /// [`InvalidPlan`] holds every fault. A text past a limit gets that one fault alone.
    pub fn parse(source: &str) -> Result<Self, InvalidPlan> {
        let contents = match parse::read(source) {
            Ok(contents) if contents.is_valid() => return Ok(Self::new(source, contents)),
            Ok(mut contents) => {
                import::flag_importable(source, &mut contents.diagnostics);
                contents
            }
            Err(limit) => Contents { diagnostics: vec![limit], ..Contents::default() },
        };
        Err(InvalidPlan::new(contents))
    }

    /// The plan for `source`, in whose `contents` the parser found no error.
    fn new(source: &str, mut contents: Contents) -> Self {
        import::warn_of_stranded_work(source, &mut contents);
        Self { source: source.into(), contents: Arc::new(contents) }
    }

    /// The text of the plan, byte for byte.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The first `#` heading before the tasks.
    pub fn title(&self) -> Option<&str> {
        self.contents.title.as_deref()
    }

    /// The tasks, numbered from 1 without a gap. There is at least one.
    pub fn tasks(&self) -> &[Task] {
        &self.contents.tasks
    }

    /// The task with this number.
    pub fn task(&self, number: TaskNumber) -> Option<&Task> {
        self.tasks().get(number.index())
    }

    /// The validation commands. Each is run as one `sh -e` script.
    pub fn checks(&self) -> &[String] {
        &self.contents.checks
    }

    /// The boxes that belong to no task. They are never work.
    pub fn outside(&self) -> &[Item] {
        &self.contents.outside
    }

    /// What may not mean what its author thinks, such as a command that is not run.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.contents.diagnostics
    }

    /// The text before the first task, without a byte-order mark.
    pub fn preamble(&self) -> &str {
        self.source[..self.contents.task_span().start].trim_start_matches('\u{feff}')
    }

    /// The heading and text of the task that has the number of `task`; empty if there is none.
    pub fn section(&self, task: &Task) -> &str {
        self.task(task.number).map_or("", |task| &self.source[task.span.clone()])
    }

    /// The text from the first `#` or `##` heading after the last task.
    pub fn postscript(&self) -> &str {
        &self.source[self.contents.task_span().end..]
    }

    /// This plan with `item` ticked, which changes the byte at [`Item::tick_offset`].
    ///
    /// `item` comes from this plan, or from one that differs from it only in ticks.
    #[must_use]
    pub fn ticked(&self, item: &Item) -> Self {
        self.with_boxes([(item, true)])
    }

    /// Every box, those of the tasks first.
    fn boxes(&self) -> impl Iterator<Item = &Item> {
        self.tasks().iter().flat_map(|task| &task.items).chain(self.outside())
    }

    /// This plan with each of these boxes ticked or cleared.
    fn with_boxes<'a>(&self, boxes: impl IntoIterator<Item = (&'a Item, bool)>) -> Self {
        let mut source = String::from(self.source());
        for (item, checked) in boxes {
            let offset = item.tick_offset;
            if self.has_box_at(offset) && is_tick(source.as_bytes()[offset]) != checked {
                source.replace_range(offset..=offset, if checked { "x" } else { " " });
            }
        }
        self.with_marks_of(&source)
    }

    fn has_box_at(&self, offset: usize) -> bool {
        let task = self.tasks().partition_point(|task| task.span.end <= offset);
        let items = self.tasks().get(task).map_or(&[][..], |task| &task.items);
        [items, self.outside()]
            .iter()
            .any(|items| items.binary_search_by_key(&offset, Item::tick_offset).is_ok())
    }

    /// The plan for `source`, which differs from ours at most in the marks of its boxes. No mark
    /// changes how anything else is read, so nothing is parsed again.
    fn with_marks_of(&self, source: &str) -> Self {
        if source == self.source() {
            return self.clone();
        }
        let mut contents = Contents::clone(&self.contents);
        let in_tasks = contents.tasks.iter_mut().flat_map(|task| &mut task.items);
        for item in in_tasks.chain(&mut contents.outside) {
            item.checked = is_tick(source.as_bytes()[item.tick_offset]);
        }
        Self { source: source.into(), contents: Arc::new(contents) }
    }
}

fn is_tick(mark: u8) -> bool {
    mark.eq_ignore_ascii_case(&b'x')
}
