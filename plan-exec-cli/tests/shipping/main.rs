//! What surrounds a run: its report, its hooks, a first config and completions.

#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
mod support;

mod browser;
mod completions;
mod eventful;
mod hooks;
mod init;
mod report;

use serde_json::Value;

use self::support::Sandbox;

const PLAN: &str = "docs/plans/greet.md";

/// A committed `plan`, and a config in which the script `agent` does all the work, unreviewed.
fn project(plan: &str, agent: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(PLAN, plan);
    sandbox.sh("git add .; git commit -qm Plan");
    sandbox.install("agent", &[include_str!("prelude.sh"), agent].concat());
    sandbox.configure("agent = 'mine'\nreviews = 'none'\n[agents.mine]\ncommand = ['agent']\n");
    sandbox
}

fn report(sandbox: &Sandbox) -> Value {
    sandbox.plan_exec(&["report", "--json"]).exits(0).json()
}

/// The `field` of each object in a JSON list.
fn each(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|object| object[field].clone()).collect()
}
