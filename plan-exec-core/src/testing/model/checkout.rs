//! Worktrees, and every way in which the engine or anyone else changes one.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{Git, Tree};
use crate::Timestamp;
use crate::id::{BranchName, CommitId, RefName, TreeId};
use crate::ports::{DirectCommit, FileChange, Origin, Place, PortError, RawPath, Writer};
use crate::testing::act::Edit;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(in crate::testing) enum HeadRef {
    Branch(BranchName),
    Detached(CommitId),
}

pub(in crate::testing) struct Worktree {
    pub(in crate::testing) exists: bool,
    pub(in crate::testing) index: Tree,
    pub(in crate::testing) disk: Tree,
    head: HeadRef,
    changed_at: BTreeMap<String, Timestamp>,
}

impl Worktree {
    pub(super) fn new(head: HeadRef, tree: Tree) -> Self {
        Self { exists: true, index: tree.clone(), disk: tree, head, changed_at: BTreeMap::new() }
    }

    pub(in crate::testing) fn branch(&self) -> Option<&BranchName> {
        let HeadRef::Branch(branch) = &self.head else { return None };
        Some(branch)
    }

    fn write(&mut self, path: &str, text: Option<&Arc<str>>, now: Timestamp) {
        self.disk.set(path, text);
        self.changed_at.insert(path.to_owned(), now);
    }

    /// Makes these paths, in the index and on disk, as `tree` has them.
    fn restore(&mut self, paths: BTreeSet<&str>, tree: &Tree, now: Timestamp) {
        for path in paths {
            self.index.set(path, tree.get(path));
            self.write(path, tree.get(path), now);
        }
    }
}

type Result<T> = std::result::Result<T, PortError>;

fn missing(root: &str) -> PortError {
    PortError::new(format!("there is no worktree at {root}"))
}

impl Git {
    pub(in crate::testing) fn worktree(&self, root: impl AsRef<str>) -> Result<&Worktree> {
        let root = root.as_ref();
        self.worktrees.get(root).filter(|it| it.exists).ok_or_else(|| missing(root))
    }

    fn worktree_mut(&mut self, root: impl AsRef<str>) -> Result<&mut Worktree> {
        let root = root.as_ref();
        self.worktrees.get_mut(root).filter(|it| it.exists).ok_or_else(|| missing(root))
    }

    /// A worktree that is gone has no files.
    pub(in crate::testing) fn disk(&self, root: impl AsRef<str>) -> Tree {
        self.worktree(root).map_or_default(|worktree| worktree.disk.clone())
    }

    pub(in crate::testing) fn head(&self, root: impl AsRef<str>) -> Result<&CommitId> {
        match &self.worktree(root)?.head {
            HeadRef::Detached(commit) => Ok(commit),
            HeadRef::Branch(name) => {
                self.branches.get(name).ok_or_else(|| PortError::new("HEAD names no commit"))
            }
        }
    }

    /// The root of the existing worktree that has `branch` checked out.
    pub(in crate::testing) fn home_of(&self, branch: &BranchName) -> Option<&str> {
        let mut worktrees = self.worktrees.iter();
        let found = worktrees.find(|(_, it)| it.exists && it.branch() == Some(branch));
        found.map(|(root, _)| root.as_str())
    }

    pub(in crate::testing) fn changes(&self, root: &str) -> Result<Vec<FileChange>> {
        let (Worktree { index, disk, changed_at, .. }, head) =
            (self.worktree(root)?, self.tree_of(self.head(root)?));
        let (staged, unstaged) = (head.differences(index), index.differences(disk));
        let change = |&path| FileChange {
            path: RawPath(Vec::from(path)),
            origin: match head.get(path) {
                Some(_) => Origin::Tracked,
                None => {
                    Origin::New { changed_at: disk.get(path).and(changed_at.get(path)).copied() }
                }
            },
            staged: staged.contains(path),
            unstaged: unstaged.contains(path),
        };
        Ok(staged.union(&unstaged).map(change).collect())
    }

    pub(in crate::testing) fn fence(&mut self, writer: &Writer) -> Result<()> {
        let key = (writer.place.worktree.to_string(), writer.run.clone());
        let latest = self.epochs.entry(key).or_default();
        if *latest > writer.epoch {
            return Err(PortError::new(format!(
                "another process has taken over run {}",
                writer.run
            )));
        }
        *latest = writer.epoch;
        Ok(())
    }

