use std::assert_matches;

use plan_exec_core::config::AgentKind;
use plan_exec_core::operation::{AgentCall, Ending, Fault, Role};
use serde_json::{Value, json};

use crate::agent::playback::*;

fn acp() -> AgentKind {
    AgentKind::Acp(vec!["agent".into()])
}

fn reader() -> AgentCall {
    AgentCall { role: Role::Reviewer, ..worker(acp()) }
}

fn result(id: u32, result: Value) -> Value {
    json!({"id": id, "result": result})
}

fn update(update: Value) -> Value {
    json!({"method": "session/update", "params": {"sessionId": "s", "update": update}})
}

fn says(text: &str) -> Value {
    update(
        json!({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}),
    )
}

/// An agent that has been given its prompt, as request 3.
fn prompted(call: &AgentCall) -> Playback {
    let opening = [result(1, json!({"protocolVersion": 1})), result(2, json!({"sessionId": "s"}))];
    Playback::of(call).emits(&opening)
}

#[test]
fn recordings_of_two_real_agents_are_read() {
    let recordings = [("auth-error", 0), ("gemini", 0), ("opencode", 0), ("rate-limit", 0)];
    insta::assert_snapshot!("recordings", stories("acp", &worker(acp()), &recordings));
}

#[test]
fn a_writer_is_allowed_each_call_once_and_a_reader_is_refused() {
    let sent = |call| Playback::of(&call).prints(&recording("acp", "gemini")).sent();
    insta::assert_snapshot!("permissions", sent(worker(acp())));
    assert_eq!(sent(reader()).matches(r#""optionId":"cancel""#).count(), 2);
}

#[test]
fn a_reader_that_edits_without_asking_is_unusable() {
    let ending = Playback::of(&reader()).prints(&recording("acp", "opencode")).exits(0).ending;
    assert_matches!(ending, Ending::Fault(Fault::Unusable { message }) if message.contains("asking"));
}

#[test]
fn the_model_and_the_effort_are_chosen_before_the_prompt() {
    let call = AgentCall { model: Some("large".into()), effort: Some("high".into()), ..reader() };
    let opening = |agent| recording("acp", agent).split_inclusive('\n').take(2).collect::<String>();
    let chosen = [result(3, json!({})), result(4, json!({}))];

    let sent = Playback::of(&call).prints(&opening("opencode")).emits(&chosen).sent();
    insta::assert_snapshot!("choices", sent.split_inclusive('\n').skip(2).collect::<String>());

    let mut older = Playback::of(&call).prints(&opening("gemini")).emits(&chosen);
    assert!(older.sent().contains(r#""modelId":"large""#));
    let message = "it offers no choice of effort; take `effort` out of its profile";
    assert_eq!(older.exits(0).ending, unusable(message));
}

#[test]
fn a_loaded_session_counts_neither_its_old_words_nor_its_old_cost() {
    let cost = json!({"amount": 0.75, "currency": "USD"});
    let tokens = json!({"inputTokens": 10, "outputTokens": 2, "totalTokens": 12});
    let mut playback = Playback::of(&continuing(acp(), usage(500, 50, "0.5"))).emits(&[
        result(1, json!({"protocolVersion": 1, "agentCapabilities": {"loadSession": true}})),
        says("Old."),
        result(2, Value::Null),
        says(PROSE),
        update(json!({"sessionUpdate": "usage_update", "used": 1, "size": 9, "cost": cost})),
        result(3, json!({"stopReason": "end_turn", "usage": tokens})),
    ]);
    assert!(playback.sent().contains("session/load"));
    let outcome = playback.exits(0);
    assert_eq!((outcome.ending, &*outcome.reply), (Ending::Exited(0), PROSE));
    assert_eq!(outcome.usage, Some(usage(10, 2, "0.25")));
}

#[test]
fn token_updates_add_up_and_are_not_counted_again_at_the_end() {
    let tokens =
        json!({"inputTokens": 10, "cachedReadTokens": 4, "outputTokens": 2, "totalTokens": 12});
    let call = || update(json!({"sessionUpdate": "token_usage", "usage": tokens}));
    let end = result(3, json!({"stopReason": "end_turn", "usage": tokens}));
    let used = prompted(&reader()).emits(&[call(), call(), end]).exits(0).usage.unwrap();
    assert_eq!((used.input_tokens, used.output_tokens), (20, 4));
}

#[test]
fn an_agent_that_keeps_no_sessions_offers_no_conversation() {
    let end = result(3, json!({"stopReason": "end_turn"}));
    let outcome = prompted(&reader()).emits(&[end]).exits(0);
    assert_eq!((outcome.conversation, outcome.usage), (None, None));
}

#[test]
fn an_error_is_classified_by_its_code_or_else_by_its_words() {
    let ending = |code: i32, message: &str| {
        let error = json!({"id": 3, "error": {"code": code, "message": message}});
        prompted(&reader()).emits(&[says("Starting."), error]).exits(0).ending
    };
    assert_eq!([ending(401, "No."), ending(-32000, "No.")], [unusable("No."), unusable("No.")]);
    assert_eq!(ending(429, "No."), passing("No."));
    assert_eq!(ending(-32603, "invalid api key"), unusable("invalid api key"));
    assert_eq!(ending(-32603, "Overloaded"), passing("Overloaded"));
    assert_eq!(ending(-32603, "No."), Ending::Exited(1));
}

#[test]
fn a_request_that_it_does_not_serve_gets_an_error_and_not_silence() {
    let request = json!({"id": "r", "method": "fs/write_text_file", "params": {}});
    assert!(
        prompted(&reader()).emits(&[request]).sent().contains(r#""id":"r","error":{"code":-32601"#)
    );
}

#[test]
fn another_version_of_the_protocol_is_unusable() {
    let outcome =
        Playback::of(&reader()).emits(&[result(1, json!({"protocolVersion": 7}))]).exits(0);
    assert_eq!(outcome.ending, unusable("it does not speak version 1 of the protocol"));
}
