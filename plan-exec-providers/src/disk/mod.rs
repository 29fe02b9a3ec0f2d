//! File plumbing that the adapters share.

mod atomic;
mod doorbell;
mod lock;

use std::io;

pub use atomic::{Flush, create_private_dir, flush_parent, write_atomic};
pub use doorbell::{Doorbell, ring};
pub use lock::{Lock, lock_within};

/// Turns "not found" into `None`, and leaves every other error as it is.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match result {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

/// Makes a directory if it is missing, but never its parents, which someone may have deleted.
pub fn create_subdir(path: impl AsRef<std::path::Path>) -> io::Result<()> {
    match std::fs::create_dir(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        created => created,
    }
}
