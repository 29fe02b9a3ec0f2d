//! Connects the engine to the Pi whose extension started this command.

use std::env;
use std::sync::Arc;

use camino::Utf8Path;
use plan_exec_core::Engine;
use plan_exec_core::ports::WithReviewProvider;
use plan_exec_providers::pi::{Fusion, Relay, SubagentsBridge, TaskList};

use crate::exit::{Failure, Result};

/// The extension sets these two: the relay's socket, and the session's task list as JSON.
const RELAY: &str = "PLAN_EXEC_PI_RELAY";
const TASKS: &str = "PLAN_EXEC_PI_TASKS";

/// The user sets these two, to `on` or `off`.
const SUBAGENTS: &str = "PLAN_EXEC_PI_SUBAGENTS";
const FUSION: &str = "PLAN_EXEC_PI_FUSION";

/// Outside Pi the adapters start nothing. They are there all the same, because the local bridge
/// alone would take an operation that Pi runs for one that has ended.
pub(crate) fn connect(mut engine: Engine, home: &Utf8Path) -> Result<Engine> {
    let relay = variable(RELAY).map(Relay::new);
    let mut bridge = SubagentsBridge::new(engine.bridge, relay.clone());
    if is_on(SUBAGENTS, false)? {
        bridge = bridge.carrying("pi");
    }
    let fusion = Fusion::new(home, if is_on(FUSION, true)? { relay } else { None });
    engine.bridge =
        Arc::new(WithReviewProvider { provider: Arc::new(fusion), bridge: Arc::new(bridge) });

    if let Some(list) = variable(TASKS) {
        let list: TaskList = serde_json::from_str(&list).map_err(|error| {
            Failure::refused(format!("{TASKS} cannot be read ({error}); update the Pi extension"))
        })?;
        engine.projections.push(Arc::new(list));
    }
    Ok(engine)
}

fn is_on(name: &str, by_default: bool) -> Result<bool> {
    match variable(name).as_deref() {
        None => Ok(by_default),
        Some("on" | "1") => Ok(true),
        Some("off" | "0") => Ok(false),
        Some(other) => Err(Failure::refused(format!("{name} is {other:?}; set it to on or off"))),
    }
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}
