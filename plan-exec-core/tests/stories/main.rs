//! The engine in an in-memory world. Beside what each story asserts, the world checks every promise at
//! every step.

#![expect(clippy::unwrap_used, reason = "a helper may panic as its story would")]

mod attempts;
mod commands;
mod completion;
mod crashes;
mod git;
mod jobs;
mod prompts;
mod providers;
mod qa;
mod registry;
mod reviews;
mod simulation;

use std::time::Duration;

use plan_exec_core::config::{AgentConfig, Config, Profile};
use plan_exec_core::operation::{Ending, Fault, Role};
use plan_exec_core::report::Report;
use plan_exec_core::testing::{Act, Actor, World};

const PLAN: &str = "\
# Add login

## Validation Commands
- `make test`

### Task 1: Store the hash
- [ ] Add the column
- [ ] Hash on sign-up

### Task 2: Check it
- [ ] Compare the hashes
";
const ARCHIVED: &str = "docs/plans/completed/plan.md";
const FINDING: &str = "FINDING: MAJOR | The comparison leaks timing
Evidence: src/task-2.txt:1 returns early.
Fix: Compare in constant time.";

const CHECK: Actor = Actor::Script("make test");
const WORKERS: Actor = Actor::Role(Role::Worker);
const FIRST: Actor = Actor::Worker(1);
const SECOND: Actor = Actor::Worker(2);
const FIXER: Actor = Actor::Role(Role::Fixer);
const CRITICAL: Actor = Actor::Reviewer("critical");

const A_SECOND: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_hours(1);
const DAY: Duration = Duration::from_hours(24);

fn world() -> World {
    World::new(PLAN)
}

fn act() -> Act {
    Act::new()
}

/// A worker that is still at it whenever the story looks.
fn slow() -> Act {
    act().wait(10 * MINUTE).work()
}

/// An agent with no conversation to continue, so that each launch is one attempt.
fn forgetful(config: &mut Config) {
    let agent = AgentConfig { command: Some(vec!["agent".into()]), ..AgentConfig::default() };
    config.agents.insert("own".into(), agent);
    config.agent = Some("own".into());
}

fn model(name: &str) -> Profile {
    Profile { model: Some(name.into()), ..Profile::default() }
}

fn overload() -> Act {
    act().end(Ending::Fault(Fault::Passing { message: "529 Overloaded".into() }))
}

fn bad_key() -> Act {
    act().end(Ending::Fault(Fault::Unusable { message: "401 Invalid API key".into() }))
}

fn attempts(report: &Report) -> Vec<u32> {
    report.tasks.iter().map(|task| task.attempts).collect()
}

/// The prompt of `actor`'s launch number `index`, from 0.
fn prompt(world: &World, actor: Actor, index: usize) -> String {
    world.agent_calls(actor).remove(index).prompt
}

/// What the run has said, a line for each event.
fn log(world: &World) -> String {
    world.events().iter().map(|event| format!("{}\n", event.kind)).collect()
}

/// A file as the first ref that the run kept has it.
fn kept(world: &World, report: &Report, path: &str) -> Option<String> {
    world.file_at(&report.kept.first()?.name, path)
}

#[track_caller]
fn assert_mentions(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "{part:?} is not in:\n{}", text.as_ref());
}
