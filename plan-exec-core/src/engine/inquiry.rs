//! Everything that only reads. None of it writes, or runs anything that a repository supplies.

use camino::Utf8Path;

use super::session::Session;
use super::{Engine, Error};
use crate::Refusal;
use crate::id::{BranchName, CommitId, RunId};
use crate::liveness::Evidence;
use crate::ports::{Checkout, Head, Lineage, Place, PortError};
use crate::report::Report;
use crate::run::{Event, RecordError, Run};

/// The whole registry.
#[derive(Debug, Clone, Default)]
pub struct Listing {
    /// The runs, oldest first.
    pub runs: Vec<Run>,
    /// The records that could not be read. They hide no other run.
    pub unreadable: Vec<UnreadableRun>,
}

/// A record that is not a run.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error(
    "run {id} cannot be read: {cause}. Its commits are safe: `plan-exec run` on its plan carries on \
     from them, and `plan-exec cleanup {id} --apply` deletes the record"
)]
pub struct UnreadableRun {
    /// The run's id.
    pub id: RunId,
    /// What is wrong.
    pub cause: RecordError,
}

impl Listing {
    /// Fails if the store withheld a record. That run may be at work, so nothing may start.
    pub(super) fn complete(self) -> Result<Self, Error> {
        match self.unreadable.iter().find(|run| matches!(run.cause, RecordError::Inaccessible(_))) {
            Some(withheld) => Err(PortError::new(format!(
                "run {} cannot be read: {}",
                withheld.id, withheld.cause
            ))
            .into()),
            None => Ok(self),
        }
    }
}

impl UnreadableRun {
    pub(super) fn decode(id: &RunId, record: &str) -> Result<Run, Self> {
        let misfiled = || RecordError::Damaged("it belongs to another run".into());
        Run::from_record(record)
            .and_then(|run| if run.id() == id { Ok(run) } else { Err(misfiled()) })
            .map_err(|cause| Self { id: id.clone(), cause })
    }
}

impl Engine {
    /// One run's record.
    pub async fn load(&self, run: &RunId) -> Result<Run, Error> {
        Ok(Session::load(self, run).await?.run)
    }

    /// Every run's record.
    pub async fn list(&self) -> Result<Listing, PortError> {
        let mut listing = Listing::default();
        let ids = self.store.runs().await?;
        for (loaded, id) in self.store.load_each(&ids).await.into_iter().zip(ids) {
            match loaded {
                Ok(Some(record)) => match UnreadableRun::decode(&id, &record) {
                    Ok(run) => listing.runs.push(run),
                    Err(unreadable) => listing.unreadable.push(unreadable),
                },
                Ok(None) => {}
                Err(error) => {
                    let cause = RecordError::Inaccessible(error.to_string());
                    listing.unreadable.push(UnreadableRun { id, cause });
                }
            }
        }
        listing.runs.sort_by_cached_key(Run::created_at);
        Ok(listing)
    }

    /// The runs of the repository that holds `directory`, oldest first.
    pub async fn runs_in(&self, directory: &Utf8Path) -> Result<Vec<Run>, PortError> {
        let Some(source) = self.repository.locate(directory).await? else { return Ok(Vec::new()) };
        let mut runs = self.list().await?.runs;
        runs.retain(|run| run.place().repository == source.repository);
        Ok(runs)
    }

    /// The one run whose id begins with `prefix`.
    pub async fn find(&self, prefix: &str) -> Result<RunId, Error> {
        let mut ids = self.store.runs().await?;
        ids.retain(|id| !prefix.is_empty() && id.as_str().starts_with(prefix));
        match ids.as_slice() {
            [] => Err(Refusal::NoSuchRun(prefix.to_owned()).into()),
            [only] => Ok(only.clone()),
            _ => Err(Refusal::SeveralRuns(ids.iter().map(RunId::to_string).collect()).into()),
        }
    }

    /// How a run stands now.
    pub async fn report(&self, run: &Run) -> Result<Report, PortError> {
        let mut report = Report::of(run, &self.evidence(run).await?);
        for projection in &self.projections {
            if let Err(error) = projection.health(run).await {
                report.degraded.insert(projection.name().to_owned(), error.to_string());
            }
        }
        Ok(report)
    }

    /// What agents changed in the plan or the waves, ticks aside, as a unified diff.
    pub async fn plan_edits(&self, run: &RunId) -> Result<String, Error> {
        let mut session = Session::load(self, run).await?;
        session.fill_shelf(self).await?;
        let Session { run, shelf, .. } = &session;
        Ok(run
            .book
            .plan_edits(run.site(), shelf)
            .map_err(|halt| PortError::new(halt.to_string()))?)
    }

    /// A run's events from number `from` (counted from 0) on, and the number of the next one.
    pub async fn history(
        &self,
        run: &RunId,
        from: usize,
    ) -> Result<(Vec<Event>, usize), PortError> {
        let lines = self.store.history(run, from).await?;
        // A power cut can tear a line. No decision rests on the history, so the rest still serves.
        let events = lines.iter().filter_map(|line| serde_json::from_str(line).ok());
        Ok((events.collect(), from + lines.len()))
    }

    /// Whether the checkout at `root` has `commit` in its history.
    pub(super) async fn contains(
        &self,
        repository: &Utf8Path,
        root: &Utf8Path,
        commit: &CommitId,
    ) -> Result<bool, PortError> {
        let (repository, source, worktree) =
            (repository.to_owned(), root.to_owned(), root.to_owned());
        let place = Place { repository, source, worktree, branch: BranchName::new("HEAD") };
        let checkout = self.repository.checkout(&place, commit).await?;
        Ok(
            matches!(checkout, Checkout::Present(Head { lineage, .. }) if lineage != Lineage::Diverged),
        )
    }

    /// Looks at everything that a verdict rests on.
    pub(crate) async fn evidence(&self, run: &Run) -> Result<Evidence, PortError> {
        let mut evidence = Evidence {
            now: self.clock.now(),
            host: self.host.identity()?.host,
            holder_exists: run.lease.holder().is_some_and(|holder| self.host.is_alive(holder)),
            operations: Vec::new(),
            plan_changed: false,
            checkout: None,
            merged: false,
        };
        for operation in run.operations() {
            evidence.operations.push(self.bridge.observe(&operation.tracked).await);
        }
        if run.status().is_final() {
            if run.book.set.is_some() {
                let Place { repository, source, .. } = run.place();
                evidence.merged = self.contains(repository, source, run.tip()).await == Ok(true);
            }
            return Ok(evidence);
        }
        if let (Some(expected), Some(path)) = (run.expected_users_copy(), run.users_copy()) {
            // A copy that is gone, as after a switch of branch, offers nothing to adopt.
            evidence.plan_changed = self.digest_of(&path).await.is_some_and(|now| now != *expected);
        }
        if run.is_handed_over() {
            evidence.checkout = self.repository.checkout(run.place(), run.tip()).await.ok();
        }
        Ok(evidence)
    }
}
