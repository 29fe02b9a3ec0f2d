//! A run's report, joined with its history.

use plan_exec_core::operation::{Role, Usage};
use plan_exec_core::report::{Report, TaskReport};
use plan_exec_core::run::{Purpose, Run, Spending};
use serde::Serialize;
use serde_json::{Map, Value};

use super::timeline::{self, Span, Standing};
use crate::context::Context;
use crate::exit::{Failure, Result};

#[derive(Debug, Serialize)]
pub(super) struct Account {
    /// What `status RUN --json` prints, its tasks aside.
    #[serde(flatten)]
    run: Map<String, Value>,
    /// The plan's path from the repository's root, which means something on another machine.
    subject: Option<String>,
    /// From the start to the end, or to the last move of a run that has none yet.
    seconds: f64,
    /// How long at least one operation was running.
    busy_seconds: f64,
    tasks: Vec<Task>,
    jobs: Vec<Job>,
    /// What agents changed in the plan, as a diff, or `None` if that cannot be read.
    plan_edits: Option<String>,
    timeline: Vec<Span>,
}

#[derive(Debug, Serialize)]
struct Task {
    #[serde(flatten)]
    report: TaskReport,
    #[serde(flatten)]
    effort: Effort,
    /// How each check that ran for it ended the last time.
    checks: Vec<TaskCheck>,
    /// Why its attempts were sent back.
    rejections: Vec<String>,
}

#[derive(Debug, Serialize)]
struct TaskCheck {
    command: String,
    state: Standing,
}

/// One agent in one role. Reviewers are told apart by their stage.
#[derive(Debug, Serialize)]
struct Job {
    name: String,
    agent: String,
    #[serde(flatten)]
    effort: Effort,
}

/// What some operations took together.
#[derive(Debug, Default, Serialize)]
struct Effort {
    seconds: f64,
    spending: Spending,
}

impl Account {
    pub(super) async fn gather(context: &Context, run: &Run) -> Result<Self> {
        let engine = &context.engine;
        let report = engine.report(run).await?;
        let (events, _) = engine.history(run.id(), 0).await?;
        let plan_edits = engine.plan_edits(run.id()).await;
        let plan_edits = plan_edits.inspect_err(|error| context.console.warn(error)).ok();

        let mut timeline = timeline::of(&events, &report);
        let busy_seconds = timeline::lay_out(&mut timeline);
        let mut fields: Map<_, _> = serde_json::to_value(&report)
            .and_then(serde_json::from_value)
            .map_err(Failure::failed)?;
        fields.retain(|name, _| name != "tasks");
        let Report { plan, worktree, tasks, created_at, updated_at, finished_at, .. } = report;
        Ok(Self {
            run: fields,
            subject: plan.map(|plan| plan.strip_prefix(&worktree).unwrap_or(&plan).to_string()),
            seconds: timeline::seconds_between(created_at, finished_at.unwrap_or(updated_at)),
            busy_seconds,
            tasks: tasks.into_iter().map(|task| Task::of(task, &timeline)).collect(),
            jobs: Job::all(&timeline),
            plan_edits,
            timeline,
        })
    }
}

impl Task {
    fn of(mut report: TaskReport, timeline: &[Span]) -> Self {
        let (mut effort, mut rejections) = (Effort::default(), Vec::new());
        let mut checks: Vec<TaskCheck> = Vec::new();
        let own = |span: &&Span| span.task == Some(report.number) && span.wave == report.wave;
        for span in timeline.iter().filter(own) {
            effort.add(span);
            rejections.extend(span.rejection.clone());
            if let Purpose::Check { command } = &span.purpose {
                checks.retain(|earlier| earlier.command != *command);
                checks.push(TaskCheck { command: command.clone(), state: span.state });
            }
        }
        // The record has the sum of the known parts, which must not pass for the whole.
        report.cost = effort.spending.cost().filter(|_| effort.spending.launches > 0);
        Self { report, effort, checks, rejections }
    }
}

impl Job {
    fn all(timeline: &[Span]) -> Vec<Self> {
        let mut jobs: Vec<Self> = Vec::new();
        for span in timeline {
            let Purpose::Agent { role, stage, agent, .. } = &span.purpose else { continue };
            let name = match role {
                Role::Reviewer | Role::Judge => format!("{stage} {role}"),
                _ => role.to_string(),
            };
            let known = jobs.iter().position(|job| job.name == name && job.agent == *agent);
            let index = known.unwrap_or_else(|| {
                jobs.push(Self { name, agent: agent.clone(), effort: Effort::default() });
                jobs.len() - 1
            });
            jobs[index].effort.add(span);
        }
        jobs
    }
}

impl Effort {
    fn add(&mut self, span: &Span) {
        self.seconds += span.seconds.unwrap_or_default();
        if span.is_charged {
            let &Span { input_tokens, output_tokens, cost, .. } = span;
            self.spending.count(Usage { input_tokens, output_tokens, cost });
        }
    }
}
