//! Turning the plans that other tools write into valid ones, by the smallest edit.
//!
//! Each step reads the [`Draft`] with the parser's own passes and revises some of its lines:
//! [`fences`] settles what is code, [`marks`] what is a box, [`find`] seeks the work in the
//! [`outline`], and [`layout`] gives it headings.

mod dependencies;
mod draft;
mod fences;
mod find;
mod groups;
mod label;
mod layout;
mod marks;
mod outline;
mod title;
mod topic;

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

use super::diagnostic::summary;
use super::{Contents, Diagnostic, Plan, parse};
use draft::{Draft, Page};
use outline::Section;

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

/// The smallest edit of `source` that is a valid plan. A valid plan comes back unchanged.
///
/// It reads plans with task headings of any level and numbering, lists of boxes in phases or
/// numbered groups, and plain checklists, in time proportional to their size. No line, box or
/// tick is removed.
///
/// ```
/// let imported = plan_exec_core::plan::import("## Setup\n\n- [x] Add the crate\n")?;
///
/// assert_eq!(imported.plan.source(), "## Setup\n\n### Task 1: Setup\n\n- [x] Add the crate\n");
/// assert_eq!(imported.changes[0].to_string(), "line 1: added a heading for task 1");
/// # Ok::<(), plan_exec_core::plan::NotImportable>(())
/// ```
///
/// # Errors
///
/// [`NotImportable`] names the cause and the cure.
pub fn import(source: &str) -> Result<Imported, NotImportable> {
    let contents = parse::read(source).map_err(NotImportable::PastLimit)?;
    if contents.is_valid() {
        return Ok(Imported { plan: Plan::new(source, contents), changes: Vec::new() });
    }
    match convert(source) {
        Ok((plan, draft)) => Ok(Imported { plan, changes: draft.into_changes() }),
        Err(NotImportable::NeedsAuthor(mut faults)) => {
            // A message may name further lines, which are right only as first reported.
            for fault in &mut faults {
                let on_line = contents.diagnostics.partition_point(|it| it.line < fault.line);
                let mut firsts =
                    contents.diagnostics[on_line..].iter().take_while(|it| it.line == fault.line);
                if let Some(first) = firsts.find(|first| first.cure == fault.cure) {
                    fault.message.clone_from(&first.message);
                }
            }
            Err(NotImportable::NeedsAuthor(faults))
        }
        Err(other) => Err(other),
    }
}

/// Warns of each phase or step of a valid plan that no task holds, and so would never run.
pub(super) fn warn_of_stranded_work(source: &str, contents: &mut Contents) {
    if contents.outside.is_empty() {
        return;
    }
    let Ok(page) = Page::of(source) else { return };
    let blocks = page.blocks();
    let root = Section::root(&blocks);
    let span = contents.task_span();
    for task in find::work(&root, &blocks).tasks {
        let mut boxes = blocks[task.blocks].iter().filter(|block| block.is_box());
        if let Some(first) = boxes.next().filter(|first| !span.contains(&first.line.start)) {
            contents.diagnostics.push(first.line.warning(
                "this list looks like work, but is in no task and will not be run",
                "if it is work, put a `### Task N: Title` heading before it",
            ));
        }
    }
    contents.diagnostics.sort_by_key(|diagnostic| diagnostic.line);
}

/// Says of each diagnostic of `source`, which is not valid, whether [`import`] cures it.
pub(super) fn flag_importable(source: &str, diagnostics: &mut [Diagnostic]) {
    let Ok((plan, draft)) = convert(source) else { return };
    let warned: BTreeSet<usize> =
        plan.warnings().iter().map(|warning| draft.origin(warning.line)).collect();
    for diagnostic in diagnostics {
        diagnostic.importable = diagnostic.is_error() || !warned.contains(&diagnostic.line);
    }
}

fn convert(source: &str) -> Result<(Plan, Draft<'_>), NotImportable> {
    let mut draft = Draft::new(source);
    draft.revise(&[&fences::mend, &marks::mend_typos, &layout::lay_out])?;
    let mut contents = draft.read()?;
    if !contents.is_valid() && !contents.tasks.is_empty() {
        let tasks = &contents.tasks;
        draft.revise(&[&|page, revision| layout::dismiss_look_alikes(page, tasks, revision)])?;
        contents = draft.read()?;
    }
    if contents.is_valid() {
        return Ok((Plan::new(draft.text(), contents), draft));
    }
    // A fault of the whole text points at nothing, and the only one left is "no task".
    let errors = contents.diagnostics.into_iter().filter(|it| it.is_error() && !it.span.is_empty());
    let faults = draft.in_source(errors);
    Err(if faults.is_empty() { NotImportable::NoWork } else { NotImportable::NeedsAuthor(faults) })
}
