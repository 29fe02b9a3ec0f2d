use super::*;
use crate::agent::playback::{NOW, reset_second, unusable};

fn kind(status: Option<u16>, words: &str) -> &'static str {
    match classify(status, words, NOW) {
        Some(Fault::Passing { .. }) => "passing",
        Some(Fault::UsageLimit { .. }) => "limit",
        Some(Fault::Unusable { .. }) => "unusable",
        None => "none",
    }
}

#[test]
fn a_status_decides_wherever_an_agent_puts_it() {
    for (words, expected) in [
        (r#"401: {"message":"try again"}"#, "unusable"),
        ("529 Overloaded", "passing"),
        ("unexpected status 403 Forbidden: connect your account", "unusable"),
        ("exceeded retry limit, last status: 429 Too Many Requests", "passing"),
        (r#"[API Error: {"error":{"code": 503}}]"#, "passing"),
        ("OpenAI API error (400): the timeout field is unknown", "none"),
        ("4290 tokens were left", "none"),
    ] {
        assert_eq!(kind(None, words), expected, "{words}");
    }
    assert_eq!(kind(Some(500), "401 of the servers are down"), "passing");
}

#[test]
fn an_empty_account_or_a_missing_model_is_unusable_whatever_the_status() {
    assert_eq!(kind(Some(500), "models/x is not found for API version v1beta"), "unusable");
    assert_eq!(kind(Some(429), r#"{"code":"insufficient_quota"}"#), "unusable");
    assert_eq!(kind(Some(400), "Your credit balance is too low"), "unusable");
    assert_eq!(kind(Some(400), "API key not valid. Please pass a valid API key."), "unusable");
}

#[test]
fn a_long_wait_is_a_limit_in_each_agents_words() {
    for (words, second) in [
        ("You have hit your ChatGPT usage limit (plus plan). Try again in ~37 min.", Some(2220)),
        ("Your quota will reset after 2h5m30s.]", Some(7530)),
        ("Usage limit reached. Resets in 3hr 20min. To go on, pay", Some(12_000)),
        ("Usage limit reached. It will reset in 2 days 1 hour", Some(176_400)),
        ("Quota exceeded.\nSuggested retry after 600.5s.", Some(600)),
        (r#"429: {"type":"usage_limit_reached","resets_at": 9000}"#, Some(9000)),
        ("Rate limit reached. Please try again in 20s.", None),
        ("Rate limit reached. Please try again in a while é", None),
        (r#"429: {"resets_at": 99999999999999999}"#, None),
    ] {
        assert_eq!(reset_second(ending(None, words, 1, NOW)), second, "{words}");
    }
}

#[test]
fn an_unknown_error_costs_an_attempt_only_once_the_model_has_answered() {
    assert_eq!(ending(None, "model: none", 0, NOW), unusable("model: none"));
    assert_eq!(ending(None, "model: none", 1, NOW), Ending::Exited(1));
    assert_eq!(ending(None, "No room in the context window; try again", 0, NOW), Ending::Exited(1));
}
