//! One write at a time in each worktree, and none from a controller that has been replaced.
//!
//! Each writing git gets the locked file as its standard input. So when a controller is killed, the
//! git that it leaves behind still holds the lock, and the next controller waits for it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use gix::ObjectId;
use plan_exec_core::id::{Digest, RunId};
use plan_exec_core::ports::{Place, PortError, Writer};

use super::layout::resolve_parent;
use super::process::{self, Run};
use super::refs::HEADS;
use super::worktree::{Worktree, object_id};
use super::{Git, files, stale_locks};
use crate::disk::{Flush, Lock, if_present, write_atomic};
use crate::error::{Doing, Result};

/// Our files about one worktree. They are in the common directory, which outlasts the worktree.
pub(super) struct Sidecar {
    stem: Utf8PathBuf,
}

impl Sidecar {
    pub(super) fn of(place: &Place) -> Result<Self> {
        let key = Digest::of(resolve_parent(&place.worktree)?.as_str());
        Ok(Self { stem: place.repository.join("plan-exec").join(format!("{key:.16}")) })
    }

    /// Exists from before the first step of a build until after its last.
    pub(super) fn building(&self) -> Utf8PathBuf {
        self.stem.with_extension("building")
    }

    /// An index for making trees that leaves the worktree's own alone.
    pub(super) fn scratch_index(&self) -> Utf8PathBuf {
        self.stem.with_extension("index")
    }

    fn lock(&self, git: &Git) -> io::Result<Lock> {
        match fs::create_dir(self.stem.with_file_name("")) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
            _ => Lock::acquire(self.stem.with_extension("turn"), git.patience.earlier_write),
        }
    }

    /// Records the writer's epoch, unless a later one of its run is on record.
    fn admit(&self, writer: &Writer) -> Result<()> {
        let path = self.stem.with_extension("epochs");
        let saved = if_present(fs::read(&path)).doing(format_args!("read {path}"))?;
        // Only a power cut damages this file, and that leaves no controller to fence out.
        let mut epochs: BTreeMap<RunId, u64> =
            saved.and_then(|saved| serde_json::from_slice(&saved).ok()).unwrap_or_default();
        match epochs.insert(writer.run.clone(), writer.epoch) {
            Some(latest) if latest == writer.epoch => Ok(()),
            Some(latest) if latest > writer.epoch => Err(PortError::new(format!(
                "another process has taken over run {}, so this one may no longer change {}",
                writer.run, writer.place.worktree
            ))),
            _ => serde_json::to_vec(&epochs)
                .map_err(io::Error::from)
                .and_then(|bytes| write_atomic(&path, bytes, Flush::No))
                .doing(format_args!("write {path}")),
        }
    }
}

/// Fences out earlier epochs. A worker may still be running, so git's lock files are left alone.
pub(super) fn raise(git: &Git, writer: &Writer) -> Result<()> {
    let repository = &writer.place.repository;
    // A run whose repository was deleted has nothing to protect, and must still be able to end.
    if repository.try_exists().doing(format_args!("read {repository}"))? {
        let _turn = Turn::take(git, writer)?;
        files::discard_draft(&writer.place.worktree)?;
    }
    Ok(())
}

/// The right to change one worktree, until it is dropped.
pub(super) struct Turn {
    pub git: Git,
    pub place: Place,
    pub sidecar: Sidecar,
    lock: Lock,
}

impl Turn {
    pub(super) fn take(git: &Git, writer: &Writer) -> Result<Self> {
        let Place { worktree, repository, .. } = &writer.place;
        let sidecar = Sidecar::of(&writer.place)?;
        let lock = match sidecar.lock(git) {
            Err(error) if error.kind() == io::ErrorKind::TimedOut => Err(PortError::new(format!(
                "an earlier plan-exec, or a git that it started, is still changing {worktree}; \
                 wait for it to end or stop it, then try again"
            ))),
            other => other.doing(format_args!("write to the repository at {repository}")),
        }?;
        sidecar.admit(writer)?;
        Ok(Self { git: git.clone(), place: writer.place.clone(), sidecar, lock })
    }

