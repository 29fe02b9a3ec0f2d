//! The supervisor's one loop. It sleeps until a stream, a signal, a request or a deadline wakes it.
//!
//! Deadlines are [`Instant`]s, which on Linux and macOS neither jump nor count the time asleep.

use std::io;
use std::time::{Duration, Instant};

use plan_exec_core::Timestamp;
use plan_exec_core::id::OperationId;
use plan_exec_core::operation::{Ending, Limit, Outcome};
use plan_exec_core::ports::Activity;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;
use rustix::process::WaitOptions;

use super::inbox::Inbox;
use super::job::Job;
use crate::agent::{Progress, Tail};
use crate::bridge::claim::Stake;
use crate::bridge::directory::Directory;
use crate::bridge::survivors::{Search, Sweep};
use crate::bridge::{journal, notes};
use crate::host::system;

/// How long an agent that has given its result may take to exit.
const LINGER: Duration = Duration::from_secs(3);

/// How long an agent that may be done, or may be waiting out a delay of any length, has to go on.
const HALT: Duration = Duration::from_secs(45);

/// Activity is published this long after it happens, so a busy agent costs a few writes a second
/// and a quick one costs none.
const PUBLISH_DELAY: Duration = Duration::from_millis(200);

/// macOS refuses a timeout of more than a few weeks.
const LONGEST_SLEEP: Duration = Duration::from_hours(24);

const BUFFER_BYTES: usize = 64 * 1024;

/// Enough to empty the largest pipe. More could only come from a writer outside the operation.
const FINAL_READS: usize = 64;

pub(super) struct Watch<'a> {
    job: Job<'a>,
    directory: &'a Directory,
    stake: &'a Stake,
    inbox: Inbox<'a>,
    buffer: Vec<u8>,
    log: Tail,
    /// How the program itself ended.
    exit: Option<Ending>,
    /// When the job's timeout began to count.
    timer: Instant,
    /// When an agent gave its result.
    concluded: Option<Instant>,
    /// When an agent began to halt.
    halted: Option<Instant>,
    last_output: Timestamp,
    publish_at: Option<Instant>,
}

impl<'a> Watch<'a> {
    pub(super) fn new(
        job: Job<'a>,
        directory: &'a Directory,
        stake: &'a Stake,
        inbox: Inbox<'a>,
    ) -> Self {
        Self {
            job,
            directory,
            stake,
            inbox,
            buffer: vec![0; BUFFER_BYTES],
            log: Tail::new(Outcome::MAX_LOG_BYTES),
            exit: None,
            timer: Instant::now(),
            concluded: None,
            halted: None,
            last_output: Timestamp::now(),
            publish_at: None,
        }
    }

    /// Returns only once every process is gone.
    pub(super) fn run(mut self, operation: &OperationId) -> io::Result<Outcome> {
        if let Ok(Some(program)) = system::process(self.job.pid.as_raw_pid().unsigned_abs()) {
            // It has other marks, so a full disk is no reason to stop.
            let _ = self.stake.name(program.id);
        }
        let ending = self.until_end()?;
        self.stop_all(operation)?;
        for _ in 0..FINAL_READS {
            if !self.exchange() {
                break;
            }
        }
        let log = self.log.into_text().text;
        let outcome = Outcome { log, ..Outcome::bare(ending, Timestamp::now()) };
        Ok(match self.job.agent {
            Some(agent) => agent.dialogue.complete(outcome),
            None => outcome,
        })
    }

