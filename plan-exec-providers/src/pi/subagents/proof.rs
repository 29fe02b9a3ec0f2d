//! The records by which pi-subagents proves that a child's processes are gone.

use serde::Deserialize;
use serde_json::Value;

/// A record that says `observed`. No other state proves anything.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Observed {
    version: u8,
    state: String,
    run_id: String,
    observed_at: f64,
}

/// When the process of exactly this child was seen to close, in milliseconds of Unix time.
pub(super) fn of_process(record: &Value, child: &str) -> Option<i64> {
    let is_whole = record["runnerProcessInstanceId"].is_string()
        && (record["instances"].is_array() || record["writers"].is_object());
    observed(record, child).filter(|_| is_whole)
}

/// As [`of_process`], for a workflow: it must be unable to start more, and have no child left.
pub(super) fn of_workflow(record: &Value, child: &str) -> Option<i64> {
    let is_gone = |step: &Value| {
        step["state"] == "not-started"
            || step["runId"].as_str().and_then(|id| of_process(step, id)).is_some()
    };
    let is_whole = record["kind"] == "workflow"
        && record["dispatchClosed"] == true
        && record["children"].as_array().is_some_and(|steps| steps.iter().all(is_gone));
    observed(record, child).filter(|_| is_whole)
}

fn observed(record: &Value, child: &str) -> Option<i64> {
    let Observed { version, state, run_id, observed_at } = Observed::deserialize(record).ok()?;
    (version == 1 && state == "observed" && run_id == child).then_some(observed_at as i64)
}