    /// The full name of the run's branch.
    pub(super) fn branch(&self) -> String {
        format!("{HEADS}{}", self.place.branch)
    }

    /// Clears away what a killed git or a killed write has left in a worktree.
    pub(super) fn tidy(&self, worktree: &Worktree) -> Result<()> {
        stale_locks::clear_for_worktree(&worktree.layout, self.git.patience)?;
        stale_locks::clear_for_ref(&worktree.layout, &self.branch(), self.git.patience)?;
        files::discard_draft(&worktree.root)
    }

    /// A git that may write, with nothing to read.
    pub(super) fn command(&self, directory: &Utf8Path) -> Result<Command> {
        Ok(self.writing(directory, self.lock_at(SeekFrom::End(0))?))
    }

    /// A git that may write, with `input` to read. Run it before asking for another.
    pub(super) fn command_with(&self, directory: &Utf8Path, input: &[u8]) -> Result<Command> {
        Ok(self.writing(directory, self.input(input)?))
    }

    /// The locked file, holding `input`, to be a git's standard input.
    pub(super) fn input(&self, input: &[u8]) -> Result<File> {
        let file = self.lock.file();
        let written = file.write_all_at(input, 0).and_then(|()| file.set_len(input.len() as u64));
        written.doing(format_args!("write to the repository at {}", self.place.repository))?;
        self.lock_at(SeekFrom::Start(0))
    }

    /// Points the ref with this full name at `commit`, whatever it held.
    pub(super) fn set_ref(&self, worktree: &Worktree, name: &str, commit: ObjectId) -> Result<()> {
        stale_locks::clear_for_ref(&worktree.layout, name, self.git.patience)?;
        let arguments = ["update-ref", "--no-deref", "-m", "plan-exec", name, &commit.to_string()];
        self.command(&worktree.root)?.args(arguments).run()
    }

    /// A commit for our own use, which must not fail for want of the user's identity or key.
    pub(super) fn commit_tree(
        &self,
        worktree: &Worktree,
        tree: ObjectId,
        parents: &[ObjectId],
        message: &str,
    ) -> Result<ObjectId> {
        let mut command = self.command(&worktree.root)?;
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "plan-exec");
            command.env(format!("GIT_{role}_EMAIL"), "plan-exec@localhost");
        }
        command.args(["commit-tree", "--no-gpg-sign", "-m", message, &tree.to_string()]);
        for parent in parents {
            command.args(["-p", &parent.to_string()]);
        }
        object_id(command.line()?)
    }

    pub(super) fn delete_ref(&self, worktree: &Worktree, name: &str) -> Result<()> {
        if worktree.reference(name)?.is_none() {
            return Ok(());
        }
        stale_locks::clear_shared(&worktree.layout, self.git.patience)?;
        stale_locks::clear_for_ref(&worktree.layout, name, self.git.patience)?;
        self.command(&worktree.root)?.args(["update-ref", "--no-deref", "-d", name]).run()
    }

    /// Points a worktree's HEAD at the run's branch, and changes no file.
    pub(super) fn attach_head(&self, root: &Utf8Path) -> Result<()> {
        self.command(root)?.args(["symbolic-ref", "-m", "plan-exec", "HEAD", &self.branch()]).run()
    }

    fn lock_at(&self, position: SeekFrom) -> Result<File> {
        let mut file = self.lock.file().try_clone().doing("hand the lock to git")?;
        file.seek(position).map(|_| file).doing("hand the lock to git")
    }

    fn writing(&self, directory: &Utf8Path, lock: File) -> Command {
        let mut command = self.git.query(directory);
        command.args(process::WRITING).stdin(lock);
        command
    }
}
