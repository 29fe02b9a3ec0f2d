//! An open worktree. Its refs, history and trees each have a module of their own.

use std::process::Command;
use std::str::FromStr;

use camino::{Utf8Path, Utf8PathBuf};
use gix::ObjectId;
use plan_exec_core::id::InvalidId;
use plan_exec_core::ports::{Place, PortError, Source};

use super::Git;
use super::fence::Sidecar;
use super::layout::{Layout, real_path};
use super::process::Run;
use crate::error::{Doing, Result};

pub(super) struct Worktree {
    pub git: Git,
    pub root: Utf8PathBuf,
    pub layout: Layout,
    pub repository: gix::Repository,
}

impl Worktree {
    pub(super) fn open(git: &Git, root: &Utf8Path) -> Result<Self> {
        Self::with_layout(git, root, Layout::require(root)?)
    }

    /// The worktree whose root is `root`, if there is one.
    pub(super) fn find(git: &Git, root: &Utf8Path) -> Result<Option<Self>> {
        Layout::of(root)?.map(|layout| Self::with_layout(git, root, layout)).transpose()
    }

    /// The run's worktree, unless it is missing, half built or of another repository.
    pub(super) fn finished(git: &Git, place: &Place) -> Result<Option<Self>> {
        match Layout::within(place, &place.worktree)? {
            Some(layout) if !Sidecar::of(place)?.building().exists() => {
                Self::with_layout(git, &place.worktree, layout).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// As [`Worktree::finished`], for a worktree that has to be there.
    pub(super) fn require(git: &Git, place: &Place) -> Result<Self> {
        Self::finished(git, place)?.ok_or_else(|| {
            let Place { worktree, repository, .. } = place;
            PortError::new(format!("there is no worktree of {repository} at {worktree}"))
        })
    }

    /// The repository as seen from its common directory, which outlasts any of its worktrees.
    pub(super) fn shared(git: &Git, common_dir: &Utf8Path) -> Result<Self> {
        let layout = Layout { git_dir: common_dir.to_owned(), common_dir: common_dir.to_owned() };
        Self::with_layout(git, common_dir, layout)
    }

    pub(super) fn with_layout(git: &Git, root: &Utf8Path, layout: Layout) -> Result<Self> {
        Ok(Self { git: git.clone(), root: root.to_owned(), repository: layout.open()?, layout })
    }

    /// A git that only reads here.
    pub(super) fn query(&self) -> Command {
        self.git.query(&self.root)
    }

    pub(super) fn has_identity(&self) -> Result<bool> {
        let knows = |role| Ok(self.query().args(["var", role]).line_unless(128)?.is_some());
        Result::Ok(knows("GIT_AUTHOR_IDENT")? && knows("GIT_COMMITTER_IDENT")?)
    }

    /// A `.git` file may also lead to a bare repository, which has no files of its own.
    pub(super) fn is_bare(&self) -> bool {
        self.layout.git_dir == self.layout.common_dir && self.repository.is_bare()
    }
}

pub(super) fn locate(git: &Git, directory: &Utf8Path) -> Result<Option<Source>> {
    let Some(directory) = real_path(directory)? else { return Ok(None) };
    let mut around = directory.ancestors().filter_map(|root| Worktree::find(git, root).transpose());
    let Some(worktree) = around.next().transpose()?.filter(|found| !found.is_bare()) else {
        return Ok(None);
    };
    Ok(Some(Source {
        branch: worktree.branch()?,
        head: worktree.reference("HEAD")?.map(typed).transpose()?,
        repository: worktree.layout.common_dir,
        root: worktree.root,
    }))
}

pub(super) fn object_id(hex: impl AsRef<[u8]>) -> Result<ObjectId> {
    let hex = hex.as_ref();
    ObjectId::from_hex(hex).doing(format_args!("take \"{}\" for a hash", hex.escape_ascii()))
}

/// A hash as one of the core's ids.
pub(super) fn typed<T: FromStr<Err = InvalidId>>(id: ObjectId) -> Result<T> {
    id.to_string().parse().doing("name an object")
}
