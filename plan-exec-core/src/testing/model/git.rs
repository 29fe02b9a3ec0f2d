//! A small git: trees of text files, commits, refs and worktrees.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;
use std::sync::Arc;

use camino::Utf8Path;

use super::SOURCE;
use super::checkout::{HeadRef, Worktree};
use crate::id::{BranchName, CommitId, RefName, RunId, TreeId};
use crate::ports::{Commit, Diff, Lineage, PortError};

/// Files by path. Clones share everything until one is changed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(in crate::testing) struct Tree(Arc<BTreeMap<Arc<str>, Arc<str>>>);

impl Tree {
    pub(in crate::testing) fn get(&self, path: &str) -> Option<&Arc<str>> {
        self.0.get(path)
    }

    pub(in crate::testing) fn files(&self) -> impl Iterator<Item = (&str, &Arc<str>)> {
        self.0.iter().map(|(path, text)| (&**path, text))
    }

    /// `None` deletes the file.
    pub(in crate::testing) fn set(&mut self, path: &str, text: Option<&Arc<str>>) {
        match text {
            _ if self.get(path) == text => None,
            Some(text) => Arc::make_mut(&mut self.0).insert(path.into(), text.clone()),
            None => Arc::make_mut(&mut self.0).remove(path),
        };
    }

    /// The paths at which two trees differ.
    pub(in crate::testing) fn differences<'a>(&'a self, other: &'a Self) -> BTreeSet<&'a str> {
        if Arc::ptr_eq(&self.0, &other.0) {
            return BTreeSet::new();
        }
        let changed = self.files().filter(|(path, text)| other.get(path) != Some(text));
        let added = other.files().filter(|(path, _)| self.get(path).is_none());
        changed.chain(added).map(|(path, _)| path).collect()
    }

    /// A patch that shows each changed file whole.
    pub(in crate::testing) fn diff(&self, to: &Self, wanted: impl Fn(&str) -> bool) -> Diff {
        let mut diff = Diff::default();
        for path in self.differences(to).into_iter().filter(|path| wanted(path)) {
            diff.patch.extend(["--- a/", path, "\n+++ b/", path, "\n"]);
            let sides = [("-", self, &mut diff.deletions), ("+", to, &mut diff.insertions)];
            for (sign, tree, count) in sides {
                for line in tree.get(path).into_iter().flat_map(|text| text.lines()) {
                    diff.patch.extend([sign, line, "\n"]);
                    *count += 1;
                }
            }
            diff.files.push(path.to_owned());
        }
        diff
    }

    /// This tree with the change from `base` to `theirs`, and the paths at which that conflicts.
    pub(super) fn merge(&self, base: &Self, theirs: &Self) -> (Self, Vec<String>) {
        let (mut merged, mut conflicts) = (self.clone(), Vec::new());
        for path in base.differences(theirs) {
            let sides = [base, self, theirs].map(|tree| tree.get(path));
            if sides[1] == sides[0] || sides[1] == sides[2] {
                merged.set(path, sides[2]);
                continue;
            }
            let [base, ours, theirs] = sides.map(|text| text.map_or("", |text| &**text));
            let text = merge_lines(base, ours, theirs).unwrap_or_else(|| {
                conflicts.push(path.to_owned());
                format!("<<<<<<< ours\n{ours}=======\n{theirs}>>>>>>> theirs\n")
            });
            merged.set(path, Some(&text.into()));
        }
        (merged, conflicts)
    }
}

/// Merges edits that add and remove no line, such as ticks.
fn merge_lines(base: &str, ours: &str, theirs: &str) -> Option<String> {
    let [base, ours, theirs] =
        [base, ours, theirs].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    if base.len() != ours.len() || base.len() != theirs.len() {
        return None;
    }
    let pick = |line: usize| match (base[line], ours[line], theirs[line]) {
        (base, ours, theirs) if base == ours => Some(theirs),
        (base, ours, theirs) => (base == theirs || ours == theirs).then_some(ours),
    };
    (0..base.len()).map(pick).collect()
}

struct Node {
    parents: Vec<CommitId>,
    tree: Tree,
    tree_id: TreeId,
    message: String,
}

pub(in crate::testing) struct Git {
    trees: Vec<(TreeId, Tree)>,
    commits: BTreeMap<CommitId, Node>,
    pub(in crate::testing) branches: BTreeMap<BranchName, CommitId>,
    pub(in crate::testing) kept: BTreeMap<RefName, CommitId>,
    /// By root. One whose directory is deleted stays on record, as in git.
    pub(in crate::testing) worktrees: BTreeMap<String, Worktree>,
    /// Whether a commit takes an operation.
    pub(in crate::testing) has_hooks: bool,
    /// The fence: the latest epoch of each run that has written in each worktree.
    pub(super) epochs: BTreeMap<(String, RunId), u64>,
}

