//! Whatever an agent prints, and wherever that is cut, it has one bounded outcome.

#![no_main]

use libfuzzer_sys::fuzz_target;
use plan_exec_core::Timestamp;
use plan_exec_core::config::{Agent, AgentKind, Limits};
use plan_exec_core::operation::{AgentCall, Ending, Outcome, Role};
use plan_exec_providers::agent::replay;

fuzz_target!(|printed: &[u8]| {
    // What follows a form feed is the error stream.
    let mut streams = printed.splitn(2, |&byte| byte == b'\x0c');
    let (output, errors) = (streams.next().unwrap_or_default(), streams.next().unwrap_or_default());
    let exit = Ending::Exited(i32::from(printed.len() % 2 == 1));
    let log = String::from_utf8_lossy(errors).into_owned();
    let seen = Outcome { log, ..Outcome::bare(exit, Timestamp::UNIX_EPOCH) };

    let others = [AgentKind::Acp(vec!["agent".into()]), AgentKind::Command(vec!["agent".into()])];
    for kind in AgentKind::CLIS.map(|(_, kind)| kind).into_iter().chain(others) {
        let call = call(kind);
        let whole = replay(&call, [output], seen.clone()).expect("every adapter is built");
        let cut = replay(&call, output.chunks(1 + printed.len() % 61), seen.clone());
        assert_eq!(cut.as_ref(), Ok(&whole));
        assert!(whole.ending != Ending::Exited(0) || seen.ending == whole.ending, "{whole:?}");
        assert!(whole.reply.len() <= Outcome::MAX_REPLY_BYTES);

        // It is the proof of exit, so it must be readable once it is written.
        let stored = serde_json::to_string(&whole).expect("an outcome is JSON");
        serde_json::from_str::<Outcome>(&stored).expect("an outcome can be read again");
    }
});

fn call(kind: AgentKind) -> AgentCall {
    let agent = Agent { name: "agent".into(), kind, args: Vec::new(), wrapper: Vec::new() };
    AgentCall { max_turns: 10, ..AgentCall::new(agent, Role::Worker, "Work.", &Limits::default()) }
}
