//! Reads `git status --porcelain=v2`.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;

use plan_exec_core::Timestamp;
use plan_exec_core::ports::{FileChange, Origin, PortError, RawPath};

use super::process::{Run, records};
use super::worktree::Worktree;
use super::{files, submodules};
use crate::error::Result;

const NO_MODE: &[u8] = b"000000";

/// A submodule that has both a new commit and uncommitted files is listed once for each.
pub(super) fn changes(worktree: &Worktree) -> Result<Vec<FileChange>> {
    let output = worktree
        .query()
        .args(["status", "--porcelain=v2", "-z", "--no-renames"])
        .args(["--untracked-files=all", "--ignore-submodules=none"])
        .bytes()?;
    let mut changes = BTreeMap::new();
    for record in records(&output).filter(|record| !record.starts_with(b"#")) {
        let line = Line::parse(record).ok_or_else(|| {
            PortError::new(format!("git status printed \"{}\"", record.escape_ascii()))
        })?;
        for change in line.changes(worktree) {
            // A file that was taken out of the index alone is listed again as untracked.
            changes
                .entry((change.path.clone(), change.origin == Origin::Nested))
                .and_modify(|first: &mut FileChange| first.unstaged |= change.unstaged)
                .or_insert(change);
        }
    }
    Ok(changes.into_values().collect())
}

struct Line<'a> {
    path: &'a [u8],
    in_head: bool,
    staged: bool,
    unstaged: bool,
    repository: Option<Inner>,
}

/// A repository inside the worktree.
#[derive(Clone, Copy)]
struct Inner {
    /// It is at another commit than the index says.
    moved: bool,
    /// It has changed or untracked files.
    dirty: bool,
}

impl<'a> Line<'a> {
    fn parse(record: &'a [u8]) -> Option<Self> {
        let fields = |count| record.splitn(count, |&byte| byte == b' ').collect::<Vec<_>>();
        let (states, submodule, head_mode, path) = match record {
            [b'?', b' ', path @ ..] => return Some(Self::untracked(path)),
            [b'1', ..] => match fields(9)[..] {
                [_, states, submodule, head, .., path] => (states, submodule, head, path),
                _ => return None,
            },
            [b'u', ..] => match fields(11)[..] {
                [_, states, submodule, _, ours, .., path] => (states, submodule, ours, path),
                _ => return None,
            },
            _ => return None,
        };
        let &[index, disk] = states else { return None };
        let repository = match submodule {
            [b'S', commit, files @ ..] => Some(Inner {
                moved: *commit == b'C' || disk != b'M' && disk != b'.',
                dirty: files != b"..",
            }),
            _ => None,
        };
        let (staged, unstaged) = (index != b'.', disk != b'.');
        Some(Self { path, in_head: head_mode != NO_MODE, staged, unstaged, repository })
    }

    /// Git lists a directory, and not its files, only when it is a repository.
    fn untracked(path: &'a [u8]) -> Self {
        let clone = path.strip_suffix(b"/");
        Self {
            path: clone.unwrap_or(path),
            in_head: false,
            staged: false,
            unstaged: true,
            repository: clone.map(|_| Inner { moved: true, dirty: false }),
        }
    }

    fn changes(&self, worktree: &Worktree) -> Vec<FileChange> {
        let path = RawPath(self.path.to_vec());
        let change =
            |origin, staged, unstaged| FileChange { path: path.clone(), origin, staged, unstaged };
        let origin = if self.in_head {
            Origin::Tracked
        } else {
            Origin::New { changed_at: changed_at(worktree, &path) }
        };
        let Some(Inner { moved, dirty }) = self.repository else {
            return vec![change(origin, self.staged, self.unstaged)];
        };
        let is_declared = || submodules::declared(&worktree.root).iter().any(|it| it.is_at(&path));
        if !self.in_head && !is_declared() {
            return vec![change(Origin::Nested, self.staged, self.unstaged)];
        }
        let commit = (self.staged || moved).then(|| change(origin, self.staged, moved));
        commit.into_iter().chain(dirty.then(|| change(Origin::Nested, false, true))).collect()
    }
}

/// The inode's time, because `tar` and `cp -p` give a new file an old modification time.
fn changed_at(worktree: &Worktree, path: &RawPath) -> Option<Timestamp> {
    let metadata = files::absolute(&worktree.root, path).symlink_metadata().ok()?;
    Timestamp::new(metadata.ctime(), metadata.ctime_nsec().try_into().ok()?).ok()
}
