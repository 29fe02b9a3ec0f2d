//! Finding a run that the registry has lost, by its commits and by its claim on the worktree.

use camino::{Utf8Path, Utf8PathBuf};

use super::session::Session;
use super::start::{BRANCH_PREFIX, Located};
use super::{Engine, Error, Isolation};
use crate::config::Config;
use crate::id::{BranchName, CommitId, RunId};
use crate::plan::Plan;
use crate::ports::{Branch, Checkout, Commit, Head, Lineage, Place, PortError};
use crate::run::{Footprints, Run, Shelf, Site, UsersCopy};

/// How many of the user's own commits may lie on top of ours.
const RECENT_COMMITS: usize = 100;
/// Enough for the longest plan, with its fixes.
const ALL_COMMITS: usize = 5000;

pub(super) struct Trace {
    branch: BranchName,
    worktree: Option<Utf8PathBuf>,
    footprints: Footprints,
}

impl Engine {
    /// The unfinished work on this plan that none of the `known` runs accounts for.
    pub(super) async fn find_trace(
        &self,
        located: &Located,
        known: &[Run],
    ) -> Result<Option<Trace>, Error> {
        let source = &located.source;
        let own = source.branch.clone().zip(source.head.clone());
        let own =
            own.map(|(name, head)| Branch { name, head, worktree: Some(source.root.clone()) });
        let mut branches = self.repository.branches(&source.root, BRANCH_PREFIX).await?;
        branches.retain(|branch| {
            Some(&branch.name) != source.branch.as_ref()
                && !known.iter().any(|run| {
                    run.place().branch == branch.name && run.place().repository == source.repository
                })
        });
        for branch in own.into_iter().chain(branches) {
            if let Some(footprints) = self.footprints(&branch, located, known).await? {
                return Ok(Some(Trace {
                    branch: branch.name,
                    worktree: branch.worktree,
                    footprints,
                }));
            }
        }
        Ok(None)
    }

    async fn footprints(
        &self,
        branch: &Branch,
        located: &Located,
        known: &[Run],
    ) -> Result<Option<Footprints>, Error> {
        let (source, is_known) =
            (&located.source, |id: &RunId| known.iter().any(|run| run.id() == id));
        let mut start = None;
        if let Some(worktree) = &branch.worktree {
            let claims = self.bridge.claims(worktree).await?.into_iter();
            let mut claims = claims.filter(|claim| !is_known(&claim.operation.run));
            start =
                claims.find(|it| it.plan == Some(worktree.join(&located.path))).map(|it| it.start);
        }
        // On the user's own branch, our commits may just as well have come in by a merge.
        let in_place = branch.worktree.as_ref() == Some(&source.root);
        if in_place && start.is_none() {
            return Ok(None);
        }
        let mut found = None;
        for limit in [RECENT_COMMITS, ALL_COMMITS] {
            let log = self.repository.log(&source.root, &branch.head, limit).await?;
            found = Footprints::read(&log, located.path.as_str(), start.as_ref(), is_known);
            if found.is_none() {
                return Ok(None);
            }
        }
        match found {
            Some(found) if start.is_none() && self.has_merged(located, &found.tip).await? => {
                Ok(None)
            }
            found => Ok(found),
        }
    }

    async fn has_merged(&self, located: &Located, commit: &Commit) -> Result<bool, PortError> {
        let source = &located.source;
        let Some(branch) = source.branch.clone() else { return Ok(false) };
        let (repository, root) = (source.repository.clone(), source.root.clone());
        let place = Place { repository, source: root.clone(), worktree: root, branch };
        let checkout = self.repository.checkout(&place, &commit.id).await?;
        Ok(!matches!(checkout, Checkout::Present(Head { lineage: Lineage::Diverged, .. })))
    }

    /// Writes a new record for the run that left `trace`. It rests until it is resumed.
    pub(super) async fn recover(
        &self,
        trace: Trace,
        located: &Located,
        isolation: Isolation,
        config: Config,
    ) -> Result<RunId, Error> {
        let Trace { branch, worktree, footprints: Footprints { base, plan_commit, tip } } = trace;
        let (source, path) = (&located.source, &located.path);
        // Ticks count only as far as our last commit has them.
        let committed = self.plan_at(&source.root, &tip.id, path).await?;
        let plan_is_committed = committed.is_some();
        let accepted = match committed {
            Some(plan) => plan,
            None => self.read_plan(&source.root.join(path)).await?,
        };
        let started =
            self.plan_at(&source.root, plan_commit.as_ref().unwrap_or(&base), path).await?;
        let started = started.filter(|it| it.tasks().len() == accepted.tasks().len());
        let mut shelf = Shelf::default();
        let started = started.as_ref().unwrap_or(&accepted);
        let mut book =
            self.open_plan(located, started, &accepted, config, &base, &mut shelf).await?;

        let title = path.file_stem().unwrap_or_default();
        let fresh = self.place(source, Some(branch.clone()), isolation, title, &book.id).await?;
        if worktree.is_none() && fresh.is_in_place() {
            return Err(crate::Refusal::UnfinishedBranch(branch).into());
        }
        let place = Place { branch, worktree: worktree.clone().unwrap_or(fresh.worktree), ..fresh };
        if let Some(plan) = book.plan.as_mut().filter(|_| place.is_in_place()) {
            plan.users_copy = UsersCopy::InUse;
        }
        let claims = self.standing_claims(&place.worktree).await?;
        let mut site = Site::new(place, &tip, worktree.is_some());
        site.inherit(!claims.is_empty());

        let now = self.clock.now();
        let mut session = Session::new(Run::recovered(now, book, site, plan_is_committed), shelf);
        claims.into_iter().for_each(|claim| session.run.inherit(claim.operation, now));
        session.run.announce(now, None, &session.shelf, &mut session.output.events);
        session.save(self).await?;
        Ok(session.run.id().clone())
    }

    async fn plan_at(
        &self,
        root: &Utf8Path,
        commit: &CommitId,
        path: &Utf8Path,
    ) -> Result<Option<Plan>, Error> {
        Ok(self
            .repository
            .file_at(root, commit, path)
            .await?
            .and_then(|text| Plan::parse(&text).ok()))
    }
}
