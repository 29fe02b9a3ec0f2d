//! Whether anything is really running, and what to do next.
//!
//! A record's status is a claim. [`Verdict::of`] weighs it against [`Evidence`] gathered at the moment
//! of asking. The list, the detail view, the resume gate and cleanup all use that one function, so they
//! cannot disagree.

mod gates;
mod lease;
mod next;
mod situation;
mod verdict;

pub(crate) use gates::Retirement;
pub(crate) use lease::{Hold, Lease};
pub use next::{NextCommand, ResumeFlags};
pub use situation::{Group, Situation};
pub use verdict::Verdict;

use crate::Timestamp;
use crate::ports::{Checkout, Head, Lineage, Observation, Place, PortError};

/// What can be seen of a run from outside it, at one moment. None of it depends on who asks.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Evidence {
    /// The moment.
    pub now: Timestamp,
    /// This machine's whole host name.
    pub host: String,
    /// Whether the process that holds the lease exists on this machine.
    pub holder_exists: bool,
    /// What the bridge says of each of the run's [operations](crate::run::Run::operations), in order.
    pub operations: Vec<Result<Observation, PortError>>,
    /// Whether the user has changed their own copy of the plan.
    pub plan_changed: bool,
    /// What the worktree has checked out, if the run rests and that could be read.
    pub checkout: Option<Checkout>,
    /// Whether the user's checkout contains the work of a finished set.
    pub merged: bool,
}

impl Evidence {
    /// Whether the user has switched their own checkout to a branch that lacks the run's work.
    pub(crate) fn shows_user_elsewhere(&self, place: &Place) -> bool {
        place.is_in_place()
            && matches!(
                &self.checkout,
                Some(Checkout::Present(Head { branch: Some(branch), lineage: Lineage::Diverged, .. }))
                    if *branch != place.branch
            )
    }
}
