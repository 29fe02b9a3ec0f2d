//! Carries an agent's output to its adapter, and the adapter's findings into the outcome.

use std::io::BufRead;
use std::mem;

use plan_exec_core::Timestamp;
use plan_exec_core::operation::{Ending, Fault, Limit, Outcome, Role};
use signal_hook::consts::SIGTERM;

use super::faults::fault_message;
use super::{Adapter, Entries, Note, NoteId, Outbox, Setting, Transcript, tally};

/// A longer event is passed over. Only a tool's input or output grows so large, and no decoder
/// needs those.
const MAX_EVENT_BYTES: usize = 2 * 1024 * 1024;

/// How far an agent has come, by its own account.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Progress {
    Working,
    /// It may go on or not, and does not say. If it does not do so soon, it ends like this.
    Halting(Ending),
    /// It has given its result and should exit. If it does not, it ends like this.
    Concluded(Ending),
    /// Nothing can come of waiting: it is to be stopped now, and ends like this.
    Doomed(Ending),
}

/// One call of an agent. It does no IO.
pub(crate) struct Dialogue {
    adapter: Box<dyn Adapter>,
    transcript: Transcript,
    max_turns: u32,
    continues: bool,
    reports_cost: bool,
    events: Lines,
    log: Lines,
}

impl Dialogue {
    pub(super) fn begin(mut adapter: Box<dyn Adapter>, setting: &Setting<'_>) -> Self {
        let call = setting.call;
        let earlier = call.conversation.as_ref().map(|earlier| earlier.total);
        let mut transcript = Transcript::after(earlier.unwrap_or_default());
        transcript.minutes = matches!(call.role, Role::Fork(_)).then(Default::default);
        adapter.begin(setting, &mut transcript);
        Self {
            adapter,
            transcript,
            max_turns: call.max_turns,
            continues: earlier.is_some(),
            reports_cost: call.agent.kind.reports_cost(),
            events: Lines::default(),
            log: Lines::default(),
        }
    }

    /// Takes the next bytes of the agent's standard output, cut anywhere.
    pub(crate) fn hear(&mut self, mut bytes: &[u8], now: Timestamp) {
        self.transcript.now = now;
        if !self.adapter.prints_events() {
            return self.transcript.reply.push(bytes);
        }
        while let Some(line) = self.events.next(&mut bytes) {
            let transcript = &mut self.transcript;
            match line {
                Line::Whole(event) => self.adapter.decode(&event, transcript),
                Line::Overlong => transcript.reply_in_doubt |= transcript.ending().is_none(),
            }
            if transcript.turns > self.max_turns && transcript.progress == Progress::Working {
                transcript.advance(Progress::Doomed(Ending::Limit(Limit::Turns)));
            }
        }
    }

    /// Takes the next bytes of the agent's error stream, cut anywhere.
    pub(crate) fn overhear(&mut self, mut bytes: &[u8], now: Timestamp) {
        self.transcript.now = now;
        while self.adapter.prints_events()
            && let Some(line) = self.log.next(&mut bytes)
        {
            if let Line::Whole(line) = line {
                self.adapter.decode_log(&line, &mut self.transcript);
            }
        }
    }

    pub(crate) fn steer(&mut self, note: Note) {
        if self.transcript.input.closed || self.transcript.ending().is_some() {
            self.transcript.receipts.push((note.id, false));
        } else {
            self.adapter.steer(note, &mut self.transcript);
        }
    }

    /// The notes that the agent has answered for since the last call, and whether it took each.
    pub(crate) fn receipts(&mut self) -> Vec<(NoteId, bool)> {
        mem::take(&mut self.transcript.receipts)
    }

    /// What a fork's agent has said and done since the last call.
    pub(crate) fn entries(&mut self) -> Option<Entries> {
        self.transcript.minutes.as_mut().map(|minutes| mem::take(&mut minutes.entries))
    }

    pub(crate) fn outbox(&mut self) -> &mut Outbox {
        &mut self.transcript.input
    }

    pub(crate) fn progress(&self) -> Progress {
        self.transcript.progress.clone()
    }

    pub(crate) fn doing(&self) -> Option<String> {
        self.transcript.doing.clone()
    }

    /// Adds what the agent said to what the supervisor saw.
    pub(crate) fn complete(mut self, seen: Outcome) -> Outcome {
        if self.adapter.prints_events() {
            self.hear(b"\n", self.transcript.now);
        }
        let (ending, conversation) = (self.ending(&seen), self.transcript.conversation());
        let Transcript { reply, reply_in_doubt, usage, denials, turns, .. } = self.transcript;
        // One unknown part would make the cost of a whole run unknown.
        let unanswered = self.reports_cost && turns == 0 && matches!(ending, Ending::Fault(_));
        let usage = usage.or(unanswered.then(tally::nothing));
        let reply = reply.into_text();
        let (reply, reply_cut) = (reply.text, reply.cut || reply_in_doubt);
        let mut outcome =
            Outcome { ending, reply, reply_cut, usage, conversation, denials, ..seen };
        self.adapter.finish(&mut outcome);
        outcome
    }

    fn ending(&self, seen: &Outcome) -> Ending {
        let Transcript { conversation, turns, trouble, .. } = &self.transcript;
        let unbegun = conversation.is_none() && *turns == 0;
        match (&seen.ending, self.transcript.ending(), trouble) {
            _ if !self.adapter.prints_events() => seen.ending.clone(),
            // An exit code tells less than an event: some agents exit with 0 after a failure.
            (Ending::Exited(_), Some(told), _) if *told != Ending::Exited(0) => told.clone(),
            // Most catch the signal, and exit with the code that a shell would report.
            (Ending::Exited(code), ..) if *code == 128 + SIGTERM => Ending::Signalled(SIGTERM),
            (Ending::Limit(Limit::Idle), None, Some((fault, _))) => Ending::Fault(fault.clone()),
            // It has a flag or a setting that it cannot use, or nobody is signed in. A conversation
            // that it has forgotten is no reason to give up on it.
            (Ending::Exited(code @ 1..), None, _) if unbegun && !self.continues => {
                let complaint = fault_message(complaint(&seen.log));
                let message = format!("it exited with code {code} before it began. {complaint}");
                Ending::Fault(Fault::Unusable { message: message.trim_end().into() })
            }
            (ending, ..) => ending.clone(),
        }
    }
}

/// The line of an error stream that most likely says what went wrong.
fn complaint(log: &str) -> &str {
    let mut lines = log.lines().filter(|line| !line.trim().is_empty());
    let labelled = lines.clone().find(|line| line.to_lowercase().contains("error"));
    labelled.or_else(|| lines.next_back()).unwrap_or_default()
}

/// Joins the pieces of a stream into lines.
#[derive(Default)]
struct Lines {
    start: Vec<u8>,
    overlong: bool,
}

enum Line {
    Whole(String),
    Overlong,
}

impl Lines {
    /// Takes from `bytes` up to the end of a line, or all of them if none ends there.
    fn next(&mut self, bytes: &mut &[u8]) -> Option<Line> {
        bytes.read_until(b'\n', &mut self.start).ok()?;
        self.overlong |= self.start.len() > MAX_EVENT_BYTES;
        let line = self.start.ends_with(b"\n").then(|| match mem::take(&mut self.overlong) {
            true => Line::Overlong,
            false => Line::Whole(String::from_utf8_lossy(&self.start).into_owned()),
        });
        if line.is_some() || self.overlong {
            self.start.clear();
        }
        line
    }
}
