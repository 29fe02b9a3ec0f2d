//! What a fork's agent says and does, in two files of JSON lines that its supervisor adds to.
//!
//! Whoever waits for a remark has a doorbell of its own, and the supervisor rings them all.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::OpenOptionsExt;

use async_trait::async_trait;
use blocking::unblock;
use camino::{Utf8Path, Utf8PathBuf};
use plan_exec_core::id::RunId;
use plan_exec_core::operation::Step;
use plan_exec_core::ports::{Journal, PortError, Tracked};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::LocalBridge;
use super::claim::line;
use super::directory::Directory;
use crate::agent::Entries;
use crate::disk::{Doorbell, if_present, ring};
use crate::error::Doing;

const REMARKS: &str = "remarks.jsonl";
const STEPS: &str = "steps.jsonl";
const BELL_PREFIX: &str = "listener-";

/// A file that has grown past this takes no more.
const MAX_FILE_BYTES: u64 = 16 * 1024 * 1024;

/// The supervisor's side. No decision rests on a journal, so a failure stops nothing.
pub(super) fn record(directory: &Directory, entries: Entries) {
    let directory = directory.path();
    if !entries.steps.is_empty() {
        let _ = append(&directory.join(STEPS), &entries.steps);
    }
    if !entries.remarks.is_empty() && append(&directory.join(REMARKS), &entries.remarks).is_ok() {
        let files = directory.read_dir_utf8().into_iter().flatten().flatten();
        let bells = files.filter(|file| file.file_name().starts_with(BELL_PREFIX));
        bells.for_each(|bell| ring(bell.path()));
    }
}

fn append(path: &Utf8Path, entries: &[impl Serialize]) -> io::Result<()> {
    let mut file = File::options().append(true).create(true).mode(0o600).open(path)?;
    if file.metadata()?.len() > MAX_FILE_BYTES {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    entries.iter().try_for_each(|entry| file.write_all(&line(entry)?))
}

impl LocalBridge {
    fn directory_of(&self, operation: &Tracked) -> Utf8PathBuf {
        Directory::of(&self.home, &operation.run, &operation.id).path().to_owned()
    }
}

#[async_trait]
impl Journal for LocalBridge {
    async fn remarks(&self, operation: &Tracked, from: usize) -> Result<Vec<String>, PortError> {
        read(self.directory_of(operation).join(REMARKS), from, usize::MAX).await
    }

    async fn remarked(&self, operation: &Tracked, known: usize) -> Result<(), PortError> {
        let directory = self.directory_of(operation);
        let watching = format!("watch {directory}");
        let mut named = tempfile::Builder::new();
        let bell = named.prefix(BELL_PREFIX).make_in(&directory, |path| Doorbell::install(path));
        let bell = bell.doing(&watching)?;
        if self.remarks(operation, known).await?.is_empty() {
            bell.as_file().rung().await.doing(&watching)?;
        }
        Ok(())
    }

    async fn steps(&self, operation: &Tracked, limit: usize) -> Result<Vec<Step>, PortError> {
        read(self.directory_of(operation).join(STEPS), 0, limit).await
    }

    async fn discard(&self, run: &RunId) -> Result<(), PortError> {
        let operations = self.home.join(format!("runs/{run}/operations"));
        let strip_all = |operations: &Utf8Path| {
            let mut entries = if_present(operations.read_dir_utf8())?.into_iter().flatten();
            entries.try_for_each(|entry| Directory::at(entry?.into_path()).strip())
        };
        unblock(move || strip_all(&operations).doing(format_args!("tidy {operations}"))).await
    }
}

/// Of the entries from number `from` on, the last `limit`. A line counts once its break is there.
async fn read<T>(path: Utf8PathBuf, from: usize, limit: usize) -> Result<Vec<T>, PortError>
where
    T: DeserializeOwned + Send + 'static,
{
    let read = move |path: &Utf8Path| -> io::Result<Vec<T>> {
        let Some(file) = if_present(File::open(path))? else { return Ok(Vec::new()) };
        let (mut reader, mut entries) = (BufReader::new(file), VecDeque::new());
        for number in 0.. {
            let mut line = Vec::new();
            reader.read_until(b'\n', &mut line)?;
            if !line.ends_with(b"\n") {
                break;
            }
            if number >= from {
                entries.push_back(serde_json::from_slice(&line)?);
            }
            if entries.len() > limit {
                entries.pop_front();
            }
        }
        Ok(entries.into())
    };
    unblock(move || read(&path).doing(format_args!("read {path}"))).await
}
