//! The run registry, as plain files that only the user can read.
//!
//! ```text
//! HOME/runs/ID/run.json        the record, replaced whole
//!              lock            held while the record is compared and replaced
//!              documents/      texts, named by their digests
//!              history.jsonl   appended to
//!              listeners/      a FIFO for each process that waits for a change
//! HOME/admission.lock
//! HOME/trash/                  runs on their way out
//! ```

mod history;
mod listener;
mod run_dir;

use std::fs;
use std::time::Duration;

use async_io::Timer;
use async_trait::async_trait;
use blocking::unblock;
use camino::Utf8PathBuf;
use plan_exec_core::id::{Digest, RunId};
use plan_exec_core::ports::{Admission, Store, Swap};

use crate::disk::{Flush, Lock, create_private_dir, if_present};
use crate::error::{Doing, Result};
use run_dir::RunDir;

/// A lock is held for a few writes at most, so one held this long has a stopped or hung owner.
const PATIENCE: Duration = Duration::from_secs(30);

/// A controller drops most of its waits for a change sooner than this, and so makes no listener.
const BEFORE_LISTENING: Duration = Duration::from_millis(15);

/// The [`Store`] port, in a directory.
#[derive(Debug, Clone)]
pub struct FileStore {
    home: Utf8PathBuf,
}

impl FileStore {
    /// The store in `home`, which the first write makes.
    pub fn new(home: impl Into<Utf8PathBuf>) -> Self {
        Self { home: home.into() }
    }

    fn run_dir(&self, run: &RunId) -> RunDir {
        RunDir::new(self.home.join("runs").join(run.as_str()))
    }

    async fn with_run<T: Send + 'static>(
        &self,
        run: &RunId,
        work: impl FnOnce(&RunDir) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let directory = self.run_dir(run);
        unblock(move || work(&directory)).await
    }
}

#[async_trait]
impl Store for FileStore {
    async fn runs(&self) -> Result<Vec<RunId>> {
        let directory = self.home.join("runs");
        unblock(move || {
            let listing = format_args!("list {directory}");
            let mut runs = Vec::new();
            for entry in if_present(fs::read_dir(&directory)).doing(listing)?.into_iter().flatten()
            {
                let name = entry.doing(listing)?.file_name();
                runs.extend(name.to_str().and_then(|name| name.parse::<RunId>().ok()));
            }
            runs.retain(|run| RunDir::new(directory.join(run.as_str())).may_have_record());
            runs.sort();
            Ok(runs)
        })
        .await
    }

    async fn load(&self, run: &RunId) -> Result<Option<String>> {
        self.with_run(run, RunDir::load).await
    }

    async fn load_each(&self, runs: &[RunId]) -> Vec<Result<Option<String>>> {
        let directories: Vec<_> = runs.iter().map(|run| self.run_dir(run)).collect();
        unblock(move || directories.iter().map(RunDir::load).collect()).await
    }

    async fn swap(&self, run: &RunId, expected: Option<&str>, next: &str) -> Result<Swap> {
        let (expected, next) = (expected.map(str::to_owned), next.to_owned());
        self.with_run(run, move |run| run.swap(expected.as_deref(), &next)).await
    }

    async fn remove(&self, run: &RunId, expected: &str) -> Result<Swap> {
        let (expected, trash) = (expected.to_owned(), self.home.join("trash"));
        self.with_run(run, move |run| run.remove(&expected, &trash)).await
    }

    async fn changed(&self, run: &RunId, known: &str) -> Result<()> {
        Timer::after(BEFORE_LISTENING).await;
        loop {
            let known = known.to_owned();
            match self.with_run(run, move |run| run.listen_while(&known)).await? {
                Some(listener) => listener.rung().await.doing(format_args!("watch run {run}"))?,
                None => return Ok(()),
            }
        }
    }

    async fn admit(&self) -> Result<Admission> {
        let home = self.home.clone();
        unblock(move || {
            let path = home.join("admission.lock");
            create_private_dir(&home, Flush::Yes).doing(format_args!("make {home}"))?;
            Lock::acquire(&path, PATIENCE).map(Admission::new).doing(format_args!("lock {path}"))
        })
        .await
    }

    async fn put_document(&self, run: &RunId, digest: &Digest, text: &str) -> Result<()> {
        let (digest, text) = (digest.clone(), text.to_owned());
        self.with_run(run, move |run| run.put_document(&digest, &text)).await
    }

    async fn document(&self, run: &RunId, digest: &Digest) -> Result<String> {
        let digest = digest.clone();
        self.with_run(run, move |run| run.document(&digest)).await
    }

    async fn drop_document(&self, run: &RunId, digest: &Digest) -> Result<()> {
        let digest = digest.clone();
        self.with_run(run, move |run| run.drop_document(&digest)).await
    }

    async fn append_history(&self, run: &RunId, lines: &[String]) -> Result<()> {
        let text: String = lines.iter().flat_map(|line| [line, "\n"]).collect();
        self.with_run(run, move |run| {
            let path = run.history();
            history::append(&path, &text).doing(format_args!("add to {path}"))
        })
        .await
    }

    async fn history(&self, run: &RunId, from: usize) -> Result<Vec<String>> {
        self.with_run(run, move |run| {
            let path = run.history();
            history::read(&path, from).doing(format_args!("read {path}"))
        })
        .await
    }
}
