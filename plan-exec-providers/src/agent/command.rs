//! Any program: the prompt is its standard input, and its standard output is the reply.

use plan_exec_core::operation::{Ending, Fault, Outcome};

use super::faults::fault_message;
use super::{Adapter, Invocation, Setting};

/// `EX_TEMPFAIL` of `sysexits.h`.
const PASSING_FAULT: i32 = 75;
/// `EX_UNAVAILABLE`.
const UNUSABLE: i32 = 69;

pub(super) struct AnyProgram(pub Vec<String>);

impl Adapter for AnyProgram {
    fn invocation(&self, setting: &Setting<'_>) -> Result<Invocation, String> {
        Ok(Invocation::of(&self.0).args(&setting.call.agent.args))
    }

    fn finish(&self, outcome: &mut Outcome) {
        let Ending::Exited(code @ (PASSING_FAULT | UNUSABLE)) = outcome.ending else { return };
        let mut lines = outcome.reply.lines().chain(outcome.log.lines());
        let message = match lines.rfind(|line| !line.trim().is_empty()) {
            Some(last_words) => fault_message(last_words),
            None => format!("it exited with code {code}"),
        };
        outcome.ending = Ending::Fault(match code {
            PASSING_FAULT => Fault::Passing { message },
            _ => Fault::Unusable { message },
        });
    }
}
