use async_trait::async_trait;

use super::PortError;
use crate::id::{Digest, RunId};

/// The registry: one record for each run, which is the only authority on it.
///
/// A store keeps text and knows nothing of its format. Many processes use it at once.
#[async_trait]
pub trait Store: Send + Sync {
    /// The id of every run that has a record, readable or not. Writes nothing.
    async fn runs(&self) -> Result<Vec<RunId>, PortError>;

    /// A run's record, or `None` if there is no such run. Writes nothing.
    async fn load(&self, run: &RunId) -> Result<Option<String>, PortError>;

    /// What [`Store::load`] gives for each of `runs`, in order. A store may do that in one go.
    async fn load_each(&self, runs: &[RunId]) -> Vec<Result<Option<String>, PortError>> {
        let mut records = Vec::new();
        for run in runs {
            records.push(self.load(run).await);
        }
        records
    }

    /// Replaces the record with `next` if it is still exactly `expected` (`None`: no record yet).
    ///
    /// The swap is atomic, and survives a power cut once it has returned. After an error the record
    /// is one version or the other, whole.
    async fn swap(
        &self,
        run: &RunId,
        expected: Option<&str>,
        next: &str,
    ) -> Result<Swap, PortError>;

    /// Deletes a run and all that is stored with it, if its record is still exactly `expected`.
    async fn remove(&self, run: &RunId, expected: &str) -> Result<Swap, PortError>;

    /// Returns once the record is no longer `known`, at once if that is already so.
    ///
    /// This is how a request from another terminal reaches a controller, so it should wake on the
    /// event. The future may be dropped at any point.
    async fn changed(&self, run: &RunId, known: &str) -> Result<(), PortError>;

    /// Waits until no other [`Admission`] exists in any process, and returns one.
    ///
    /// It is held while a run is checked against all others and given its lease.
    async fn admit(&self) -> Result<Admission, PortError>;

    /// Durably keeps a text that a record will name by its digest. It may come before the record.
    async fn put_document(&self, run: &RunId, digest: &Digest, text: &str)
    -> Result<(), PortError>;

    /// A text kept by [`Store::put_document`].
    async fn document(&self, run: &RunId, digest: &Digest) -> Result<String, PortError>;

    /// Deletes a text that the record no longer names. One that is already gone is no error.
    async fn drop_document(&self, run: &RunId, digest: &Digest) -> Result<(), PortError>;

    /// Adds lines to a run's history. No decision rests on it, so it need not be flushed.
    async fn append_history(&self, run: &RunId, lines: &[String]) -> Result<(), PortError>;

    /// A run's history from line `from` (counted from 0) on, without a line still being written.
    async fn history(&self, run: &RunId, from: usize) -> Result<Vec<String>, PortError>;
}

/// The result of a compare-and-set.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub enum Swap {
    /// The record was as expected, and was changed.
    Done,
    /// Someone else changed it first. Nothing was written.
    Conflict,
}

/// The right to let one run in. It ends when dropped, or when its process dies.
pub struct Admission {
    _guard: Box<dyn Send + Sync>,
}

impl Admission {
    /// An admission that lasts until `guard` is dropped.
    pub fn new(guard: impl Send + Sync + 'static) -> Self {
        Self { _guard: Box::new(guard) }
    }
}
