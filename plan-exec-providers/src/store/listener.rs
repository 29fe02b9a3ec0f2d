//! Wakes whoever waits for a record to change.
//!
//! Each listener has a doorbell of its own, because those that share one take each other's rings.
//! Listeners are installed and rung only under the run's lock.

use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::{fs, io};

use camino::{Utf8Path, Utf8PathBuf};

use super::run_dir::unique_name;
use crate::disk::{Doorbell, ring};

pub(super) struct Listener {
    bell: Doorbell,
    path: Utf8PathBuf,
}

impl Listener {
    pub(super) fn install(directory: &Utf8Path) -> io::Result<Self> {
        if !directory.is_dir() {
            fs::DirBuilder::new().mode(0o700).create(directory)?;
        }
        for abandoned in bells(directory).filter(|path| Doorbell::is_abandoned(path)) {
            let _ = fs::remove_file(abandoned);
        }
        let path = directory.join(unique_name());
        Ok(Self { bell: Doorbell::install(&path)?, path })
    }

    pub(super) async fn rung(&self) -> io::Result<()> {
        self.bell.rung().await
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

pub(super) fn ring_all(directory: &Utf8Path) {
    bells(directory).for_each(ring);
}

fn bells(directory: &Utf8Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path())
}
