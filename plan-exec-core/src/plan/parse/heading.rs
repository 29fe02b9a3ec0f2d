//! The headings that mean something: tasks, their look-alikes, and the validation commands.

use super::line::{is_space, plain};
use crate::plan::text::{EMPHASIS, split_run, strip_colon, strip_word, undecorated};

const KEYWORDS: [&str; 2] = ["task", "iteration"];
const NUMBER_WORDS: [&str; 10] =
    ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];

/// The level and text of a line that begins with `#`, even if no space follows.
pub(in crate::plan) fn split_hashes(body: &str) -> Option<(usize, &str)> {
    let (hashes, text) = split_run(body, |c| c == '#');
    let text = text.trim_matches(is_space);
    let unclosed = text.trim_end_matches('#');
    let text = if unclosed.ends_with(is_space) { unclosed.trim_end() } else { text };
    (!hashes.is_empty()).then_some((hashes.len(), text))
}

/// Whether a heading with this text announces the validation commands.
pub(in crate::plan) fn is_validation(text: &str) -> bool {
    let rest = strip_word(from_first_word(text), "validation");
    let rest = rest.and_then(|rest| strip_word(rest.trim_start(), "command"));
    rest.map(|rest| undecorated(rest.trim_start_matches(['s', 'S'])))
        .is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
}

/// The text of a heading that begins like a task's.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(in crate::plan) struct TaskLabel<'a> {
    /// The symbols and emphasis before the name.
    pub(in crate::plan) decoration: &'a str,
    /// The keyword and the id, as written.
    pub(in crate::plan) name: &'a str,
    pub(in crate::plan) id: &'a str,
    /// The id, if it is a plain number.
    pub(in crate::plan) number: Option<u32>,
    pub(super) separator: Separator,
    pub(in crate::plan) title: String,
    pub(super) is_struck_out: bool,
    /// Whether this could also be an ordinary heading, such as "Task 2 notes" or "Tasks 1-3".
    pub(in crate::plan) is_doubtful: bool,
}

/// What stands between a task's id and its title.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Separator {
    Colon,
    /// A dash, a full stop or a bracket.
    Other,
    None,
}

impl<'a> TaskLabel<'a> {
    /// Reads `Task ID: Title` and its near misses, but not "Tasks" or "Task list".
    pub(in crate::plan) fn read(text: &'a str) -> Option<Self> {
        let words = from_first_word(text);
        let decoration = &text[..text.len() - words.len()];
        let rest = KEYWORDS.iter().find_map(|keyword| strip_word(words, keyword))?;
        let plural = rest.strip_prefix('s');
        let rest = plural.unwrap_or(rest);
        if rest.starts_with(char::is_alphabetic) {
            return None;
        }

        let rest = rest.trim_start_matches(|c| is_space(c) || "#-_*".contains(c));
        let (id, _) = split_run(rest, |c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-'));
        let id = id.trim_end_matches(['.', '-']);
        let (separator, title) = split_separator(&rest[id.len()..]);
        let is_numeric = id.starts_with(|c: char| c.is_ascii_digit());
        let is_label = match id {
            "" => plural.is_none() && separator == Separator::Colon,
            _ => is_numeric || (separator != Separator::None && is_ordinal(id)),
        };
        let emphasis = &decoration[decoration.trim_end_matches(EMPHASIS).len()..];
        is_label.then(|| Self {
            decoration,
            name: words[..words.len() - rest.len() + id.len()].trim_end(),
            id,
            number: id.parse().ok().filter(|_| plural.is_none()),
            separator,
            title: without_emphasis(title, emphasis),
            is_struck_out: decoration.contains("~~"),
            is_doubtful: plural.is_some() || id.is_empty() || separator == Separator::None,
        })
    }

    /// Whether this is how task `number` begins, given a heading of the right level.
    pub(in crate::plan) fn is_sound_for(&self, number: u32) -> bool {
        self.number == Some(number)
            && self.separator == Separator::Colon
            && !self.is_struck_out
            && !self.title.is_empty()
    }
}

/// `text` without the emphasis, symbols or ticked box before its first word.
fn from_first_word(text: &str) -> &str {
    let text = strip_word(text, "[x]").unwrap_or(text);
    text.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '`')
}

fn split_separator(text: &str) -> (Separator, &str) {
    if let Some(title) = strip_colon(text) {
        return (Separator::Colon, title);
    }
    let text = text.trim_start_matches(EMPHASIS).trim_start();
    match text.strip_prefix(['-', '–', '—', '.', ')', ']']) {
        Some(title) => (Separator::Other, title),
        None => (Separator::None, text),
    }
}

/// Whether `id` counts without a leading digit: `A`, `B2`, `N-1`, `IV`, `two`.
fn is_ordinal(id: &str) -> bool {
    let (letters, rest) = split_run(id, |c| c.is_ascii_alphabetic());
    (letters.len() == 1 && !rest.contains(char::is_alphabetic))
        || id.chars().all(|c| "IVX".contains(c))
        || NUMBER_WORDS.iter().any(|word| word.eq_ignore_ascii_case(id))
}

/// `title` without the end of the `open` emphasis that began before it, or emphasis all around it.
pub(super) fn without_emphasis(title: &str, open: &str) -> String {
    let title = title.strip_prefix(open).or_else(|| title.strip_suffix(open)).map_or_else(
        || if open == "**" { title.replacen(open, "", 1) } else { title.to_owned() },
        str::to_owned,
    );
    let title = plain(&title);
    let bold = title.strip_circumfix("**", "**");
    bold.filter(|inside| !inside.contains("**")).unwrap_or(&title).to_owned()
}
