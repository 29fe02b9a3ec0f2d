//! OpenAI's Codex CLI, through `codex exec --json`.

#[cfg(test)]
mod tests;

use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use plan_exec_core::operation::{Access, Ending, Fault, Role, Usage};
use serde::Deserialize;
use serde_json::json;

use super::faults::{self, after};
use super::{Adapter, Invocation, Setting, Transcript, parse};

/// Nobody is there to approve a command outside the sandbox. A login shell would lose `PATH`.
/// Without a network it would wait for ever.
const SETTINGS: [&str; 3] = [
    "approval_policy=never",
    "allow_login_shell=false",
    "features.unbounded_connection_retries=false",
];

/// The sandbox otherwise blocks every socket, even a test's own on loopback.
const WRITER: &[&str] =
    &["--sandbox", "workspace-write", "-c", "sandbox_workspace_write.network_access=true"];

/// A command that a rules file allows would run outside the sandbox.
const READER: &[&str] = &["--sandbox", "read-only", "--ignore-rules"];

/// Only this part of its log says how long a retry will wait, which may be hours.
const RETRY_LOG: &str = "codex_core::responses_retry";

pub(super) struct Codex {
    /// It gives the end of a limit as a local time.
    zone: TimeZone,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    #[serde(rename = "type")]
    kind: String,
    thread_id: Option<String>,
    message: String,
    item: Item,
    error: Error,
    usage: Option<Tokens>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    #[serde(rename = "type")]
    kind: String,
    text: String,
    command: String,
    changes: Option<serde_json::Value>,
    status: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Error {
    message: String,
}

/// Cached and reasoning tokens are among these, and so are the conversation's earlier calls.
#[derive(Deserialize)]
struct Tokens {
    input_tokens: u64,
    output_tokens: u64,
}

impl Adapter for Codex {
    fn invocation(&self, setting: &Setting<'_>) -> Result<Invocation, String> {
        let call = setting.call;
        let directories = if setting.writes() { caches(setting) } else { Vec::new() };
        let effort = call.effort.as_ref().map(|effort| format!("model_reasoning_effort={effort}"));
        let log = (setting.variable)("RUST_LOG").unwrap_or_else(|| "error".into());
        let invocation = Invocation::of(["codex", "exec", "--json"])
            .option("-c", SETTINGS)
            .args(if setting.writes() { WRITER } else { READER })
            .option("-c", (!setting.writes()).then(|| distrust(setting.worktree)))
            // Such a fork may be outside a repository, where it has nothing to undo.
            .args((call.role == Role::Fork(Access::Read)).then_some("--skip-git-repo-check"))
            .option("--add-dir", &directories)
            .option("--model", call.model.as_ref())
            .option("-c", effort)
            .args(&call.agent.args)
            .option("resume", setting.conversation())
            .args(["-"])
            .env("RUST_LOG", format!("{log},{RETRY_LOG}=warn"));
        Ok(Invocation { directories, ..invocation })
    }

    fn prints_events(&self) -> bool {
        true
    }

    fn decode(&mut self, line: &str, transcript: &mut Transcript) {
        let Some(event) = parse::<Event>(line) else { return };
        match &*event.kind {
            "thread.started" => transcript.conversation = event.thread_id,
            "turn.started" => transcript.is_doing("thinking"),
            "item.started" => item_started(&event.item, transcript),
            "item.completed" => item_completed(&event.item, transcript),
            // Any other error is repeated by `turn.failed`, if it matters.
            "error" if event.message.starts_with("Reconnecting...") => {
                let cause = after(&event.message, "(").and_then(|rest| rest.strip_suffix(')'));
                let fault = faults::retried(None, cause.unwrap_or(&event.message), transcript.now);
                transcript.retries_after(fault);
            }
            "turn.completed" => {
                if let Some(Tokens { input_tokens, output_tokens }) = event.usage {
                    transcript.has_spent(Usage { input_tokens, output_tokens, cost: None });
                }
                transcript.concludes(Ending::Exited(0));
            }
            "turn.failed" => self.failed(&event.error.message, transcript),
            _ => {}
        }
    }

