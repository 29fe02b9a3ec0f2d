//! The boxes of a part of the plan, each with what is indented under it.

use super::block::{Block, Kind, Text, checkbox};
use super::checkbox::NearBox;
use super::line::Line;
use super::roles::{Part, Role};
use super::scan::{Content, Row, is_work};
use crate::plan::{Diagnostic, Item};

/// Reads the boxes of `blocks`. A fault is an error if they are `work`.
pub(super) fn items(blocks: &[Block<'_>], work: bool, found: &mut Vec<Diagnostic>) -> Vec<Item> {
    let mut items: Vec<Item> = Vec::new();
    // The index and first line of each item that is still open, outermost first.
    let mut open: Vec<(usize, &Line<'_>)> = Vec::new();
    for block in blocks {
        let line = block.line;
        open.truncate(open.partition_point(|(_, item)| item.indent < line.indent));
        let parent = open.last().filter(|(_, item)| item.quotes == line.quotes);
        let parent = parent.map(|&(index, _)| &mut items[index]);
        match (&block.kind, parent) {
            (Kind::Text(Text { checkbox: Some(checkbox), text, end }), _) => {
                if text.is_empty() {
                    let cure = "say what is to be done, or delete the line";
                    found.push(line.error("this box has no text", cure).error_if(work));
                }
                open.push((items.len(), line));
                items.push(Item {
                    text: text.clone(),
                    checked: checkbox.checked,
                    line: line.number,
                    script: None,
                    notes: Vec::new(),
                    tick_offset: checkbox.offset,
                    text_end: *end,
                });
            }
            (Kind::Text(note), Some(parent)) => parent.notes.push(note.text.clone()),
            (Kind::Fence(fence), Some(parent)) if fence.is_shell() => {
                parent.script.get_or_insert_default().push_str(&fence.code);
            }
            _ => {}
        }
    }
    items
}

/// The diagnostic for a row that looks like work and is not read as such.
pub(super) fn stray(row: &Row<'_>, role: Role, in_task: bool) -> Option<Diagnostic> {
    let Row { line, content: Content::Markdown, .. } = row else { return None };
    if role.part == Part::IndentedCode {
        let message = "this line is indented so far that it is code, and is not read";
        let cure = "indent it less if it is work, or fence it if it is an example";
        return is_work(line).then(|| line.warning(message, cure));
    }
    if line.body.starts_with('\u{1b}') {
        let message = "this line begins with a terminal's colour code, so it is read as prose";
        return Some(line.warning(message, "remove the code"));
    }
    if checkbox(line, role).is_some() {
        return None;
    }
    Some(match NearBox::of(line)? {
        NearBox::Mistyped => {
            let cure = "write `[ ]` or `[x]`, with a plain space inside the first and after both";
            line.error("this is not a checkbox", cure).error_if(in_task)
        }
        NearBox::Unbulleted => {
            // Inside an item, a sentence may happen to wrap before "[ ]".
            let may_be_prose = role.part == Part::Wrapped && line.indent > 0;
            let fault = line.error("this box has no bullet", "begin the line with `- [ ]`");
            fault.error_if(in_task && !may_be_prose)
        }
        NearBox::Misplaced => line.warning(
            "a box in this place is not read",
            "if it is work, give it a line that begins with `- [ ]`",
        ),
    })
}
