use plan_exec_core::config::AgentKind::Claude;
use plan_exec_core::operation::{AgentCall, Ending, Limit, Outcome};
use serde_json::{Value, json};

use crate::agent::Progress;
use crate::agent::playback::*;

fn play() -> Playback {
    Playback::of(&worker(Claude))
}

fn outcome(output: &str, exit: i32) -> Outcome {
    play().prints(output).exits(exit)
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
        "type": "system", "subtype": "api_retry", "error": "busy",
        "error_status": status, "retry_delay_ms": delay_ms,
    })
}

#[test]
fn recordings_of_the_real_program_are_read() {
    let recordings = [
        ("auth-error", 1),
        ("max-turns", 1),
        ("permission-denied", 0),
        ("rate-limit", 1),
        ("sigterm", 143),
        ("success-with-edit", 0),
        ("unknown-model", 1),
    ];
    insta::assert_snapshot!("recordings", stories("claude", &worker(Claude), &recordings));
}

#[test]
fn a_writer_and_a_reader_get_the_narrowest_modes_that_work() {
    insta::assert_snapshot!("command_lines", command_lines(Claude));
}

#[test]
fn a_prompt_is_sent_whole_up_to_the_limit_and_named_as_a_file_past_it() {
    let sent =
        |length| Playback::of(&AgentCall { prompt: "é".repeat(length), ..worker(Claude) }).sent();
    assert_eq!(sent(65_536).matches('é').count(), 65_536);
    assert!(sent(65_537).contains("the file `/handouts/prompt.md`") && sent(65_537).len() < 400);
}

#[test]
fn a_continued_conversation_counts_its_cost_once() {
    let after = |total| {
        let playback = Playback::of(&continuing(Claude, total));
        playback.prints(&recording("claude", "success-with-edit")).exits(0)
    };
    let whole = usage(300, 60, "0.0024");
    let continued = after(usage(100, 20, "0.0008"));
    assert_eq!(continued.usage, Some(usage(200, 40, "0.0016")));
    assert_eq!(continued.conversation.unwrap().total, whole);

    assert_eq!(after(usage(900, 90, "1")).usage, Some(whole), "the total was counted afresh");
}

#[test]
fn a_note_counts_as_taken_once_it_is_queued_and_gets_an_answer_after_the_result() {
    let lifecycle =
        |state| json!({"type": "command_lifecycle", "command_uuid": "note", "state": state});
    let mut playback = play().steered().emits(&[succeeds("First.")]);
    assert_eq!(playback.receipts(), [false; 0]);

    playback = playback.emits(&[lifecycle("queued"), lifecycle("started")]);
    assert_eq!(playback.receipts(), [true]);
    assert_eq!(playback.dialogue.progress(), Progress::Working);

    playback = playback.steered();
    assert_eq!(playback.receipts(), [false], "its input is closed");
    assert_eq!(playback.emits(&[succeeds("Second.")]).exits(0).reply, "Second.");
}

#[test]
fn a_program_that_never_begins_is_unusable_unless_it_only_forgot_a_conversation() {
    let ending = |call| Playback::of(&call).logs("error: unknown option\n\nUsage:").exits(1).ending;
    let message = "it exited with code 1 before it began. error: unknown option";
    assert_eq!(ending(worker(Claude)), unusable(message));
    assert_eq!(ending(continuing(Claude, usage(1, 1, "1"))), Ending::Exited(1));
}

#[test]
fn silence_after_a_retry_is_the_providers_fault() {
    let ending = |events| play().emits(events).ends(Ending::Limit(Limit::Idle)).ending;
    let events = [retries(529, 500), says("Back.")];
    assert_eq!(ending(&events[..1]), passing("busy (HTTP 529)"));
    assert_eq!(ending(&events), Ending::Limit(Limit::Idle));
}

#[test]
fn prose_about_limits_and_retries_that_succeed_are_no_fault() {
    let output = events(&[retries(401, 500), retries(529, 900), says(PROSE), succeeds(PROSE)]);
    assert_eq!(outcome(&output, 0).ending, Ending::Exited(0));

    let other_failure = json!({"type": "result", "is_error": true, "result": PROSE});
    assert_eq!(outcome(&events(&[other_failure]), 1).ending, Ending::Exited(1));
}

#[test]
fn an_api_error_is_classified_by_its_status_whatever_the_exit_code() {
    let ending = |status| outcome(&events(&[fails(status)]), 0).ending;
    for status in [None, Some(429), Some(500), Some(529)] {
        assert_eq!(ending(status), passing("No."));
    }
    for status in [401, 403, 404] {
        assert_eq!(ending(Some(status)), unusable("No."));
    }
    assert_eq!(ending(Some(400)), Ending::Exited(1));
}

#[test]
fn a_limit_that_was_reached_lifts_at_its_reset_time() {
    let resets_at = |limit: Value, then: Value| {
        let limit = json!({"type": "rate_limit_event", "rate_limit_info": limit});
        reset_second(outcome(&events(&[limit, then]), 1).ending)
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
        let playback = Playback::of(&AgentCall { max_turns, ..worker(Claude) });
        playback.prints(&recording("claude", "success-with-edit")).exits(0).ending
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
