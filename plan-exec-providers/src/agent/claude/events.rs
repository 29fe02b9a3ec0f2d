//! The parts of Claude Code's events that matter here. The rest is skipped without being stored.

use std::collections::BTreeMap;

use plan_exec_core::operation::{Usage, Usd};
use serde::Deserialize;

use crate::agent::tally;

/// Read first and alone, since a tagged enum would copy the whole event to find its tag.
#[derive(Deserialize)]
pub(super) struct Header {
    #[serde(rename = "type")]
    pub kind: String,
    pub subtype: Option<String>,
    pub state: Option<String>,
    pub session_id: Option<String>,
    pub uuid: Option<String>,
    pub command_uuid: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Assistant {
    pub message: Message,
    pub parent_tool_use_id: Option<String>,
    pub error: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Message {
    pub id: String,
    pub content: Vec<Block>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Block {
    #[serde(rename = "type")]
    pub kind: String,
    pub name: String,
    pub text: String,
    pub input: serde_json::Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Retry {
    pub retry_delay_ms: f64,
    pub error_status: Option<u16>,
    pub error: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct RateLimit {
    pub rate_limit_info: LimitInfo,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct LimitInfo {
    pub status: String,
    pub resets_at: Option<i64>,
    #[serde(default)]
    pub is_using_overage: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Final {
    pub subtype: String,
    pub is_error: bool,
    pub result: Option<String>,
    pub errors: Vec<String>,
    pub terminal_reason: Option<String>,
    pub api_error_status: Option<u16>,
    pub permission_denials: Vec<Denial>,
    total_cost_usd: Option<Usd>,
    #[serde(rename = "modelUsage")]
    model_usage: BTreeMap<String, Tokens>,
}

impl Final {
    /// Covers subagents, and the earlier calls of a continued conversation.
    pub(super) fn running_total(&self) -> Usage {
        let sum = |count: fn(&Tokens) -> u64| tally::total(self.model_usage.values().map(count));
        let input_tokens = sum(|tokens| tokens.input_tokens)
            .saturating_add(sum(|tokens| tokens.cache_read_input_tokens))
            .saturating_add(sum(|tokens| tokens.cache_creation_input_tokens));
        let output_tokens = sum(|tokens| tokens.output_tokens);
        Usage { input_tokens, output_tokens, cost: self.total_cost_usd }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Tokens {
    input_tokens: u64,
    cache_read_input_tokens: u64,
    cache_creation_input_tokens: u64,
    output_tokens: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Denial {
    pub tool_name: String,
    pub tool_input: ToolInput,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ToolInput {
    pub command: Option<String>,
    pub file_path: Option<String>,
}
