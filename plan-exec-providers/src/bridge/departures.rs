//! Waiting for a supervisor to go.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use blocking::Task;
use futures::FutureExt;
use futures::future::Shared;
use plan_exec_core::ports::PortError;

/// A file that a supervisor keeps locked for as long as it lives.
///
/// Unlike a pid, a lock means the same in every pid namespace, and cannot pass to a stranger.
#[derive(Debug)]
pub(super) struct HeldLock(File);

impl HeldLock {
    /// `None` if the lock is free. Those who only look share it, and so never mislead each other.
    pub(super) fn of(file: &File) -> io::Result<Option<Self>> {
        match file.try_lock_shared() {
            Ok(()) => Ok(None),
            Err(TryLockError::WouldBlock) => Ok(Some(Self(file.try_clone()?))),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    fn wait(self) -> io::Result<()> {
        loop {
            match self.0.lock_shared() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                other => return other,
            }
        }
    }
}

/// Waits by the device and inode of their lock.
type Waits = HashMap<(u64, u64), Shared<Task<Result<(), PortError>>>>;

/// The waits in progress.
///
/// A wait for a lock takes a thread and cannot be called off. So all who wait for one supervisor
/// share one thread, however often they give up and start again, and it ends with the supervisor.
#[derive(Debug, Clone, Default)]
pub(super) struct Departures(Arc<Mutex<Waits>>);

impl Departures {
    /// Returns once `lock` is free.
    pub(super) async fn of(&self, lock: HeldLock) -> Result<(), PortError> {
        let failed = |error| PortError::new(format!("cannot wait for a supervisor: {error}"));
        let metadata = lock.0.metadata().map_err(failed)?;
        let key = (metadata.dev(), metadata.ino());
        let this = self.clone();
        let start = move || {
            blocking::unblock(move || {
                let waited = lock.wait().map_err(failed);
                this.waits().remove(&key);
                waited
            })
            .shared()
        };
        let wait = self.waits().entry(key).or_insert_with(start).clone();
        wait.await
    }

    fn waits(&self) -> MutexGuard<'_, Waits> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
