//! Deletes records. Worktrees, branches, refs and progress logs are never touched.

use super::session::Session;
use super::{Engine, Error};
use crate::id::RunId;
use crate::liveness::{Retirement, Verdict};
use crate::ports::Swap;
use crate::report::Report;

/// Which records to delete.
#[derive(Debug, Clone, Default)]
pub struct Cleanup {
    /// Only this run, however recent, and with its claim on the worktree even if that lacks a proof.
    /// Without it, every run that ended more than seven days ago.
    pub run: Option<RunId>,
    /// Failed runs too, which can then no longer be resumed.
    pub include_failed: bool,
    /// Really delete. Without it, nothing changes.
    pub apply: bool,
}

/// A record that was, or would be, deleted.
#[derive(Debug, Clone)]
pub struct Retired {
    /// The run's id.
    pub id: RunId,
    /// Its last report, unless the record could not be read.
    pub report: Option<Report>,
}

impl Engine {
    /// Deletes the records of runs that are over, or says which it would.
    pub async fn cleanup(&self, cleanup: Cleanup) -> Result<Vec<Retired>, Error> {
        if let Some(id) = &cleanup.run {
            return Ok(Vec::from_iter(self.retire(id, Retirement::Named, cleanup.apply).await?));
        }
        let sweep = Retirement::Sweep { include_failed: cleanup.include_failed };
        let mut retired = Vec::new();
        for run in self.list().await?.runs {
            match self.retire(run.id(), sweep, cleanup.apply).await {
                Err(Error::Refused(_)) => {}
                result => retired.extend(result?),
            }
        }
        Ok(retired)
    }

    async fn retire(
        &self,
        id: &RunId,
        how: Retirement,
        apply: bool,
    ) -> Result<Option<Retired>, Error> {
        loop {
            let (stored, run) = match Session::load(self, id).await {
                Ok(session) => (session.stored, Some(session.run)),
                Err(Error::Unreadable(_)) if how == Retirement::Named => {
                    (self.store.load(id).await?, None)
                }
                Err(error) => return Err(error),
            };
            let mut report = None;
            if let Some(run) = &run {
                let evidence = self.evidence(run).await?;
                if !how.allows(run, &Verdict::of(run, &evidence), &evidence)? {
                    return Ok(None);
                }
                report = Some(Report::of(run, &evidence));
            }
            // The compare-and-set keeps the record of a run that was resumed meanwhile.
            if apply && self.store.remove(id, &stored.unwrap_or_default()).await? == Swap::Conflict
            {
                continue;
            }
            if apply && let Some(run) = &run {
                for (_, place) in run.places().collect::<Vec<_>>() {
                    self.bridge.release(&place.worktree, id).await?;
                }
            }
            return Ok(Some(Retired { id: id.clone(), report }));
        }
    }
}
