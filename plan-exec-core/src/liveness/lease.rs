//! Who may drive a run.
//!
//! The lease says who should be trusted to be at work. Safety does not rest on it: a controller that
//! has lost the lease fails its next compare-and-set, and its epoch is fenced out of the worktree.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Evidence;
use crate::Timestamp;
use crate::ports::ProcessIdentity;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Lease {
    /// How many times it has been taken.
    epoch: u64,
    /// The machine on which it was last taken, and so on which the run's operations were launched.
    host: String,
    holder: Option<Holder>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Holder {
    process: ProcessIdentity,
    heartbeat: Timestamp,
}

/// How a lease stands, seen from one machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hold {
    /// Nobody holds it, or its holder is dead.
    Free,
    Live,
    /// Its holder exists and has stopped beating, as a suspended process does.
    Stalled,
    /// It was taken on another machine, of which nothing here is evidence.
    Foreign {
        beating: bool,
    },
}

impl Lease {
    pub(crate) const HEARTBEAT: Duration = Duration::from_secs(10);
    const STALE_AFTER: Duration = Duration::from_secs(30);

    pub(crate) fn epoch(&self) -> u64 {
        self.epoch
    }

    pub(crate) fn host(&self) -> &str {
        &self.host
    }

    pub(crate) fn holder(&self) -> Option<&ProcessIdentity> {
        self.holder.as_ref().map(|holder| &holder.process)
    }

    pub(crate) fn take(&mut self, process: ProcessIdentity, now: Timestamp) {
        self.epoch += 1;
        self.host.clone_from(&process.host);
        self.holder = Some(Holder { process, heartbeat: now });
    }

    pub(crate) fn beat(&mut self, now: Timestamp) {
        if let Some(holder) = &mut self.holder {
            holder.heartbeat = now;
        }
    }

    pub(crate) fn release(&mut self) {
        self.holder = None;
    }

    /// Whether the last beat is at least `age` away. One far in the future says as little as one far
    /// in the past.
    pub(crate) fn last_beat_is(&self, age: Duration, now: Timestamp) -> bool {
        let beat = self.holder.as_ref().map(|holder| holder.heartbeat);
        beat.is_none_or(|beat| now.duration_since(beat).unsigned_abs() >= age)
    }

    /// The whole name counts: `build.a.example` and `build.b.example` may share a home directory.
    pub(crate) fn is_on(&self, host: &str) -> bool {
        self.epoch == 0 || self.host.eq_ignore_ascii_case(host)
    }

    /// `has_operations`: a lease that was given up matters only while something may still run.
    pub(crate) fn hold(&self, evidence: &Evidence, has_operations: bool) -> Hold {
        let beating = !self.last_beat_is(Self::STALE_AFTER, evidence.now);
        match (self.is_on(&evidence.host), &self.holder) {
            (false, holder) if holder.is_some() || has_operations => Hold::Foreign { beating },
            (true, Some(_)) if evidence.holder_exists && beating => Hold::Live,
            (true, Some(_)) if evidence.holder_exists => Hold::Stalled,
            _ => Hold::Free,
        }
    }
}
