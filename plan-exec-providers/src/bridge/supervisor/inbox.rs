//! What reaches a supervisor from outside: signals, and requests in its directory.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;

use plan_exec_core::operation::Ending;
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::backend::SignalDelivery;
use signal_hook::iterator::exfiltrator::SignalOnly;

use crate::bridge::directory::Directory;
use crate::disk::Doorbell;

const INTERRUPTS: [i32; 3] = [SIGHUP, SIGINT, SIGTERM];

/// A child's end only has to wake the supervisor, and a log that grows past the user's limit on
/// file size must not kill it.
const WAKE_ONLY: [i32; 2] = [SIGCHLD, SIGXFSZ];

pub(super) struct Inbox<'a> {
    directory: &'a Directory,
    doorbell: Doorbell,
    signals: SignalDelivery<UnixStream, SignalOnly>,
}

impl<'a> Inbox<'a> {
    pub(super) fn open(directory: &'a Directory) -> io::Result<Self> {
        let (read, write) = UnixStream::pair()?;
        let handled = INTERRUPTS.iter().chain(&WAKE_ONLY);
        let signals = SignalDelivery::with_pipe(read, write, SignalOnly, handled)?;
        Ok(Self { directory, doorbell: directory.doorbell()?, signals })
    }

    /// One of these is readable when there is news.
    pub(super) fn descriptors(&self) -> [BorrowedFd<'_>; 2] {
        [self.doorbell.as_fd(), self.signals.get_read().as_fd()]
    }

    /// Takes the news, and says how the operation ends if it is to end now.
    pub(super) fn interruption(&mut self) -> Option<Ending> {
        self.doorbell.drain();
        let signal = self.signals.pending().filter(|signal| INTERRUPTS.contains(signal)).last();
        if self.directory.stop_requested() {
            Some(Ending::Stopped)
        } else {
            signal.map(Ending::Signalled)
        }
    }
}
