//! The directory of one run.

use std::os::unix::fs::MetadataExt;
use std::{fs, io};

use camino::{Utf8Path, Utf8PathBuf};
use plan_exec_core::id::Digest;
use plan_exec_core::ports::Swap;

use super::PATIENCE;
use super::listener::{self, Listener};
use crate::disk::{Flush, Lock, create_private_dir, flush_parent, if_present, write_atomic};
use crate::error::{Doing, Result};

pub(super) struct RunDir {
    path: Utf8PathBuf,
}

impl RunDir {
    pub(super) fn new(path: Utf8PathBuf) -> Self {
        Self { path }
    }

    pub(super) fn history(&self) -> Utf8PathBuf {
        self.path.join("history.jsonl")
    }

    /// A directory that cannot be read may hold one, and must be reported.
    pub(super) fn may_have_record(&self) -> bool {
        !matches!(if_present(self.record().symlink_metadata()), Ok(None))
    }

    /// Damaged bytes still load, always as the same text, so such a run can be shown and removed.
    pub(super) fn load(&self) -> Result<Option<String>> {
        let path = self.record();
        let bytes = if_present(fs::read(&path)).doing(format_args!("read {path}"))?;
        Ok(bytes.map(String::from_utf8_lossy_owned))
    }

    pub(super) fn swap(&self, expected: Option<&str>, next: &str) -> Result<Swap> {
        let path = self.record();
        let saving = format_args!("save {path}");
        if expected.is_none() {
            create_private_dir(&self.path, Flush::Yes).doing(saving)?;
        }
        self.change(expected, || write_atomic(&path, next, Flush::Yes).doing(saving))
    }

    /// One rename takes the run away, so a crash leaves all of it or none.
    pub(super) fn remove(&self, expected: &str, trash: &Utf8Path) -> Result<Swap> {
        let removing = format_args!("remove {}", self.path);
        let swap = self.change(Some(expected), || {
            create_private_dir(trash, Flush::No)
                .and_then(|()| fs::rename(&self.path, trash.join(unique_name())))
                .and_then(|()| flush_parent(&self.path))
                .doing(removing)
        })?;
        empty(trash).doing(format_args!("empty {trash}"))?;
        Ok(swap)
    }

    /// A listener for the next change, or `None` if the record is already not `known`.
    pub(super) fn listen_while(&self, known: &str) -> Result<Option<Listener>> {
        let Some(_lock) = self.lock_if(Some(known))? else { return Ok(None) };
        Listener::install(&self.listeners()).map(Some).doing(format_args!("watch {}", self.path))
    }

    pub(super) fn put_document(&self, digest: &Digest, text: &str) -> Result<()> {
        let path = self.document_path(digest);
        create_private_dir(self.documents(), Flush::Yes)
            .and_then(|()| write_atomic(&path, text, Flush::Yes))
            .doing(format_args!("save {path}"))
    }

    pub(super) fn document(&self, digest: &Digest) -> Result<String> {
        let path = self.document_path(digest);
        fs::read_to_string(&path).doing(format_args!("read {path}"))
    }

    pub(super) fn drop_document(&self, digest: &Digest) -> Result<()> {
        let path = self.document_path(digest);
        if_present(fs::remove_file(&path)).map(drop).doing(format_args!("remove {path}"))
    }

    fn change(&self, expected: Option<&str>, write: impl FnOnce() -> Result<()>) -> Result<Swap> {
        let Some(_lock) = self.lock_if(expected)? else { return Ok(Swap::Conflict) };
        // A listener reads under the lock, so it may be woken first. Then not even a writer that is
        // killed right after its rename goes unnoticed.
        listener::ring_all(&self.listeners());
        write().map(|()| Swap::Done)
    }

    /// The run's lock, if its record is `expected`. It never makes the directory.
    fn lock_if(&self, expected: Option<&str>) -> Result<Option<Lock>> {
        let path = self.path.join("lock");
        let locking = format_args!("lock {path}");
        let Some(lock) = if_present(Lock::acquire(&path, PATIENCE)).doing(locking)? else {
            return Ok(None);
        };
        // The run may have been removed during the wait, and even made again with a new lock.
        let held = lock.file().metadata().doing(locking)?.ino();
        let is_current = path.metadata().is_ok_and(|current| current.ino() == held);
        Ok((is_current && self.load()?.as_deref() == expected).then_some(lock))
    }

    fn record(&self) -> Utf8PathBuf {
        self.path.join("run.json")
    }

    fn listeners(&self) -> Utf8PathBuf {
        self.path.join("listeners")
    }

    fn documents(&self) -> Utf8PathBuf {
        self.path.join("documents")
    }

    fn document_path(&self, digest: &Digest) -> Utf8PathBuf {
        self.documents().join(digest.as_str())
    }
}

/// A file name that no other process or thread picks.
pub(super) fn unique_name() -> String {
    format!("{}-{:016x}", std::process::id(), fastrand::u64(..))
}

/// This also finishes the removals that a crash cut short.
fn empty(trash: &Utf8Path) -> io::Result<()> {
    for entry in if_present(fs::read_dir(trash))?.into_iter().flatten() {
        if_present(fs::remove_dir_all(entry?.path()))?;
    }
    Ok(())
}
