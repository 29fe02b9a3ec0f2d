use async_trait::async_trait;
use camino::{Utf8Path, Utf8PathBuf};

use super::{Ports, Result};
use crate::Timestamp;
use crate::id::{BranchName, CommitId, RefName, TreeId};
use crate::ports::{
    Branch, Checkout, Commit, Diff, DirectCommit, FileChange, Head, Lineage, Place, RawPath,
    Repository, Source, Writer,
};
use crate::testing::Call;
use crate::testing::act::Edit;
use crate::testing::model::{Git, SOURCE, note};

impl Ports {
    async fn read_git<T>(&self, call: Call, read: impl Fn(&Git) -> Result<T>) -> Result<T> {
        self.call(call, |state| read(&state.git)).await
    }

    /// `write` gets the root of the worktree, and the time.
    async fn write_git<T>(
        &self,
        call: Call,
        writer: &Writer,
        write: impl Fn(&mut Git, &str, Timestamp) -> Result<T>,
    ) -> Result<T> {
        self.call(call, |state| {
            let (root, now) = (writer.place.worktree.as_str(), state.now());
            let result = state.git.fence(writer).and_then(|()| {
                state.witness_write(self.pid, call, writer, |git| write(git, root, now))
            });
            match &result {
                Ok(_) => note!(state, "p{} does {call:?} in {root}", self.pid),
                Err(error) => note!(state, "p{} cannot {call:?}: {error}", self.pid),
            }
            result
        })
        .await
    }
}

#[async_trait]
impl Repository for Ports {
    async fn locate(&self, directory: &Utf8Path) -> Result<Option<Source>> {
        self.read_git(Call::Locate, |git| {
            let Some((root, _)) = git.holder(directory) else { return Ok(None) };
            Ok(Some(Source {
                root: root.into(),
                repository: Utf8Path::new(SOURCE).join(".git"),
                branch: git.worktree(root)?.branch().cloned(),
                head: git.head(root).ok().cloned(),
            }))
        })
        .await
    }

    async fn has_identity(&self, _: &Utf8Path) -> Result<bool> {
        self.read_git(Call::HasIdentity, |_| Ok(true)).await
    }

    async fn branches(&self, _: &Utf8Path, prefix: &str) -> Result<Vec<Branch>> {
        self.read_git(Call::Branches, |git| {
            let named = git.branches.iter().filter(|(name, _)| name.as_str().starts_with(prefix));
            let branches = named.map(|(name, head)| Branch {
                name: name.clone(),
                head: head.clone(),
                worktree: git.home_of(name).map(Utf8PathBuf::from),
            });
            Ok(branches.collect())
        })
        .await
    }

    async fn log(&self, _: &Utf8Path, from: &CommitId, limit: usize) -> Result<Vec<Commit>> {
        let log = |git: &Git| Ok(git.line(from).take(limit).map(|id| git.commit(id)).collect());
        self.read_git(Call::Log, log).await
    }

    async fn fork_point(&self, root: &Utf8Path, base: Option<&str>) -> Result<Option<CommitId>> {
        self.read_git(Call::ForkPoint, |git| {
            let base = git.branches.get(&BranchName::new(base.unwrap_or(Git::MAIN)));
            let mut line = git.line(git.head(root)?);
            Ok(base.and_then(|base| line.find(|commit| git.contains(base, commit))).cloned())
        })
        .await
    }

    async fn file_at(
        &self,
        _: &Utf8Path,
        commit: &CommitId,
        path: &Utf8Path,
    ) -> Result<Option<String>> {
        let file = |git: &Git| Ok(git.tree_of(commit).get(path.as_str()).map(|it| it.to_string()));
        self.read_git(Call::FileAt, file).await
    }

    async fn checkout(&self, place: &Place, tip: &CommitId) -> Result<Checkout> {
        self.read_git(Call::Checkout, |git| {
            let Ok(worktree) = git.worktree(&place.worktree) else { return Ok(Checkout::Missing) };
            let head = git.head(&place.worktree);
            let lineage = head.map_or(Lineage::Diverged, |head| git.lineage(head, tip));
            Ok(Checkout::Present(Head {
                branch: worktree.branch().cloned(),
                lineage,
                unfinished: None,
            }))
        })
        .await
    }

