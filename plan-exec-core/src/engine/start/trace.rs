//! Finding work that no record accounts for, by its commits and by its claim on the worktree: a run
//! that the registry has lost, or a finished set that is not merged yet.

use camino::{Utf8Path, Utf8PathBuf};

use super::naming::BRANCH_PREFIX;
use super::{Located, Start};
use crate::Refusal;
use crate::engine::session::Session;
use crate::engine::{Engine, Error};
use crate::id::{BranchName, CommitId, RunId};
use crate::plan::Plan;
use crate::ports::{Branch, Claim, Place};
use crate::run::{Draft, Footprints, Inheritance, Opening, Run, Status, is_lane};

/// How many of the user's own commits may lie on top of ours.
const RECENT_COMMITS: usize = 100;
/// Enough for the longest plan, with its fixes.
pub(super) const ALL_COMMITS: usize = 5000;

pub(super) struct Trace {
    branch: BranchName,
    worktree: Option<Utf8PathBuf>,
    footprints: Footprints,
}

impl Located {
    /// Whether nothing may follow `run` on its branch. A set goes on where it ended, with its gaps.
    fn is_closed(&self, run: &Run) -> bool {
        self.set.is_none() || !self.is_subject_of(run) || run.status() == Status::Cancelled
    }
}

impl Engine {
    pub(super) async fn find_trace(
        &self,
        located: &Located,
        known: &[Run],
    ) -> Result<Option<Trace>, Error> {
        let source = &located.source;
        let own = source.branch.clone().zip(source.head.clone());
        let own =
            own.map(|(name, head)| Branch { name, head, worktree: Some(source.root.clone()) });
        let mut branches = self.repository.branches(&source.root, "").await?;
        // A run may have adopted a branch of any name, but only in a worktree of ours.
        let is_in_ours = |branch: &Branch| {
            branch
                .worktree
                .as_ref()
                .is_some_and(|it| it.starts_with(&self.worktrees) && !is_lane(it))
        };
        branches
            .retain(|branch| branch.name.as_str().starts_with(BRANCH_PREFIX) || is_in_ours(branch));
        branches.sort_by_key(|branch| branch.worktree.is_none());
        branches.retain(|branch| {
            let is_on_it = |run: &&Run| {
                run.place().branch == branch.name && run.place().repository == source.repository
            };
            Some(&branch.name) != source.branch.as_ref()
                && !known.iter().rfind(is_on_it).is_some_and(|run| located.is_closed(run))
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

    /// Ends what a lost run of this plan left running in a worktree that was deleted with its record.
    /// Nothing that it does there can be used, and it would go on spending.
    pub(super) async fn stop_strays(&self, located: &Located, known: &[Run]) -> Result<(), Error> {
        for remains in self.repository.deleted_worktrees(&located.source.root).await? {
            for Claim { operation, plan, .. } in self.standing_claims(&remains).await? {
                // Where the worktree was is not known, so the plan is known by the end of its path.
                let is_ours = |plan: Utf8PathBuf| {
                    let mut ends = plan.ancestors().filter_map(|root| plan.strip_prefix(root).ok());
                    ends.any(|end| located.covers(end))
                };
                let is_lost = known.iter().all(|run| *run.id() != operation.run);
                if is_lost
                    && plan.is_some_and(is_ours)
                    && self.bridge.stop(&operation).await.is_ok()
                {
                    self.bridge.wait(&operation).await?;
                }
            }
        }
        Ok(())
    }

    async fn footprints(
        &self,
        branch: &Branch,
        located: &Located,
        known: &[Run],
    ) -> Result<Option<Footprints>, Error> {
        let (source, find) =
            (&located.source, |id: &RunId| known.iter().find(|run| run.id() == id));
        let mut start = None;
        if let Some(worktree) = &branch.worktree {
            let is_ours =
                |plan: &Utf8PathBuf| plan.strip_prefix(worktree).is_ok_and(|it| located.covers(it));
            let claims = self.bridge.claims(worktree).await?.into_iter();
            let mut claims = claims.filter(|claim| find(&claim.operation.run).is_none());
            start =
                claims.find(|claim| claim.plan.as_ref().is_some_and(is_ours)).map(|it| it.start);
        }
        // On the user's own branch, our commits may just as well have come in by a merge.
        let in_place = branch.worktree.as_ref() == Some(&source.root);
        if in_place && start.is_none() {
            return Ok(None);
        }

        let is_over = |id: &RunId| find(id).is_some_and(|run| located.is_closed(run));
        let read = async |limit| {
            let log = self.repository.log(&source.root, &branch.head, limit).await;
            log.map(|log| {
                Footprints::read(&log, |plan| located.covers(plan), start.as_ref(), is_over)
            })
        };
        let found = match read(RECENT_COMMITS).await? {
            Some(_) => read(ALL_COMMITS).await?,
            None => None,
        };
        let Some(found) = found else { return Ok(None) };
        let mut is_merged = !in_place
            && (start.is_none() || found.run.is_some())
            && self.contains(&source.repository, &source.root, &found.tip.id).await?;
        if let (Some(wave), Some(head), false) = (found.wave, &source.head, in_place) {
            is_merged |= located.set.is_some() && self.marked(located, wave, head).await?.is_some();
        }
        let is_at_work = match &branch.worktree {
            Some(worktree) => !self.standing_claims(worktree).await?.is_empty(),
            None => false,
        };
        Ok((is_at_work || !is_merged).then_some(found))
    }

    /// Writes a record for a run that carries on from `trace`. It rests until it is resumed.
    pub(super) async fn recover(
        &self,
        trace: Trace,
        located: &Located,
        known: &[Run],
        start: &Start,
    ) -> Result<RunId, Error> {
        let Trace { branch, worktree, footprints } = trace;
        let tip = &footprints.tip;
        let (opening, plan_is_committed) = if located.set.is_some() {
            // What a finished run made has had its reviews.
            let has_finished = known.iter().any(|run| Some(run.id()) == footprints.run.as_ref());
            let base = if has_finished { &tip.id } else { &footprints.base };
            self.open_set(located, Some(&tip.id), base, known, start).await?
        } else {
            self.reopen_plan(located, &footprints, start).await?
        };

        let id = opening.book.id.clone();
        let (source, title) = (&located.source, located.title());
        let fresh = self.place(source, Some(branch.clone()), start.isolation, title, &id).await?;
        if worktree.is_none() && fresh.is_in_place() {
            return Err(Refusal::UnfinishedBranch(branch).into());
        }
        let worktree_exists = worktree.is_some();
        let place = Place { branch, worktree: worktree.unwrap_or(fresh.worktree), ..fresh };
        let claims = self.standing_claims(&place.worktree).await?;
        for gone in self.bridge.claims(&place.worktree).await?.iter().filter(|claim| claim.ended) {
            // This writes down a proof that perhaps no other machine could find.
            self.bridge.wait(&gone.operation).await?;
        }
        let operations = claims.into_iter().map(|claim| claim.operation).collect();
        let inheritance = Inheritance {
            worktree_exists,
            plan_is_committed,
            operations,
            gates: footprints.gates.clone(),
        };
        Session::new(opening.into_run(self.clock.now(), place, tip, Some(inheritance)))
            .save(self)
            .await?;
        Ok(id)
    }

    /// Also returns whether the plan is committed. Ticks count only as far as our last commit has them.
    async fn reopen_plan(
        &self,
        located: &Located,
        Footprints { base, plan_commit, tip, .. }: &Footprints,
        start: &Start,
    ) -> Result<(Opening, bool), Error> {
        let (root, path) = (&located.source.root, &located.path);
        let users = self.read_draft(&root.join(path), true).await;
        let Some(accepted) = self.plan_at(root, &tip.id, path).await? else {
            let users = users?;
            return Ok((
                self.open_plan(located, &users, &users.plan, base, &start.config).await?,
                false,
            ));
        };
        let started = self.plan_at(root, plan_commit.as_ref().unwrap_or(base), path).await?;
        // The base may be a commit of the user's, with a version that the run never went by.
        let started = started.filter(|started| {
            started.tasks().len() == accepted.tasks().len() && started.checks() == accepted.checks()
        });
        let started = started.unwrap_or_else(|| accepted.clone());
        let started =
            users.ok().filter(|users| users.plan == started).unwrap_or_else(|| Draft::of(started));
        Ok((self.open_plan(located, &started, &accepted, base, &start.config).await?, true))
    }

    pub(super) async fn plan_at(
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
