//! A tool is one call of this program's own command line, with `--json`.
//!
//! So a tool behaves as its command does, nothing that it prints can reach the protocol's stream, and
//! what it detaches owes nothing to the server.

use std::fmt::Display;
use std::io;
use std::path::PathBuf;
use std::process::{Output, Stdio};
use std::time::Duration;

use camino::Utf8PathBuf;
use rmcp::model::CallToolResult;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

/// Most clients give up on a call after a minute.
const MAX_WAIT_SECONDS: u64 = 50;

pub(super) struct Program {
    pub path: PathBuf,
    /// The file that the server's `--config` names.
    pub config: Option<Utf8PathBuf>,
}

/// A command line. Every value from a model is joined to its flag or follows `--`, so none can be
/// taken for a flag.
pub(super) struct Call {
    command: Command,
    operands: Vec<String>,
    input: String,
}

impl Program {
    pub(super) fn call(&self, verbs: &[&str]) -> Call {
        let mut command = Command::new(&self.path);
        command.args(verbs).arg("--json");
        Call { command, operands: Vec::new(), input: String::new() }
            .option("config", self.config.as_ref())
    }
}

impl Call {
    pub(super) fn flag(mut self, name: &str, is_set: bool) -> Self {
        self.command.args(is_set.then(|| format!("--{name}")));
        self
    }

    pub(super) fn option(mut self, name: &str, value: Option<impl Display>) -> Self {
        self.command.args(value.map(|value| format!("--{name}={value}")));
        self
    }

    pub(super) fn operands(mut self, operands: impl IntoIterator<Item = String>) -> Self {
        self.operands.extend(operands);
        self
    }

    pub(super) fn input(self, input: String) -> Self {
        Self { input, ..self }
    }

    /// The command's last line of JSON. A refusal is an error that the model sees and can act on.
    pub(super) async fn answer(self) -> CallToolResult {
        let output = match self.output().await {
            Ok(output) => output,
            Err(error) => return failure(format_args!("plan-exec cannot be called: {error}")),
        };
        let last = output.stdout.trim_ascii_end().rsplit(|&byte| byte == b'\n').next();
        match serde_json::from_slice(last.unwrap_or_default()) {
            Ok(value @ Value::Object(_)) if output.status.success() => {
                CallToolResult::structured(value)
            }
            Ok(value @ Value::Object(_)) => CallToolResult::structured_error(value),
            _ => failure(format_args!(
                "plan-exec gave no answer ({}). {}",
                output.status,
                String::from_utf8_lossy(&output.stderr).trim()
            )),
        }
    }

    /// Lets a command that only waits do so for a while. What came of it is for the next call to say.
    pub(super) async fn wait(mut self, seconds: u64) {
        if seconds > 0 {
            self.command.kill_on_drop(true);
            let patience = Duration::from_secs(seconds.min(MAX_WAIT_SECONDS));
            let _ = tokio::time::timeout(patience, self.output()).await;
        }
    }

    async fn output(mut self) -> io::Result<Output> {
        self.command.arg("--").args(self.operands);
        self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.command.spawn()?;
        if let Some(mut input) = child.stdin.take() {
            // A command that refuses before it has read everything says why.
            let _ = input.write_all(self.input.as_bytes()).await;
        }
        child.wait_with_output().await
    }
}

pub(super) fn failure(message: impl Display) -> CallToolResult {
    CallToolResult::structured_error(json!({ "error": message.to_string() }))
}