    fn decode_log(&mut self, line: &str, transcript: &mut Transcript) {
        // A refused action makes no event.
        if let Some(error) = after(line, " ERROR codex_core::tools::router: error=") {
            if error.contains("rejected") {
                transcript.was_denied(error);
            }
        } else if let Some(retry) = after(line, &format!(" WARN {RETRY_LOG}: ")) {
            let field = |name| after(retry, name)?.split_whitespace().next();
            let seconds = field("delay=").and_then(|delay| delay.strip_suffix('s')?.parse().ok());
            let Some(Ok(delay)) = seconds.map(Duration::try_from_secs_f64) else { return };
            let status = field("http_status_code=").unwrap_or("error");
            let message = format!("the provider asked for a wait (HTTP {status})");
            let fault = faults::delayed(Fault::Passing { message }, delay, transcript.now);
            if matches!(fault, Fault::UsageLimit { .. }) {
                transcript.retries_after(fault);
            }
        }
    }
}

impl Codex {
    pub(super) fn new(zone: TimeZone) -> Self {
        Self { zone }
    }

    fn failed(&self, words: &str, transcript: &mut Transcript) {
        let ending = faults::ending(None, words, transcript.turns, transcript.now);
        transcript.replies(words);
        transcript.concludes(match (ending, self.reset(words, transcript.now)) {
            (Ending::Fault(Fault::Passing { message }), Some(resets_at)) => {
                Ending::Fault(Fault::UsageLimit { message, resets_at })
            }
            (ending, _) => ending,
        });
    }

    /// Reads "try again at 3:05 PM." and "Try again at Jan 3rd, 2027 3:05 PM."
    fn reset(&self, words: &str, now: Timestamp) -> Option<Timestamp> {
        let when = after(words, "ry again at ")?.split('.').next()?;
        let local = match when.split_once(',') {
            Some((day, rest)) => {
                let day = day.trim_end_matches(char::is_alphabetic);
                DateTime::strptime("%b %d %Y %I:%M %p", format!("{day}{rest}")).ok()?
            }
            None => {
                let today = self.zone.to_datetime(now).date();
                today.to_datetime(Time::strptime("%I:%M %p", when).ok()?)
            }
        };
        // The seconds were cut off.
        self.zone.to_timestamp(local).ok()?.checked_add(SignedDuration::from_mins(1)).ok()
    }
}

fn item_started(item: &Item, transcript: &mut Transcript) {
    if is_tool(item) {
        transcript.model_speaks();
        transcript
            .uses_tool(&item.kind, item.changes.as_ref().unwrap_or(&item.command.as_str().into()));
    }
}

fn item_completed(item: &Item, transcript: &mut Transcript) {
    match &*item.kind {
        "agent_message" => {
            transcript.model_speaks();
            transcript.is_doing("message");
            transcript.replies(&item.text);
        }
        "reasoning" => {
            transcript.model_speaks();
            transcript.is_doing("thinking");
        }
        _ if item.status == "declined" => {
            transcript.was_denied(&item.command);
            transcript.tool_ended();
        }
        _ if is_tool(item) => transcript.tool_ended(),
        _ => {}
    }
}

fn is_tool(item: &Item) -> bool {
    !matches!(&*item.kind, "agent_message" | "reasoning" | "todo_list" | "error")
}

/// A trusted project's own settings start servers outside the sandbox.
fn distrust(worktree: &Utf8Path) -> String {
    // A JSON string is also one of TOML's.
    format!(r#"projects={{{}={{trust_level="untrusted"}}}}"#, json!(worktree))
}

/// Where package managers keep their downloads, and a build directory that the user has moved.
///
/// Cargo's home is not among them as a whole, since its `bin` and its config run outside the sandbox.
fn caches(setting: &Setting<'_>) -> Vec<Utf8PathBuf> {
    let cargo = |part| Some(setting.directory("CARGO_HOME", ".cargo")?.join(part));
    let system = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
    let caches = [
        cargo("registry"),
        cargo("git"),
        (setting.variable)("CARGO_TARGET_DIR").map(Utf8PathBuf::from),
        setting.directory("npm_config_cache", ".npm"),
        setting.directory("XDG_CACHE_HOME", system),
    ];
    caches.into_iter().flatten().filter(|path| path.is_absolute()).collect()
}
