//! The little that matters here of inline Markdown: code spans and emphasis.

/// The characters that make text bold or italic.
pub(super) const EMPHASIS: [char; 2] = ['*', '_'];

/// `text` without the spaces and emphasis at its ends.
pub(super) fn undecorated(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || EMPHASIS.contains(&c))
}

/// What follows `prefix`, in any letter case, at the start of `text`.
pub(super) fn strip_word<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// Splits `text` after the characters at its start that `belongs` accepts.
pub(super) fn split_run(text: &str, belongs: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !belongs(c)).unwrap_or(text.len()))
}

/// What follows the colon at the start of `text`, which may close some emphasis first.
pub(super) fn strip_colon(text: &str) -> Option<&str> {
    text.trim_start_matches(EMPHASIS).trim_start().strip_prefix([':', '：'])
}

/// The code of the span that `text` begins with, and the text after it.
pub(super) fn code_span(text: &str) -> Option<(&str, &str)> {
    let (opener, inside) = split_run(text, |c| c == '`');
    let mut rest = (!opener.is_empty()).then_some(inside)?;
    loop {
        let from_closer = &rest[rest.find('`')?..];
        let (closer, after) = split_run(from_closer, |c| c == '`');
        if closer == opener {
            return Some((inside[..inside.len() - from_closer.len()].trim(), after));
        }
        rest = after;
    }
}

/// `text` with each byte of its code spans replaced by a backtick, so that a search finds only
/// prose and its offsets hold for `text`.
pub(super) fn without_code(text: &str) -> String {
    let mut prose = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find('`') {
        let Some((_, after)) = code_span(&rest[start..]) else { break };
        prose.push_str(&rest[..start]);
        prose.extend(std::iter::repeat_n('`', rest.len() - start - after.len()));
        rest = after;
    }
    prose + rest
}

/// `text` without what a formatter may change: spacing and, outside code, emphasis and escapes.
pub(super) fn wording(text: &str) -> String {
    let prose = without_code(text);
    let is_code = |offset: usize| prose.as_bytes()[offset] == b'`';
    text.char_indices()
        .filter(|&(offset, c)| {
            !c.is_whitespace() && (is_code(offset) || !(EMPHASIS.contains(&c) || c == '\\'))
        })
        .map(|(_, c)| c)
        .collect()
}
