//! The traits through which the engine reaches the world.
//!
//! `plan-exec-providers` implements them for a real machine. The doc comment of each method is its
//! contract: the promises of a run hold for any adapters that keep those.

mod bridge;
mod host;
mod journal;
mod projection;
mod repository;
mod review_provider;
mod store;

pub use bridge::{Activity, Bridge, Claim, Observation, Tracked};
pub use host::{Clock, FileError, Files, Host, ProcessIdentity};
pub use journal::Journal;
pub use projection::Projection;
pub use repository::{
    Branch, Checkout, Commit, Diff, DirectCommit, FileChange, Head, Lineage, Origin, Place,
    RawPath, Repository, Source, Writer,
};
pub use review_provider::{ReviewProvider, WithReviewProvider};
pub use store::{Admission, Store, Swap};

/// A port could not do what was asked. The message names the cause and, where known, the cure.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct PortError(String);

impl PortError {
    /// An error with this message.
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}
