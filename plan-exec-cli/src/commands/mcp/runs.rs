//! The tools for runs.

use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::CallToolResult;
use rmcp::schemars::{self, JsonSchema};
use rmcp::{tool, tool_router};
use serde::Deserialize;

use super::Server;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Check {
    /// The plan's path, absolute or from the server's working directory.
    plan: String,
    /// Treat warnings as errors.
    #[serde(default)]
    strict: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Run {
    /// The path of a plan inside a git repository, or of a directory of waves.
    plan: String,
    /// Commit to the user's current branch, in their checkout, which must be clean. Only if they ask.
    #[serde(default)]
    in_place: bool,
    /// The agent, if the user named one. The default comes from their config.
    agent: Option<String>,
    /// The agent's model, if the user named one.
    model: Option<String>,
    /// Review stages such as "smells,critical", or "none". Only if the user asks for fewer reviews.
    reviews: Option<String>,
    /// How many independent tasks may run side by side.
    jobs: Option<u32>,
    /// Pause once the run has cost this many US dollars.
    max_cost: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Status {
    /// A run's id. Without it, every recent run on this machine is listed.
    run: Option<String>,
    /// First wait up to this long, 50 at most, for the run to end or to need something.
    #[serde(default)]
    wait_seconds: u64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Resume {
    /// The run's id.
    run: String,
    /// What the next agent that writes should know, such as what you have just fixed.
    note: Option<String>,
    /// Whatever blocked the task has been dealt with.
    #[serde(default)]
    retry_task: bool,
    /// The plan has changed: go on with the new version.
    #[serde(default)]
    adopt_plan: bool,
    /// The plan has changed: go on with the version that the run accepted.
    #[serde(default)]
    restore_plan: bool,
    /// A new spending cap in US dollars. Raise it only with the user's consent.
    max_cost: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Pause {
    /// The run's id.
    run: String,
    /// What the agent that takes the work up again should know.
    note: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Cancel {
    /// The run's id.
    run: String,
}

#[tool_router(router = run_tools, vis = "pub(super)")]
impl Server {
    /// Validate a plan, and list its tasks and checks. It runs nothing, so call it after each edit.
    ///
    /// A plan is Markdown. Each task is a heading `### Task N: Title`, numbered from 1, with `- [ ]`
    /// items under it. Bullets under `## Validation Commands`, each a command in backticks, must pass
    /// before a task is accepted. Every diagnostic gives its line and its cure.
    #[tool(annotations(read_only_hint = true))]
    async fn check(&self, Parameters(it): Parameters<Check>) -> CallToolResult {
        self.program.call(&["check"]).flag("strict", it.strict).operands([it.plan]).answer().await
    }

    /// Start a plan in the background, or continue its unfinished run, and return the run's `id` at once.
    ///
    /// Each task goes to a fresh agent and is committed only when its boxes are ticked and the checks
    /// pass. Then the branch is reviewed. The work is on a new branch in a new worktree, from HEAD, so
    /// uncommitted changes are not part of it. Nothing is pushed or merged. A run can take hours and
    /// costs model usage, so start one only for a plan that the user wants carried out.
    #[tool(annotations(destructive_hint = false))]
    async fn run(&self, Parameters(it): Parameters<Run>) -> CallToolResult {
        let call = (self.program.call(&["run", "--detach", "--yes"]))
            .flag("in-place", it.in_place)
            .option("agent", it.agent)
            .option("model", it.model)
            .option("reviews", it.reviews)
            .option("jobs", it.jobs)
            .option("max-cost", it.max_cost);
        call.operands([it.plan]).answer().await
    }

    /// Show how a run stands: its tasks, checks, findings and branch.
    ///
    /// Read `summary` first. Only the status `completed` means that all is done and verified;
    /// `completed_with_findings` leaves `unresolved_findings`, which you should pass on to the user.
    /// For `paused` or `failed`, `error` says why and `next_command` is the one safe step: take it with
    /// the tool of that name and the same flags, or, where there is none, give it to the user.
    #[tool(annotations(read_only_hint = true))]
    async fn status(&self, Parameters(it): Parameters<Status>) -> CallToolResult {
        self.program
            .call(&["logs", "--follow"])
            .operands(it.run.clone())
            .wait(it.wait_seconds)
            .await;
        self.program.call(&["status"]).operands(it.run).answer().await
    }

    /// Continue, in the background, a run that is paused, has failed or was interrupted.
    ///
    /// Accepted work is never redone. Read `status` first and deal with the cause, or the run will stop
    /// in the same place. A refusal names the flag that is missing.
    #[tool(annotations(destructive_hint = false))]
    async fn resume(&self, Parameters(it): Parameters<Resume>) -> CallToolResult {
        let call = (self.program.call(&["resume", "--detach"]))
            .option("note", it.note)
            .flag("retry-task", it.retry_task)
            .flag("adopt-plan", it.adopt_plan)
            .flag("restore-plan", it.restore_plan)
            .option("max-cost", it.max_cost);
        call.operands([it.run]).answer().await
    }

    /// Let a run's agent finish what it is doing, and start nothing more until `resume`. Returns at once.
    #[tool(annotations(destructive_hint = false))]
    async fn pause(&self, Parameters(it): Parameters<Pause>) -> CallToolResult {
        self.program.call(&["pause"]).option("note", it.note).operands([it.run]).answer().await
    }

    /// Stop a run for good. Its branch and worktree stay, but it cannot be resumed: if in doubt, `pause`.
    #[tool(annotations(destructive_hint = true))]
    async fn cancel(&self, Parameters(it): Parameters<Cancel>) -> CallToolResult {
        self.program.call(&["cancel"]).operands([it.run]).answer().await
    }
}
