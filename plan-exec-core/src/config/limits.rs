use std::num::NonZeroU32;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The bounds that a user can set. Durations are written like `30m` or `1h 30m`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// This many attempts in a row without progress fail a task.
    pub task_attempts: NonZeroU32,
    /// An agent that prints nothing for this long is stopped.
    #[serde(with = "friendly")]
    pub idle_timeout: Duration,
    /// How long a check, a commit with its hooks, or a set-up command may take.
    #[serde(with = "friendly")]
    pub check_timeout: Duration,
    /// An agent is stopped after this many model turns.
    pub max_turns: NonZeroU32,
    /// Provider faults for this long fail the run.
    #[serde(with = "friendly")]
    pub outage_timeout: Duration,
    /// The first wait after a provider fault. It doubles, up to a minute.
    #[serde(with = "friendly")]
    pub backoff: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            task_attempts: const { NonZeroU32::new(2).unwrap() },
            idle_timeout: Duration::from_mins(30),
            check_timeout: Duration::from_hours(1),
            max_turns: const { NonZeroU32::new(300).unwrap() },
            outage_timeout: Duration::from_hours(2),
            backoff: Duration::from_secs(1),
        }
    }
}

pub(super) mod friendly {
    use std::time::Duration;

    use jiff::SignedDuration;
    use serde::de::Error as _;
    use serde::{Deserialize, Deserializer, Serializer};

    const CURE: &str = r#"write a duration above zero, in quotes, such as "90s", "30m" or "2h""#;

    pub(crate) fn serialize<S: Serializer>(value: &Duration, to: S) -> Result<S::Ok, S::Error> {
        let value = SignedDuration::try_from(*value).unwrap_or(SignedDuration::MAX);
        to.collect_str(&format_args!("{value:#}"))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
        String::deserialize(from)
            .ok()
            .and_then(|text| text.parse::<SignedDuration>().ok())
            .filter(SignedDuration::is_positive)
            .map(SignedDuration::unsigned_abs)
            .ok_or_else(|| D::Error::custom(CURE))
    }
}
