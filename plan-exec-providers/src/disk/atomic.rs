use std::fs::{DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

/// Whether a write must survive a power cut, and not only the death of its process.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flush {
    /// Return once the disk has it.
    Yes,
    /// Return once the kernel has it.
    No,
}

/// Replaces the file at `path` with one that only the user can read. Its directory must exist.
///
/// Whatever happens, a reader finds the old content or the new, whole.
pub fn write_atomic(
    path: impl AsRef<Path>,
    bytes: impl AsRef<[u8]>,
    flush: Flush,
) -> io::Result<()> {
    let path = path.as_ref();
    let mut draft = tempfile::NamedTempFile::new_in(parent(path))?;
    draft.as_file_mut().write_all(bytes.as_ref())?;
    if flush == Flush::Yes {
        draft.as_file().sync_data()?;
    }
    draft.persist(path)?;
    match flush {
        Flush::Yes => flush_parent(path),
        Flush::No => Ok(()),
    }
}

/// Makes a directory and any missing above it, for the user alone. One that exists is left as it is.
pub fn create_private_dir(path: impl AsRef<Path>, flush: Flush) -> io::Result<()> {
    let path = path.as_ref();
    let missing: Vec<&Path> = path.ancestors().take_while(|step| !step.is_dir()).collect();
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    match flush {
        Flush::Yes => missing.into_iter().try_for_each(flush_parent),
        Flush::No => Ok(()),
    }
}

/// Makes the creation, renaming or removal of `path` survive a power cut.
pub(crate) fn flush_parent(path: impl AsRef<Path>) -> io::Result<()> {
    File::open(parent(path.as_ref()))?.sync_all()
}

fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
