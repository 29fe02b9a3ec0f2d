//! Finds git's directories from the files that point to them.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use plan_exec_core::ports::{Place, PortError};

use crate::disk::if_present;
use crate::error::{Doing, Result};

/// The git directory of the worktree whose root is `worktree`, absolute and with no symbolic links.
///
/// It is `None` if that is not the root of a worktree, even when a repository lies above it.
pub fn git_dir(worktree: &Utf8Path) -> Result<Option<Utf8PathBuf>> {
    Ok(Layout::of(worktree)?.map(|layout| layout.git_dir))
}

/// The directories of one worktree.
#[derive(Debug, Clone)]
pub(super) struct Layout {
    /// Holds its HEAD and its index.
    pub git_dir: Utf8PathBuf,
    /// Holds the objects, branches and config that all worktrees share.
    pub common_dir: Utf8PathBuf,
}

/// What a repository remembers of a linked worktree.
pub(super) struct Registration {
    pub git_dir: Utf8PathBuf,
    pub root: Utf8PathBuf,
}

impl Layout {
    pub(super) fn of(root: &Utf8Path) -> Result<Option<Self>> {
        let dot_git = root.join(".git");
        let git_dir =
            if dot_git.is_dir() { real_path(&dot_git)? } else { follow(&dot_git, "gitdir: ")? };
        let Some(git_dir) = git_dir else { return Ok(None) };
        let head = git_dir.join("HEAD");
        if if_present(head.symlink_metadata()).doing(format_args!("read {head}"))?.is_none() {
            return Ok(None);
        }
        let common_dir = follow(&git_dir.join("commondir"), "")?.unwrap_or_else(|| git_dir.clone());
        Ok(Some(Self { git_dir, common_dir }))
    }

    /// As [`Layout::of`], for a worktree that has to be there.
    pub(super) fn require(root: &Utf8Path) -> Result<Self> {
        Self::of(root)?.ok_or_else(|| PortError::new(format!("there is no git worktree at {root}")))
    }

    /// As [`Layout::of`], if `root` is a worktree of the place's repository.
    pub(super) fn within(place: &Place, root: &Utf8Path) -> Result<Option<Self>> {
        let repository = resolve(&place.repository)?;
        Ok(Self::of(root)?.filter(|layout| layout.common_dir == repository))
    }

    /// Every linked worktree that git has on record, whether or not it still exists.
    pub(super) fn registrations(&self) -> Result<Vec<Registration>> {
        let directory = self.common_dir.join("worktrees");
        let listing = format_args!("list {directory}");
        let mut found = Vec::new();
        for entry in if_present(fs::read_dir(&directory)).doing(listing)?.into_iter().flatten() {
            // One that cannot be read is not ours, and git passes over it too.
            let Ok(git_dir) = Utf8PathBuf::try_from(entry.doing(listing)?.path()) else { continue };
            let Ok(pointer) = fs::read_to_string(git_dir.join("gitdir")) else { continue };
            let dot_git = git_dir.join(pointer.trim_end_matches('\n'));
            if let Some(Ok(root)) = dot_git.parent().map(resolve_parent) {
                found.push(Registration { git_dir, root });
            }
        }
        Ok(found)
    }

    /// Opens the repository for its refs and objects, reading no config but its own.
    pub(super) fn open(&self) -> Result<gix::Repository> {
        self.open_with(gix::open::Options::isolated())
    }

    /// Opens the repository for its config, the user's and the system's included.
    pub(super) fn open_configured(&self) -> Result<gix::Repository> {
        self.open_with(gix::open::Options::default())
    }

    fn open_with(&self, options: gix::open::Options) -> Result<gix::Repository> {
        gix::open_opts(self.git_dir.as_std_path(), options.open_path_as_is(true))
            .doing(format_args!("open the repository at {}", self.git_dir))
    }
}

/// Where a file that holds `prefix` and a path leads, if both the file and that path exist.
fn follow(pointer: &Utf8Path, prefix: &str) -> Result<Option<Utf8PathBuf>> {
    let text = if_present(fs::read_to_string(pointer)).doing(format_args!("read {pointer}"))?;
    match text.as_deref().and_then(|text| text.trim_end_matches(['\n', '\r']).strip_prefix(prefix))
    {
        None | Some("") => Ok(None),
        Some(target) => real_path(&pointer.with_file_name("").join(target)),
    }
}

/// `path` with no symbolic links, if it exists.
pub(super) fn real_path(path: &Utf8Path) -> Result<Option<Utf8PathBuf>> {
    if_present(path.canonicalize_utf8()).doing(format_args!("resolve {path}"))
}

/// `path` with no symbolic links as far as it exists, and as it is from there on.
pub(super) fn resolve(path: &Utf8Path) -> Result<Utf8PathBuf> {
    real_path(path)?.map_or_else(|| resolve_parent(path), Ok)
}

/// As [`resolve`], but the last step is not followed.
pub(super) fn resolve_parent(path: &Utf8Path) -> Result<Utf8PathBuf> {
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => Ok(resolve(parent)?.join(name)),
        _ => Ok(path.to_owned()),
    }
}
