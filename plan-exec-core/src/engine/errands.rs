//! Carries out a run's errands on the repository. Nothing here decides anything.

use camino::Utf8Path;

use super::Engine;
use crate::id::{CommitId, Digest};
use crate::plan::MAX_BYTES;
use crate::ports::{Checkout, FileError, Origin, PortError, RawPath, Writer};
use crate::run::{Chore, Errand, Found, PlanFile, PlanRecord, Shelf, Sieve, Survey};

/// The most of a diff that a prompt holds. Readers get the names of the files beyond it.
const MAX_DIFF_BYTES: usize = 200 * 1024;

impl Engine {
    pub(super) async fn perform(
        &self,
        errand: Errand,
        writer: &Writer,
        tip: &CommitId,
        shelf: &Shelf,
    ) -> Result<Found, PortError> {
        let (repository, worktree) = (&self.repository, &writer.place.worktree);
        Ok(match errand {
            Errand::Build { copy } => repository
                .build(writer, tip, &copy)
                .await
                .map(|()| Found::Done { conflicts: Vec::new() })?,
            Errand::Chore(chore, sieve) => {
                let conflicts = self.do_chore(chore, &sieve, writer, tip, shelf).await?;
                Found::Done {
                    conflicts: conflicts.iter().map(|path| path.text().into_owned()).collect(),
                }
            }
            Errand::Inspect { plan } => {
                let checkout = repository.checkout(&writer.place, tip).await?;
                let file = match plan {
                    Some(plan) => self.plan_file(&worktree.join(plan)).await?,
                    None => PlanFile::Missing,
                };
                Found::Inspected(checkout, file)
            }
            Errand::Survey => {
                let checkout = repository.checkout(&writer.place, tip).await?;
                let changes = match checkout {
                    Checkout::Present(_) => repository.changes(worktree).await?,
                    Checkout::Missing => Vec::new(),
                };
                Found::Surveyed(Survey { checkout, changes })
            }
            Errand::Stage { sieve, .. } => {
                let changes = repository.changes(worktree).await?;
                let (include, exclude) = sieve.to_stage(&changes);
                let nested = changes.iter().filter(|change| change.origin == Origin::Nested);
                let nested = nested.map(|change| change.path.text().into_owned()).collect();
                Found::Staged { tree: repository.stage(writer, &include, &exclude).await?, nested }
            }
            Errand::Commit { tree, message } => {
                Found::Committed(repository.commit_directly(writer, tip, &tree, &message).await?)
            }
            Errand::Diff { from, to, without } => Found::Diffed(
                repository.diff(worktree, &from, &to, &without, MAX_DIFF_BYTES).await?,
            ),
        })
    }

    /// Returns the paths that conflict.
    async fn do_chore(
        &self,
        chore: Chore,
        sieve: &Sieve,
        writer: &Writer,
        tip: &CommitId,
        shelf: &Shelf,
    ) -> Result<Vec<RawPath>, PortError> {
        let (repository, worktree) = (&self.repository, &writer.place.worktree);
        match chore {
            Chore::Fold { keep } => repository.fold(writer, tip, &keep).await,
            Chore::SetAside { keep, .. } => {
                let paths = sieve.to_set_aside(&repository.changes(worktree).await?);
                repository.set_aside(writer, tip, &paths, &keep).await
            }
            Chore::Apply { from, tree } => return repository.apply(writer, &from, &tree).await,
            Chore::WritePlan { path, plan, over } => {
                let plan = shelf.get(&plan).map_err(|halt| PortError::new(halt.to_string()))?;
                if over.is_some() && self.digest_of(&worktree.join(&path)).await != over {
                    return Ok(Vec::new());
                }
                repository.write_file(writer, &path, plan.source()).await
            }
            Chore::Move { from, to } => repository.move_file(writer, &from, &to).await,
            Chore::Write { path, text: Some(text) } => {
                repository.write_file(writer, &path, &text).await
            }
            Chore::Write { path, text: None } => repository.delete_file(writer, &path).await,
            Chore::Forget { kept } => repository.forget(writer, &kept).await,
            Chore::Remove => repository.remove(writer).await,
        }?;
        Ok(Vec::new())
    }

    async fn plan_file(&self, path: &Utf8Path) -> Result<PlanFile, PortError> {
        Ok(match self.files.read(path, MAX_BYTES).await {
            Ok(Some(text)) => PlanFile::Text(text),
            Ok(None) => match self.files.resolve(&PlanRecord::completed_path(path)).await? {
                Some(_) => PlanFile::Moved,
                None => PlanFile::Missing,
            },
            Err(FileError::Unreadable(error)) => {
                return Err(PortError::new(format!("cannot read {path}: {error}")));
            }
            Err(error) => PlanFile::Unreadable(error.to_string()),
        })
    }

    /// `None` if there is no plan to be read at `path`.
    pub(super) async fn digest_of(&self, path: &Utf8Path) -> Option<Digest> {
        self.files.read(path, MAX_BYTES).await.ok().flatten().map(Digest::of)
    }
}