    async fn changes(&self, worktree: &Utf8Path) -> Result<Vec<FileChange>> {
        self.read_git(Call::Changes, |git| git.changes(worktree.as_str())).await
    }

    async fn diff(
        &self,
        worktree: &Utf8Path,
        from: &CommitId,
        to: &TreeId,
        without: &[Utf8PathBuf],
        max_bytes: usize,
    ) -> Result<Diff> {
        self.read_git(Call::Diff, |git| {
            git.worktree(worktree)?;
            let is_wanted = |path: &str| without.iter().all(|left_out| left_out.as_str() != path);
            let mut diff = git.tree_of(from).diff(git.tree(to)?, is_wanted);
            if diff.patch.len() > max_bytes {
                let last = diff.patch.bytes().take(max_bytes).rposition(|byte| byte == b'\n');
                diff.patch.truncate(last.map_or(0, |last| last + 1));
                diff.cut = true;
            }
            Ok(diff)
        })
        .await
    }

    async fn fence(&self, writer: &Writer) -> Result<()> {
        self.call(Call::Fence, |state| state.git.fence(writer)).await
    }

    async fn build(&self, writer: &Writer, tip: &CommitId, _: &[String]) -> Result<()> {
        self.write_git(Call::Build, writer, |git, _, _| git.build(&writer.place, tip)).await
    }

    async fn fold(&self, writer: &Writer, tip: &CommitId, keep: &RefName) -> Result<()> {
        self.write_git(Call::Fold, writer, |git, _, _| git.fold(&writer.place, tip, keep)).await
    }

    async fn set_aside(
        &self,
        writer: &Writer,
        tip: &CommitId,
        paths: &[RawPath],
        keep: &RefName,
    ) -> Result<()> {
        self.write_git(Call::SetAside, writer, |git, _, now| {
            git.set_aside(&writer.place, (tip, keep), paths, now)
        })
        .await
    }

    async fn apply(&self, writer: &Writer, from: &CommitId, tree: &TreeId) -> Result<Vec<RawPath>> {
        self.write_git(Call::Apply, writer, |git, root, now| git.apply(root, (from, tree), now))
            .await
    }

    async fn forget(&self, writer: &Writer, kept: &RefName) -> Result<()> {
        self.write_git(Call::Forget, writer, |git, _, _| {
            git.kept.remove(kept);
            Ok(())
        })
        .await
    }

    async fn remove(&self, writer: &Writer) -> Result<()> {
        self.write_git(Call::RemoveWorktree, writer, |git, _, _| git.remove(&writer.place)).await
    }

    async fn write_file(&self, writer: &Writer, path: &Utf8Path, text: &str) -> Result<()> {
        let edit = Edit::Write(path.to_string(), text.to_owned());
        self.write_git(Call::WriteFile, writer, |git, root, now| git.edit(root, &edit, now)).await
    }

    async fn delete_file(&self, writer: &Writer, path: &Utf8Path) -> Result<()> {
        let edit = Edit::Delete(path.to_string());
        self.write_git(Call::DeleteFile, writer, |git, root, now| git.edit(root, &edit, now)).await
    }

    async fn move_file(&self, writer: &Writer, from: &Utf8Path, to: &Utf8Path) -> Result<()> {
        let paths = (from.as_str(), to.as_str());
        self.write_git(Call::MoveFile, writer, |git, root, now| git.move_file(root, paths, now))
            .await
    }

    async fn commit_directly(
        &self,
        writer: &Writer,
        tip: &CommitId,
        tree: &TreeId,
        message: &str,
    ) -> Result<DirectCommit> {
        if self.state.lock().git.has_hooks {
            return Ok(DirectCommit::Declined);
        }
        let commit =
            |git: &mut Git, _: &str, _| git.commit_directly(&writer.place, (tip, tree), message);
        self.write_git(Call::CommitDirectly, writer, commit).await
    }

    async fn stage(
        &self,
        writer: &Writer,
        include: &[RawPath],
        exclude: &[RawPath],
    ) -> Result<TreeId> {
        self.write_git(Call::Stage, writer, |git, root, _| git.stage(root, include, exclude)).await
    }
}
