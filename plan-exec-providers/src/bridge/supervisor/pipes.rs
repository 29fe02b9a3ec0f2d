//! The supervisor's ends of a program's streams. None of them ever blocks.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};

use crate::agent::Outbox;
use crate::bridge::directory::Directory;

/// A log file keeps this much of the start of a stream.
const MAX_LOG_FILE_BYTES: usize = 32 * 1024 * 1024;
const CUT_NOTICE: &[u8] = b"\n[plan-exec: this log is full; the rest was read but not kept]\n";

/// A stream from the program, copied to a log file as it is read.
pub(super) struct Outflow<'a> {
    pipe: Option<PipeReader>,
    directory: &'a Directory,
    name: &'static str,
    file: Option<File>,
    room: usize,
}

impl<'a> Outflow<'a> {
    /// Also returns the program's end.
    pub(super) fn open(
        directory: &'a Directory,
        name: &'static str,
    ) -> io::Result<(Self, PipeWriter)> {
        let (pipe, theirs) = io::pipe()?;
        rustix::io::ioctl_fionbio(&pipe, true)?;
        Ok((
            Self { pipe: Some(pipe), directory, name, file: None, room: MAX_LOG_FILE_BYTES },
            theirs,
        ))
    }

    pub(super) fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        self.pipe.as_ref().map(AsFd::as_fd)
    }

    /// What has arrived, up to the size of `buffer`.
    pub(super) fn read<'b>(&mut self, buffer: &'b mut [u8]) -> &'b [u8] {
        match self.pipe.as_ref().map(|mut pipe| pipe.read(buffer)) {
            Some(Ok(length @ 1..)) => {
                // The work matters more than its log, so a full disk ends only the log.
                if self.log(&buffer[..length]).is_err() {
                    self.room = 0;
                }
                return &buffer[..length];
            }
            Some(Err(error)) if is_transient(&error) => {}
            _ => self.pipe = None,
        }
        &[]
    }

    fn log(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.room == 0 {
            return Ok(());
        }
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(self.directory.add(self.name, b"")?),
        };
        let kept = bytes.len().min(self.room);
        self.room -= kept;
        file.write_all(&bytes[..kept])?;
        if self.room == 0 { file.write_all(CUT_NOTICE) } else { Ok(()) }
    }
}

/// An agent's standard input.
pub(super) struct Inflow(Option<PipeWriter>);

impl Inflow {
    /// Also returns the agent's end.
    pub(super) fn open() -> io::Result<(Self, PipeReader)> {
        let (theirs, pipe) = io::pipe()?;
        rustix::io::ioctl_fionbio(&pipe, true)?;
        Ok((Self(Some(pipe)), theirs))
    }

    /// The pipe, if something waits for room in it.
    pub(super) fn descriptor(&self, outbox: &Outbox) -> Option<BorrowedFd<'_>> {
        self.0.as_ref().filter(|_| !outbox.unsent.is_empty()).map(AsFd::as_fd)
    }

    /// Sends as much as the agent has room for. An agent is free not to read.
    pub(super) fn feed(&mut self, outbox: &mut Outbox) {
        while let Some(pipe) = &mut self.0 {
            let (next, _) = outbox.unsent.as_slices();
            if next.is_empty() {
                if outbox.closed {
                    self.0 = None;
                }
                return;
            }
            match pipe.write(next) {
                Ok(sent) => drop(outbox.unsent.drain(..sent)),
                Err(error) if is_transient(&error) => return,
                Err(_) => self.0 = None,
            }
        }
    }
}

fn is_transient(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted)
}
