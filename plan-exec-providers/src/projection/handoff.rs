use std::fs;

use async_trait::async_trait;
use plan_exec_core::ports::{PortError, Projection};
use plan_exec_core::run::{Event, EventKind, Run};

use crate::disk::{Flush, if_present, write_atomic};
use crate::error::Doing;

/// How every handoff begins, which tells one of ours from a file of the user's.
const HEADING: &[u8] = b"# Handoff of run ";

/// Writes `HANDOFF.md` when a run is paused with a note.
///
/// The note reaches the next worker through the record, so the file is for people.
#[derive(Debug, Clone, Copy, Default)]
pub struct Handoff;

#[async_trait]
impl Projection for Handoff {
    fn name(&self) -> &str {
        "handoff"
    }

    async fn project(&self, run: &Run, events: &[Event]) -> Result<(), PortError> {
        for event in events {
            let EventKind::Handoff { path, text } = &event.kind else { continue };
            let path = run.place().worktree.join(path);
            let writing = format_args!("write {path}");
            if if_present(fs::read(&path))
                .doing(writing)?
                .is_some_and(|old| !old.starts_with(HEADING))
            {
                return Err(PortError::new(format!(
                    "{path} is not plan-exec's, so it was left alone"
                )));
            }
            write_atomic(&path, text, Flush::No).doing(writing)?;
        }
        Ok(())
    }
}
