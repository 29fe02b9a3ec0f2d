//! A pseudo-terminal, with someone at it.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::process::{Child, Command};

use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

pub(crate) const ENTER: &str = "\r";
pub(crate) const DOWN_AND_ENTER: &str = "\x1b[B\r";

pub(crate) struct Terminal {
    child: Child,
    device: File,
    screen: Vec<u8>,
}

impl Terminal {
    pub(crate) fn running(command: Command) -> Self {
        Self::of_width(command, 200)
    }

    pub(crate) fn of_width(mut command: Command, ws_col: u16) -> Self {
        let device = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        fcntl_setfd(&device, FdFlags::CLOEXEC).unwrap();
        grantpt(&device).and_then(|()| unlockpt(&device)).unwrap();
        let name = ptsname(&device, Vec::new()).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let line =
            rustix::fs::open(OsStr::from_bytes(name.as_bytes()), flags, Mode::empty()).unwrap();
        tcsetwinsize(&line, Winsize { ws_row: 50, ws_col, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
        let stream = || line.try_clone().unwrap();
        command.env("NO_COLOR", "1").stdin(stream()).stdout(stream()).stderr(stream());
        Self { child: command.spawn().unwrap(), device: device.into(), screen: Vec::new() }
    }

    /// Waits for `question`, and presses `keys`.
    #[track_caller]
    pub(crate) fn answer(mut self, question: &str, keys: &str) -> Self {
        while !self.shown().contains(question) {
            assert!(self.read(), "never asked {question:?}:\n{}", self.shown());
        }
        self.device.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Waits for the end, and returns all that was shown.
    #[track_caller]
    pub(crate) fn exits(mut self, code: i32) -> String {
        while self.read() {}
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{}", self.shown());
        self.shown()
    }

    /// Linux reports a terminal's end as an error, and macOS as an empty read.
    fn read(&mut self) -> bool {
        let mut buffer = [0; 4096];
        let length = self.device.read(&mut buffer).unwrap_or(0);
        self.screen.extend(&buffer[..length]);
        length > 0
    }

    fn shown(&self) -> String {
        String::from_utf8_lossy(&self.screen).into_owned()
    }
}