    pub(in crate::testing) fn build(&mut self, place: &Place, tip: &CommitId) -> Result<()> {
        let head = self.branches.entry(place.branch.clone()).or_insert_with(|| tip.clone()).clone();
        if place.is_in_place() || self.worktree(&place.worktree).is_ok() {
            return Ok(());
        }
        self.require_free(place)?;
        let built =
            Worktree::new(HeadRef::Branch(place.branch.clone()), self.tree_of(&head).clone());
        self.worktrees.insert(place.worktree.to_string(), built);
        Ok(())
    }

    pub(in crate::testing) fn remove(&mut self, place: &Place) -> Result<()> {
        if place.is_in_place() {
            return Err(PortError::new(format!("{} is not ours to remove", place.worktree)));
        }
        self.worktrees.remove(place.worktree.as_str());
        self.branches.remove(&place.branch);
        Ok(())
    }

    fn require_free(&self, Place { branch, worktree, .. }: &Place) -> Result<()> {
        match self.home_of(branch).filter(|root| *root != worktree) {
            Some(other) => Err(PortError::new(format!("{branch} is checked out at {other}"))),
            None => Ok(()),
        }
    }

    pub(in crate::testing) fn fold(
        &mut self,
        place: &Place,
        tip: &CommitId,
        keep: &RefName,
    ) -> Result<()> {
        self.worktree(&place.worktree)?;
        let head = self.branches.insert(place.branch.clone(), tip.clone());
        if let Some(head) = head.filter(|head| head != tip) {
            self.keep(keep, self.tree_of(&head).clone(), vec![head]);
        }
        Ok(())
    }

    pub(in crate::testing) fn set_aside(
        &mut self,
        place: &Place,
        (tip, keep): (&CommitId, &RefName),
        paths: &[RawPath],
        now: Timestamp,
    ) -> Result<()> {
        self.require_free(place)?;
        let head = self.head(&place.worktree)?.clone();
        let (at_head, goal) = (self.tree_of(&head).clone(), self.tree_of(tip).clone());
        let paths: Vec<_> = paths.iter().map(RawPath::text).collect();
        let mut affected = at_head.differences(&goal);
        affected.extend(paths.iter().map(|path| &**path));

        let worktree = self.worktree_mut(&place.worktree)?;
        let snapshots = [&worktree.index, &worktree.disk].map(|version| {
            let mut snapshot = at_head.clone();
            affected.iter().for_each(|path| snapshot.set(path, version.get(path)));
            snapshot
        });
        worktree.restore(affected, &goal, now);
        worktree.head = HeadRef::Branch(place.branch.clone());
        let branch = self.branches.insert(place.branch.clone(), tip.clone());
        for snapshot in snapshots {
            self.keep(keep, snapshot, [head.clone()].into_iter().chain(branch.clone()).collect());
        }
        Ok(())
    }

    fn keep(&mut self, keep: &RefName, tree: Tree, mut parents: Vec<CommitId>) {
        parents.extend(self.kept.get(keep).cloned());
        let commit = self.add_commit(parents, tree, "Set aside");
        self.kept.insert(keep.clone(), commit);
    }

    pub(in crate::testing) fn apply(
        &mut self,
        root: &str,
        (from, tree): (&CommitId, &TreeId),
        now: Timestamp,
    ) -> Result<Vec<RawPath>> {
        let at_head = self.tree_of(self.head(root)?);
        let (merged, conflicts) = at_head.merge(self.tree_of(from), self.tree(tree)?);
        let worktree = self.worktree_mut(root)?;
        let (index, disk) = (worktree.index.clone(), worktree.disk.clone());
        let mut paths = disk.differences(&merged);
        paths.retain(|path| merged.get(path).or(index.get(path)).is_some());
        paths.extend(index.differences(&merged));
        worktree.restore(paths, &merged, now);
        Ok(conflicts.into_iter().map(|path| RawPath(path.into())).collect())
    }

