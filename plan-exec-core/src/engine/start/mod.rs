//! Making a new run.

mod naming;
mod project;

use camino::{Utf8Path, Utf8PathBuf};

pub(super) use self::naming::BRANCH_PREFIX;
use super::resume::Takeover;
use super::session::Session;
use super::{Controller, Engine, Error, Resume};
use crate::Refusal;
use crate::config::Config;
use crate::id::{BranchName, CommitId, RunId};
use crate::plan::Plan;
use crate::ports::{Checkout, Commit, Head, Place, PortError, Source};
use crate::run::{Book, Check, EventKind, Run, Shelf, Sieve, Site};

/// A plan to run.
#[derive(Debug, Clone)]
pub struct Start {
    /// The plan, inside the repository to work on.
    pub plan: Utf8PathBuf,
    /// Where to work.
    pub isolation: Isolation,
    /// The settings.
    pub config: Config,
    /// The answers to use if the plan has an unfinished run, which is continued with its own settings.
    pub resume: Resume,
}

/// Where a run works.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Isolation {
    /// On a new branch from HEAD, in a new worktree. The source checkout is never touched.
    Worktree,
    /// On the current branch, in the checkout itself, which must be clean but for the plan.
    InPlace,
}

/// A branch to review that was made elsewhere.
#[derive(Debug, Clone)]
pub struct Review {
    /// Any directory in the checkout whose HEAD is to be reviewed.
    pub directory: Utf8PathBuf,
    /// What HEAD is compared with. The default is the repository's default branch.
    pub base: Option<String>,
    /// In place, findings are fixed. In a worktree they are only reported, and the worktree is removed
    /// at the end.
    pub isolation: Isolation,
    /// The settings.
    pub config: Config,
}

/// A plan's place in its repository.
pub(super) struct Located {
    pub(super) source: Source,
    /// From the checkout's root.
    pub(super) path: Utf8PathBuf,
}

impl Located {
    fn is_plan_of(&self, run: &Run) -> bool {
        run.place().repository == self.source.repository
            && run.book.plan.as_ref().is_some_and(|plan| plan.path == self.path)
    }
}

impl Engine {
    /// The run of this plan that is not over, if there is one.
    pub async fn unfinished_run(&self, plan: &Utf8Path) -> Result<Option<Run>, Error> {
        let located = self.locate_plan(plan).await?;
        let mut runs = self.list().await?.runs.into_iter();
        Ok(runs.rfind(|run| located.is_plan_of(run) && !run.status().is_final()))
    }

    /// Starts a run of a plan, or continues the one that it has. A plan never has two.
    ///
    /// If the registry has lost that run, it is found again by its commits and its claims.
    pub async fn start(&self, start: Start) -> Result<Controller, Error> {
        let Start { plan, isolation, config, resume } = start;
        let located = self.locate_plan(&plan).await?;
        let _admission = self.store.admit().await?;
        let runs = self.list().await?.runs;
        // Running the plan again is itself the word to retry.
        let how = Resume { retry_task: true, ..resume };
        let again = Takeover::Resume { how: &how, end_waits: false };
        if let Some(run) =
            runs.iter().rfind(|run| located.is_plan_of(run) && !run.status().is_final())
        {
            return self.take_over(run.id(), again).await;
        }

        let source = &located.source;
        let (branch, head) = self.ready_to_commit(source).await?;
        if let Some(trace) = self.find_trace(&located, &runs).await? {
            let id = self.recover(trace, &located, isolation, config).await?;
            return self.take_over(&id, again).await;
        }
        let plan = self.read_plan(&source.root.join(&located.path)).await?;
        let mut shelf = Shelf::default();
        let book = self.open_plan(&located, &plan, &plan, config, &head.id, &mut shelf).await?;

        let mut dirt = Sieve::fresh().paths_of_work(&self.repository.changes(&source.root).await?);
        dirt.retain(|path| *path != located.path);
        let title = located.path.file_stem().unwrap_or_default();
        let place = self.place(source, Some(branch), isolation, title, &book.id).await?;
        self.open(book, shelf, place, &head, dirt).await
    }

