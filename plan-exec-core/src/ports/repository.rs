use std::borrow::Cow;

use async_trait::async_trait;
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::PortError;
use crate::Timestamp;
use crate::id::{BranchName, CommitId, RefName, RunId, TreeId};

/// A git repository and its worktrees.
///
/// Methods that take a [`Writer`] change a worktree. They are called only while every operation
/// there is proven gone, and each of them:
///
/// - is safe to repeat after a crash at any point, and finishes what the first call began;
/// - first waits for what is left of an earlier write, and clears git's stale lock files;
/// - is refused if a later [epoch](Writer::epoch) of the same run has written there;
/// - runs no hook, and never discards a change.
///
/// The others write nothing. Of those only [`changes`](Self::changes), [`diff`](Self::diff) and
/// [`file_at`](Self::file_at) may run a program that the repository supplies, such as a filter.
#[async_trait]
pub trait Repository: Send + Sync {
    /// The checkout that holds `directory`, or `None` if none does. Git's own variables, such as
    /// `GIT_DIR`, are ignored here as everywhere.
    async fn locate(&self, directory: &Utf8Path) -> Result<Option<Source>, PortError>;

    /// Whether git knows an author and a committer in this checkout.
    async fn has_identity(&self, root: &Utf8Path) -> Result<bool, PortError>;

    /// The local branches whose names begin with `prefix`.
    async fn branches(&self, root: &Utf8Path, prefix: &str) -> Result<Vec<Branch>, PortError>;

    /// For each worktree that is on record and gone, a path under which
    /// [`Bridge::claims`](super::Bridge::claims) still finds its claims.
    async fn deleted_worktrees(&self, root: &Utf8Path) -> Result<Vec<Utf8PathBuf>, PortError> {
        let _ = root;
        Ok(Vec::new())
    }

    /// At most `limit` commits from `from` along first parents, newest first.
    async fn log(
        &self,
        root: &Utf8Path,
        from: &CommitId,
        limit: usize,
    ) -> Result<Vec<Commit>, PortError>;

    /// Where HEAD left `base`, or the default branch. `None` if there is no such ref or commit.
    async fn fork_point(
        &self,
        root: &Utf8Path,
        base: Option<&str>,
    ) -> Result<Option<CommitId>, PortError>;

    /// A text file at a commit, as a checkout would write it, or `None` if it is not there.
    async fn file_at(
        &self,
        root: &Utf8Path,
        commit: &CommitId,
        path: &Utf8Path,
    ) -> Result<Option<String>, PortError>;

    /// How the worktree's HEAD stands to `tip`, from refs and objects alone.
    async fn checkout(&self, place: &Place, tip: &CommitId) -> Result<Checkout, PortError>;

    /// Every file that is not ignored and differs from HEAD in the index or on disk, one by one,
    /// with no renames.
    async fn changes(&self, worktree: &Utf8Path) -> Result<Vec<FileChange>, PortError>;

    /// The difference from a commit to a tree, apart from the paths in `without`.
    ///
    /// The patch is cut at a line's end to fit `max_bytes`, and memory stays flat past that.
    async fn diff(
        &self,
        worktree: &Utf8Path,
        from: &CommitId,
        to: &TreeId,
        without: &[Utf8PathBuf],
        max_bytes: usize,
    ) -> Result<Diff, PortError>;

    /// A write that changes nothing: once it returns, no earlier epoch is writing or ever will. A
    /// controller calls it before it does anything else, so it alone must leave git's lock files be: an
    /// operation may still be running. The worktree need not exist.
    async fn fence(&self, writer: &Writer) -> Result<(), PortError>;

    /// Makes the worktree, on its branch, unless it is there. A missing branch starts at `tip`.
    ///
    /// It gets the submodules that the source checkout has, and a copy of the source's ignored files
    /// that match the pathspecs in `copy`. Anything else at its path is moved aside, not deleted.
    async fn build(
        &self,
        writer: &Writer,
        tip: &CommitId,
        copy: &[String],
    ) -> Result<(), PortError>;

    /// Keeps the commits after `tip` under `keep`, and moves the branch back to `tip`. The index and
    /// the files stay as they are.
    async fn fold(&self, writer: &Writer, tip: &CommitId, keep: &RefName) -> Result<(), PortError>;

    /// Keeps HEAD, the branch and the present state of `paths` reachable from `keep`, along with
    /// whatever `keep` held before. Then puts the branch at `tip`, checks it out, ends any merge or
    /// rebase, and makes `paths` as they are there. Other untracked files stay.
    async fn set_aside(
        &self,
        writer: &Writer,
        tip: &CommitId,
        paths: &[RawPath],
        keep: &RefName,
    ) -> Result<(), PortError>;

    /// Merges the difference from `from`, an ancestor of HEAD, to `tree` into the index and the files, which are
    /// as at HEAD or as an earlier call left them. HEAD stays, and no merge is left under way.
    ///
    /// Returns the paths that conflict. Those hold both sides, between conflict markers.
    async fn apply(
        &self,
        writer: &Writer,
        from: &CommitId,
        tree: &TreeId,
    ) -> Result<Vec<RawPath>, PortError>;

    /// Deletes a ref that [`set_aside`](Self::set_aside) made, if it is there. It is called only once all
    /// that was anybody's work is on a branch.
    async fn forget(&self, writer: &Writer, kept: &RefName) -> Result<(), PortError>;

    /// Deletes a worktree that [`build`](Self::build) made, and its branch. It is called only once all
    /// that they hold is on another branch or under a ref.
    async fn remove(&self, writer: &Writer) -> Result<(), PortError>;

