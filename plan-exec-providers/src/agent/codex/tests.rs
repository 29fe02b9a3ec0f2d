use jiff::tz::{TimeZone, offset};
use plan_exec_core::config::AgentKind::Codex;
use plan_exec_core::operation::{AgentCall, Ending, Limit};
use serde_json::{Value, json};

use crate::agent::playback::*;

fn play() -> Playback {
    Playback::of(&worker(Codex))
}

fn reconnects(cause: &str) -> Value {
    json!({"type": "error", "message": format!("Reconnecting... 1/5 ({cause})")})
}

#[test]
fn recordings_of_the_real_program_are_read() {
    let recordings = [
        ("auth-error", 1),
        ("commit-blocked", 0),
        ("rate-limit", 1),
        ("sigterm", 1),
        ("success-with-edit", 0),
        ("unknown-model", 1),
    ];
    insta::assert_snapshot!("recordings", stories("codex", &worker(Codex), &recordings));
}

#[test]
fn a_writer_and_a_reader_get_the_narrowest_modes_that_work() {
    insta::assert_snapshot!(
        "command_lines",
        command_lines(Codex).replace("Library/Caches", ".cache")
    );
}

#[test]
fn reconnecting_and_prose_about_limits_are_no_fault() {
    let completed = |item| json!({"type": "item.completed", "item": item});
    let playback = play().emits(&[
        reconnects("stream disconnected before completion"),
        completed(json!({"type": "command_execution", "aggregated_output": PROSE})),
        completed(json!({"type": "agent_message", "text": PROSE})),
    ]);
    let end = [reconnects("status 503"), json!({"type": "turn.completed"})];
    let outcome = playback.after(600).emits(&end).exits(0);
    assert_eq!((outcome.ending, &*outcome.reply), (Ending::Exited(0), PROSE));
}

#[test]
fn a_usage_limit_lifts_at_the_end_of_a_local_minute() {
    let codex = super::Codex::new(TimeZone::fixed(offset(2)));
    let reset = |words| codex.reset(words, NOW).map(|at| at.to_string());
    assert_eq!(reset("Upgrade, or try again at 3:05 PM.").unwrap(), "1970-01-01T13:06:00Z");
    assert_eq!(reset("Try again at Jan 3rd, 2027 12:30 AM.").unwrap(), "2027-01-02T22:31:00Z");
    assert_eq!(reset("Try again later."), None);

    let message = "You’ve hit your usage limit. Try again at Jan 22nd, 2027 9:00 AM.";
    let failed = json!({"type": "turn.failed", "error": {"message": message}});
    assert!(reset_second(play().emits(&[failed]).exits(1).ending).is_some());
}

#[test]
fn its_log_tells_a_long_retry_from_a_short_one() {
    let ending = |delay| {
        let line = format!(
            "2027-01-02T15:35:44Z  WARN codex_core::responses_retry: retrying response stream \
             retries=1 delay={delay} error_kind=\"retry_limit\" http_status_code=429"
        );
        play().logs(&line).ends(Ending::Stopped).ending
    };
    assert_eq!(reset_second(ending("3599.999074559s")), Some(3599));
    assert_eq!([ending("2.5s"), ending("205.3ms")], [Ending::Stopped, Ending::Stopped]);
}

#[test]
fn a_continued_conversation_counts_its_tokens_once_and_has_no_price() {
    let playback = Playback::of(&continuing(Codex, usage(100, 20, "")));
    let outcome = playback.prints(&recording("codex", "success-with-edit")).exits(0);
    assert_eq!(outcome.usage, Some(usage(200, 40, "")));
    assert_eq!(outcome.conversation.unwrap().total, usage(300, 60, ""));
}

#[test]
fn a_turn_begins_after_each_tool() {
    let ending = |max_turns| {
        let playback = Playback::of(&AgentCall { max_turns, ..worker(Codex) });
        playback.prints(&recording("codex", "success-with-edit")).exits(0).ending
    };
    assert_eq!([ending(3), ending(2)], [Ending::Exited(0), Ending::Limit(Limit::Turns)]);
}
