//! Making text from plans, agents and checks fit to show.

use std::borrow::Cow;
use std::time::Duration;

/// `text` with nothing left that a terminal would obey. Line breaks and tabs stay.
///
/// Colour codes, which checks print all the time, are dropped whole. Any other control character,
/// and the marks that reorder a line, are dropped alone, which leaves the rest as plain text.
pub fn printable(text: &str) -> Cow<'_, str> {
    fn is_obeyed(c: char) -> bool {
        (c.is_control() && !matches!(c, '\n' | '\t'))
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    }

    if !text.contains(is_obeyed) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("\x1b[") {
        shown.push_str(before);
        let last = after.trim_start_matches(|c| matches!(c, ' '..='?'));
        rest = last.trim_prefix(|c| matches!(c, '@'..='~'));
    }
    shown.push_str(rest);
    shown.retain(|c| !is_obeyed(c));
    Cow::Owned(shown)
}

/// [`printable`] text on one line, cut to about `max_bytes`.
pub fn one_line(text: &str, max_bytes: usize) -> String {
    head(&printable(text).split_whitespace().collect::<Vec<_>>().join(" "), max_bytes)
}

/// The first `max_bytes` or so of `text`, with a mark if there was more.
pub(crate) fn head(text: &str, max_bytes: usize) -> String {
    match text.split_at(text.floor_char_boundary(max_bytes)) {
        (whole, "") => whole.to_owned(),
        (start, _) => format!("{start}…"),
    }
}

/// The last `max_bytes` or so of some output, where its conclusion is, as [`printable`] text.
pub fn tail(text: &str, max_bytes: usize) -> String {
    let text = printable(text);
    let text = text.trim_matches('\n').trim_end();
    match text.len().checked_sub(max_bytes) {
        None | Some(0) => text.to_owned(),
        Some(excess) => format!("…{}", &text[text.ceil_char_boundary(excess)..]),
    }
}

/// `text` in a Markdown code fence that nothing inside it can close.
pub fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_matches('\n'))
}

/// A duration as people say it, to two units: `0.4s`, `12s`, `3m 5s`, `2h 10m`, `3d 4h`.
pub fn duration(duration: Duration) -> String {
    match duration.as_secs() {
        0..10 => format!("{:.1}s", duration.as_secs_f64()),
        seconds @ 10..60 => format!("{seconds}s"),
        seconds @ 60..3600 => format!("{}m {}s", seconds / 60, seconds % 60),
        seconds @ 3600..86_400 => format!("{}h {}m", seconds / 3600, seconds / 60 % 60),
        seconds => format!("{}d {}h", seconds / 86_400, seconds / 3600 % 24),
    }
}

/// `1 task`, `2 tasks`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first few of `names`, and how many more there are.
pub fn some_of(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 5;
    let shown = names.iter().take(SHOWN).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    match names.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// A title as part of a file or branch name: `add-login` for `2027-01-02-Add login`.
pub fn slug(title: &str) -> String {
    let words = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let words = words.skip_while(|word| word.bytes().all(|byte| byte.is_ascii_digit()));
    let mut slug = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    slug.truncate(40);
    match slug.trim_end_matches('-') {
        "" => "plan".to_owned(),
        slug => slug.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_title_gives_a_name_that_git_takes() {
        assert_eq!(slug("2027-01-02-Add OAuth2 login"), "add-oauth2-login");
        assert_eq!(slug("план *"), "plan");
        assert_eq!(slug("..a~b.lock"), "a-b-lock");
    }

    #[test]
    fn colours_vanish_and_other_escapes_become_harmless() {
        assert_eq!(printable("\x1b[1;31mred\x1b[0m\r\n\ttab"), "red\n\ttab");
        assert_eq!(printable("\x1b]0;title\x07\u{9b}2J\u{202e}"), "]0;title2J");
        assert_eq!(printable("\x1b\x1b[m[2J"), "[2J");
    }

    #[test]
    fn cuts_fall_between_characters() {
        assert_eq!(tail("ééé", 3), "…é");
        assert_eq!(one_line("é\né é", 4), "é …");
    }
}
