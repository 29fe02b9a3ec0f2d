//! Reads the files of a tree.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;
use gix::ObjectId;
use gix::objs::tree::EntryKind;
use plan_exec_core::ports::RawPath;

use super::process::Run;
use super::worktree::Worktree;
use crate::error::{Doing, Result};

/// A file, symbolic link or submodule, as a tree or the index holds it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Entry {
    pub kind: EntryKind,
    pub id: ObjectId,
}

impl Entry {
    pub(super) fn is_submodule(&self) -> bool {
        self.kind == EntryKind::Commit
    }
}

pub(super) type Entries = BTreeMap<RawPath, Entry>;
pub(super) type Paths = BTreeSet<RawPath>;

impl Worktree {
    /// Everything in a tree, apart from its directories.
    pub(super) fn entries(&self, tree: ObjectId) -> Result<Entries> {
        self.walk(tree, None)
    }

    /// The entries that a tree has at `paths`. Directories that hold none of them are not read.
    pub(super) fn entries_at(&self, tree: ObjectId, paths: &Paths) -> Result<Entries> {
        self.walk(tree, Some(paths))
    }

    /// The tree of HEAD, which is empty before the first commit.
    pub(super) fn head_tree(&self) -> Result<ObjectId> {
        let empty = ObjectId::empty_tree(self.repository.object_hash());
        self.head()?.map_or(Ok(empty), |head| self.tree_of(head))
    }

    pub(super) fn file_at(&self, commit: ObjectId, path: &Utf8Path) -> Result<Option<String>> {
        let found = self.entries_at(self.tree_of(commit)?, &Paths::from([path.into()]))?;
        let is_file =
            |entry: &Entry| matches!(entry.kind, EntryKind::Blob | EntryKind::BlobExecutable);
        let Some(file) = found.into_values().find(is_file) else { return Ok(None) };
        let arguments = ["cat-file", "--filters", &format!("--path={path}"), &file.id.to_string()];
        let bytes = self.query().args(arguments).bytes()?;
        String::from_utf8(bytes).map(Some).doing(format_args!("read {path} at {commit} as text"))
    }

    fn walk(&self, tree: ObjectId, only: Option<&Paths>) -> Result<Entries> {
        let mut entries = Entries::new();
        let mut pending = vec![(Vec::new(), tree)];
        while let Some((directory, id)) = pending.pop() {
            let reading = format_args!("read tree {id}");
            for entry in self.repository.find_tree(id).doing(reading)?.iter() {
                let entry = entry.doing(reading)?;
                let mut path = RawPath([&directory, &**entry.filename()].concat());
                let entry = Entry { kind: entry.mode().kind(), id: entry.object_id() };
                if entry.kind == EntryKind::Tree {
                    path.0.push(b'/');
                    let next_wanted = only.map(|paths| paths.range(&path..).next());
                    if next_wanted
                        .is_none_or(|next| next.is_some_and(|it| it.0.starts_with(&path.0)))
                    {
                        pending.push((path.0, entry.id));
                    }
                } else if only.is_none_or(|paths| paths.contains(&path)) {
                    entries.insert(path, entry);
                }
            }
        }
        Ok(entries)
    }
}
