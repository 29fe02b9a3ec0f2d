//! Where the tasks are, and whether their headings are right.

use std::collections::BTreeSet;
use std::ops::Range;

use super::block::{Block, Heading, Kind};
use super::heading::{Separator, TaskLabel};
use super::line::Line;
use crate::plan::{Diagnostic, TaskNumber};

/// The level of a task's heading.
pub(in crate::plan) const TASK_LEVEL: usize = 3;

/// A task's place in the plan.
pub(super) struct Section {
    pub(super) number: TaskNumber,
    pub(super) title: String,
    /// Its blocks, the heading first.
    pub(super) blocks: Range<usize>,
}

/// Finds the tasks. A faulty heading begins a task too, so that one fault gives one error.
pub(super) fn sections(blocks: &[Block<'_>], found: &mut Vec<Diagnostic>) -> Vec<Section> {
    let labelled: Vec<(usize, Heading<'_>, TaskLabel<'_>)> = blocks
        .iter()
        .enumerate()
        .filter_map(|(index, block)| {
            let heading = block.heading()?;
            Some((index, heading, TaskLabel::read(heading.text)?))
        })
        .collect();
    let numbers: BTreeSet<u32> = labelled
        .iter()
        .filter_map(|(_, _, label)| label.number.filter(|_| !label.is_doubtful))
        .collect();
    found.extend(blocks.iter().filter_map(|block| unmarked_heading(block, &numbers)));

    let mut sections: Vec<Section> = Vec::new();
    let mut expected = TaskNumber::FIRST;
    for (index, heading, label) in labelled {
        if label.is_doubtful && is_ordinary(heading, &label, &blocks[index + 1..], &numbers) {
            continue;
        }
        let line = blocks[index].line;
        let number = label.number.and_then(TaskNumber::new).unwrap_or(expected);
        found.extend(form_fault(line, heading, &label, number));
        if let Some(written) = label.number {
            if written != expected.get() {
                let message = format!("expected task {expected}, found task {written}");
                let cure = "number the tasks from 1, in order, with no gap or repeat";
                found.push(line.error(message, cure));
            }
            expected = TaskNumber::new(written).map_or(expected, TaskNumber::next);
        }
        if let Some(previous) = sections.last_mut() {
            previous.blocks.end = index;
        }
        sections.push(Section { number, title: label.title, blocks: index..blocks.len() });
    }

    if let Some(Section { blocks: last, .. }) = sections.last_mut() {
        let ends_tasks = |&index: &usize| blocks[index].is_major_heading();
        last.end = last.clone().skip(1).find(ends_tasks).unwrap_or(last.end);
    }
    sections
}

/// Whether a doubtful heading only speaks of a task, given the blocks `below` it.
fn is_ordinary(
    heading: Heading<'_>,
    label: &TaskLabel<'_>,
    below: &[Block<'_>],
    numbers: &BTreeSet<u32>,
) -> bool {
    let has_boxes = below.iter().take_while(|block| block.heading().is_none()).any(Block::is_box);
    let is_unknown = label.number.is_some_and(|number| !numbers.contains(&number));
    let could_be_task = match heading.level {
        1 => false,
        TASK_LEVEL => has_boxes || is_unknown,
        2 => has_boxes && (is_unknown || label.number.is_none()),
        _ => has_boxes && is_unknown,
    };
    !could_be_task
}

fn form_fault(
    line: &Line<'_>,
    heading: Heading<'_>,
    label: &TaskLabel<'_>,
    number: TaskNumber,
) -> Option<Diagnostic> {
    let rewrite =
        |message: &str| Some(line.error(message, format!("write `### Task {number}: Title`")));
    if !heading.is_proper {
        let cure = "begin the line with `###` and a space, or fence it if it is an example";
        Some(line.error("this looks like a task, but is not a heading of the plan", cure))
    } else if label.is_struck_out {
        Some(line.error("this task is struck out", "delete the task, or the `~~` marks"))
    } else if label.number.is_none() {
        let cure = "write `### Task N: Title`, and number the tasks from 1";
        Some(line.error("this task's id is not a whole number", cure))
    } else if heading.level != TASK_LEVEL {
        rewrite(&format!("a task heading has level {TASK_LEVEL}, and this has {}", heading.level))
    } else if label.separator != Separator::Colon {
        rewrite("this task heading has no colon after its number")
    } else if label.title.is_empty() {
        Some(line.error("this task has no title", "add one after the colon"))
    } else {
        None
    }
}

/// The warning for a paragraph such as `**Task 3: Title**`, if no heading has that number.
fn unmarked_heading(block: &Block<'_>, numbers: &BTreeSet<u32>) -> Option<Diagnostic> {
    let is_paragraph = matches!(block.kind, Kind::Text(_)) && !block.role.in_list;
    let label = TaskLabel::read(block.line.body).filter(|_| is_paragraph && !block.is_box())?;
    let number = label.number.filter(|number| !label.is_doubtful && !numbers.contains(number))?;
    let cure = format!("if it is one, write `### Task {number}: Title`");
    Some(block.line.warning("this looks like a task, but is not a heading", cure))
}
