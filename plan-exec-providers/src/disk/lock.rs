use std::fs::{File, TryLockError};
use std::io;
use std::thread;
use std::time::{Duration, Instant};

const FIRST_PAUSE: Duration = Duration::from_micros(200);
const LONGEST_PAUSE: Duration = Duration::from_millis(10);

/// Takes the exclusive `flock` on `file`, or fails with [`io::ErrorKind::TimedOut`].
///
/// The lock lasts until it is released, or until every copy of the descriptor is closed.
pub fn lock_within(file: &File, patience: Duration) -> io::Result<()> {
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
