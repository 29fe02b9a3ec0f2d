//! Takes a worktree back to a commit, after keeping under a ref all that this would lose.
//!
//! The ref is written first and HEAD moves last, so a repeat after a crash sees the same work to do.

use std::fs;
use std::os::unix::ffi::OsStrExt;

use camino::Utf8Path;
use gix::ObjectId;
use plan_exec_core::id::RefName;
use plan_exec_core::ports::{PortError, RawPath};

use super::fence::Turn;
use super::files::{self, OnDisk};
use super::index::{Index, Listing};
use super::process::Run;
use super::status;
use super::tree::{Entries, Paths};
use super::worktree::Worktree;
use crate::error::{Doing, Result};

pub(super) fn fold(turn: &Turn, worktree: &Worktree, tip: ObjectId, keep: &RefName) -> Result<()> {
    let branch = turn.branch();
    match worktree.reference(&branch)? {
        Some(head) if head == tip => return Ok(()),
        Some(head) => Rewind { turn, worktree, tip, keep }.keep(&[head])?,
        None => {}
    }
    turn.set_ref(worktree, &branch, tip)
}

pub(super) fn set_aside(
    turn: &Turn,
    worktree: &Worktree,
    tip: ObjectId,
    paths: Vec<RawPath>,
    keep: &RefName,
) -> Result<()> {
    let is_on_branch = worktree.branch()?.as_ref() == Some(&turn.place.branch);
    if !is_on_branch {
        worktree.require_free(&turn.place.branch)?;
    }
    let branch = turn.branch();
    Rewind { turn, worktree, tip, keep }.files(paths, worktree.reference(&branch)?)?;
    turn.set_ref(worktree, &branch, tip)?;
    if is_on_branch { Ok(()) } else { turn.attach_head(&worktree.root) }
}

struct Rewind<'a> {
    turn: &'a Turn,
    worktree: &'a Worktree,
    tip: ObjectId,
    keep: &'a RefName,
}