    /// Starts a review of HEAD, with no plan.
    pub async fn review(&self, review: Review) -> Result<Controller, Error> {
        let Review { directory, base, isolation, config } = review;
        let source = self.locate(&directory).await?;
        let _admission = self.store.admit().await?;
        let head = match isolation {
            Isolation::InPlace => self.ready_to_commit(&source).await?.1,
            Isolation::Worktree => self.head_of(&source).await?,
        };
        let base = self.repository.fork_point(&source.root, base.as_deref()).await?;
        let base = base.ok_or(Refusal::NoBase)?;
        if base == head.id {
            return Err(Refusal::NothingToReview.into());
        }
        let mut book = self.open_book(&source.root, None, config, &base).await?;
        if book.reviews.is_empty() {
            return Err(Refusal::NoReviews.into());
        }
        if isolation != Isolation::InPlace {
            (book.report_only, book.checks) = (true, Vec::new());
        }
        let dirt = Sieve::fresh().paths_of_work(&self.repository.changes(&source.root).await?);
        let place =
            self.place(&source, source.branch.clone(), isolation, "review", &book.id).await?;
        self.open(book, Shelf::default(), place, &head, dirt).await
    }

    async fn open(
        &self,
        book: Book,
        shelf: Shelf,
        place: Place,
        head: &Commit,
        dirt: Vec<String>,
    ) -> Result<Controller, Error> {
        let in_place = place.is_in_place();
        let (now, site) = (self.clock.now(), Site::new(place, head, in_place));
        let mut session = Session::new(Run::new(now, book, site), shelf);
        if in_place {
            self.ensure_sole_tenant(&session.run).await?;
            let checkout = self.repository.checkout(session.run.place(), &head.id).await?;
            if let Checkout::Present(Head { unfinished: Some(what), .. }) = checkout {
                return Err(Refusal::Unfinished(what).into());
            }
            if !dirt.is_empty() {
                return Err(Refusal::DirtyCheckout(dirt).into());
            }
        }
        let left_behind = (!dirt.is_empty()).then_some(EventKind::LeftBehind { paths: dirt });
        session.run.announce(now, left_behind, &session.shelf, &mut session.output.events);
        let taken = self.take_lease(session).await?;
        Ok(taken.ok_or_else(|| PortError::new("the new run's id is taken; try again"))?)
    }

    /// The book of a run whose plan was `started` and is now `accepted`.
    pub(super) async fn open_plan(
        &self,
        located: &Located,
        started: &Plan,
        accepted: &Plan,
        config: Config,
        base: &CommitId,
        shelf: &mut Shelf,
    ) -> Result<Book, Error> {
        let mut book = self.open_book(&located.source.root, Some(started), config, base).await?;
        let archive = self.free_archive_path(located, base).await?;
        book.set_plan(located.path.clone(), archive, started, accepted, shelf);
        Ok(book)
    }

    async fn open_book(
        &self,
        root: &Utf8Path,
        plan: Option<&Plan>,
        config: Config,
        base: &CommitId,
    ) -> Result<Book, Error> {
        let config = config.frozen(plan)?;
        let prompts = self.read_prompts(root, &config).await?;
        let named = plan.map_or(&[][..], Plan::checks);
        let checks = Check::freeze(named, &config.checks, &self.infer_checks(root).await, &[]);
        let id = RunId::from_entropy(self.host.entropy());
        Ok(Book { checks, ..Book::new(id, config, prompts, base.clone()) })
    }

    async fn ready_to_commit(&self, source: &Source) -> Result<(BranchName, Commit), Error> {
        let head = self.head_of(source).await?;
        let branch = source.branch.clone().ok_or(Refusal::DetachedHead)?;
        if !self.repository.has_identity(&source.root).await? {
            return Err(Refusal::NoIdentity.into());
        }
        Ok((branch, head))
    }

    async fn head_of(&self, source: &Source) -> Result<Commit, Error> {
        let head = source.head.as_ref().ok_or(Refusal::NoCommit)?;
        Ok(self.repository.log(&source.root, head, 1).await?.pop().ok_or(Refusal::NoCommit)?)
    }
}
