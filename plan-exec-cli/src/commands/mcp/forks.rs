//! The tools for forks.

use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::CallToolResult;
use rmcp::schemars::{self, JsonSchema};
use rmcp::{tool, tool_router};
use serde::Deserialize;

use super::Server;
use super::call::Call;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Create {
    /// One or two words of a-z, joined by a hyphen, such as "api-review". It begins the fork's id.
    name: String,
    /// The whole brief: the goal, what you know already, where to look, and what the report must hold.
    task: String,
    /// For the user: what the work is for, in 3 to 6 words, such as "Trace the login checks".
    description: String,
    /// The lowest effort that will get the task right. The default is "balanced".
    #[schemars(with = "String", extend("enum" = ["fast", "balanced", "deep"]))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    effort: Option<String>,
    /// Let it change files in this checkout. Leave those files alone until it ends.
    #[serde(default)]
    write: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Steer {
    /// The fork's id.
    id: String,
    /// What has changed, or what it should do differently.
    message: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Status {
    /// The fork's id.
    id: String,
    /// List only this many of its latest steps, 1 or more.
    limit: Option<u32>,
    /// First wait up to this long, 50 at most, for the fork to end.
    #[serde(default)]
    wait_seconds: u64,
}

#[tool_router(router = fork_tools, vis = "pub(super)")]
impl Server {
    /// Hand one bounded task to another agent, and carry on while it works. Returns its `id` at once.
    ///
    /// It suits research, tracing and review that would fill your context, and several can run side by
    /// side. What takes you a few tool calls is quicker done yourself. The fork sees this project's
    /// files and your `task`, and nothing of this conversation. It cannot ask you anything, and is
    /// read-only unless `write` is set. Collect its report with `fork_status`.
    ///
    /// Pick the lowest effort that will get the task right:
    /// - fast: finding, listing and summarising facts, where you will do the judging.
    /// - balanced: tracing behaviour, comparing options, or carrying out what is already decided.
    /// - deep: a subtle bug or a hard trade-off that balanced would get wrong. It is slow and costly,
    ///   so never use it to gather facts or to have someone agree with you.
    ///
    /// Effort gives a fork no more rights. Any report is evidence for you to weigh, and the decision
    /// stays yours; the lower the effort, the more you should check.
    #[tool(annotations(destructive_hint = false))]
    async fn create_fork(&self, Parameters(it): Parameters<Create>) -> CallToolResult {
        let call = (self.fork("create").option("description", Some(it.description)))
            .option("effort", it.effort)
            .flag("write", it.write);
        call.operands([it.name, "-".to_owned()]).input(it.task).answer().await
    }

    /// Give a working fork a correction or a new fact. Do not use it to ask how far it is.
    ///
    /// `delivery` is `live` if its agent has the message now, and `next_prompt` if it gets it when its
    /// present turn ends. A fork that has ended takes no more: create another.
    #[tool(annotations(destructive_hint = false))]
    async fn steer_fork(&self, Parameters(it): Parameters<Steer>) -> CallToolResult {
        self.fork("steer").operands([it.id, it.message]).answer().await
    }

    /// Show how a fork stands, and collect what it has reported.
    ///
    /// While the `state` is `starting` or `working`, `progress` holds its findings so far and `activity`
    /// its latest steps. Once `completed`, `report` is its result. If `failed` or `cancelled`, `notice`
    /// says why. Do other work between calls, or set `wait_seconds`.
    #[tool(annotations(read_only_hint = true))]
    async fn fork_status(&self, Parameters(it): Parameters<Status>) -> CallToolResult {
        self.fork("wait").operands([it.id.clone()]).wait(it.wait_seconds).await;
        self.fork("status").option("limit", it.limit).operands([it.id]).answer().await
    }

    fn fork(&self, verb: &str) -> Call {
        self.program.call(&["fork", verb]).option("owner", Some(&self.owner))
    }
}
