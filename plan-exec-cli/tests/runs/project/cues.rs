//! The FIFOs through which a story and its scripts wait for each other.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use camino::Utf8Path;
use rustix::process::{Pid, Signal, kill_process};

/// Only a story that has already gone wrong waits this long.
pub(super) const PATIENCE: Duration = Duration::from_secs(120);

/// Once this is dropped, every script that waits reads the end of a file and exits.
pub(super) struct Cues {
    arrivals: Receiver<String>,
    gate: File,
    _kept_open: [File; 2],
}

/// A script that waits in `hold`.
pub(crate) struct Held {
    /// Its name among the launches.
    pub who: String,
    /// For an agent, its supervisor.
    parent: Pid,
    own: Pid,
}

impl Cues {
    pub(super) fn open(root: &Utf8Path) -> Self {
        // Opening both ends at once never blocks.
        let open = |name| File::options().read(true).write(true).open(root.join(name)).unwrap();
        let _kept_open = [open("arrivals"), open("lifeline")];
        let arrivals = read_lines(File::open(root.join("arrivals")).unwrap());
        Self { arrivals, gate: open("gate"), _kept_open }
    }

    pub(super) fn arrival(&self) -> Option<Held> {
        let line = self.arrivals.recv_timeout(PATIENCE).ok()?;
        let [who, parent, own] = *line.split(' ').collect::<Vec<_>>() else { panic!("{line}") };
        let pid = |text: &str| Pid::from_raw(text.parse().unwrap()).unwrap();
        Some(Held { who: who.to_owned(), parent: pid(parent), own: pid(own) })
    }

    pub(super) fn release(&self) {
        (&self.gate).write_all(b"\n").unwrap();
    }
}

impl Held {
    pub(crate) fn kill(&self) {
        kill_process(self.own, Signal::KILL).unwrap();
    }

    pub(crate) fn kill_supervisor(&self) {
        kill_process(self.parent, Signal::KILL).unwrap();
    }
}

pub(super) fn read_lines(stream: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, lines) = mpsc::channel();
    thread::spawn(move || {
        BufReader::new(stream).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });
    lines
}
