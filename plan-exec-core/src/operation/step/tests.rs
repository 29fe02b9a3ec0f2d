use serde_json::json;

use super::*;

fn shown(arguments: Value) -> String {
    Action::tool("any", &arguments).to_string().replacen("tool any ", "", 1)
}

#[test]
fn a_field_with_a_secret_s_name_loses_its_value_at_any_depth() {
    let arguments = json!({ "calls": [{ "X-Api-Key": { "is": "hunter2" }, "url": "/a" }] });
    assert_eq!(shown(arguments), r#"{"calls":[{"X-Api-Key":"[redacted]","url":"/a"}]}"#);
}

#[test]
fn secrets_inside_a_command_are_taken_out() {
    for command in [
        "git clone https://me:hunter2@example.invalid/x",
        "psql postgres://me:p@hunter2@example.invalid/x",
        "curl -H 'Authorization: Basic hunter2' localhost",
        r#"curl -H "Cookie: a=b; c=hunter2" localhost"#,
        "curl -s -u me:hunter2 localhost",
        "echo Bearer hunter2hunter2",
        "DB_PASSWORD='a hunter2' ./serve",
        "curl 'localhost/?access_token=hunter2&page=2'",
        r#"echo '{"client_secret": "hunter2"}'"#,
        "login --api-key hunter2",
        "echo ghp_hunter2hunter2hunter2",
        "echo '-----BEGIN RSA PRIVATE KEY-----\nhunter2'",
    ] {
        for arguments in [json!({ "command": command }), command.split(' ').collect()] {
            let shown = shown(arguments);
            assert!(shown.contains(REDACTED) && !shown.contains("hunter2"), "{shown}");
        }
    }
}

#[test]
fn an_ordinary_command_stays_as_it_is() {
    let command = "grep -rn token src/task-runner-of-things.rs https://example.invalid/a@b";
    assert_eq!(shown(json!(command)), command);
}

#[test]
fn long_arguments_are_cut_only_after_their_secrets_are_gone() {
    let command = format!("{} https://me:{}@host\n\x1b[2J", "é".repeat(110), "hunter2".repeat(9));
    let shown = shown(json!(command.repeat(200)));
    assert!(shown.len() < 250 && shown.ends_with('…') && !shown.contains("me:"), "{shown}");
}

#[test]
fn a_name_is_redacted_too() {
    assert_eq!(
        Action::tool("TOKEN=hunter2 make", &Value::Null).to_string(),
        "tool TOKEN=[redacted] make"
    );
}
