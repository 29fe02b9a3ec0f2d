//! The two versions of the bridge's protocol.

use camino::{Utf8Path, Utf8PathBuf};
use plan_exec_core::Timestamp;
use plan_exec_core::id::{Digest, OperationId, RunId};
use plan_exec_core::operation::{Access, AgentCall, Ending, Outcome, Request};
use plan_exec_core::ports::Observation;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::child::{Child, Status};
use crate::pi::relay::{Failure, Relay};

/// The codes with which the bridge turns a first `spawn` down before it dispatches anything.
pub(super) const NOT_DISPATCHED: [&str; 2] = ["invalid_request", "operation_capacity"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Version {
    /// It remembers launches only until Pi restarts, so its "absent" proves nothing.
    V1 = 1,
    /// It keeps a journal, checks digests, and can fence an id.
    V2 = 2,
}

impl Version {
    /// The newest version that this Pi speaks in full.
    pub(super) async fn of(relay: &Relay) -> Result<Self, Failure> {
        let ping = |version: Self| relay.ping(version.channel(), version as u8);
        let is_whole = |pong: Value| {
            let able = &pong["capabilities"];
            pong["protocol"] == "plan-exec-bridge"
                && able["workflowScriptSpawn"] == true
                && able["durableOperationLookup"]["version"] == 1
                && able["processTerminalProof"]["version"] == 1
        };
        if ping(Self::V2).await.is_ok_and(is_whole) {
            return Ok(Self::V2);
        }
        ping(Self::V1).await.map(|_| Self::V1)
    }

    fn channel(self) -> &'static str {
        match self {
            Self::V1 => "plan-exec:bridge:v1",
            Self::V2 => "plan-exec:bridge:v2",
        }
    }
}

/// The fields of a `spawn` that its digest covers.
pub(super) fn assignment(directory: &Utf8Path, access: Access, call: &AgentCall) -> Value {
    let mut params = json!({
        // The built-in reviewer has no tool that writes.
        "agent": if access == Access::Write { "worker" } else { "reviewer" },
        "task": call.prompt.trim(),
        "context": "fresh",
        "turnBudget": { "maxTurns": call.max_turns },
        // The run judges the work itself, by its own evidence.
        "acceptance": false,
        "completionGuard": false,
        "mission": false,
    });
    if let Some(model) = &call.model {
        let effort = call.effort.as_ref().map(|effort| format!(":{effort}"));
        params["model"] = format!("{model}{}", effort.unwrap_or_default()).into();
    }
    json!({ "cwd": directory, "params": params })
}

/// The bridge hashes compact JSON with sorted keys, and compares.
fn digest(assignment: &Value) -> String {
    let mut sorted = assignment.clone();
    sorted.sort_all_objects();
    format!("sha256:{}", Digest::of(sorted.to_string()))
}

/// An operation as the bridge knows it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Ticket {
    version: Version,
    run: RunId,
    operation: OperationId,
    digest: String,
    /// Absent until a reply has named it.
    pub child: Option<Child>,
}

/// The answer to `operation`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Lookup {
    state: String,
    run_id: Option<String>,
    async_dir: Option<Utf8PathBuf>,
    error: Option<String>,
    request_digest: Option<String>,
}

/// Where the bridge says that an operation is.
enum Whereabouts {
    With(Child),
    /// The spawn is in flight.
    Pending,
    /// It has not started. Once its id is fenced, it has ended in this way.
    Nowhere(Ending),
    Unknown(String),
}

impl Ticket {
    pub(super) fn new(version: Version, request: &Request, assignment: &Value) -> Self {
        let (run, operation) = (request.run.clone(), request.operation.clone());
        Self { version, run, operation, digest: digest(assignment), child: None }
    }

    pub(super) async fn spawn(&self, relay: &Relay, assignment: Value) -> Result<Child, Failure> {
        self.ask(relay, "spawn", self.signed(assignment)).await
    }

