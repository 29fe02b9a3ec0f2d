//! The parts of OpenCode's events that matter here. The rest is skipped without being stored.

use std::time::Duration;

use plan_exec_core::operation::Usage;
use serde::Deserialize;

use crate::agent::tally;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Event {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(rename = "sessionID")]
    pub session_id: Option<String>,
    pub part: Part,
    pub error: Error,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Part {
    pub text: String,
    pub tool: String,
    pub state: ToolState,
    pub reason: String,
    tokens: Tokens,
    cost: f64,
}

impl Part {
    pub(super) fn usage(&self) -> Usage {
        let Tokens { input, output, reasoning, cache } = self.tokens;
        let input = tally::total([input, cache.read, cache.write]);
        tally::priced(input, tally::total([output, reasoning]), self.cost)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ToolState {
    pub error: String,
    pub input: ToolInput,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ToolInput {
    pub command: Option<String>,
    pub file_path: Option<String>,
    /// The tool that the model asked for, if it has none of that name.
    pub tool: Option<String>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct Tokens {
    input: u64,
    output: u64,
    reasoning: u64,
    cache: Cache,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct Cache {
    read: u64,
    write: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Error {
    pub name: String,
    pub data: ErrorData,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ErrorData {
    pub message: String,
    pub status_code: Option<u16>,
    pub is_retryable: bool,
    pub response_body: String,
    response_headers: Headers,
}

impl ErrorData {
    pub(super) fn retry_after(&self) -> Duration {
        Duration::from_secs(self.response_headers.retry_after.parse().unwrap_or_default())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Headers {
    retry_after: String,
}
