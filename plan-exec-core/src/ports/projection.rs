use async_trait::async_trait;

use super::PortError;
use crate::run::{Event, Run};

/// A view of a run that is kept up to date: a log, a task list, a terminal.
///
/// A projection is a cache. One that fails shows as degraded and stops nothing, but the run does wait
/// for each call, so anything slow belongs in the background.
#[async_trait]
pub trait Projection: Send + Sync {
    /// What to call it when it is degraded.
    fn name(&self) -> &str;

    /// Takes the run as just saved, and what has happened since this process last called.
    async fn project(&self, run: &Run, events: &[Event]) -> Result<(), PortError>;

    /// Whether what it left running in the background has gone well. Any process that reports on
    /// `run` asks, so this writes and runs nothing.
    async fn health(&self, _run: &Run) -> Result<(), PortError> {
        Ok(())
    }
}
