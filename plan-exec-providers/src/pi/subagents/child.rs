//! From what pi-subagents says and writes of a child to an observation.

use camino::{Utf8Path, Utf8PathBuf};
use plan_exec_core::Timestamp;
use plan_exec_core::operation::{Ending, Outcome, Usage, Usd};
use plan_exec_core::ports::{Activity, Files, Observation};
use plan_exec_core::text;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::proof;
use crate::agent::{Tail, faults};
use crate::host::LocalHost;

const MAX_FILE_BYTES: usize = 16 * 1024 * 1024;
const MAX_ERROR_BYTES: usize = 2000;

/// What pi-subagents calls a run: one agent at work.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Child {
    pub run_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub async_dir: Option<Utf8PathBuf>,
}

/// The bridge's answer to `status`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Status {
    state: String,
    text: String,
    async_dir: Option<Utf8PathBuf>,
    result_path: Option<Utf8PathBuf>,
    process_terminal: Option<Value>,
    process_terminal_proof: Option<Value>,
    workflow_terminal_proof: Option<Value>,
}

impl Status {
    /// How `child` stands. `our_stop` is the ending that we stopped it for, if we did.
    pub(super) async fn read(&self, child: &Child, our_stop: Option<Ending>) -> Observation {
        let (id, directory) = (&child.run_id, self.async_dir.as_ref().or(child.async_dir.as_ref()));
        let ledger = json_in(directory, "status.json").await;
        let ending = match self.state.as_str() {
            "complete" | "done" => Ending::Exited(0),
            // pi-subagents' own time limit is no fault of the model's provider.
            "failed" if ledger["timedOut"] == true => Ending::Exited(1),
            "failed" | "partial" | "rejected" => {
                faults::classify(None, self.error(), Timestamp::now())
                    .map_or(Ending::Exited(1), Ending::Fault)
            }
            "stopped" | "aborted" => our_stop.unwrap_or(Ending::Lost),
            "unknown" | "" => Ending::Lost,
            // A paused child has no process, but an answer in Pi would give it one again.
            other => {
                let doing = (other == "paused").then(|| "waiting for an answer in Pi".to_owned());
                // A workflow's stamp does not follow the turns of its child.
                let at = ledger["lastActivityAt"].as_i64().filter(|_| ledger["mode"] != "workflow");
                let at = at.and_then(instant);
                return Observation::Running(at.map(|at| Activity { at, doing }));
            }
        };
        let Some(ended_at) = self.proof(id, directory).await.and_then(instant) else {
            return Observation::Unprovable(format!(
                "pi-subagents gives the state of its run {id} as {:?}, with no proof that its \
                 processes are gone",
                self.state
            ));
        };
        let mut tail = Tail::new(Outcome::MAX_REPLY_BYTES);
        tail.push(self.reply(id, &ledger).await.unwrap_or_default().as_bytes());
        let reply = tail.into_text();
        Observation::Ended(Box::new(Outcome {
            reply: reply.text,
            reply_cut: reply.cut,
            log: text::one_line(self.error(), MAX_ERROR_BYTES),
            usage: usage(&ledger["totalCost"]),
            ..Outcome::bare(ending, ended_at)
        }))
    }

    async fn proof(&self, id: &str, directory: Option<&Utf8PathBuf>) -> Option<i64> {
        let of_process = self.process_terminal.as_ref().or(self.process_terminal_proof.as_ref());
        match (&self.workflow_terminal_proof, of_process) {
            (Some(record), _) => proof::of_workflow(record, id),
            (None, Some(record)) => proof::of_process(record, id),
            // Version 1 passes on no proof, but pi-subagents writes the same record to a file.
            (None, None) => {
                proof::of_process(&json_in(directory, "process-terminal.json").await, id)
            }
        }
    }

    /// Only this line is read for faults, since the rest may quote the agent.
    fn error(&self) -> &str {
        self.text.lines().find_map(|line| line.strip_prefix("Error:")).unwrap_or_default().trim()
    }

    /// Pi deletes the result file once it has shown it. The artifact stays.
    async fn reply(&self, id: &str, ledger: &Value) -> Option<String> {
        if let Some(path) = &self.result_path
            && let Some(reply) = text_at(path).await.and_then(reply_in_result)
        {
            return Some(reply);
        }
        let artifacts = Utf8Path::new(ledger["artifactsDir"].as_str()?);
        let is_output = |name: &&String| {
            name.strip_prefix(id)
                .is_some_and(|it| it.starts_with('_') && it.ends_with("_output.md"))
        };
        let names = LocalHost.list(artifacts).await.ok()??;
        text_at(&artifacts.join(names.iter().filter(is_output).max()?)).await
    }
}

/// A result is plain text or JSON, where the child's own words come before any summary of them.
fn reply_in_result(result: String) -> Option<String> {
    let Ok(json @ Value::Object(_)) = serde_json::from_str(&result) else { return Some(result) };
    let fields = ["output", "result", "text", "summary", "content"];
    let mut places = [&json["results"][0], &json].into_iter();
    places.find_map(|place| fields.iter().find_map(|field| place[field].as_str())).map(Into::into)
}

fn usage(total: &Value) -> Option<Usage> {
    Some(Usage {
        input_tokens: total["inputTokens"].as_u64()?,
        output_tokens: total["outputTokens"].as_u64()?,
        cost: total["costUsd"].as_f64().and_then(|dollars| Usd::try_from(dollars).ok()),
    })
}

fn instant(milliseconds: i64) -> Option<Timestamp> {
    Timestamp::from_millisecond(milliseconds).ok()
}

async fn text_at(path: &Utf8Path) -> Option<String> {
    LocalHost.read(path, MAX_FILE_BYTES).await.ok()?
}

/// Null, if the file is missing or damaged.
async fn json_in(directory: Option<&Utf8PathBuf>, name: &str) -> Value {
    let Some(directory) = directory else { return Value::Null };
    let text = text_at(&directory.join(name)).await.unwrap_or_default();
    serde_json::from_str(&text).unwrap_or_default()
}