/// Looks like a hash, and is not the same for two numbers.
fn hash<Id: TryFrom<String, Error: std::fmt::Debug>>(number: usize) -> Id {
    let scrambled = (number as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    format!("{scrambled:016x}").try_into().expect("hex digits make an id")
}

impl Git {
    pub(in crate::testing) const MAIN: &str = "main";

    /// A repository with one commit, checked out at [`SOURCE`].
    pub(super) fn new() -> Self {
        let mut git = Self {
            trees: Vec::new(),
            commits: BTreeMap::new(),
            branches: BTreeMap::new(),
            kept: BTreeMap::new(),
            worktrees: BTreeMap::new(),
            has_hooks: true,
            epochs: BTreeMap::new(),
        };
        let (main, mut tree) = (BranchName::new(Self::MAIN), Tree::default());
        tree.set("README.md", Some(&"# Project\n".into()));
        let root = git.add_commit(Vec::new(), tree.clone(), "Begin");
        git.branches.insert(main.clone(), root);
        git.worktrees.insert(SOURCE.to_owned(), Worktree::new(HeadRef::Branch(main), tree));
        git
    }

    pub(in crate::testing) fn tree_id(&mut self, tree: &Tree) -> TreeId {
        if let Some((id, _)) = self.trees.iter().rfind(|(_, known)| known == tree) {
            return id.clone();
        }
        let id: TreeId = hash(usize::MAX / 2 + self.trees.len());
        self.trees.push((id.clone(), tree.clone()));
        id
    }

    pub(in crate::testing) fn tree(&self, id: &TreeId) -> Result<&Tree, PortError> {
        let found = self.trees.iter().rfind(|(known, _)| known == id);
        found.map(|(_, tree)| tree).ok_or_else(|| PortError::new(format!("there is no tree {id}")))
    }

    pub(super) fn add_commit(
        &mut self,
        parents: Vec<CommitId>,
        tree: Tree,
        message: &str,
    ) -> CommitId {
        let (id, tree_id): (CommitId, _) = (hash(self.commits.len()), self.tree_id(&tree));
        self.commits.insert(id.clone(), Node { parents, tree, tree_id, message: message.into() });
        id
    }

    /// Objects are never deleted, so an id that this git gave out always has one.
    pub(in crate::testing) fn tree_of(&self, commit: &CommitId) -> &Tree {
        &self.commits[commit].tree
    }

    pub(in crate::testing) fn commit(&self, id: &CommitId) -> Commit {
        let Node { tree_id, message, .. } = &self.commits[id];
        Commit { id: id.clone(), tree: tree_id.clone(), message: message.clone() }
    }

    /// From `commit` along first parents.
    pub(in crate::testing) fn line<'a>(
        &'a self,
        commit: &'a CommitId,
    ) -> impl Iterator<Item = &'a CommitId> {
        successors(Some(commit), |id| self.commits[*id].parents.first())
    }

    /// `heads`, and every commit before them.
    pub(in crate::testing) fn reachable<'a>(
        &'a self,
        heads: impl IntoIterator<Item = &'a CommitId>,
    ) -> BTreeSet<&'a CommitId> {
        let (mut seen, mut to_visit) = (BTreeSet::new(), Vec::from_iter(heads));
        while let Some(commit) = to_visit.pop() {
            if seen.insert(commit) {
                to_visit.extend(&self.commits[commit].parents);
            }
        }
        seen
    }

    /// Only commits under a kept ref have a second parent, so first parents are enough for a branch.
    pub(in crate::testing) fn contains(&self, commit: &CommitId, ancestor: &CommitId) -> bool {
        self.line(commit).any(|id| id == ancestor)
    }

    pub(in crate::testing) fn lineage(&self, head: &CommitId, tip: &CommitId) -> Lineage {
        match self.line(head).take_while(|id| *id != tip).last() {
            None => Lineage::AtTip(self.commit(head)),
            Some(_) if !self.contains(head, tip) => Lineage::Diverged,
            Some(first) => Lineage::Ahead { first: self.commit(first), head: self.commit(head) },
        }
    }

    /// The root of the existing worktree that holds `path`, and the rest of the path.
    pub(in crate::testing) fn holder<'a>(&self, path: &'a Utf8Path) -> Option<(&str, &'a str)> {
        self.worktrees.iter().filter(|(_, worktree)| worktree.exists).find_map(|(root, _)| {
            let rest = path.as_str().strip_prefix(root.as_str())?;
            Some((root.as_str(), if rest.is_empty() { rest } else { rest.strip_prefix('/')? }))
        })
    }
}
