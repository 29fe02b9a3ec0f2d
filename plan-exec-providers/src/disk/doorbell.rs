use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use async_io::Async;
use rustix::fs::{CWD, Mode, OFlags};
use rustix::io::Errno;

/// Lets any process wake this one, through a FIFO.
///
/// A ring carries no message: install the bell, look at the state that it stands for, and look again
/// after each ring. Listeners on one path take each other's rings, so give each a path of its own.
#[derive(Debug)]
pub(crate) struct Doorbell(File);

impl Doorbell {
    /// Listens at `path`, and makes the FIFO if it is not there. Its directory must exist.
    pub(crate) fn install(path: impl AsRef<Path>) -> io::Result<Self> {
        match rustix::fs::mkfifoat(CWD, path.as_ref(), Mode::RUSR | Mode::WUSR) {
            Ok(()) | Err(Errno::EXIST) => open(path.as_ref()).map(Self),
            Err(error) => Err(error.into()),
        }
    }

    /// Whether `path` is a FIFO that nobody listens to, as a killed listener leaves.
    #[cfg(feature = "store")]
    pub(crate) fn is_abandoned(path: impl AsRef<Path>) -> bool {
        let flags = OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        matches!(rustix::fs::open(path.as_ref(), flags, Mode::empty()), Err(Errno::NXIO))
    }

    /// Forgets the rings so far. The descriptor is readable again after the next one.
    pub(crate) fn drain(&self) {
        while matches!((&self.0).read(&mut [0; 512]), Ok(1..)) {}
    }

    /// Returns once the bell has rung since it was last drained, and drains it.
    ///
    /// Dropping the future loses no ring.
    pub(crate) async fn rung(&self) -> io::Result<()> {
        Async::new_nonblocking(self.0.try_clone()?)?.readable().await?;
        self.drain();
        Ok(())
    }
}

impl AsFd for Doorbell {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// Wakes the listener at `path`, if there is one. Never blocks.
pub(crate) fn ring(path: impl AsRef<Path>) {
    // No FIFO means no listener, and a full one means that the listener will wake anyway.
    let _ = open(path.as_ref()).and_then(|mut fifo| fifo.write(&[0]));
}

/// Opens both ends, so that a listener never sees an end of file and a caller never gets SIGPIPE.
fn open(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDWR | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
    if file.metadata()?.file_type().is_fifo() {
        Ok(file)
    } else {
        Err(io::Error::other(format!("{} is not a FIFO", path.display())))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use futures::FutureExt;
    use futures::executor::block_on;
    use tempfile::TempDir;

    use super::{Doorbell, ring};

    #[test]
    fn a_doorbell_never_blocks_its_caller_and_remembers_a_ring() {
        let directory = TempDir::new().unwrap();
        let (path, plain) = (directory.path().join("bell"), directory.path().join("plain"));
        fs::write(&plain, "text").unwrap();
        ring(&plain);
        ring(&path);
        assert_eq!((fs::read(&plain).unwrap(), path.exists()), (b"text".to_vec(), false));

        let bell = Doorbell::install(&path).unwrap();
        assert!(bell.rung().now_or_never().is_none());
        (0..70_000).for_each(|_| ring(&path));
        block_on(bell.rung()).unwrap();
        assert_eq!(rustix::io::read(&bell, &mut [0]), Err(rustix::io::Errno::AGAIN));
    }
}
