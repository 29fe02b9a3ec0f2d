//! The plan format, through the public API.

#![cfg(test)]

mod adoption;
mod diagnostics;
mod edits;
mod format;
mod import;
mod limits;
mod manual_steps;
mod properties;

use std::fmt::Write as _;

use plan_exec_core::plan::{Dependencies, EditRules, Item, Plan, TaskNumber};

fn plan(source: &str) -> Plan {
    Plan::parse(source).unwrap_or_else(|invalid| panic!("{invalid}\n{source}"))
}

/// A plan of one task with this `body`, which starts on line 2.
fn one_task(body: &str) -> String {
    format!("### Task 1: Work\n{body}\n")
}

/// The default rules for the worker on `task`.
fn worker(task: u32) -> EditRules {
    EditRules { task: TaskNumber::new(task), strict: false, scripts_frozen: false }
}

/// All that a plan means, without its positions.
fn meaning(plan: &Plan) -> String {
    fn list(text: &mut String, items: &[Item]) {
        for item in items {
            let script = item.script.as_ref().map(|script| format!(" runs {script:?}"));
            let mark = if item.checked { 'x' } else { ' ' };
            writeln!(text, "  [{mark}] {}{}", item.text, script.unwrap_or_default()).unwrap();
        }
    }
    let mut text = plan.title().map_or_default(|title| format!("title: {title}\n"));
    for task in plan.tasks() {
        write!(text, "task {}: {}", task.number, task.title).unwrap();
        if let Dependencies::Only(tasks) = &task.depends_on {
            write!(text, ", after {:?}", Vec::from_iter(tasks.iter().map(|n| n.get()))).unwrap();
        }
        text.extend(task.profile.iter().map(|profile| format!(", profile {profile}")));
        text += if task.checks_deferred { ", checks deferred\n" } else { "\n" };
        list(&mut text, &task.items);
    }
    text.extend(plan.checks().iter().map(|check| format!("check: {check:?}\n")));
    if !plan.outside().is_empty() {
        text += "outside\n";
        list(&mut text, plan.outside());
    }
    text
}

/// The meaning of a source that must give no warning.
fn read(source: &str) -> String {
    let plan = plan(source);
    assert_eq!(plan.warnings(), [], "{source}");
    meaning(&plan)
}

/// The diagnostics of `source`, one to a line.
fn diagnose(source: &str) -> String {
    let diagnostics = match Plan::parse(source) {
        Ok(plan) => plan.warnings().to_vec(),
        Err(invalid) => invalid.diagnostics().to_vec(),
    };
    let importable = |yes| if yes { " [importable]" } else { "" };
    diagnostics
        .iter()
        .map(|d| format!("{}: {d}{}\n", d.severity, importable(d.importable)))
        .collect()
}
