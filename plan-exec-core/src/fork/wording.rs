//! From what an agent said, or how it ended, to the text of a report or a notice.

use crate::operation::{Ending, Outcome};
use crate::text;

const MAX_PROGRESS_BYTES: usize = 16 * 1024;

/// How much a notice quotes of an agent's last words.
const MAX_QUOTE_BYTES: usize = 2 * 1024;

/// Agents say what they are about to do all the time. Only the heading makes a remark a report.
pub(super) fn is_a_report(remark: &str) -> bool {
    let is_the_heading = |line: &str| {
        let words = line.trim_matches(|c: char| c.is_whitespace() || matches!(c, '#' | '*' | ':'));
        line.trim_start().starts_with(['#', '*']) && words.eq_ignore_ascii_case("output")
    };
    remark.lines().any(is_the_heading)
}

pub(super) fn shortened(remark: &str) -> String {
    text::head(remark.trim(), MAX_PROGRESS_BYTES)
}

/// Why a turn that ended so gave no final report.
pub(super) fn explain(outcome: &Outcome, launch_error: Option<&str>) -> String {
    let cause = match (&outcome.ending, launch_error) {
        (_, Some(error)) => format!("could not start: {error}"),
        (Ending::Exited(0), _) => "ended without a word".to_owned(),
        (ending, _) => ending.to_string(),
    };
    let mut why = format!("Its agent {}.", cause.trim_end_matches('.'));
    if !outcome.denials.is_empty() {
        why += &format!(" It was denied: {}.", text::some_of(&outcome.denials));
    }
    for (label, words) in [("Its last words", &outcome.reply), ("Its errors", &outcome.log)] {
        let quote = text::tail(words, MAX_QUOTE_BYTES);
        if !quote.is_empty() && !cause.contains(&quote) {
            why += &format!("\n\n{label}:\n{quote}");
        }
    }
    why
}
