use std::assert_matches;

use plan_exec_core::config::AgentKind::Opencode;
use plan_exec_core::operation::{AgentCall, Ending, Limit};
use serde_json::json;

use super::{CONFIG, config};
use crate::agent::playback::*;
use crate::agent::{Progress, Setting};

fn play() -> Playback {
    Playback::of(&worker(Opencode))
}

fn stream_error(mode: &str, words: &str) -> String {
    format!(
        "level=ERROR message=\"stream error\" small=false agent=build mode={mode} error.error={words:?}"
    )
}

#[test]
fn recordings_of_the_real_program_are_read() {
    let recordings = [
        ("auth-error", 1),
        ("permission-stop", 0),
        ("rate-limit", 1),
        ("success-with-edit", 0),
        ("unknown-model", 1),
    ];
    insta::assert_snapshot!("recordings", stories("opencode", &worker(Opencode), &recordings));
}

#[test]
fn a_writer_and_a_reader_get_the_narrowest_modes_that_work() {
    insta::assert_snapshot!("command_lines", command_lines(Opencode));
}

#[test]
fn the_users_own_inline_settings_are_kept() {
    let call = worker(Opencode);
    let with = |own: &str| {
        config(&Setting {
            variable: &|name| (name == CONFIG).then(|| own.into()),
            ..setting(&call)
        })
    };
    let merged = with(r#"{"permission": "deny", "experimental": {"other": 1}}"#).unwrap();
    let experimental = json!({"other": 1, "continue_loop_on_deny": true});
    assert_eq!(merged, json!({"permission": "deny", "experimental": experimental}));
    assert!(with("{,").unwrap_err().starts_with("OPENCODE_CONFIG_CONTENT is not plain JSON"));
}

#[test]
fn a_logged_error_is_a_fault_only_if_no_step_follows() {
    let retrying = || play().logs(&stream_error("primary", "Slow down"));
    assert_eq!(retrying().dialogue.progress(), Progress::Halting(passing("Slow down")));

    let success = recording("opencode", "success-with-edit").replace("Done.", PROSE);
    assert_eq!(retrying().prints(&success).exits(0).ending, Ending::Exited(0));

    let elsewhere = play().logs(&stream_error("subagent", "Slow down"));
    assert_eq!(elsewhere.dialogue.progress(), Progress::Working);
}

#[test]
fn a_limit_lifts_when_its_words_or_its_header_say() {
    let logged = play().logs(&stream_error("primary", "Usage limit reached. Resets in 2hr 5min."));
    assert_eq!(reset_second(logged.exits(0).ending), Some(7500));

    let header = r#""retry-after":"3600","content-length""#;
    let limited = recording("opencode", "rate-limit").replace(r#""content-length""#, header);
    assert_eq!(reset_second(play().prints(&limited).exits(1).ending), Some(3600));
}

#[test]
fn its_log_names_an_unknown_model() {
    let log = r#"level=ERROR message=failed ref=err_1 error="Model not found: a/b." cause="…""#;
    let outcome = play().logs(log).prints(&recording("opencode", "unknown-model")).exits(1);
    assert_eq!(outcome.ending, unusable("Model not found: a/b."));
}

#[test]
fn a_reviewer_that_did_not_get_its_rules_is_stopped() {
    let warning = r#"! agent "plan-exec-reader" not found. Falling back to default agent"#;
    let progress = Playback::of(&reviewer(Opencode)).logs(warning).dialogue.progress();
    assert_matches!(progress, Progress::Doomed(Ending::Fault(_)));
}

#[test]
fn it_is_stopped_at_the_turn_limit_that_it_would_ignore() {
    let playback = Playback::of(&AgentCall { max_turns: 2, ..worker(Opencode) });
    let outcome = playback.prints(&recording("opencode", "max-turns")).exits(0);
    assert_eq!(outcome.ending, Ending::Limit(Limit::Turns));
    assert_eq!(outcome.usage, Some(usage(200, 40, "0.0012")));
}
