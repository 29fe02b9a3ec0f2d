//! From an error that an agent reports to a fault of its provider.
//!
//! Only the text of an error event or of an agent's own log may come here, never a reply or a tool's
//! output. Several agents give no more than a sentence, so a status is used where there is one, and
//! the known sentences otherwise.

#[cfg(test)]
mod tests;

use std::time::Duration;

use jiff::{Span, SpanRelativeTo};
use plan_exec_core::Timestamp;
use plan_exec_core::operation::{Ending, Fault};

use super::transcript::one_line;

const MAX_MESSAGE_BYTES: usize = 1000;

/// An agent's own backoff stays under this. A longer wait is a limit, which the run sits out visibly.
const LONGEST_RETRY: Duration = Duration::from_secs(60);

/// No retry will help with these, though some come with the status of an outage or a bad request.
const HOPELESS: &[&str] = &[
    "insufficient_quota",
    "credit balance is too low",
    "api key not valid",
    "api_key_invalid",
    "is not found for api version",
    "requested entity was not found",
];

const REQUEST_IS_AT_FAULT: &[&str] =
    &["context window", "context length", "context_length", "prompt is too long"];

const WILL_NOT_PASS: &[&str] = &[
    "api key",
    "authentication",
    "unauthorized",
    "not logged in",
    "sign in again",
    "model not found",
    "quota exceeded. check your plan",
];

const WILL_PASS: &[&str] = &[
    "rate limit",
    "rate_limit",
    "usage limit",
    "too many requests",
    "quota",
    "overloaded",
    "high demand",
    "capacity",
    "unavailable",
    "server error",
    "try again",
    "connect",
    "network",
    "socket",
    "fetch failed",
    "terminated",
    "timed out",
    "timeout",
];

const BEFORE_STATUS: &[&str] = &["status ", "status: ", "status code ", "\"code\":", "error ("];

const BEFORE_DELAY: &[&str] =
    &["try again in ", "retry in ", "retry after ", "reset after ", "reset in ", "resets in "];

/// A provider's words, made fit for a fault.
pub(super) fn fault_message(words: &str) -> String {
    one_line(words, MAX_MESSAGE_BYTES)
}

/// `None` if the request itself was at fault, or if nothing says what was.
pub(crate) fn classify(status: Option<u16>, words: &str, now: Timestamp) -> Option<Fault> {
    let (message, words) = (fault_message(words), words.to_lowercase());
    let fault = match status.or_else(|| status_in(&words)) {
        _ if mentions(&words, HOPELESS) => Fault::Unusable { message },
        Some(401..=404) => Fault::Unusable { message },
        Some(408 | 409 | 429 | 499..) => Fault::Passing { message },
        Some(_) => return None,
        None if mentions(&words, REQUEST_IS_AT_FAULT) => return None,
        None if mentions(&words, WILL_NOT_PASS) => Fault::Unusable { message },
        None if mentions(&words, WILL_PASS) => Fault::Passing { message },
        None => return None,
    };
    Some(delayed(fault, delay_in(&words, now).unwrap_or_default(), now))
}

/// How a call ends that failed with this error, after the model had answered `turns` times.
///
/// An unknown error before any answer says nothing about the task, so it must not cost an attempt.
pub(super) fn ending(status: Option<u16>, words: &str, turns: u32, now: Timestamp) -> Ending {
    let is_too_long = mentions(&words.to_lowercase(), REQUEST_IS_AT_FAULT);
    match classify(status, words, now) {
        Some(fault) => Ending::Fault(fault),
        None if turns > 0 || is_too_long => Ending::Exited(1),
        None => Ending::Fault(Fault::Unusable { message: fault_message(words) }),
    }
}

/// The fault behind a retry. The agent would not try again if it saw no hope.
pub(super) fn retried(status: Option<u16>, words: &str, now: Timestamp) -> Fault {
    classify(status, words, now).unwrap_or_else(|| Fault::Passing { message: fault_message(words) })
}

/// A passing fault is a usage limit if the next try is a long `delay` away.
pub(super) fn delayed(fault: Fault, delay: Duration, now: Timestamp) -> Fault {
    match (fault, now.checked_add(delay)) {
        (Fault::Passing { message }, Ok(resets_at)) if delay > LONGEST_RETRY => {
            Fault::UsageLimit { message, resets_at }
        }
        (fault, _) => fault,
    }
}

/// What follows the first `marker` in `words`.
pub(super) fn after<'a>(words: &'a str, marker: &str) -> Option<&'a str> {
    words.split_once(marker).map(|(_, rest)| rest)
}

fn mentions(words: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| words.contains(phrase))
}

/// An HTTP error's status, at the start or after a word that introduces one.
fn status_in(words: &str) -> Option<u16> {
    let introduced = BEFORE_STATUS.iter().filter_map(|marker| after(words, marker));
    let mut numbers = [words].into_iter().chain(introduced).filter_map(leading_number);
    numbers.find(|number| (400..600).contains(number))?.try_into().ok()
}

/// How long a limit lasts, from a body's `"resets_at": 1700000000` or from "try again in 2h 5m".
fn delay_in(words: &str, now: Timestamp) -> Option<Duration> {
    if let Some(second) = after(words, "\"resets_at\":").and_then(leading_number) {
        return Timestamp::from_second(second).ok()?.duration_since(now).try_into().ok();
    }
    let rest = BEFORE_DELAY.iter().find_map(|marker| after(words, marker))?.trim_start_matches('~');
    // The longest start that reads as a time, and ends where a word does.
    let ends = rest.char_indices().chain([(rest.len(), ' ')]).take(40);
    let ends = ends.filter(|(_, next)| !next.is_alphanumeric());
    let span = ends.filter_map(|(end, _)| rest[..end].parse::<Span>().ok()).last()?;
    span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok()
}

fn leading_number(text: &str) -> Option<i64> {
    text.trim_start().split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