    pub(in crate::testing) fn move_file(
        &mut self,
        root: &str,
        (from, to): (&str, &str),
        now: Timestamp,
    ) -> Result<()> {
        let disk = &self.worktree(root)?.disk;
        match (disk.get(from), disk.get(to)) {
            (Some(_), None) => self.edit(root, &Edit::Rename(from.into(), to.into()), now),
            (None, Some(_)) => Ok(()),
            (Some(_), Some(_)) => Err(PortError::new(format!("{to} is in the way"))),
            (None, None) => Err(PortError::new(format!("there is no {from} to move"))),
        }
    }

    pub(in crate::testing) fn stage(
        &mut self,
        root: &str,
        include: &[RawPath],
        exclude: &[RawPath],
    ) -> Result<TreeId> {
        let at_head = self.tree_of(self.head(root)?).clone();
        let Worktree { index, disk, .. } = self.worktree_mut(root)?;
        for (paths, version) in [(include, &*disk), (exclude, &at_head)] {
            paths.iter().map(RawPath::text).for_each(|path| index.set(&path, version.get(&path)));
        }
        let index = index.clone();
        Ok(self.tree_id(&index))
    }

    pub(in crate::testing) fn commit_directly(
        &mut self,
        place: &Place,
        (tip, tree): (&CommitId, &TreeId),
        message: &str,
    ) -> Result<DirectCommit> {
        let root = place.worktree.as_str();
        if self.worktree(root)?.branch() != Some(&place.branch) || self.head(root)? != tip {
            return Ok(DirectCommit::Moved);
        }
        let commit = self.add_commit(vec![tip.clone()], self.tree(tree)?.clone(), message);
        self.move_head(root, commit.clone())?;
        Ok(DirectCommit::Made(self.commit(&commit)))
    }

    pub(super) fn commit_index(&mut self, root: &str, message: &str) -> Result<CommitId> {
        let (parent, tree) = (self.head(root)?.clone(), self.worktree(root)?.index.clone());
        let commit = self.add_commit(vec![parent], tree, message);
        self.move_head(root, commit.clone())?;
        Ok(commit)
    }

    fn move_head(&mut self, root: &str, commit: CommitId) -> Result<()> {
        match &mut self.worktree_mut(root)?.head {
            HeadRef::Detached(head) => *head = commit,
            HeadRef::Branch(branch) => {
                let branch = branch.clone();
                self.branches.insert(branch, commit);
            }
        }
        Ok(())
    }

    pub(in crate::testing) fn edit(
        &mut self,
        root: &str,
        edit: &Edit,
        now: Timestamp,
    ) -> Result<()> {
        let head = self.head(root)?.clone();
        let worktree = self.worktree_mut(root)?;
        let disk = worktree.disk.clone();
        match edit {
            Edit::Write(path, text) => worktree.write(path, Some(&text.as_str().into()), now),
            Edit::Append(path, text) => {
                let text = format!("{}{text}", disk.get(path).map_or("", |old| old));
                worktree.write(path, Some(&text.into()), now);
            }
            Edit::Delete(path) => worktree.disk.set(path, None),
            Edit::Rename(from, to) => {
                if let Some(text) = disk.get(from) {
                    worktree.disk.set(from, None);
                    worktree.write(to, Some(text), now);
                }
            }
            Edit::Replace(old, new) => {
                for (path, text) in disk.files().filter(|(_, text)| text.contains(old)) {
                    worktree.write(path, Some(&text.replace(old, new).into()), now);
                }
            }
            Edit::Stage => {
                let tracked = worktree.index.clone();
                tracked.files().for_each(|(path, _)| worktree.index.set(path, disk.get(path)));
            }
            Edit::Commit => {
                worktree.index = disk;
                self.commit_index(root, "Save the work so far")?;
            }
            Edit::Switch(name) => {
                let branch = BranchName::new(name);
                if self.home_of(&branch).is_none() {
                    self.worktree_mut(root)?.head = HeadRef::Branch(branch.clone());
                    self.branches.insert(branch, head);
                }
            }
            Edit::Detach => worktree.head = HeadRef::Detached(head),
            Edit::Reset { back } => {
                let goal = self.line(&head).take(back + 1).last().unwrap_or(&head).clone();
                let tree = self.tree_of(&goal).clone();
                let worktree = self.worktree_mut(root)?;
                (worktree.index, worktree.disk) = (tree.clone(), tree);
                self.move_head(root, goal)?;
            }
        }
        Ok(())
    }
}
