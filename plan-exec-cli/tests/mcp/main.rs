//! Stories of `plan-exec mcp`, with a small `sh` script for an agent.

#![allow(clippy::unwrap_used)]

mod client;
#[path = "../support/mod.rs"]
mod support;

use serde_json::{Value, json};

use self::client::Client;
use self::support::Sandbox;

/// It waits for [`release`] unless the last line of its prompt looks like a flag. A worker then ticks
/// its box. The reply is that line.
const AGENT: &str = r#"
last=$(tail -n 1)
case $last in --*) ;; *) cat "$SANDBOX/released";; esac
[ "$PLAN_EXEC_ROLE" = fork ] || perl -pi -e 's/\[ \]/[x]/' "$PLAN_EXEC_PLAN"
echo "$last""#;

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.install("mine", AGENT);
    sandbox.configure("agent = \"mine\"\nreviews = []\n[agents.mine]\ncommand = [\"mine\"]");
    sandbox.write("--plan.md", "# Plan\n\n### Task 1: One\n- [ ] Do it\n");
    sandbox.sh(r#"mkfifo "$SANDBOX/released""#);
    sandbox
}

/// Waits for an agent to be launched, and lets it go on.
fn release(sandbox: &Sandbox) {
    sandbox.write("../released", "");
}

fn start_run(client: &mut Client) -> Value {
    client.call("run", json!({ "plan": "--plan.md" }))["id"].clone()
}

fn rested(client: &mut Client, run: &Value) -> Value {
    client.call("status", json!({ "run": run, "wait_seconds": 50 }))["status"].clone()
}

#[test]
fn the_tools_are_these_and_offer_no_waiver_or_cleanup() {
    let sandbox = project();
    let mut client = Client::connect(&sandbox, &[]);
    let tools = client.request("tools/list", json!({}))["result"]["tools"].clone();
    let names: Vec<_> = tools.as_array().unwrap().iter().map(|tool| &tool["name"]).collect();
    let expected =
        "cancel check create_fork fork_status pause resume run status steer_fork todo_write";
    assert_eq!(names, expected.split(' ').collect::<Vec<_>>());
    // Several model providers refuse a schema that has one.
    assert!(!tools.to_string().contains("$ref"), "{tools}");
    client.close();
    assert!(!sandbox.state.exists());
}

#[test]
fn a_run_outlives_the_server_that_started_it() {
    let sandbox = project();
    let mut client = Client::connect(&sandbox, &[]);
    assert_eq!(client.call("check", json!({ "plan": "--plan.md" }))["tasks"][0]["title"], "One");
    let run = start_run(&mut client);
    client.kill();

    release(&sandbox);
    let mut client = Client::connect(&sandbox, &[]);
    assert_eq!(rested(&mut client, &run), "completed");
    assert_eq!(client.call("status", json!({}))["runs"][0]["id"], run);
    client.close();
}

#[test]
fn a_run_is_paused_and_resumed() {
    let sandbox = project();
    let mut client = Client::connect(&sandbox, &[]);
    let run = start_run(&mut client);
    let held = std::fs::File::create(sandbox.root.join("released")).unwrap();
    client.call("pause", json!({ "run": run }));
    drop(held);
    assert_eq!(rested(&mut client, &run), "paused");
    client.call("resume", json!({ "run": run }));
    assert_eq!(rested(&mut client, &run), "completed");
    client.close();
}

#[test]
fn a_cancelled_run_is_not_resumed() {
    let sandbox = project();
    let mut client = Client::connect(&sandbox, &[]);
    let run = start_run(&mut client);
    assert_eq!(client.call("cancel", json!({ "run": run }))["status"], "cancelled");
    assert!(client.refusal("resume", json!({ "run": run })).contains("cancelled"));
    client.close();
}

#[test]
fn a_fork_is_steered_and_outlives_the_server_too() {
    let sandbox = project();
    let mut client = Client::connect(&sandbox, &[]);
    let brief = json!({ "name": "look", "task": "--look", "description": "Find the start" });
    let id = client.call("create_fork", brief)["id"].clone();
    let steered = client.call("steer_fork", json!({ "id": id, "message": "--owner=$(me)" }));
    assert_eq!(steered["delivery"], "next_prompt");
    assert_eq!(
        client.call("fork_status", json!({ "id": id, "wait_seconds": 1 }))["state"],
        "working"
    );
    client.kill();

    release(&sandbox);
    let mut client = Client::connect(&sandbox, &[]);
    let status = client.call("fork_status", json!({ "id": id, "wait_seconds": 50 }));
    assert_eq!(status["report"], "--owner=$(me)");
    client.close();

    let mut stranger = Client::connect(&sandbox, &["--owner", "stranger"]);
    assert!(stranger.refusal("fork_status", json!({ "id": id })).contains("another owner"));
    stranger.close();
}

#[test]
fn a_refusal_reaches_the_model_with_its_cure() {
    let sandbox = project();
    sandbox.write("gap.md", "### Task 2: Two\n- [ ] Do it\n");
    let mut client = Client::connect(&sandbox, &["--json"]);
    let fork = |name, task: &str| json!({ "name": name, "task": task, "description": "a b c" });
    for (tool, arguments, cure) in [
        ("check", json!({ "plan": "gap.md" }), "number the tasks from 1"),
        ("run", json!({ "plan": "none.md" }), "check the path"),
        ("run", json!({ "plan": "gap.md", "inplace": true }), "in_place"),
        ("status", json!({ "run": "nope" }), "there is no run nope"),
        ("create_fork", fork("Look", "Look."), "one or two words"),
        ("create_fork", fork("look", &"x".repeat(1 << 20)), "at most 262144 bytes"),
    ] {
        let refusal = client.refusal(tool, arguments);
        assert!(refusal.contains(cure), "{refusal}");
    }
    client.close();
}

#[test]
fn the_to_do_list_is_kept_for_its_owner() {
    let sandbox = project();
    let todos = json!([
        { "title": "Read", "status": "done" },
        { "title": "Write", "status": "in_progress", "notes": "Half way." },
    ]);
    let mut client = Client::connect(&sandbox, &[]);
    client.call("todo_write", json!({ "todos": todos }));
    let blank = json!({ "todos": [{ "title": " ", "status": "pending" }] });
    assert!(client.refusal("todo_write", blank).contains("item 1 needs a title"));
    client.close();

    let mut stranger = Client::connect(&sandbox, &["--owner", "stranger"]);
    assert_eq!(stranger.call("todo_write", json!({})), json!({ "todos": [], "unfinished": 0 }));
    stranger.close();

    let mut client = Client::connect(&sandbox, &[]);
    let list = client.call("todo_write", json!({ "todos": null }));
    assert!(list["todos"] == todos && list["unfinished"] == 1 && list["reminder"].is_string());
    client.close();
}
