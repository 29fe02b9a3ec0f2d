//! Someone else's words as Markdown that shows them and does nothing more.
//!
//! A backslash is not enough. Forges find mentions, references, addresses and emoji in the text
//! after it is parsed, and leave only code alone. So a word that could be one of those becomes code.

use plan_exec_core::text::one_line;

/// GitHub refuses a longer body than 65,536 characters.
const MAX_BYTES: usize = 60_000;
const MAX_VALUE_BYTES: usize = 2_000;

/// `text` on one line, for use anywhere but inside other code. Its own code spans stay code.
pub(super) fn words(text: &str) -> String {
    let text = one_line(text, MAX_VALUE_BYTES);
    let mut line = Line::default();
    let mut rest = text.as_str();
    while let Some((before, after)) = rest.split_once('`')
        && let Some((quoted, after)) = after.split_once('`').filter(|(it, _)| !it.is_empty())
    {
        line.prose(before);
        line.code(quoted);
        rest = after;
    }
    line.prose(rest);
    line.finish()
}

/// `text` as code, on one line.
pub(super) fn code(text: &str) -> String {
    let mut line = Line::default();
    line.code(&one_line(text, MAX_VALUE_BYTES));
    line.finish()
}

/// `report`, cut between two lines if it is too long. No escape reaches across one.
pub(super) fn fit_for_a_pull_request(report: &str) -> String {
    if report.len() <= MAX_BYTES {
        return report.to_owned();
    }
    let start = &report[..report.floor_char_boundary(MAX_BYTES)];
    let (whole_lines, _) = start.rsplit_once('\n').unwrap_or_default();
    format!(
        "{whole_lines}\n\nCut here to fit a pull request. `plan-exec report --html` has it all."
    )
}

#[derive(Default)]
struct Line {
    written: String,
    /// Two spans that touch would read as one with a longer fence, so code waits for what follows.
    code: String,
}

impl Line {
    fn prose(&mut self, text: &str) {
        for word in text.split_inclusive(' ') {
            let bare = word.trim_end_matches(' ');
            if could_be_linked(bare) {
                self.code(bare);
            } else {
                self.plain(bare);
            }
            self.plain(&word[bare.len()..]);
        }
    }

    /// In a table a bar ends the cell even inside code, and outside one its escape would show.
    fn code(&mut self, text: &str) {
        for c in text.chars() {
            if c == '|' { self.plain("|") } else { self.code.push(c) }
        }
    }

    fn plain(&mut self, word: &str) {
        if word.is_empty() {
            return;
        }
        self.close_code();
        let opens_a_block = self.written.is_empty() && is_block_marker(word);
        for c in word.chars() {
            match c {
                '<' => self.written.push_str("&lt;"),
                '>' => self.written.push_str("&gt;"),
                '&' => self.written.push_str("&amp;"),
                '\\' | '*' | '_' | '[' | ']' | '|' | '~' => self.written.extend(['\\', c]),
                _ if opens_a_block && c.is_ascii_punctuation() => self.written.extend(['\\', c]),
                _ => self.written.push(c),
            }
        }
    }

    fn close_code(&mut self) {
        let code = std::mem::take(&mut self.code);
        if code.trim().is_empty() {
            return self.written.push_str(&code);
        }
        let fence = "`".repeat(1 + code.split(|c| c != '`').map(str::len).max().unwrap_or(0));
        let pad = if code.trim_matches(['`', ' ']) == code { "" } else { " " };
        self.written.extend([&fence, pad, &code, pad, &fence]);
    }

    fn finish(mut self) -> String {
        self.close_code();
        self.written
    }
}

/// Whether a forge might make a mention, a reference, a link, an emoji or a formula of `word`.
fn could_be_linked(word: &str) -> bool {
    let lower = word.to_ascii_lowercase();
    let is_price = word.strip_prefix('$').is_some_and(|it| it.parse::<f64>().is_ok());
    word.contains(['@', '#', '`'])
        || (word.contains('$') && !is_price)
        || word.matches(':').count() > 1
        || ["://", "www.", "gh-"].iter().any(|mark| lower.contains(mark))
}

/// Whether `word`, at the start of a line, begins a list or underlines a heading.
fn is_block_marker(word: &str) -> bool {
    let after_digits = word.trim_start_matches(|c: char| c.is_ascii_digit());
    matches!(after_digits, "." | ")") || word.chars().all(|c| matches!(c, '-' | '+' | '='))
}

#[cfg(test)]
mod tests;
