//! Making a new run.

mod naming;
mod planning;
mod project;
mod review;
mod set;
mod trace;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

pub use self::planning::{Planning, Revision};
pub use self::review::Review;
use super::resume::Takeover;
use super::session::Session;
use super::{Controller, Engine, Error, Listing, Resume};
use crate::Refusal;
use crate::config::Config;
use crate::id::{BranchName, CommitId, RunId};
use crate::plan::Plan;
use crate::ports::{Checkout, Commit, Head, Place, PortError, Source};
use crate::run::{Book, Draft, EventKind, Opening, RecordError, Run, Sieve, wave_number};

/// A plan, or a set of them, to run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Start {
    /// The plan or the set's directory, inside the repository to work on.
    pub plan: Utf8PathBuf,
    /// Where to work.
    pub isolation: Isolation,
    /// The settings.
    pub config: Config,
    /// Whether waves that were added to a finished set are to be run.
    pub gaps: bool,
    /// The answers to use if the plan has an unfinished run, which is continued with its own settings.
    pub resume: Resume,
}

impl Start {
    /// A run of `plan` in a worktree.
    pub fn new(plan: impl Into<Utf8PathBuf>, config: Config) -> Self {
        let (isolation, resume) = (Isolation::Worktree, Resume::default());
        Self { plan: plan.into(), isolation, config, gaps: false, resume }
    }
}

/// Where a run works.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Isolation {
    /// On a new branch from HEAD, in a new worktree. The source checkout is never touched.
    Worktree,
    /// On the current branch, in the checkout itself, which must be clean but for the plan.
    InPlace,
}

/// The place of a plan or a set in its repository.
struct Located {
    source: Source,
    /// From the checkout's root.
    path: Utf8PathBuf,
    /// The files in it, if it is a set's directory.
    set: Option<Vec<String>>,
}

impl Located {
    fn is_subject_of(&self, run: &Run) -> bool {
        run.place().repository == self.source.repository && run.book.subject() == Some(&self.path)
    }

    fn unfinished<'a>(&self, runs: &'a [Run]) -> Option<&'a Run> {
        runs.iter().rfind(|run| self.is_subject_of(run) && !run.status().is_final())
    }

    /// The latest run that took this very file to its end.
    fn completed<'a>(&self, draft: &Draft, runs: &'a [Run]) -> Option<&'a Run> {
        runs.iter().rfind(|run| {
            let is_same_file = run.book.plan.as_ref().is_some_and(|plan| plan.file == draft.file);
            self.is_subject_of(run) && is_same_file && run.status().is_complete()
        })
    }

    /// Whether `path` is this plan, or this set or one of its waves.
    fn covers(&self, path: &Utf8Path) -> bool {
        let is_a_wave = path.file_name().and_then(wave_number).is_some();
        path == self.path || (self.set.is_some() && is_a_wave && path.parent() == Some(&self.path))
    }

    fn title(&self) -> &str {
        self.path.file_stem().unwrap_or_default()
    }
}

impl Engine {
    /// The run of this plan or set that is not over, if there is one.
    pub async fn unfinished_run(&self, plan: &Utf8Path) -> Result<Option<Run>, Error> {
        Ok(self.locate_plan(plan).await?.unfinished(&self.list().await?.runs).cloned())
    }

    /// Starts a run of a plan or a set, or continues the one that it has. A plan never has two.
    ///
    /// If the registry has lost that run, it is found again by its commits and its claims.
    pub async fn start(&self, start: Start) -> Result<Controller, Error> {
        let located = self.locate_plan(&start.plan).await?;
        if start.gaps && located.set.is_none() {
            return Err(Refusal::NotASet(start.plan).into());
        }
        let _admission = self.store.admit().await?;
        let Listing { runs, unreadable } = self.list().await?.complete()?;
        // Running the plan again is itself the word to retry.
        let how = Resume { retry_task: true, ..start.resume.clone() };
        let again = Takeover::Resume { how: &how, end_waits: false };
        if let Some(run) = located.unfinished(&runs) {
            return self.take_over(run.id(), again).await;
        }

        let source = &located.source;
        let (branch, head) = self.ready_to_commit(source).await?;
        self.stop_strays(&located, &runs).await?;
        if let Some(trace) = self.find_trace(&located, &runs).await? {
            // The work may be that of a run which only a later release can read.
            if let Some(newer) =
                unreadable.into_iter().find(|it| matches!(it.cause, RecordError::Newer(_)))
            {
                return Err(newer.into());
            }
            let id = self.recover(trace, &located, &runs, &start).await?;
            return self.take_over(&id, again).await;
        }
        let opening = if located.set.is_some() {
            self.open_set(&located, None, &head.id, &runs, &start).await?.0
        } else {
            let draft =
                self.read_draft(&source.root.join(&located.path), start.config.import).await?;
            let mut opening =
                self.open_plan(&located, &draft, &draft.plan, &head.id, &start.config).await?;
            if let Some(earlier) = located.completed(&draft, &runs) {
                let (id, branch) = (earlier.id(), &earlier.place().branch);
                opening.warn(format!(
                    "Run {id} has done this plan already, on branch {branch}. This run does it again."
                ));
            }
            opening
        };
        let (title, id) = (located.title(), &opening.book.id);
        let place = self.place(source, Some(branch), start.isolation, title, id).await?;
        self.open(opening, place, &head).await
    }

    async fn open(
        &self,
        mut opening: Opening,
        place: Place,
        head: &Commit,
    ) -> Result<Controller, Error> {
        let in_place = place.is_in_place();
        let mut dirt = Sieve::fresh().paths_of_work(&self.repository.changes(&place.source).await?);
        let own = opening.book.opening_paths();
        dirt.retain(|path| !own.iter().any(|own| own == path));
        if !dirt.is_empty() {
            opening.tell(EventKind::LeftBehind { paths: dirt.clone() });
        }
        let session = Session::new(opening.into_run(self.clock.now(), place, head, None));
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
        self.begin(session).await
    }

    async fn begin(&self, session: Session) -> Result<Controller, Error> {
        let taken = self.take_lease(session).await?;
        Ok(taken.ok_or_else(|| PortError::new("the new run's id is taken; try again"))?)
    }

    /// A run whose plan was `started` as one version and is `accepted` as another.
    async fn open_plan(
        &self,
        located: &Located,
        started: &Draft,
        accepted: &Plan,
        base: &CommitId,
        config: &Config,
    ) -> Result<Opening, Error> {
        let mut opening = self.opening(&located.source.root, config, base).await?;
        opening.book.config.can_run(&started.plan)?;
        let paths = (located.path.clone(), self.free_archive_path(located, base).await?);
        let plan = opening.wave(1, paths, started, accepted, false);
        Ok(opening.with_plan(plan))
    }

    async fn opening(
        &self,
        root: &Utf8Path,
        config: &Config,
        base: &CommitId,
    ) -> Result<Opening, Error> {
        let config = config.clone().frozen()?;
        let prompts = self.read_prompts(root, &config).await?;
        let id = RunId::from_entropy(self.host.entropy());
        let book = Book::new(id, config, prompts, base.clone(), self.worktrees.clone());
        Ok(Opening::new(book, self.infer_checks(root).await))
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
