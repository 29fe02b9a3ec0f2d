//! Git repositories: read with `gix`, written with `git`.
//!
//! [`Git`] implements the port. The functions serve a bridge, which launches work in a worktree.

mod apply;
mod build;
mod commit;
mod diff;
mod environment;
mod fence;
mod files;
mod history;
mod index;
mod layout;
mod process;
mod push_guard;
mod refs;
mod rewind;
mod stale_locks;
mod status;
mod submodules;
mod tree;
mod worktree;

use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use camino::{Utf8Path, Utf8PathBuf};
use plan_exec_core::id::{CommitId, RefName, TreeId};
use plan_exec_core::ports::{
    Branch, Checkout, Commit, Diff, DirectCommit, FileChange, Place, RawPath, Repository, Source,
    Writer,
};

pub use commit::commit_command;
pub use environment::forget_repository_variables;
pub use layout::git_dir;
pub use push_guard::refuse_pushes;

use crate::error::Result;
use fence::Turn;
use worktree::{Worktree, object_id, typed};

/// The commit that a worktree has checked out, if it is a worktree and has one.
///
/// It starts no process, unless the repository keeps its refs in a reftable.
pub fn head(worktree: &Utf8Path) -> Option<CommitId> {
    typed(Worktree::open(&Git::new(), worktree).ok()?.reference("HEAD").ok()??).ok()
}

/// The [`Repository`] port, on the `git` that is on `PATH`.
#[derive(Debug, Clone, Default)]
pub struct Git {
    variables: Arc<[(OsString, OsString)]>,
    patience: Patience,
}

/// How long a write waits for others.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Patience {
    /// For an earlier write to the same worktree to end. Then this one fails.
    pub earlier_write: Duration,
    /// For a lock on the worktree's index, HEAD or branch to go. Then it is removed.
    pub own_lock: Duration,
    /// The same for a lock on all refs, which a `git gc` anywhere in the repository may hold.
    pub shared_lock: Duration,
}

impl Default for Patience {
    fn default() -> Self {
        Self {
            earlier_write: Duration::from_secs(60),
            own_lock: Duration::from_secs(1),
            shared_lock: Duration::from_secs(10),
        }
    }
}

impl Git {
    /// Runs git in this process's environment.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets these variables for every git that it runs, as to give it another `HOME`.
    pub fn with_variables(
        mut self,
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        let added = variables.into_iter().map(|(name, value)| (name.into(), value.into()));
        self.variables = self.variables.iter().cloned().chain(added).collect();
        self
    }

    /// Waits for other times than the default.
    pub fn with_patience(self, patience: Patience) -> Self {
        Self { patience, ..self }
    }

    async fn unblock<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let git = self.clone();
        blocking::unblock(move || work(&git)).await
    }

    async fn read<T: Send + 'static>(
        &self,
        root: &Utf8Path,
        work: impl FnOnce(&Worktree) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let root = root.to_owned();
        self.unblock(move |git| work(&Worktree::open(git, &root)?)).await
    }

    async fn write<T: Send + 'static>(
        &self,
        writer: &Writer,
        work: impl FnOnce(&Turn, &Worktree) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let writer = writer.clone();
        self.unblock(move |git| {
            let turn = Turn::take(git, &writer)?;
            let worktree = Worktree::require(git, &writer.place)?;
            turn.tidy(&worktree)?;
            work(&turn, &worktree)
        })
        .await
    }
}

#[async_trait]
impl Repository for Git {
    async fn locate(&self, directory: &Utf8Path) -> Result<Option<Source>> {
        let directory = directory.to_owned();
        self.unblock(move |git| worktree::locate(git, &directory)).await
    }

    async fn has_identity(&self, root: &Utf8Path) -> Result<bool> {
        self.read(root, Worktree::has_identity).await
    }

    async fn branches(&self, root: &Utf8Path, prefix: &str) -> Result<Vec<Branch>> {
        let prefix = prefix.to_owned();
        self.read(root, move |worktree| worktree.branches(&prefix)).await
    }

    async fn deleted_worktrees(&self, root: &Utf8Path) -> Result<Vec<Utf8PathBuf>> {
        let registrations = self.read(root, |worktree| worktree.layout.registrations()).await?;
        let deleted = registrations.into_iter().filter(|it| !it.root.join(".git").exists());
        Ok(deleted.map(|it| it.git_dir).collect())
    }

    async fn log(&self, root: &Utf8Path, from: &CommitId, limit: usize) -> Result<Vec<Commit>> {
        let from = object_id(from.as_str())?;
        self.read(root, move |worktree| worktree.log(from, limit)).await
    }

    async fn fork_point(&self, root: &Utf8Path, base: Option<&str>) -> Result<Option<CommitId>> {
        let base = base.map(str::to_owned);
        self.read(root, move |worktree| worktree.fork_point(base.as_deref())).await
    }

