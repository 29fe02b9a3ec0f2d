//! Dividing a list into tasks that are neither one small item nor too much for one agent.

use std::ops::Range;

use super::label::{Label, Rank};
use super::marks::is_item;
use super::outline::{item_label, names_task, text_of};
use crate::plan::parse::{Block, CODE_INDENT};

/// A section with more boxes than this is divided.
pub(super) const MAX_ITEMS: usize = 16;
/// The number of boxes that the parts then aim for.
const PART_ITEMS: usize = 10;

/// An outermost list item with all that belongs to it, up to the next one.
pub(super) struct Entry<'a> {
    pub(super) blocks: Range<usize>,
    pub(super) text: &'a str,
    pub(super) label: Option<Label<'a>>,
    items: usize,
    /// Whether anything is listed under it.
    has_details: bool,
}

/// The entries among `range` of `blocks`. A box `2.1` belongs to a box `2` before it, indented or
/// not.
pub(super) fn entries<'a>(blocks: &'a [Block<'_>], range: Range<usize>) -> Vec<Entry<'a>> {
    let mut entries: Vec<Entry<'a>> = Vec::new();
    for index in range {
        let block = &blocks[index];
        let label = item_label(block);
        let is_inside = |entry: &Entry<'_>| {
            block.line.indent > blocks[entry.blocks.start].line.indent + 1
                || label.zip(entry.label).is_some_and(|(part, whole)| part.is_part_of(&whole))
        };
        if may_begin_task(block) && !entries.last().is_some_and(is_inside) {
            let text = text_of(block).unwrap_or_default();
            entries.push(Entry { blocks: index..index, text, label, items: 0, has_details: false });
        }
        if let Some(entry) = entries.last_mut() {
            entry.has_details |= block.role.in_list && !entry.blocks.is_empty();
            entry.items += usize::from(is_item(block));
            entry.blocks.end = index + 1;
        }
    }
    entries
}

/// Whether `block` is a list item that a heading before it would not turn into code.
fn may_begin_task(block: &Block<'_>) -> bool {
    (block.line.bullets > 0 || is_item(block)) && block.line.indent < CODE_INDENT
}

/// Whether most of `entries` are described at some length, so that each is work for one agent.
pub(super) fn are_detailed(entries: &[Entry<'_>]) -> bool {
    2 * entries.iter().filter(|entry| entry.has_details).count() > entries.len()
}

/// The entries with boxes in `range`, if they are tasks in their own right: numbered 1, 2, 3, and
/// each with details or subtasks.
pub(super) fn numbered_tasks<'a>(
    blocks: &'a [Block<'_>],
    range: Range<usize>,
) -> Option<Vec<Entry<'a>>> {
    let mut entries = entries(blocks, range);
    entries.retain(|entry| entry.items > 0);
    // An id such as `T014` counts the small steps of a phase.
    let is_whole = |entry: &&Entry<'_>| {
        let is_counted = |label: Label<'_>| {
            label.rank == Rank::Number || names_task(&blocks[entry.blocks.start])
        };
        entry.label.is_some_and(|label| label.is_whole() && is_counted(label))
    };
    let are_numbered = 2 * entries.iter().filter(is_whole).count() > entries.len();
    (are_numbered && are_detailed(&entries)).then_some(entries)
}

/// `range` cut into parts of about equal size, if it has too many boxes for one task.
pub(super) fn parts(blocks: &[Block<'_>], range: Range<usize>) -> Vec<Range<usize>> {
    let items = |range: Range<usize>| blocks[range].iter().filter(|block| is_item(block)).count();
    let total = items(range.clone());
    if total <= MAX_ITEMS {
        return vec![range];
    }
    let share = total.div_ceil(total.div_ceil(PART_ITEMS));
    let cuts =
        entries(blocks, range.clone()).into_iter().filter(|it| it.items > 0).flat_map(|it| {
            // Subtasks stay with their parent, unless there are far too many.
            let Range { start, end } = it.blocks;
            let inner = start + 1..if it.items > 2 * MAX_ITEMS { end } else { start };
            let is_cut = |&index: &usize| may_begin_task(&blocks[index]) && is_item(&blocks[index]);
            std::iter::once(start).chain(inner.filter(is_cut))
        });

    let mut parts = Vec::new();
    let (mut start, mut counted, mut taken, mut left) = (range.start, range.start, 0, total);
    for cut in cuts {
        taken += items(counted..cut);
        counted = cut;
        if taken >= share && 3 * (left - taken) >= share {
            parts.push(start..cut);
            (start, left, taken) = (cut, left - taken, 0);
        }
    }
    parts.push(start..range.end);
    parts
}
