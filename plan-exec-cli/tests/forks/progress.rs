//! An agent that prints events: here a script in the place of Claude Code.

use serde_json::{Value, json};

use crate::world::{HOLD, World};

fn says(turn: &str, content: Value) -> String {
    let event = json!({ "type": "assistant", "message": { "id": turn, "content": content } });
    format!("cat <<'END'\n{event}\nEND\n")
}

fn text(words: &str) -> Value {
    json!({ "type": "text", "text": words })
}

fn tool(name: &str, input: Value) -> Value {
    json!({ "type": "tool_use", "name": name, "input": input })
}

/// It chats, reports progress, runs `midway`, and gives its final report.
fn world(midway: &str) -> World {
    let world = World::with_agent("");
    let script = [
        "read -r prompt\n".into(),
        says("1", json!([text("Let me look."), tool("Read", json!({ "file_path": "main.c" }))])),
        says("2", json!([{ "type": "thinking", "thinking": "private thought" }])),
        says("2", json!([text("## Output\nIt is main.c."), tool("Bash", json!({ "command": "TOKEN=hunter2 make" }))])),
        format!("{midway}\n"),
        says("3", json!([text("## Output\nAll done.")])),
        r###"printf '%s\n' '{"type":"result","subtype":"success","result":"## Output\nAll done."}'"###.into(),
    ];
    world.install("claude", &script.concat());
    world.configure("");
    world
}

#[test]
fn progress_arrives_while_the_agent_works_and_does_not_wake() {
    let world = world(HOLD);
    let mut follower = world.follow();
    let id = world.create(&[]);
    world.meet();
    let progress = follower.next();
    assert!(
        progress["text"] == "## Output\nIt is main.c." && progress["wake"] == false,
        "{progress}"
    );

    let status = |flags: &[&str]| world.fork(&[&["status", &id], flags].concat()).exits(0);
    let seen = status(&[]).never_says("hunter2").never_says("private").never_says("Let me").json();
    let kinds: Vec<_> = seen["activity"].as_array().unwrap().iter().map(|it| &it["kind"]).collect();
    assert_eq!(kinds, ["message", "tool", "thinking", "message", "tool"]);
    let latest = status(&["--limit", "1"]).json()["activity"].clone();
    assert_eq!(latest, json!([seen["activity"][4]]));
    assert_eq!(latest[0]["arguments"], r#"{"command":"TOKEN=[redacted] make"}"#);

    world.release();
    let last = follower.next();
    assert!(last["text"] == "## Output\nAll done." && last["wake"] == true, "{last}");
}

#[test]
fn a_note_that_the_agent_takes_live_costs_no_further_turn() {
    // It acknowledges a note by printing it back.
    let world = world(&format!(
        r#"read -r note; printf '%s\n' "$note"; printf '%s' "$note" >> "$SANDBOX/notes"; {HOLD}"#
    ));
    let id = world.create(&[]);
    assert_eq!(world.fork(&["steer", &id, "Skip the tests."]).exits(0).json()["delivery"], "live");
    world.meet();
    world.release();
    assert_eq!(world.report(&id), "## Output\nAll done.");
    assert_eq!(world.read("../notes").matches("Skip the tests.").count(), 1);
}
