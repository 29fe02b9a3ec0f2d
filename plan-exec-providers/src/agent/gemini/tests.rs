use plan_exec_core::config::AgentKind::Gemini;
use plan_exec_core::operation::{AgentCall, Ending, Limit};
use serde_json::json;

use crate::agent::playback::*;
use crate::agent::{Progress, Setting, adapter};

const RETRY: &str = "Attempt 2 failed with status 503. Retrying with backoff...";

fn play() -> Playback {
    Playback::of(&worker(Gemini))
}

#[test]
fn recordings_of_the_real_program_are_read() {
    let recordings = [
        ("auth-error", 145),
        ("max-turns", 53),
        ("rate-limit", 173),
        ("sigterm", 143),
        ("success-with-edit", 0),
        ("unknown-model", 1),
    ];
    insta::assert_snapshot!("recordings", stories("gemini", &worker(Gemini), &recordings));
}

#[test]
fn a_writer_and_a_reader_get_the_narrowest_modes_that_work() {
    insta::assert_snapshot!("command_lines", command_lines(Gemini));
}

#[test]
fn a_policy_that_it_would_not_find_is_refused() {
    let call = worker(Gemini);
    let setting = Setting { handouts: "/a,b".into(), ..setting(&call) };
    assert!(adapter(&call).unwrap().invocation(&setting).unwrap_err().contains("commas"));
}

#[test]
fn an_effort_is_refused_and_not_dropped_in_silence() {
    let call = AgentCall { effort: Some("high".into()), ..worker(Gemini) };
    assert!(adapter(&call).unwrap().invocation(&setting(&call)).unwrap_err().contains("alias"));
}

#[test]
fn its_exit_code_gives_the_status_that_its_words_lack() {
    let ending = |code| {
        let error = json!({"type": "Error", "message": "No."});
        play()
            .emits(&[json!({"type": "result", "status": "error", "error": error})])
            .exits(code)
            .ending
    };
    assert_eq!(
        [ending(244), ending(17), ending(173)],
        [passing("No."), passing("No."), passing("No.")]
    );
    assert_eq!(ending(147), unusable("No."));
}

#[test]
fn its_own_retries_get_a_short_while() {
    let soon = || play().logs(RETRY).after(5).logs(RETRY);
    assert_eq!(soon().after(20).logs(RETRY).dialogue.progress(), Progress::Doomed(passing(RETRY)));

    let new_series = soon().after(20).logs(&RETRY.replace('2', "1"));
    assert_eq!(new_series.dialogue.progress(), Progress::Working);
    let at_work = play().emits(&[json!({"type": "tool_use"})]).logs(RETRY).after(50).logs(RETRY);
    assert_eq!(at_work.dialogue.progress(), Progress::Working);

    let success = recording("gemini", "success-with-edit").replace("Done.", PROSE);
    assert_eq!(soon().after(60).prints(&success).exits(0).ending, Ending::Exited(0));
}

#[test]
fn a_turn_begins_after_each_tool() {
    let ending = |max_turns| {
        let playback = Playback::of(&AgentCall { max_turns, ..worker(Gemini) });
        playback.prints(&recording("gemini", "success-with-edit")).exits(0).ending
    };
    assert_eq!([ending(3), ending(2)], [Ending::Exited(0), Ending::Limit(Limit::Turns)]);
}