    async fn file_at(
        &self,
        root: &Utf8Path,
        commit: &CommitId,
        path: &Utf8Path,
    ) -> Result<Option<String>> {
        let (commit, path) = (object_id(commit.as_str())?, path.to_owned());
        self.read(root, move |worktree| worktree.file_at(commit, &path)).await
    }

    async fn checkout(&self, place: &Place, tip: &CommitId) -> Result<Checkout> {
        let (place, tip) = (place.clone(), object_id(tip.as_str())?);
        self.unblock(move |git| match Worktree::finished(git, &place)? {
            Some(worktree) => worktree.head_against(tip).map(Checkout::Present),
            None => Ok(Checkout::Missing),
        })
        .await
    }

    async fn changes(&self, worktree: &Utf8Path) -> Result<Vec<FileChange>> {
        self.read(worktree, status::changes).await
    }

    async fn diff(
        &self,
        worktree: &Utf8Path,
        from: &CommitId,
        to: &TreeId,
        without: &[Utf8PathBuf],
        max_bytes: usize,
    ) -> Result<Diff> {
        let (from, to, without) = (from.clone(), to.clone(), without.to_vec());
        self.read(worktree, move |worktree| {
            diff::between(worktree, &from, &to, &without, max_bytes)
        })
        .await
    }

    async fn fence(&self, writer: &Writer) -> Result<()> {
        let writer = writer.clone();
        self.unblock(move |git| fence::raise(git, &writer)).await
    }

    async fn build(&self, writer: &Writer, tip: &CommitId, copy: &[String]) -> Result<()> {
        let (writer, tip, copy) = (writer.clone(), object_id(tip.as_str())?, copy.to_vec());
        self.unblock(move |git| build::build(&Turn::take(git, &writer)?, tip, &copy)).await
    }

    async fn fold(&self, writer: &Writer, tip: &CommitId, keep: &RefName) -> Result<()> {
        let (tip, keep) = (object_id(tip.as_str())?, keep.clone());
        self.write(writer, move |turn, worktree| rewind::fold(turn, worktree, tip, &keep)).await
    }

    async fn set_aside(
        &self,
        writer: &Writer,
        tip: &CommitId,
        paths: &[RawPath],
        keep: &RefName,
    ) -> Result<()> {
        let (tip, paths, keep) = (object_id(tip.as_str())?, paths.to_vec(), keep.clone());
        self.write(writer, move |turn, worktree| {
            rewind::set_aside(turn, worktree, tip, paths, &keep)
        })
        .await
    }

    async fn apply(&self, writer: &Writer, from: &CommitId, tree: &TreeId) -> Result<Vec<RawPath>> {
        let (from, tree) = (object_id(from.as_str())?, object_id(tree.as_str())?);
        self.write(writer, move |turn, worktree| apply::apply(turn, worktree, from, tree)).await
    }

    async fn forget(&self, writer: &Writer, kept: &RefName) -> Result<()> {
        let kept = kept.clone();
        self.write(writer, move |turn, worktree| turn.delete_ref(worktree, kept.as_str())).await
    }

    async fn remove(&self, writer: &Writer) -> Result<()> {
        let writer = writer.clone();
        self.unblock(move |git| build::remove(&Turn::take(git, &writer)?)).await
    }

    async fn write_file(&self, writer: &Writer, path: &Utf8Path, text: &str) -> Result<()> {
        let (path, text) = (path.to_owned(), text.to_owned());
        self.write(writer, move |_, worktree| files::write(&worktree.root, &path, &text)).await
    }

    async fn delete_file(&self, writer: &Writer, path: &Utf8Path) -> Result<()> {
        let path = path.to_owned();
        self.write(writer, move |_, worktree| files::delete(&worktree.root, &path)).await
    }

    async fn move_file(&self, writer: &Writer, from: &Utf8Path, to: &Utf8Path) -> Result<()> {
        let (from, to) = (from.to_owned(), to.to_owned());
        self.write(writer, move |_, worktree| files::rename(&worktree.root, &from, &to)).await
    }

    async fn commit_directly(
        &self,
        writer: &Writer,
        tip: &CommitId,
        tree: &TreeId,
        message: &str,
    ) -> Result<DirectCommit> {
        let (tip, tree, message) = (object_id(tip.as_str())?, tree.clone(), message.to_owned());
        self.write(writer, move |turn, worktree| {
            commit::directly(turn, worktree, tip, &tree, &message)
        })
        .await
    }

    async fn stage(
        &self,
        writer: &Writer,
        include: &[RawPath],
        exclude: &[RawPath],
    ) -> Result<TreeId> {
        let (include, exclude) = (include.to_vec(), exclude.to_vec());
        self.write(writer, move |turn, worktree| index::stage(turn, worktree, include, exclude))
            .await
    }
}
