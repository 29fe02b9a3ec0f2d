//! What an adapter remembers of one operation, since Pi may forget it.

use std::fs;
use std::marker::PhantomData;
use std::time::Duration;

use blocking::unblock;
use camino::Utf8PathBuf;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::disk::{Flush, Lock, create_private_dir, if_present, write_atomic};
use crate::error::{Doing, Result};

const LOCK_PATIENCE: Duration = Duration::from_secs(30);

/// A file that holds one `T`. Processes take turns to change it, so only one of a launch and a fence
/// can come first.
#[derive(Debug)]
pub(super) struct Slip<T> {
    path: Utf8PathBuf,
    content: PhantomData<fn() -> T>,
}

impl<T: Serialize + DeserializeOwned + Send + 'static> Slip<T> {
    pub(super) fn at(path: Utf8PathBuf) -> Self {
        Self { path, content: PhantomData }
    }

    #[cfg(feature = "pi-subagents")]
    pub(super) fn path(&self) -> &camino::Utf8Path {
        &self.path
    }

    pub(super) fn read(&self) -> Result<Option<T>> {
        let reading = format!("read {}", self.path);
        let content = if_present(fs::read(&self.path)).doing(&reading)?;
        content.map(|content| serde_json::from_slice(&content)).transpose().doing(&reading)
    }

    /// Durably lets `change` act on what is there, and returns its answer.
    pub(super) async fn update<R: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Option<T>) -> R + Send + 'static,
    ) -> Result<R> {
        let slip = Self::at(self.path.clone());
        unblock(move || {
            let writing = format!("write {}", slip.path);
            let directory = slip.path.parent().unwrap_or(&slip.path);
            create_private_dir(directory, Flush::Yes).doing(&writing)?;
            let _turn = Lock::acquire(directory.join("lock"), LOCK_PATIENCE).doing(&writing)?;
            let mut content = slip.read()?;
            let answer = change(&mut content);
            if let Some(content) = content {
                let json = serde_json::to_vec(&content).doing(&writing)?;
                write_atomic(&slip.path, json, Flush::Yes).doing(&writing)?;
            }
            Ok(answer)
        })
        .await
    }
}
