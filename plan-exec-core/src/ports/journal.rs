use async_trait::async_trait;

use super::{PortError, Tracked};
use crate::id::RunId;
use crate::operation::Step;

/// What a fork's agent has said and done so far, as the [`Bridge`](super::Bridge) saw it.
///
/// No decision rests on it: a journal that fails or stays empty only costs progress reports and the
/// list of activity. An operation that it does not know has said and done nothing.
#[async_trait]
pub trait Journal: Send + Sync {
    /// The messages after which the agent went on working, from number `from` (counted from 0) on.
    ///
    /// They keep their order and their numbers, and are all there by the time the operation has
    /// ended. Writes nothing.
    async fn remarks(&self, operation: &Tracked, from: usize) -> Result<Vec<String>, PortError>;

    /// Returns once there are more than `known` remarks, at once if that is already so.
    ///
    /// It should wake on the event, and may return early. The future may be dropped at any point.
    async fn remarked(&self, operation: &Tracked, known: usize) -> Result<(), PortError>;

    /// The agent's latest `limit` steps, oldest first. Writes nothing.
    async fn steps(&self, operation: &Tracked, limit: usize) -> Result<Vec<Step>, PortError>;

    /// Deletes the journals, logs and requests of those operations of `run` that have ended.
    ///
    /// Their ids stay taken, so a launch that comes late still starts nothing.
    async fn discard(&self, run: &RunId) -> Result<(), PortError>;
}
