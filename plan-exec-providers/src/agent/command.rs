//! Any program: the prompt is its standard input, and its standard output is the reply.

use plan_exec_core::operation::{AgentCall, Ending, Fault, Outcome};

use super::Adapter;
use super::transcript::fault_message;

/// `EX_TEMPFAIL` of `sysexits.h`.
const PASSING_FAULT: i32 = 75;
/// `EX_UNAVAILABLE`.
const UNUSABLE: i32 = 69;

pub(super) struct AnyProgram(pub Vec<String>);

impl Adapter for AnyProgram {
    fn command_line(&self, call: &AgentCall) -> Result<Vec<String>, String> {
        Ok([&*self.0, &call.agent.args].concat())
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
