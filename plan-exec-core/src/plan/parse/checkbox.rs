//! Checkboxes, and what was meant as one.

use super::line::{Line, is_space, strip_bullet};
use crate::plan::is_tick;
use crate::plan::text::split_run;

/// What word processors make of a bullet.
const TYPESET_BULLETS: [char; 5] = ['•', '◦', '·', '–', '—'];
/// The letters that people tick with, Cyrillic ones included. Others are labels, such as `[P]`.
const TICK_LETTERS: &str = "xXvVoOхХｘ";

/// A box that one byte can tick.
#[derive(Debug, Clone, Copy)]
pub(in crate::plan) struct Checkbox<'a> {
    pub(in crate::plan) checked: bool,
    /// The position in the source of the byte between the brackets.
    pub(in crate::plan) offset: usize,
    /// The rest of the line.
    pub(super) text: &'a str,
}

impl<'a> Checkbox<'a> {
    /// The box after the bullet of `line`. Unlike Markdown, this needs no space around the box.
    pub(in crate::plan) fn of(line: &Line<'a>) -> Option<Self> {
        Self::at(line, after_bullet(line)?)
    }

    /// The box that `tail`, the end of `line`, begins with.
    pub(super) fn at(line: &Line<'a>, tail: &'a str) -> Option<Self> {
        let &[b'[', mark @ (b' ' | b'x' | b'X'), b']', ..] = tail.as_bytes() else { return None };
        let text = &tail[3..];
        let is_link = text.starts_with(['(', '[']);
        (!is_link).then(|| Self { checked: is_tick(mark), offset: line.offset_of(tail) + 1, text })
    }
}

/// Something that is no [`Checkbox`] and may have been meant as one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::plan) enum NearBox {
    /// A bullet and `[]`, `[~]`, `[ x]`, `☐` or the like.
    Mistyped,
    /// An open box with no bullet.
    Unbulleted,
    /// A ticked box with no bullet, or any box in a table, a heading or struck-out text.
    Misplaced,
}

impl NearBox {
    /// What `line`, which has no proper box, has instead.
    pub(in crate::plan) fn of(line: &Line<'_>) -> Option<Self> {
        let is_box = |text: &str| text.starts_with("[ ]") || resembles_box(text);
        let bulleted = after_bullet(line);
        let text = bulleted.unwrap_or(line.body);
        let (decoration, text) = split_run(text, |c| "*_\\~#".contains(c) || is_space(c));
        if text.starts_with('|') {
            let mut cells = text.split('|').map(|cell| cell.trim_start_matches([' ', '-']));
            cells.any(|cell| cell.starts_with("[ ]")).then_some(Self::Misplaced)
        } else if !is_box(text) {
            None
        } else if decoration.contains(['~', '#']) {
            Some(Self::Misplaced)
        } else if bulleted.is_some() {
            Some(Self::Mistyped)
        } else if text.starts_with("[ ]") || text.starts_with('☐') {
            Some(Self::Unbulleted)
        } else {
            Checkbox::at(line, text).map(|_| Self::Misplaced)
        }
    }
}

fn after_bullet<'a>(line: &Line<'a>) -> Option<&'a str> {
    let glued = strip_bullet(line.body).or_else(|| line.body.strip_prefix(TYPESET_BULLETS));
    glued.map(|rest| rest.trim_start_matches(is_space)).or((line.bullets > 0).then_some(line.body))
}

/// Whether `text` begins with brackets around at most one mark. Links (`[x](url)`), citations
/// (`[1]`) and types (`[]byte`) do not count.
fn resembles_box(text: &str) -> bool {
    if text.starts_with(['☐', '☑', '☒']) {
        return true;
    }
    let brackets = text.strip_prefix(['[', '［', '【']);
    let Some((inside, after)) = brackets.and_then(|rest| rest.split_once([']', '］', '】']))
    else {
        return false;
    };
    let mut marks = inside.chars().filter(|&c| !is_space(c) && !matches!(c, '\\' | '\u{fe0f}'));
    let is_mark = |c: char| !c.is_alphanumeric() || TICK_LETTERS.contains(c);
    let stands_alone = after.chars().next().is_none_or(|c| is_space(c) || c == '*');
    match (marks.next(), marks.next()) {
        (None, _) => stands_alone || !inside.is_empty(),
        (Some(mark), None) => stands_alone && is_mark(mark),
        _ => false,
    }
}
