//! Titles for tasks that had none of their own.

use super::label::Rank;
use super::outline::Section;
use crate::plan::parse::plain;

/// The most characters that a title takes from its source.
const MAX_CHARS: usize = 100;
/// Enough for that many and their emphasis. One huge heading may name many tasks.
const MAX_BYTES: usize = 8 * MAX_CHARS;

/// The title of the task that is made of `section`. A number at its start would only be taken for
/// the task's own.
pub(super) fn of(section: &Section<'_>) -> String {
    let label = section.label.filter(|it| it.rank != Rank::Stage && !it.rest.is_empty());
    shortened(label.map_or(section.text, |label| label.rest))
}

/// `text` as a title: plain, and cut at a word if it is long.
pub(super) fn shortened(text: &str) -> String {
    let text = plain(&text[..text.floor_char_boundary(MAX_BYTES)].replace("**", ""));
    let text = text.trim_matches([' ', ':', '：', '*', '#']);
    let Some((limit, _)) = text.char_indices().nth(MAX_CHARS) else { return text.to_owned() };
    let start = &text[..limit];
    format!("{}…", start.rsplit_once(' ').map_or(start, |(words, _)| words))
}
