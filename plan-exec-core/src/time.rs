//! Arithmetic on a clock that may jump either way.

use std::time::Duration;

use crate::Timestamp;

/// `duration` after `start`, or the end of time.
pub(crate) fn after(start: Timestamp, duration: Duration) -> Timestamp {
    start.checked_add(duration).unwrap_or(Timestamp::MAX)
}

/// How long it is from `start` to `end`, and zero if `end` comes first.
pub(crate) fn between(start: Timestamp, end: Timestamp) -> Duration {
    end.duration_since(start).try_into().unwrap_or_default()
}