    /// Atomically writes a file, given from the worktree's root, and makes its directory if needed.
    /// A path that a symbolic link leads out of the worktree is refused, as is a missing worktree.
    async fn write_file(
        &self,
        writer: &Writer,
        path: &Utf8Path,
        text: &str,
    ) -> Result<(), PortError>;

    /// Deletes a file, if it is there, under the rules of [`write_file`](Self::write_file). It is called
    /// only for a file that a commit holds.
    async fn delete_file(&self, writer: &Writer, path: &Utf8Path) -> Result<(), PortError>;

    /// Renames a file under the rules of [`write_file`](Self::write_file). It never overwrites, and
    /// does nothing if `from` is gone and `to` is there.
    async fn move_file(
        &self,
        writer: &Writer,
        from: &Utf8Path,
        to: &Utf8Path,
    ) -> Result<(), PortError>;

    /// Puts `include` into the index as it is on disk (ignored, deleted or never there), puts
    /// `exclude` back as it is at HEAD, and returns the index's tree.
    async fn stage(
        &self,
        writer: &Writer,
        include: &[RawPath],
        exclude: &[RawPath],
    ) -> Result<TreeId, PortError>;

    /// Commits `tree`, which was just staged, on top of `tip`, provided that the same commit as
    /// [an operation](crate::operation::Work::Commit) would run no hook and sign nothing.
    ///
    /// It only saves time, so declining is always right.
    async fn commit_directly(
        &self,
        writer: &Writer,
        tip: &CommitId,
        tree: &TreeId,
        message: &str,
    ) -> Result<DirectCommit, PortError> {
        let _ = (writer, tip, tree, message);
        Ok(DirectCommit::Declined)
    }
}

/// What came of [`Repository::commit_directly`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum DirectCommit {
    /// The branch is now at this commit.
    Made(Commit),
    /// It takes an operation.
    Declined,
    /// HEAD is not the run's branch at `tip`, as after an earlier call whose answer was lost.
    Moved,
}

/// A checkout as a new run finds it. Paths are absolute, with no symbolic links.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    /// The top of the checkout.
    pub root: Utf8PathBuf,
    /// The git directory that all worktrees of the repository share, which identifies it.
    pub repository: Utf8PathBuf,
    /// The branch, or `None` if HEAD is detached.
    pub branch: Option<BranchName>,
    /// HEAD, or `None` before the first commit.
    pub head: Option<CommitId>,
}

/// Where a run works.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The repository's common git directory.
    pub repository: Utf8PathBuf,
    /// The checkout that the run was started from.
    pub source: Utf8PathBuf,
    /// The checkout that the run changes.
    pub worktree: Utf8PathBuf,
    /// The branch that gets its commits.
    pub branch: BranchName,
}

impl Place {
    /// Whether the run works in the user's own checkout.
    pub fn is_in_place(&self) -> bool {
        self.source == self.worktree
    }
}

/// Who writes, and where. It fences out a controller that has lost its lease.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Writer {
    /// The run.
    pub run: RunId,
    /// Rises each time the run's lease is taken.
    pub epoch: u64,
    /// Where the run works.
    pub place: Place,
}

/// A local branch.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Branch {
    /// Its name.
    pub name: BranchName,
    /// Its newest commit.
    pub head: CommitId,
    /// The existing worktree that has it checked out, if any.
    pub worktree: Option<Utf8PathBuf>,
}

/// A commit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Commit {
    /// Its hash.
    pub id: CommitId,
    /// Its tree.
    pub tree: TreeId,
    /// Its whole message.
    pub message: String,
}

/// What is at a worktree's path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Checkout {
    /// Nothing, or something that is not a worktree of the run's repository.
    Missing,
    /// A worktree of the run's repository.
    Present(Head),
}

/// What a worktree has checked out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Head {
    /// The branch, or `None` if HEAD is detached.
    pub branch: Option<BranchName>,
    /// How HEAD stands to the commit asked about.
    pub lineage: Lineage,
    /// A merge, rebase, cherry-pick or revert that was begun and not ended, by that word.
    pub unfinished: Option<String>,
}

/// How HEAD stands to the run's last accepted commit, its tip.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Lineage {
    /// HEAD is the tip.
    AtTip(Commit),
    /// HEAD descends from the tip.
    Ahead {
        /// The oldest commit on HEAD's line of first parents that the tip does not contain.
        first: Commit,
        /// HEAD.
        head: Commit,
    },
    /// HEAD does not contain the tip, or names no commit.
    Diverged,
}

/// A path from a worktree's root, in git's bytes, which need not be text.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RawPath(pub Vec<u8>);

impl RawPath {
    /// The path for people and for matching.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.0)
    }
}

impl From<&Utf8Path> for RawPath {
    fn from(path: &Utf8Path) -> Self {
        Self(path.as_str().into())
    }
}

/// A file that differs from HEAD.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileChange {
    /// Which file.
    pub path: RawPath,
    /// Whether HEAD has it.
    pub origin: Origin,
    /// The index differs from HEAD.
    pub staged: bool,
    /// The disk differs from the index, as it does for an untracked file.
    pub unstaged: bool,
}

/// Whether a changed file is known to HEAD.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// HEAD has it.
    Tracked,
    /// HEAD lacks it.
    New {
        /// When it last changed on disk, if it is there.
        changed_at: Option<Timestamp>,
    },
    /// It lies in another repository, so no commit here can hold it: uncommitted files in a
    /// submodule, or a nested clone that is not one.
    Nested,
}

/// The difference between two trees.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diff {
    /// A unified patch.
    pub patch: String,
    /// Whether the patch is only the start of the whole.
    pub cut: bool,
    /// Every changed file, whether or not the patch reaches it.
    pub files: Vec<String>,
    /// Lines added in all.
    pub insertions: u64,
    /// Lines removed in all.
    pub deletions: u64,
}
