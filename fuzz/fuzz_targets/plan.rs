//! Any text is a plan that can be ticked, or has a fault that points into it.

#![no_main]

use libfuzzer_sys::fuzz_target;
use plan_exec_core::plan::{EditRules, Plan, TaskNumber};

fuzz_target!(|text: &str| {
    // What follows a form feed is the plan as a worker left it.
    let (text, edited) = text.split_once('\x0c').unwrap_or((text, text));
    let parsed = Plan::parse(text);
    let diagnostics = parsed.as_ref().map_or_else(|invalid| invalid.diagnostics(), Plan::warnings);
    for diagnostic in diagnostics {
        assert!(text.get(diagnostic.span.clone()).is_some(), "{diagnostic:?} points outside");
    }
    if let Ok(plan) = parsed {
        ticking_changes_one_byte(&plan);
        a_worker_settles_only_its_own_task(&plan, edited);
    }
});

fn ticking_changes_one_byte(plan: &Plan) {
    let items = plan.tasks().iter().flat_map(|task| &task.items);
    for item in items.filter(|item| !item.checked).take(4) {
        let (ticked, mut expected) = (plan.ticked(item), plan.source().as_bytes().to_vec());
        expected[item.tick_offset()] = b'x';
        assert_eq!(ticked.source().as_bytes(), expected);
        assert_eq!(plan.difference(&ticked), "");
        assert_eq!(Plan::parse(ticked.source()), Ok(ticked), "a tick changed the reading");
    }
}

fn a_worker_settles_only_its_own_task(plan: &Plan, edited: &str) {
    let rules = EditRules { task: Some(TaskNumber::FIRST), strict: false, scripts_frozen: false };
    let edit = match plan.compare(edited, rules) {
        Ok(edit) => edit,
        Err(tampering) => return assert_ne!(edited, plan.source(), "{tampering:?}"),
    };
    let others = |plan: &Plan| -> Vec<Vec<bool>> {
        let tasks = plan.tasks().iter().skip(1);
        tasks.map(|task| task.items.iter().map(|item| item.checked).collect()).collect()
    };
    assert_eq!(others(&edit.plan), others(plan));
    assert_eq!(edit.plan.checks().len(), plan.checks().len());
    assert_eq!(Plan::parse(edit.plan.source()), Ok(edit.plan));
}
