//! Tells an end that says something about the work from one that only says the provider failed.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::step::Context;
use super::{EventKind, Halt};
use crate::config::Config;
use crate::operation::{Ending, Fault};
use crate::{Timestamp, text, time};

const MAX_BACKOFF: Duration = Duration::from_secs(60);

/// A wait for a model's provider.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wait {
    /// When it began.
    pub since: Timestamp,
    /// When the next try is due.
    pub until: Timestamp,
    /// Whether it is a usage limit with a known reset, as against a passing fault.
    pub usage_limit: bool,
    /// The provider's words.
    pub reason: String,
}

impl Wait {
    /// A clock that was set back ends the wait too, or a second could last a day.
    pub(super) fn is_over(&self, now: Timestamp) -> bool {
        !(self.since..self.until).contains(&now)
    }
}

/// How one seat's provider has been behaving.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Patience {
    /// Faults in a row.
    faults: u32,
    /// How long they have gone on. It is summed from the waits, so that no clock jump ends it.
    outage: Duration,
    /// How many of the profile's fallbacks have been taken.
    fallbacks: usize,
    pub(super) wait: Option<Wait>,
}

impl Patience {
    /// The profile to launch in place of `profile`.
    pub(super) fn profile<'a>(&self, profile: &'a str, config: &'a Config) -> &'a str {
        let taken = self.fallbacks.checked_sub(1);
        taken.and_then(|index| config.fallbacks(profile).get(index)).map_or(profile, String::as_str)
    }

    /// The end of the present wait, if there is one.
    pub(super) fn waiting_until(&self, now: Timestamp) -> Option<Timestamp> {
        self.wait.as_ref().filter(|wait| !wait.is_over(now)).map(|wait| wait.until)
    }

    /// Whether an agent of `profile` that ended so had its chance. If not, the turn is to be taken
    /// again, at no cost in attempts.
    pub(super) fn had_its_turn(
        &mut self,
        ending: &Ending,
        profile: &str,
        cx: &mut Context<'_>,
    ) -> Result<bool, Halt> {
        self.wait = None;
        match ending {
            Ending::Exited(_) | Ending::Limit(_) => {
                (self.faults, self.outage) = (0, Duration::ZERO);
                Ok(true)
            }
            Ending::Fault(fault) => self.endure(fault, profile, cx).map(|()| false),
            _ => Ok(false),
        }
    }

    fn endure(&mut self, fault: &Fault, profile: &str, cx: &mut Context<'_>) -> Result<(), Halt> {
        let message = text::one_line(fault.message(), 500);
        let limits = &cx.book.config.limits;
        let resets_at = match fault {
            Fault::Unusable { .. } => {
                return self.fall_back(profile, Halt::ModelUnusable { message }, cx);
            }
            Fault::UsageLimit { resets_at, .. } => Some(*resets_at).filter(|at| *at > cx.now),
            Fault::Passing { .. } => None,
        };
        let Some(left) = limits.outage_timeout.checked_sub(self.outage).filter(|d| !d.is_zero())
        else {
            return self.fall_back(profile, Halt::Outage { message }, cx);
        };
        // The wait for a known reset is no outage. It still counts as one backoff, so that even a
        // limit that never lifts comes to an end.
        let backoff = limits.backoff.saturating_mul(1 << self.faults.min(20));
        let backoff = backoff.min(MAX_BACKOFF.max(limits.backoff)).min(left);
        self.faults += 1;
        self.outage += backoff;
        let wait = Wait {
            since: cx.now,
            until: time::after(cx.now, backoff).max(resets_at.unwrap_or(cx.now)),
            usage_limit: resets_at.is_some(),
            reason: message,
        };
        cx.tell(EventKind::Waiting(wait.clone()));
        self.wait = Some(wait);
        Ok(())
    }

    fn fall_back(&mut self, profile: &str, halt: Halt, cx: &mut Context<'_>) -> Result<(), Halt> {
        let Some(next) = cx.book.config.fallbacks(profile).get(self.fallbacks).cloned() else {
            *self = Self::default();
            return Err(halt);
        };
        *self = Self { fallbacks: self.fallbacks + 1, ..Self::default() };
        cx.tell(EventKind::FellBack { profile: next, reason: halt.to_string() });
        Ok(())
    }
}
