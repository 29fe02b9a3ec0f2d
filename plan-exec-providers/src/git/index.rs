//! Changes an index with git's plumbing.
//!
//! `git add` takes patterns, matches each against every file, and refuses paths that are ignored or
//! were never there. `git update-index` takes plain paths, in linear time.

use std::process::Command;

use gix::ObjectId;
use gix::objs::tree::EntryMode;
use plan_exec_core::id::TreeId;
use plan_exec_core::ports::{PortError, RawPath};

use super::fence::Turn;
use super::files::{self, OnDisk};
use super::process::{Run, records};
use super::tree::{Entries, Entry, Paths};
use super::worktree::{Worktree, object_id, typed};
use crate::error::Result;

/// Git can flush many objects as one, by way of a directory that costs more than flushing this few.
const FEW_OBJECTS: usize = 2;

pub(super) fn stage(
    turn: &Turn,
    worktree: &Worktree,
    include: Vec<RawPath>,
    exclude: Vec<RawPath>,
) -> Result<TreeId> {
    let mut index = Index::own(turn, worktree);
    index.flushes_in_batches = include.len() > FEW_OBJECTS;
    let exclude = Paths::from_iter(exclude);
    index.copy_from_disk(include.iter().filter(|path| !exclude.contains(path)))?;
    if !exclude.is_empty() {
        index.set(&exclude, &worktree.entries_at(worktree.head_tree()?, &exclude)?)?;
    }
    // Each directory on the way to a file gets a new tree.
    let depth = |path: &RawPath| path.0.split(|&byte| byte == b'/').count();
    index.flushes_in_batches |= include.iter().map(depth).sum::<usize>() > FEW_OBJECTS + 1;
    typed(index.write_tree()?)
}

/// What an index holds.
#[derive(Default)]
pub(super) struct Listing {
    pub merged: Entries,
    pub conflicts: Paths,
    /// Entries that a sparse checkout leaves off the disk.
    pub skipped: Paths,
}

pub(super) struct Index<'a> {
    turn: &'a Turn,
    worktree: &'a Worktree,
    is_scratch: bool,
    flushes_in_batches: bool,
}

impl<'a> Index<'a> {
    /// The worktree's own index.
    pub(super) fn own(turn: &'a Turn, worktree: &'a Worktree) -> Self {
        Self { turn, worktree, is_scratch: false, flushes_in_batches: true }
    }

    /// An index of our own that starts as `tree`. There is one at a time.
    pub(super) fn scratch(turn: &'a Turn, worktree: &'a Worktree, tree: ObjectId) -> Result<Self> {
        let path = turn.sidecar.scratch_index();
        files::discard(&path.with_added_extension("lock"))?;
        files::discard(&path)?;
        let index = Self { turn, worktree, is_scratch: true, flushes_in_batches: true };
        index.command(None)?.args(["read-tree", &tree.to_string()]).run()?;
        Ok(index)
    }

