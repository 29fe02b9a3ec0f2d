//! Carries an agent's output to its adapter, and the adapter's findings into the outcome.

use std::io::BufRead;

use plan_exec_core::Timestamp;
use plan_exec_core::operation::{AgentCall, Ending, Limit, Outcome};

use super::{Adapter, Outbox, Transcript};

/// A longer event is passed over. Only a tool's input or output grows so large, and no decoder
/// needs those.
const MAX_EVENT_BYTES: usize = 2 * 1024 * 1024;

/// How far an agent has come, by its own account.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Progress {
    Working,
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
    line: Vec<u8>,
    overlong: bool,
}

impl Dialogue {
    pub(super) fn begin(mut adapter: Box<dyn Adapter>, call: &AgentCall) -> Self {
        let mut transcript = Transcript::new();
        adapter.begin(call, &mut transcript.input);
        Self { adapter, transcript, max_turns: call.max_turns, line: Vec::new(), overlong: false }
    }

    /// Takes the next bytes of the agent's standard output, cut anywhere.
    pub(crate) fn hear(&mut self, mut bytes: &[u8], now: Timestamp) {
        self.transcript.now = now;
        if !self.adapter.prints_events() {
            return self.transcript.reply.push(bytes);
        }
        while let Ok(1..) = bytes.read_until(b'\n', &mut self.line) {
            self.overlong |= self.line.len() > MAX_EVENT_BYTES;
            if self.line.ends_with(b"\n") {
                self.end_line();
            } else if self.overlong {
                self.line.clear();
            }
        }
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
        self.end_line();
        let ending = match (seen.ending, self.transcript.ending()) {
            // An exit code tells less than an event: some agents exit with 0 after a failure.
            (Ending::Exited(_), Some(told)) if *told != Ending::Exited(0) => told.clone(),
            (ending, _) => ending,
        };
        let Transcript { reply, reply_in_doubt, usage, conversation, denials, .. } =
            self.transcript;
        let reply = reply.into_text();
        let (reply, reply_cut) = (reply.text, reply.cut || reply_in_doubt);
        let mut outcome =
            Outcome { ending, reply, reply_cut, usage, conversation, denials, ..seen };
        self.adapter.finish(&mut outcome);
        outcome
    }

    fn end_line(&mut self) {
        if self.overlong {
            self.transcript.reply_in_doubt |= self.transcript.progress == Progress::Working;
        } else if !self.line.is_empty() {
            self.adapter.decode(&String::from_utf8_lossy(&self.line), &mut self.transcript);
        }
        self.line.clear();
        self.overlong = false;
        if self.transcript.turns > self.max_turns && self.transcript.progress == Progress::Working {
            self.transcript.advance(Progress::Doomed(Ending::Limit(Limit::Turns)));
        }
    }
}