    /// Changes nothing. Silence is one more thing that proves nothing.
    pub(super) async fn look(&self, relay: &Relay, our_stop: Option<Ending>) -> Observation {
        let seen = async {
            Ok(match self.whereabouts(relay).await? {
                Whereabouts::With(child) => {
                    let status: Status =
                        self.ask(relay, "status", json!({ "params": child })).await?;
                    status.read(&child, our_stop).await
                }
                Whereabouts::Pending => Observation::Running(None),
                Whereabouts::Nowhere(_) => Observation::Unlaunched,
                Whereabouts::Unknown(reason) => Observation::Unprovable(reason),
            })
        };
        seen.await.unwrap_or_else(doubt)
    }

    /// Ends an operation that [`Self::look`] found unlaunched, if the bridge vouches for that.
    pub(super) async fn fence(&self, relay: &Relay) -> Observation {
        let fenced = async {
            let Whereabouts::Nowhere(ending) = self.whereabouts(relay).await? else {
                return Ok(Observation::Running(None));
            };
            Ok(match self.cancel(relay).await?["neverStarted"].as_bool() {
                Some(true) => Observation::Ended(Box::new(Outcome::bare(ending, Timestamp::now()))),
                _ => Observation::Unprovable("Pi's bridge cannot say that it never started".into()),
            })
        };
        fenced.await.unwrap_or_else(doubt)
    }

    /// A receipt does not mean that the stop was delivered, so repeat it until the end.
    pub(super) async fn stop(&self, relay: &Relay) -> Result<(), Failure> {
        if self.version == Version::V2 {
            self.cancel(relay).await?;
        } else if let Whereabouts::With(child) = self.whereabouts(relay).await? {
            self.ask::<IgnoredAny>(relay, "stop", json!({ "params": child })).await?;
        }
        Ok(())
    }

    async fn cancel(&self, relay: &Relay) -> Result<Value, Failure> {
        self.ask(relay, "cancelOperation", self.signed(json!({}))).await
    }

    async fn whereabouts(&self, relay: &Relay) -> Result<Whereabouts, Failure> {
        if let Some(child) = &self.child {
            return Ok(Whereabouts::With(child.clone()));
        }
        let Lookup { state, run_id, async_dir, error, request_digest } =
            self.ask(relay, "operation", self.signed(json!({}))).await?;
        if self.version == Version::V2 && request_digest.as_ref() != Some(&self.digest) {
            return Ok(Whereabouts::Unknown("Pi's bridge answered for another request".into()));
        }
        let error = error.unwrap_or_else(|| "it gives no reason".into());
        Ok(match (run_id, state.as_str(), self.version) {
            (Some(run_id), ..) => Whereabouts::With(Child { run_id, async_dir }),
            (None, "pending", _) => Whereabouts::Pending,
            (None, "absent", Version::V1) => Whereabouts::Unknown(
                "Pi's bridge does not remember it, and version 1 forgets launches that did happen"
                    .into(),
            ),
            (None, "absent" | "cancelled", Version::V2) => {
                Whereabouts::Nowhere(Ending::NeverStarted)
            }
            (None, "not_started", Version::V2) => {
                Whereabouts::Nowhere(Ending::Refused(format!("pi-subagents rejected it: {error}")))
            }
            _ => Whereabouts::Unknown(format!("Pi's bridge cannot tell if it started: {error}")),
        })
    }

    /// Adds the fields that say whose operation is meant.
    fn signed(&self, mut fields: Value) -> Value {
        fields["operationId"] = json!(self.operation);
        if self.version == Version::V2 {
            fields["owner"] = json!({
                // The bridge takes no other kind.
                "kind": "pi-plan-exec",
                "runId": self.run,
                "key": self.operation,
                "requestDigest": self.digest,
            });
        }
        fields
    }

    async fn ask<T: DeserializeOwned>(
        &self,
        relay: &Relay,
        method: &str,
        mut request: Value,
    ) -> Result<T, Failure> {
        request["version"] = (self.version as u8).into();
        request["method"] = method.into();
        relay.call(self.version.channel(), request).await
    }
}

fn doubt(failure: Failure) -> Observation {
    Observation::Unprovable(failure.to_string())
}
