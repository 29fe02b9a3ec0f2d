//! Lines, each split into its indentation, quote marks and bullets, and the rest.

use crate::plan::Diagnostic;
use crate::plan::text::split_run;

const TAB_STOP: usize = 4;

/// One line of the source.
#[derive(Debug, Clone, Copy)]
pub(in crate::plan) struct Line<'a> {
    /// The line without its ending.
    pub(in crate::plan) text: &'a str,
    /// Where `text` starts in the source.
    pub(in crate::plan) start: usize,
    pub(in crate::plan) number: usize,
    /// What follows the indentation, quote marks and bullets.
    pub(in crate::plan) body: &'a str,
    /// The column of the first bullet, or else of the body.
    pub(in crate::plan) indent: usize,
    /// The column of the body.
    pub(in crate::plan) body_column: usize,
    pub(in crate::plan) bullets: usize,
    pub(in crate::plan) quotes: usize,
}

/// The lines of `source`, which may end in LF, CRLF or CR, after any byte-order mark.
pub(in crate::plan) fn lines(source: &str) -> impl Iterator<Item = Line<'_>> {
    let mut rest = source.trim_start_matches('\u{feff}');
    (1..).map_while(move |number| {
        if rest.is_empty() {
            return None;
        }
        let start = source.len() - rest.len();
        let length = rest.bytes().position(|byte| matches!(byte, b'\n' | b'\r'));
        let (text, ending) = rest.split_at(length.unwrap_or(rest.len()));
        rest = ending.strip_prefix("\r\n").or_else(|| ending.get(1..)).unwrap_or_default();
        Some(Line::new(text, start, number))
    })
}

impl<'a> Line<'a> {
    fn new(text: &'a str, start: usize, number: usize) -> Self {
        let (mut body, mut column) = (text, 0);
        let (mut bullets, mut quotes, mut first_bullet) = (0, 0, None);
        loop {
            let (spaces, rest) = split_run(body, is_space);
            column = spaces.chars().fold(column, advance);
            body = if let Some(quoted) = rest.strip_prefix('>') {
                quotes += 1;
                quoted
            } else if let Some(item) = strip_bullet(rest)
                && item.chars().next().is_none_or(is_space)
                && (bullets > 0 || !is_rule(rest))
            {
                bullets += 1;
                first_bullet.get_or_insert(column);
                item
            } else {
                let (body, indent) = (rest, first_bullet.unwrap_or(column));
                return Self {
                    text,
                    start,
                    number,
                    body,
                    indent,
                    body_column: column,
                    bullets,
                    quotes,
                };
            };
            column += rest.len() - body.len();
        }
    }

    pub(in crate::plan) fn is_blank(&self) -> bool {
        self.body.is_empty() && self.bullets == 0
    }

    /// The indentation, quote marks and bullets.
    pub(in crate::plan) fn prefix(&self) -> &'a str {
        &self.text[..self.text.len() - self.body.len()]
    }

    /// The position in the source of `tail`, which is the end of this line's text.
    pub(super) fn offset_of(&self, tail: &str) -> usize {
        self.start + self.text.len() - tail.len()
    }

    /// The position in the source after the last visible character.
    pub(super) fn end(&self) -> usize {
        self.start + self.text.trim_end().len()
    }

    /// The line without its quote marks and spaces up to `column`.
    pub(super) fn dedented(&self, column: usize, mut quotes: usize) -> &'a str {
        let mut reached = 0;
        self.text.trim_start_matches(|c| {
            let is_quote = c == '>' && quotes > 0;
            quotes -= usize::from(is_quote);
            let in_margin = reached < column && (is_quote || is_space(c));
            reached = advance(reached, c);
            in_margin
        })
    }

    pub(in crate::plan) fn error(
        &self,
        message: impl Into<String>,
        cure: impl Into<String>,
    ) -> Diagnostic {
        let start = self.offset_of(self.text.trim_start()).min(self.end());
        let span = start..self.end();
        Diagnostic { line: self.number, span, ..Diagnostic::of_plan(message, cure) }
    }

    pub(in crate::plan) fn warning(
        &self,
        message: impl Into<String>,
        cure: impl Into<String>,
    ) -> Diagnostic {
        self.error(message, cure).error_if(false)
    }
}

/// Whether `c` shows as a gap or as nothing. Text pasted from a web page has such characters.
pub(in crate::plan) fn is_space(c: char) -> bool {
    c.is_whitespace() || is_invisible(c)
}

/// `text`, trimmed, with a plain space for each gap or control character but a tab. Titles and
/// items end up in commit messages and on command lines.
pub(in crate::plan) fn plain(text: &str) -> String {
    let is_gap = |c: char| c.is_whitespace() || c.is_control();
    let text = text.trim_matches(|c| is_gap(c) || is_invisible(c));
    text.replace(is_invisible, "").replace(|c| c != '\t' && is_gap(c), " ")
}

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{200b}' | '\u{2060}' | '\u{feff}')
}

/// The column after `c`, which stands at `column`.
pub(super) fn advance(column: usize, c: char) -> usize {
    match c {
        '\t' => (column + 1).next_multiple_of(TAB_STOP),
        _ if is_invisible(c) => column,
        _ => column + 1,
    }
}

/// What follows the `-`, `*`, `+`, `1.` or `1)` at the start of `text`.
pub(super) fn strip_bullet(text: &str) -> Option<&str> {
    match split_run(text, |c| c.is_ascii_digit()) {
        ("", _) => text.strip_prefix(['-', '*', '+']),
        (digits, rest) => rest.strip_prefix(['.', ')']).filter(|_| digits.len() <= 9),
    }
}

/// Whether `text` is a rule such as `* * *`, and so no list.
fn is_rule(text: &str) -> bool {
    ['-', '*'].into_iter().any(|mark| {
        text.chars().all(|c| c == mark || is_space(c)) && text.matches(mark).count() >= 3
    })
}