    /// Makes each path in the index what it is on disk.
    pub(super) fn copy_from_disk<'p>(
        &self,
        paths: impl Iterator<Item = &'p RawPath>,
    ) -> Result<()> {
        let root = &self.worktree.root;
        // Git refuses to look at a path that has become a directory, or that is now behind a link.
        let (mut plain, mut displaced) = (Vec::new(), Paths::new());
        for path in paths {
            let is_displaced = match files::on_disk(root, path)? {
                OnDisk::File | OnDisk::Repository => false,
                OnDisk::Directory => true,
                OnDisk::Absent => files::blocker(root, path)?.is_some(),
            };
            if is_displaced {
                displaced.insert(path.clone());
            } else {
                plain.push(path);
            }
        }
        if !displaced.is_empty() {
            // A submodule that is not initialised is a plain directory too, and has not gone.
            let mut submodules =
                self.worktree.entries_at(self.worktree.head_tree()?, &displaced)?;
            submodules.retain(|path, entry| {
                entry.is_submodule() && files::on_disk(root, path) == Ok(OnDisk::Directory)
            });
            self.set(&displaced, &submodules)?;
        }
        let flags = ["--add", "--remove", "--replace", "--ignore-skip-worktree-entries"];
        self.feed(terminated(plain), "update-index", &flags, "--stdin")
    }

    /// Makes each path in the index what `entries` has for it, or nothing.
    pub(super) fn set(&self, paths: &Paths, entries: &Entries) -> Result<()> {
        let mut input = Vec::new();
        for path in paths {
            let (mode, id) = match entries.get(path) {
                Some(entry) => (entry.kind as u16, entry.id),
                None => (0, self.worktree.repository.object_hash().null()),
            };
            input.extend(format!("{mode:o} {id}\t").bytes().chain(terminated([path])));
        }
        self.feed(input, "update-index", &["--add", "--replace"], "--index-info")
    }

    /// Writes these entries to the disk, over whatever is there.
    pub(super) fn copy_to_disk<'p>(&self, paths: impl Iterator<Item = &'p RawPath>) -> Result<()> {
        self.feed(terminated(paths), "checkout-index", &["--force", "--index"], "--stdin")
    }

    pub(super) fn write_tree(&self) -> Result<ObjectId> {
        object_id(self.command(None)?.arg("write-tree").line()?)
    }

    pub(super) fn list(&self) -> Result<Listing> {
        let output = self.command(None)?.args(["ls-files", "--stage", "-t", "-z"]).bytes()?;
        let mut listing = Listing::default();
        for record in records(&output) {
            let (tag, entry, path) = parse_listed(record).ok_or_else(|| {
                PortError::new(format!("git ls-files printed \"{}\"", record.escape_ascii()))
            })?;
            match tag {
                b'M' => drop(listing.conflicts.insert(path)),
                b'S' => drop(listing.skipped.insert(path)),
                _ => drop(listing.merged.insert(path, entry)),
            }
        }
        Ok(listing)
    }

    fn feed(&self, input: Vec<u8>, verb: &str, flags: &[&str], source: &str) -> Result<()> {
        if input.is_empty() {
            return Ok(());
        }
        self.command(Some(&input))?.arg(verb).args(flags).args(["-z", source]).run()
    }

    fn command(&self, input: Option<&[u8]>) -> Result<Command> {
        let mut command = match input {
            Some(input) => self.turn.command_with(&self.worktree.root, input)?,
            None => self.turn.command(&self.worktree.root)?,
        };
        if self.flushes_in_batches {
            command.args(["-c", "core.fsyncMethod=batch"]);
        }
        if self.is_scratch {
            command.env("GIT_INDEX_FILE", self.turn.sidecar.scratch_index());
            for setting in ["sparseCheckout", "splitIndex", "fsmonitor", "safecrlf"] {
                command.args(["-c", &format!("core.{setting}=false")]);
            }
        }
        Ok(command)
    }
}

impl Drop for Index<'_> {
    fn drop(&mut self) {
        if self.is_scratch {
            let _ = files::discard(&self.turn.sidecar.scratch_index());
        }
    }
}

fn terminated<'p>(paths: impl IntoIterator<Item = &'p RawPath>) -> Vec<u8> {
    paths.into_iter().flat_map(|path| path.0.iter().copied().chain([0])).collect()
}

/// Reads `TAG MODE HASH STAGE<tab>PATH`.
fn parse_listed(record: &[u8]) -> Option<(u8, Entry, RawPath)> {
    let mut fields = record.splitn(5, |byte| b" \t".contains(byte));
    let tag = *fields.next()?.first()?;
    let kind = EntryMode::from_bytes(fields.next()?)?.kind();
    let id = ObjectId::from_hex(fields.next()?).ok()?;
    Some((tag, Entry { kind, id }, RawPath(fields.nth(1)?.to_vec())))
}