impl Rewind<'_> {
    /// Everything but the moving of refs.
    fn files(&self, paths: Vec<RawPath>, branch: Option<ObjectId>) -> Result<()> {
        let index = Index::own(self.turn, self.worktree);
        let listing = index.list()?;
        let goal = self.worktree.entries(self.worktree.tree_of(self.tip)?)?;
        let at_head = self.worktree.entries(self.worktree.head_tree()?)?;

        let mut affected = Paths::from_iter(paths);
        affected.extend(listing.conflicts.iter().cloned());
        let either = goal.keys().chain(at_head.keys());
        affected.extend(either.filter(|path| goal.get(path) != at_head.get(path)).cloned());
        affected.extend(self.obstacles(&affected, &goal)?);

        self.snapshot(&affected, &listing, [&at_head, &goal], branch)?;
        for path in &affected {
            match (files::on_disk(&self.worktree.root, path)?, goal.get(path)) {
                (OnDisk::File, None) => files::remove(&self.worktree.root, path)?,
                (OnDisk::Repository, Some(entry)) => self.submodule(path, entry.id)?,
                _ => {}
            }
        }
        index.set(&affected, &goal)?;
        index.copy_to_disk(affected.iter().filter(|path| goal.contains_key(path)))?;
        self.quit_unfinished()
    }

    /// The files that git would delete to make room for `goal`, though nobody named them.
    fn obstacles(&self, affected: &Paths, goal: &Entries) -> Result<Paths> {
        let root = &self.worktree.root;
        let (mut obstacles, mut to_empty) = (Paths::new(), Vec::new());
        for (path, entry) in affected.iter().filter_map(|path| goal.get_key_value(path)) {
            obstacles.extend(files::blocker(root, path)?);
            if !entry.is_submodule() {
                to_empty.push(path.clone());
            }
        }
        while let Some(path) = to_empty.pop() {
            let place = files::absolute(root, &path);
            let listing = format_args!("list {}", place.display());
            match files::on_disk(root, &path)? {
                OnDisk::Absent => {}
                OnDisk::File => drop(obstacles.insert(path)),
                OnDisk::Directory => {
                    for entry in fs::read_dir(&place).doing(listing)? {
                        let name = entry.doing(listing)?.file_name();
                        to_empty.push(RawPath([&path.0, &b"/"[..], name.as_bytes()].concat()));
                    }
                }
                OnDisk::Repository => {
                    return Err(PortError::new(format!(
                        "the repository at {} is in the way of a file; move it elsewhere",
                        place.display()
                    )));
                }
            }
        }
        Ok(obstacles)
    }

    /// Keeps HEAD, the branch, and each version of `paths` that is in neither of the `known` trees.
    fn snapshot(
        &self,
        paths: &Paths,
        listing: &Listing,
        known: [&Entries; 2],
        branch: Option<ObjectId>,
    ) -> Result<()> {
        let Self { turn, worktree, .. } = *self;
        let mut held = Vec::new();
        for path in paths {
            match files::on_disk(&worktree.root, path)? {
                // A submodule keeps its own state, and a nested clone stays where it is.
                OnDisk::Repository => {}
                OnDisk::Absent if listing.skipped.contains(path) => {}
                _ => held.push(path),
            }
        }
        let scratch = Index::scratch(turn, worktree, worktree.head_tree()?)?;
        scratch.copy_from_disk(held.iter().copied())?;
        let disk_tree = scratch.write_tree()?;
        let on_disk = worktree.entries_at(disk_tree, paths)?;

        let kept = match worktree.reference(self.keep.as_str())? {
            Some(kept) => Some(worktree.entries_at(worktree.tree_of(kept)?, paths)?),
            None => None,
        };
        let [at_head, goal] = known;
        let is_news = |path: &&RawPath| {
            let now = on_disk.get(path);
            // An earlier try may have been cut short. What it kept, removed or put back is no news,
            // so the ref goes on showing the whole change.
            let is_from_a_try =
                |kept: &Entries| [kept.get(path), None, goal.get(path)].contains(&now);
            now != at_head.get(path) && !kept.as_ref().is_some_and(is_from_a_try)
        };
        let only_staged = held.iter().copied().filter(|path| {
            let differs =
                |staged| [at_head, goal, &on_disk].iter().all(|it| it.get(path) != Some(staged));
            listing.merged.get(path).is_some_and(differs)
        });
        let only_staged: Paths = only_staged.cloned().collect();

        let mut commits = Vec::from_iter(worktree.head()?);
        if !only_staged.is_empty() {
            scratch.set(&only_staged, &listing.merged)?;
            commits = vec![self.commit(scratch.write_tree()?, &commits, "Set aside the index")?];
        }
        if !only_staged.is_empty() || held.iter().any(is_news) {
            commits = vec![self.commit(disk_tree, &commits, "Set aside uncommitted changes")?];
        }
        commits.extend(branch);
        self.keep(&commits)
    }

    /// Makes these commits reachable from the ref, along with what it held. It shows the first's files.
    fn keep(&self, commits: &[ObjectId]) -> Result<()> {
        let before = self.worktree.reference(self.keep.as_str())?;
        let mut heads: Vec<ObjectId> = Vec::new();
        for commit in commits.iter().copied().chain(before) {
            let contains = |commit, ancestor| self.worktree.contains(commit, ancestor) == Ok(true);
            if !heads.iter().any(|&head| contains(head, commit)) {
                heads.retain(|&head| !contains(commit, head));
                heads.push(commit);
            }
        }
        let joined = match heads[..] {
            [] => self.tip,
            [only] => only,
            [first, ..] => {
                self.commit(self.worktree.tree_of(first)?, &heads, "Join what was set aside")?
            }
        };
        self.turn.set_ref(self.worktree, self.keep.as_str(), joined)
    }

    fn commit(&self, tree: ObjectId, parents: &[ObjectId], message: &str) -> Result<ObjectId> {
        self.turn.commit_tree(self.worktree, tree, parents, message)
    }

    /// Does the same in a submodule, under the same ref of its own repository.
    fn submodule(&self, path: &RawPath, tip: ObjectId) -> Result<()> {
        let root = files::absolute(&self.worktree.root, path);
        let root = <&Utf8Path>::try_from(root.as_path()).doing("enter a submodule")?;
        let worktree = &Worktree::open(&self.turn.git, root)?;
        self.turn.tidy(worktree)?;
        let paths = status::changes(worktree)?.into_iter().map(|change| change.path).collect();
        Rewind { worktree, tip, ..*self }.files(paths, None)?;
        self.turn.set_ref(worktree, "HEAD", tip)
    }

    /// `--quit` moves nothing, and puts changes that git had stashed for the time into the stash.
    fn quit_unfinished(&self) -> Result<()> {
        if self.worktree.unfinished()?.is_none() {
            return Ok(());
        }
        let quit = |verb| self.turn.command(&self.worktree.root)?.args([verb, "--quit"]).run();
        let has = |name| self.worktree.layout.git_dir.join(name).exists();
        if has("rebase-apply/applying") {
            quit("am")?;
        } else if has("rebase-merge") || has("rebase-apply") {
            quit("rebase")?;
        }
        // This ends a merge and a revert as well.
        quit("cherry-pick")
    }
}
