use plan_exec_core::config::AgentKind::Pi;
use plan_exec_core::operation::Ending;
use serde_json::{Value, json};

use crate::agent::Progress;
use crate::agent::playback::*;

fn running() -> Playback {
    Playback::of(&worker(Pi)).emits(&[json!({"type": "agent_start"})])
}

fn says(text: &str, cost: f64) -> Value {
    json!({"type": "message_end", "message": {
        "role": "assistant", "stopReason": "stop", "content": [{"type": "text", "text": text}],
        "usage": {"input": 10, "cacheRead": 90, "output": 20, "cost": {"total": cost}},
    }})
}

fn settles() -> Value {
    json!({"type": "agent_settled"})
}

fn note_is(disposition: &str) -> Value {
    json!({
        "type": "response", "id": "note", "command": "prompt", "success": true,
        "data": {"disposition": disposition},
    })
}

#[test]
fn recordings_of_the_real_program_are_read() {
    let recordings = [
        ("auth-error", 0),
        ("rate-limit", 0),
        ("rpc", 0),
        ("sigterm", 143),
        ("success-with-edit", 0),
        ("unknown-model", 0),
    ];
    insta::assert_snapshot!("recordings", stories("pi", &worker(Pi), &recordings));
}

#[test]
fn a_writer_and_a_reader_get_the_narrowest_modes_that_work() {
    insta::assert_snapshot!("command_lines", command_lines(Pi));
}

#[test]
fn a_retry_that_succeeds_and_prose_about_limits_are_no_fault() {
    let retry = json!({"type": "auto_retry_start", "errorMessage": "529 Overloaded"});
    let outcome = running().emits(&[retry, says(PROSE, 0.5), settles()]).exits(0);
    assert_eq!((outcome.ending, outcome.usage), (Ending::Exited(0), Some(usage(100, 20, "0.5"))));
}

#[test]
fn a_model_with_no_price_has_an_unknown_cost() {
    let outcome = running().emits(&[says("One.", 0.5), says("Two.", 0.0), settles()]).exits(0);
    assert_eq!(outcome.usage, Some(usage(200, 40, "")));
}

#[test]
fn a_prompt_that_it_refuses_makes_it_unusable() {
    let refusal =
        json!({"type": "response", "command": "prompt", "success": false, "error": "No API key"});
    assert_eq!(Playback::of(&worker(Pi)).emits(&[refusal]).exits(0).ending, unusable("No API key"));
}

#[test]
fn the_huge_summary_of_a_long_conversation_casts_no_doubt_on_its_reply() {
    let summary = json!({"type": "agent_end", "messages": "x".repeat(3 << 20)});
    assert!(!running().emits(&[says("NO_FINDINGS", 1.0), summary, settles()]).exits(0).reply_cut);
}

#[test]
fn a_note_waits_for_the_prompt_to_be_under_way() {
    let mut playback = Playback::of(&worker(Pi)).steered();
    assert!(!playback.sent().contains("/quit"));
    playback = playback.emits(&[json!({"type": "agent_start"}), note_is("queued")]);
    assert!(playback.sent().contains(r"task:\n\n/quit"));
    assert_eq!(playback.receipts(), [true]);
}

#[test]
fn a_note_that_races_the_end_starts_it_again_or_is_declined() {
    let raced = |disposition| {
        let mut playback = running().steered().emits(&[says("Done.", 1.0), settles()]);
        assert!(!playback.dialogue.outbox().closed);
        playback = playback.emits(&[note_is(disposition)]);
        (playback.receipts(), playback.dialogue.progress())
    };
    assert_eq!(raced("started"), (vec![true], Progress::Working));
    assert_eq!(raced("queued"), (vec![false], Progress::Concluded(Ending::Exited(0))));
}

#[test]
fn an_extensions_question_is_cancelled() {
    let question = json!({"type": "extension_ui_request", "id": "q", "method": "confirm"});
    let sent = running().emits(&[question]).sent();
    let answer: Value = sent.lines().next_back().unwrap().parse().unwrap();
    assert_eq!(answer, json!({"type": "extension_ui_response", "id": "q", "cancelled": true}));
}