    /// Returns once the program has ended, or has to be stopped.
    fn until_end(&mut self) -> io::Result<Ending> {
        let limit = if self.job.agent.is_some() { Limit::Idle } else { Limit::Time };
        loop {
            self.exchange();
            // The inbox is emptied first, so that a child that ends after the reaping wakes the loop.
            let interruption = self.inbox.interruption();
            self.reap()?;
            if let Some(exit) = self.exit.clone() {
                return Ok(exit);
            }
            self.deliver_notes();
            let progress = self.job.agent.as_ref().map(|agent| agent.dialogue.progress());
            let (ending, deadline) = match progress.unwrap_or(Progress::Working) {
                Progress::Doomed(ending) => return Ok(ending),
                Progress::Concluded(ending) if interruption.is_some() => return Ok(ending),
                Progress::Concluded(ending) => {
                    (ending, self.concluded.get_or_insert_with(Instant::now).checked_add(LINGER))
                }
                Progress::Halting(ending) => {
                    let halted = self.halted.get_or_insert_with(Instant::now);
                    (ending, halted.checked_add(HALT.min(self.job.timeout)))
                }
                Progress::Working => {
                    (self.concluded, self.halted) = (None, None);
                    (Ending::Limit(limit), self.timer.checked_add(self.job.timeout))
                }
            };
            if let Some(interruption) = interruption {
                return Ok(interruption);
            }
            if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                return Ok(ending);
            }
            self.publish();
            self.sleep([deadline, self.publish_at].into_iter().flatten().min())?;
        }
    }

    /// Keeps reading meanwhile, since a process that is blocked on a full pipe cannot tidy up.
    fn stop_all(&mut self, operation: &OperationId) -> io::Result<()> {
        let proven = |children_left: bool| system::ADOPTS_ORPHANS && !children_left;
        if proven(self.reap()?) {
            return Ok(());
        }
        let mut search = Search::by_supervisor(operation)?;
        let mut sweep = Sweep::begin();
        let mut next_strike = Instant::now();
        loop {
            self.exchange();
            self.inbox.interruption();
            let children_left = self.reap()?;
            if proven(children_left) {
                return Ok(());
            }
            if next_strike <= Instant::now() {
                let survivors = search.run()?;
                if survivors.is_empty() && !children_left {
                    return Ok(());
                }
                if let Err(unstoppable) = sweep.strike(&survivors) {
                    unstoppable.0.iter().try_for_each(|&process| self.stake.name(process))?;
                    return Err(io::Error::other(unstoppable));
                }
                search.known.extend(survivors.iter().map(|process| process.id));
                next_strike = Instant::now() + Sweep::PAUSE;
            }
            self.sleep(Some(next_strike))?;
        }
    }

    /// Reads and writes what can be without waiting, and says whether anything was read.
    fn exchange(&mut self) -> bool {
        let logged = self.job.log.read(&mut self.buffer);
        self.log.push(logged);
        let mut heard = !logged.is_empty();
        if let Some(agent) = &mut self.job.agent {
            agent.dialogue.overhear(logged, Timestamp::now());
            let said = agent.output.read(&mut self.buffer);
            heard |= !said.is_empty();
            agent.dialogue.hear(said, Timestamp::now());
            agent.input.feed(agent.dialogue.outbox());
            notes::answer(self.directory, agent.dialogue.receipts());
            journal::record(self.directory, agent.dialogue.entries().unwrap_or_default());
            if heard {
                self.timer = Instant::now();
            }
        }
        if heard {
            self.last_output = Timestamp::now();
            self.publish_at.get_or_insert_with(|| Instant::now() + PUBLISH_DELAY);
        }
        heard
    }

    fn deliver_notes(&mut self) {
        for note in notes::collect(self.directory) {
            let receipts = match &mut self.job.agent {
                Some(agent) => {
                    agent.dialogue.steer(note);
                    agent.dialogue.receipts()
                }
                None => vec![(note.id, false)],
            };
            notes::answer(self.directory, receipts);
        }
    }

    /// Collects the children that have ended, and says whether any is left.
    fn reap(&mut self) -> io::Result<bool> {
        loop {
            match rustix::process::wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if pid == self.job.pid && self.exit.is_none() => {
                    let signalled = status.terminating_signal().map(Ending::Signalled);
                    self.exit = status.exit_status().map(Ending::Exited).or(signalled);
                }
                Ok(Some(_)) | Err(Errno::INTR) => {}
                Ok(None) => return Ok(true),
                Err(Errno::CHILD) => return Ok(false),
                Err(error) => return Err(error.into()),
            }
        }
    }

    fn publish(&mut self) {
        if self.publish_at.take_if(|due| *due <= Instant::now()).is_some() {
            let doing = self.job.agent.as_ref().and_then(|agent| agent.dialogue.doing());
            // Nothing rests on it.
            let _ = self.directory.publish(&Activity { at: self.last_output, doing });
        }
    }

    fn sleep(&mut self, until: Option<Instant>) -> io::Result<()> {
        let (output, input) = match &mut self.job.agent {
            Some(agent) => {
                (agent.output.descriptor(), agent.input.descriptor(agent.dialogue.outbox()))
            }
            None => (None, None),
        };
        let readers = self.inbox.descriptors().into_iter().chain(self.job.log.descriptor());
        let mut awaited: Vec<PollFd<'_>> = (readers.chain(output))
            .map(|reader| PollFd::from_borrowed_fd(reader, PollFlags::IN))
            .chain(input.map(|writer| PollFd::from_borrowed_fd(writer, PollFlags::OUT)))
            .collect();
        let time = until.map_or(LONGEST_SLEEP, |until| until - Instant::now()).min(LONGEST_SLEEP);
        let timeout = Timespec::try_from(time).map_err(io::Error::other)?;
        match rustix::event::poll(&mut awaited, Some(&timeout)) {
            Ok(_) | Err(Errno::INTR) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }
}
