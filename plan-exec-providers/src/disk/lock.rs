use std::fs::{File, TryLockError};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

const FIRST_PAUSE: Duration = Duration::from_micros(200);
const LONGEST_PAUSE: Duration = Duration::from_millis(10);

/// The exclusive `flock` on a file, until this is dropped.
///
/// If the process dies instead, the lock lasts as long as any child that was given the file.
#[derive(Debug)]
pub struct Lock(File);

impl Lock {
    /// Locks the file at `path`, and makes it if it is not there. After `patience` it fails with
    /// [`io::ErrorKind::TimedOut`].
    pub fn acquire(path: impl AsRef<Path>, patience: Duration) -> io::Result<Self> {
        let file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .mode(0o600)
            .open(path)?;
        lock_within(&file, patience)?;
        Ok(Self(file))
    }

    /// The locked file, open for reading and writing.
    pub fn file(&self) -> &File {
        &self.0
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child, or another thread's fork, has a copy of the file.
        let _ = self.0.unlock();
    }
}

/// Takes the exclusive `flock` on `file`, or fails with [`io::ErrorKind::TimedOut`].
///
/// The lock lasts until it is released, or until every copy of the descriptor is closed.
pub(crate) fn lock_within(file: &File, patience: Duration) -> io::Result<()> {
    let began = Instant::now();
    let mut pause = FIRST_PAUSE;
    // A blocking `flock` cannot be given a deadline without a signal handler.
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(()),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if began.elapsed() >= patience => {
                let message = format!("another process has held the lock for over {patience:?}");
                return Err(io::Error::new(io::ErrorKind::TimedOut, message));
            }
            Err(TryLockError::WouldBlock) => thread::sleep(pause),
        }
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}
