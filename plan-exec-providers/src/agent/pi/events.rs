//! The parts of Pi's events that matter here. The rest is skipped without being stored.

use plan_exec_core::operation::Usage;
use serde::Deserialize;

use crate::agent::tally;

/// Read first and alone, since one field has different shapes in different events.
#[derive(Deserialize)]
pub(super) struct Header {
    #[serde(rename = "type")]
    pub kind: String,
    pub id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Response {
    pub command: String,
    pub success: bool,
    pub error: String,
    pub data: Data,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Data {
    pub session_id: Option<String>,
    pub disposition: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Update {
    pub assistant_message_event: Block,
}

#[derive(Deserialize)]
pub(super) struct MessageEnd {
    pub message: Answer,
}

/// Only the model's messages have this shape.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Answer {
    pub content: Vec<Block>,
    pub stop_reason: String,
    #[serde(default)]
    pub error_message: String,
    pub usage: Tokens,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Block {
    #[serde(rename = "type")]
    pub kind: String,
    pub text: String,
}

#[derive(Deserialize)]
pub(super) struct CompactionEnd {
    pub result: Compaction,
}

#[derive(Deserialize)]
pub(super) struct Compaction {
    pub usage: Tokens,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Tokens {
    input: u64,
    output: u64,
    cache_read: u64,
    cache_write: u64,
    cost: Cost,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Cost {
    total: f64,
}

impl From<Tokens> for Usage {
    fn from(tokens: Tokens) -> Self {
        let input = tally::total([tokens.input, tokens.cache_read, tokens.cache_write]);
        tally::priced(input, tokens.output, tokens.cost.total)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ToolStart {
    pub tool_name: String,
    #[serde(default)]
    pub args: serde_json::Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Retry {
    pub error_message: String,
}
