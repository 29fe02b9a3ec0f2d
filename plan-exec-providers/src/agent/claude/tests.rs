use std::time::Duration;

use plan_exec_core::config::{Agent, AgentKind};
use plan_exec_core::operation::Role;
use serde_json::{Value, json};

use super::*;
use crate::agent::Dialogue;

const NOW: Timestamp = Timestamp::UNIX_EPOCH;

fn call() -> AgentCall {
    let (args, wrapper) = Default::default();
    AgentCall {
        agent: Agent { name: "claude".into(), kind: AgentKind::Claude, args, wrapper },
        model: None,
        effort: None,
        role: Role::Worker,
        stage: "implementation".into(),
        task: Some(1),
        prompt: String::new(),
        conversation: None,
        idle_timeout: Duration::MAX,
        max_turns: 300,
        environment: Default::default(),
    }
}

fn recording(name: &str) -> String {
    let path = format!("{}/tests/fixtures/claude/{name}.jsonl", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(path).unwrap()
}

fn events(events: &[Value]) -> String {
    events.iter().map(|event| format!("{event}\n")).collect()
}

/// Plays `output` as a supervisor would: in pieces, and only until the agent has to be stopped.
/// Returns what each line showed, and the outcome.
fn play(call: &AgentCall, output: &str, exit: i32) -> (Vec<String>, Outcome) {
    let mut dialogue = Dialogue::begin(Box::new(Claude::new(call)), call);
    let mut ending = Ending::Exited(exit);
    let mut doings = Vec::new();
    for line in output.split_inclusive('\n') {
        line.as_bytes().chunks(4093).for_each(|piece| dialogue.hear(piece, NOW));
        doings.extend(dialogue.doing());
        if let Progress::Doomed(doom) = dialogue.progress() {
            ending = doom;
            break;
        }
    }
    (doings, dialogue.complete(Outcome::bare(ending, NOW)))
}

fn outcome(output: &str, exit: i32) -> Outcome {
    play(&call(), output, exit).1
}

fn says(text: &str) -> Value {
    json!({"type": "assistant", "message": {"id": "m", "content": [{"type": "text", "text": text}]}})
}

fn succeeds(text: &str) -> Value {
    json!({"type": "result", "subtype": "success", "is_error": false, "result": text})
}

fn fails(status: Option<u16>) -> Value {
    json!({
        "type": "result", "subtype": "success", "is_error": true, "result": "No.",
        "terminal_reason": "api_error", "api_error_status": status,
    })
}

fn retries(status: u16, delay_ms: u64) -> Value {
    json!({
        "type": "system", "subtype": "api_retry", "attempt": 1, "error": "busy",
        "error_status": status, "retry_delay_ms": delay_ms,
    })
}

#[test]
fn recordings_of_the_real_program_are_read() {
    for (name, exit) in [
        ("auth-error", 1),
        ("max-turns", 1),
        ("permission-denied", 0),
        ("rate-limit", 1),
        ("sigterm", 143),
        ("success-with-edit", 0),
        ("unknown-model", 1),
    ] {
        let (doings, outcome) = play(&call(), &recording(name), exit);
        let outcome = serde_json::to_string_pretty(&outcome).unwrap();
        insta::assert_snapshot!(name, format!("{}\n\n{outcome}", doings.join("\n")));
    }
}

#[test]
fn a_writer_and_a_reader_get_the_narrowest_modes_that_work() {
    let line = |call: &AgentCall| Claude::new(call).command_line(call).unwrap().join(" ");
    insta::assert_snapshot!(line(&call()), @"claude -p --output-format stream-json --verbose --permission-mode acceptEdits --allowedTools Bash --max-turns 300");

    let mut reader = AgentCall {
        role: Role::Reviewer,
        model: Some("opus".into()),
        effort: Some("high".into()),
        conversation: Some(Conversation { id: "earlier".into(), total: Usage::default() }),
        ..call()
    };
    reader.agent.args = vec!["--bare".into()];
    insta::assert_snapshot!(line(&reader), @"claude -p --output-format stream-json --verbose --permission-mode dontAsk --tools Read,Grep,Glob,Bash --max-turns 300 --model opus --effort high --resume earlier --bare");
}

#[test]
fn a_continued_conversation_counts_its_cost_once() {
    let usage = |input_tokens, output_tokens, cost: &str| Usage {
        input_tokens,
        output_tokens,
        cost: cost.parse().ok(),
    };
    let after = |total| {
        let conversation = Some(Conversation { id: "earlier".into(), total });
        play(&AgentCall { conversation, ..call() }, &recording("success-with-edit"), 0).1
    };
    let whole = usage(300, 60, "0.0024");
    let continued = after(usage(100, 20, "0.0008"));
    assert_eq!(continued.usage, Some(usage(200, 40, "0.0016")));
    assert_eq!(continued.conversation.unwrap().total, whole);

    assert_eq!(after(usage(900, 90, "1")).usage, Some(whole), "the total was counted afresh");
}

#[test]
fn prose_about_limits_and_retries_that_succeed_are_no_fault() {
    let prose = "API Error: 429 rate limit; 401 authentication_failed";
    let output = events(&[retries(401, 500), retries(529, 900), says(prose), succeeds(prose)]);
    assert_eq!(outcome(&output, 0).ending, Ending::Exited(0));

    let other_failure = json!({"type": "result", "is_error": true, "result": prose});
    assert_eq!(outcome(&events(&[other_failure]), 1).ending, Ending::Exited(1));
}

#[test]
fn an_api_error_is_classified_by_its_status_whatever_the_exit_code() {
    let ending = |status| outcome(&events(&[fails(status)]), 0).ending;
    let message = || "No.".to_owned();
    for status in [None, Some(429), Some(500), Some(529)] {
        assert_eq!(ending(status), Ending::Fault(Fault::Passing { message: message() }));
    }
    for status in [401, 403, 404] {
        assert_eq!(ending(Some(status)), Ending::Fault(Fault::Unusable { message: message() }));
    }
    assert_eq!(ending(Some(400)), Ending::Exited(1));
}

#[test]
fn a_limit_that_was_reached_lifts_at_its_reset_time() {
    let resets_at = |limit: Value, then: Value| {
        let limit = json!({"type": "rate_limit_event", "rate_limit_info": limit});
        match outcome(&events(&[limit, then]), 1).ending {
            Ending::Fault(Fault::UsageLimit { resets_at, .. }) => Some(resets_at.as_second()),
            _ => None,
        }
    };
    let rejected = || json!({"status": "rejected", "resetsAt": 7200});
    let allowed = || json!({"status": "allowed", "resetsAt": 7200});
    assert_eq!(resets_at(rejected(), fails(Some(429))), Some(7200));
    assert_eq!(resets_at(rejected(), retries(429, 500)), Some(7200));
    assert_eq!(resets_at(allowed(), retries(429, 3_600_000)), Some(3600));

    assert_eq!(resets_at(allowed(), fails(Some(429))), None);
    assert_eq!(resets_at(rejected(), succeeds("Done.")), None);
    assert_eq!(resets_at(json!({"status": "rejected", "resetsAt": -5}), fails(Some(429))), None);
    let overage = json!({"status": "rejected", "resetsAt": 7200, "isUsingOverage": true});
    assert_eq!(resets_at(overage, fails(Some(429))), None);
}

#[test]
fn turns_are_counted_by_message_in_case_the_program_overruns() {
    let ending = |max_turns| {
        play(&AgentCall { max_turns, ..call() }, &recording("success-with-edit"), 0).1.ending
    };
    assert_eq!(ending(3), Ending::Exited(0));
    assert_eq!(ending(2), Ending::Limit(Limit::Turns));
}

#[test]
fn noise_and_a_huge_event_do_not_hide_a_result_with_no_newline() {
    let huge = "x".repeat(3 << 20);
    let output = format!("warning\n[1]\n{{\"type\":7}}\n{}\n{}", says(&huge), succeeds("Done."));
    let outcome = outcome(&output, 0);
    assert_eq!((&*outcome.reply, outcome.reply_cut), ("Done.", false));
}

#[test]
fn an_earlier_message_never_passes_for_a_reply_that_was_too_long_to_read() {
    let outcome = outcome(&events(&[says("NO_FINDINGS"), succeeds(&"x".repeat(3 << 20))]), 0);
    assert!(outcome.reply_cut);
}
