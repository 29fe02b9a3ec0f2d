//! Atomic writes and locks, as the adapters use them, for a host's own files in the state directory.

mod atomic;
#[cfg(any(feature = "bridge", feature = "store"))]
mod doorbell;
mod lock;

use std::io;

#[cfg(any(feature = "git", feature = "store"))]
pub(crate) use atomic::flush_parent;
pub use atomic::{Flush, create_private_dir, write_atomic};
#[cfg(any(feature = "bridge", feature = "store"))]
pub(crate) use doorbell::{Doorbell, ring};
pub use lock::Lock;
#[cfg(feature = "bridge")]
pub(crate) use lock::lock_within;

/// Turns "not found" into `None`, and leaves every other error as it is.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match result {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

/// Makes a directory if it is missing, but never its parents, which someone may have deleted.
#[cfg(feature = "bridge")]
pub(crate) fn create_subdir(path: impl AsRef<std::path::Path>) -> io::Result<()> {
    match std::fs::create_dir(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        created => created,
    }
}
