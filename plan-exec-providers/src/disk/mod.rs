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
