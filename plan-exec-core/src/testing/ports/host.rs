use std::collections::BTreeSet;
use std::time::Duration;

use async_trait::async_trait;
use camino::{Utf8Path, Utf8PathBuf};

use super::Ports;
use crate::Timestamp;
use crate::ports::{Clock, FileError, Files, Host, PortError, ProcessIdentity};
use crate::testing::Call;
use crate::testing::model::State;

#[async_trait]
impl Clock for Ports {
    fn now(&self) -> Timestamp {
        self.state.lock().now()
    }

    async fn sleep(&self, duration: Duration) {
        self.pause(duration).await;
    }
}

impl Host for Ports {
    fn identity(&self) -> Result<ProcessIdentity, PortError> {
        Ok(self.state.lock().identity(self.pid))
    }

    fn is_alive(&self, process: &ProcessIdentity) -> bool {
        self.state.lock().looks_alive(self.pid, process)
    }

    fn entropy(&self) -> u64 {
        self.state.lock().rng.u64(..)
    }
}

#[async_trait]
impl Files for Ports {
    async fn read(&self, path: &Utf8Path, max_bytes: usize) -> Result<Option<String>, FileError> {
        let read = |state: &mut State| {
            let Some((root, path)) = state.git.holder(path) else { return Ok(None) };
            Ok(state.git.worktree(root)?.disk.get(path).map(|text| text.to_string()))
        };
        match self.call(Call::Read, read).await? {
            Some(text) if text.len() > max_bytes => Err(FileError::TooLarge { max_bytes }),
            text => Ok(text),
        }
    }

    async fn list(&self, path: &Utf8Path) -> Result<Option<Vec<String>>, PortError> {
        self.call(Call::List, |state| {
            let Some((root, rest)) = state.git.holder(path) else { return Ok(None) };
            let files = state.git.worktree(root)?.disk.files();
            let names = files
                .filter_map(|(file, _)| Utf8Path::new(file).strip_prefix(rest).ok()?.iter().next());
            let names: BTreeSet<_> = names.map(str::to_owned).collect();
            Ok((!names.is_empty()).then(|| names.into_iter().collect()))
        })
        .await
    }

    async fn resolve(&self, path: &Utf8Path) -> Result<Option<Utf8PathBuf>, PortError> {
        self.call(Call::Resolve, |state| {
            let Some((root, rest)) = state.git.holder(path) else { return Ok(None) };
            let mut files = state.git.worktree(root)?.disk.files();
            Ok(files.any(|(file, _)| Utf8Path::new(file).starts_with(rest)).then(|| path.into()))
        })
        .await
    }
}
