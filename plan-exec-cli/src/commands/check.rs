//! `plan-exec check`.

use camino::Utf8PathBuf;
use plan_exec_core::Refusal;
use plan_exec_core::plan::{Diagnostic, Item, Plan, Severity, Task};
use plan_exec_core::run::CheckSource;
use plan_exec_core::text::count;
use serde_json::{Value, json};

use crate::console::{GOOD, PLAIN, Text};
use crate::context::Context;
use crate::exit::{Exit, Failure, Result};
use crate::settings::Settings;
use crate::view;

#[derive(Debug, clap::Args)]
pub(crate) struct Check {
    /// The plan
    plan: Utf8PathBuf,
    /// Treat warnings as errors
    #[arg(long)]
    strict: bool,
}

impl Check {
    pub(super) async fn execute(self, context: &Context) -> Result<Exit> {
        if context.config.is_some() {
            Settings::load(context, &self.plan).await?;
        }
        if self.plan.is_dir() {
            let cure = "to check a set, name each of its waves in turn";
            return Err(unread(Refusal::UnusableFile {
                path: self.plan,
                why: format!("it is a directory; {cure}"),
            }));
        }
        let plan = context.engine.read_plan(&self.plan).await.map_err(unread)?;
        Ok(self.judge(context, &plan).await)
    }

    async fn judge(&self, context: &Context, plan: &Plan) -> Exit {
        let (console, mut diagnostics) = (&context.console, plan.warnings().to_vec());
        if self.strict {
            diagnostics.iter_mut().for_each(|warning| warning.severity = Severity::Error);
        }
        let is_refused = self.strict && !diagnostics.is_empty();
        let project_checks = self.project_checks(context, plan).await;
        let mut reading = reading(plan.tasks(), plan.checks(), plan.outside(), &diagnostics);
        reading["project_checks"] = json!(project_checks);
        console.note(&view::diagnostics(&self.plan, plan.source(), &diagnostics));
        console.result(&reading, || match is_refused {
            true => Text::default(),
            false => self.render(plan, &project_checks),
        });
        if is_refused { Exit::Refused } else { Exit::Done }
    }

    /// The checks that a run would add to the plan's own.
    async fn project_checks(&self, context: &Context, plan: &Plan) -> Vec<String> {
        let settings = Settings::load(context, &self.plan).await;
        let settings = settings.inspect_err(|failure| context.console.warn(failure.message()));
        let Settings { config, root, .. } = settings.unwrap_or_default();
        let root = root.unwrap_or_else(|| self.plan.with_file_name(""));
        let checks = context.engine.checks_for(&root, plan, &config).await.into_iter();
        checks.filter(|check| check.source != CheckSource::Plan).map(|it| it.command).collect()
    }

    fn render(&self, plan: &Plan, project_checks: &[String]) -> Text {
        let mut text = Text::default();
        let tasks = count(plan.tasks().len(), "task");
        text.push(GOOD, "valid").line(PLAIN, format!("  {}, {tasks}", self.plan));
        text.gap().append(view::outline(plan)).gap();
        let added = project_checks.iter().map(|check| format!("{check}  (from the project)"));
        let mut checks: Vec<_> = plan.checks().iter().cloned().chain(added).collect();
        if checks.is_empty() {
            checks.push("none, so the result will be unchecked".to_owned());
        }
        view::field(&mut text, "Checks", checks);
        let outside = plan.outside().iter();
        let outside =
            outside.map(|item| format!("line {}: {}", item.line, view::short(&item.text)));
        view::field(&mut text, "Outside", view::capped(outside));
        text
    }
}

/// A script gets the same shape whatever is wrong.
fn unread(refusal: Refusal) -> Failure {
    let reading = match &refusal {
        Refusal::InvalidPlan { faults, .. } => {
            reading(faults.tasks(), faults.checks(), faults.outside(), faults.diagnostics())
        }
        other => {
            let mut reading = reading(&[], &[], &[], &[]);
            let message = other.to_string();
            reading["diagnostics"] =
                json!([{ "severity": Severity::Error, "line": 1, "message": message }]);
            reading
        }
    };
    Failure::from(refusal).with(reading)
}

fn reading(tasks: &[Task], checks: &[String], outside: &[Item], faults: &[Diagnostic]) -> Value {
    let items = |items: &[Item]| -> Vec<Value> {
        let item = |it: &Item| json!({ "text": it.text, "checked": it.checked, "line": it.line });
        items.iter().map(item).collect()
    };
    let tasks = tasks.iter().map(|task| {
        let Task { number, title, line, .. } = task;
        json!({ "number": number, "title": title, "line": line, "items": items(&task.items) })
    });
    json!({
        "tasks": tasks.collect::<Vec<_>>(),
        "checks": checks,
        "outside": items(outside),
        "diagnostics": faults,
    })
}
