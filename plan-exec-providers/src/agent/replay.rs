//! A way for a fuzzer to reach the decoders without starting a process.

use plan_exec_core::operation::{AgentCall, Outcome};

use super::{Dialogue, Setting, adapter};

/// What `seen` becomes if the agent of `call` printed these `pieces`, and `seen.log` as its errors.
#[doc(hidden)]
pub fn replay<'a>(
    call: &AgentCall,
    pieces: impl IntoIterator<Item = &'a [u8]>,
    seen: Outcome,
) -> Result<Outcome, String> {
    let setting = Setting { call, worktree: "/".into(), handouts: "/".into(), variable: &|_| None };
    let mut dialogue = Dialogue::begin(adapter(call)?, &setting);
    pieces.into_iter().for_each(|piece| dialogue.hear(piece, seen.ended_at));
    dialogue.overhear(seen.log.as_bytes(), seen.ended_at);
    Ok(dialogue.complete(seen))
}
