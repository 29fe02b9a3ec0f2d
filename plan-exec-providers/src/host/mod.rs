//! The clock, files and processes of this machine.

#[cfg_attr(not(feature = "bridge"), allow(dead_code, unused_imports))]
pub(crate) mod system;
#[cfg(test)]
mod tests;

use std::fs::{DirEntry, File};
use std::io::{self, Read};
use std::time::Duration;

use async_trait::async_trait;
use camino::{Utf8Path, Utf8PathBuf};
use plan_exec_core::Timestamp;
use plan_exec_core::ports::{Clock, FileError, Files, Host, PortError, ProcessIdentity};
use rustix::fs::{Mode, OFlags};

use crate::disk::if_present;

/// The machine that this process runs on, as a [`Clock`], [`Files`] and a [`Host`].
#[derive(Debug, Clone, Copy, Default)]
pub struct LocalHost;

#[async_trait]
impl Clock for LocalHost {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    async fn sleep(&self, duration: Duration) {
        async_io::Timer::after(duration).await;
    }
}

impl Host for LocalHost {
    fn identity(&self) -> Result<ProcessIdentity, PortError> {
        system::identity()
            .map_err(|error| PortError::new(format!("cannot identify this process: {error}")))
    }

    fn is_alive(&self, process: &ProcessIdentity) -> bool {
        if system::boot().is_ok_and(|boot| boot != process.boot) {
            return false;
        }
        match system::process(process.pid) {
            Ok(found) => found.is_some_and(|found| found.id.started == process.started),
            Err(_) => true,
        }
    }

    fn entropy(&self) -> u64 {
        fastrand::u64(..)
    }
}

#[async_trait]
impl Files for LocalHost {
    async fn read(&self, path: &Utf8Path, max_bytes: usize) -> Result<Option<String>, FileError> {
        let path = path.to_owned();
        blocking::unblock(move || read_text(&path, max_bytes)).await
    }

    async fn list(&self, path: &Utf8Path) -> Result<Option<Vec<String>>, PortError> {
        let name =
            |entry: io::Result<DirEntry>| Ok(entry?.file_name().to_string_lossy().into_owned());
        if_present(path.read_dir())
            .and_then(|entries| entries.map(|entries| entries.map(name).collect()).transpose())
            .map_err(|error| PortError::new(format!("cannot list {path}: {error}")))
    }

    async fn resolve(&self, path: &Utf8Path) -> Result<Option<Utf8PathBuf>, PortError> {
        if_present(path.canonicalize_utf8())
            .map_err(|error| PortError::new(format!("cannot reach {path}: {error}")))
    }
}

pub(crate) fn read_text(path: &Utf8Path, max_bytes: usize) -> Result<Option<String>, FileError> {
    let unreadable = |error: io::Error| PortError::new(error.to_string());
    // Opening a FIFO would otherwise wait for a writer.
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let opened = rustix::fs::open(path.as_std_path(), flags, Mode::empty());
    let Some(file) = if_present(opened.map_err(io::Error::from)).map_err(unreadable)? else {
        return Ok(None);
    };
    let file = File::from(file);
    let metadata = file.metadata().map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(FileError::NotAFile);
    }
    let limit = max_bytes as u64;
    let mut bytes = Vec::new();
    if metadata.len() <= limit {
        // The file may grow while it is read.
        file.take(limit.saturating_add(1)).read_to_end(&mut bytes).map_err(unreadable)?;
    }
    if metadata.len() > limit || bytes.len() > max_bytes {
        return Err(FileError::TooLarge { max_bytes });
    }
    // UTF-16 with no byte-order mark can be valid UTF-8, but it is full of NULs.
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    text.map(Some).ok_or(FileError::NotText)
}
