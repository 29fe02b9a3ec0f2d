//! An import gives a valid plan, loses no box or tick, and leaves a valid plan alone.

#![no_main]

use libfuzzer_sys::fuzz_target;
use plan_exec_core::plan::{Imported, Item, Plan, Task, import};

fuzz_target!(|text: &str| {
    let Imported { plan, changes } = match import(text) {
        Ok(imported) => imported,
        Err(refusal) => {
            assert!(Plan::parse(text).is_err(), "a valid plan was refused: {refusal}");
            for fault in refusal.diagnostics() {
                assert!(text.get(fault.span.clone()).is_some(), "{fault:?} points outside");
            }
            return;
        }
    };
    assert_eq!(Plan::parse(plan.source()).as_ref(), Ok(&plan));
    assert_eq!(changes.is_empty(), plan.source() == text, "{changes:?}");
    assert!(changes.iter().all(|change| !change.what.contains(char::is_control)), "{changes:?}");
    if let Err(before) = Plan::parse(text) {
        // What a fence inside a fence holds is an example, and lengthening the outer one says so.
        if changes.iter().any(|change| change.what.starts_with("lengthened")) {
            return;
        }
        for checked in [false, true] {
            let had = boxes(before.tasks(), before.outside(), checked);
            assert!(boxes(plan.tasks(), plan.outside(), checked) >= had, "{}", plan.source());
        }
    } else {
        assert_eq!(plan.source(), text);
    }
});

fn boxes(tasks: &[Task], outside: &[Item], checked: bool) -> usize {
    let items = tasks.iter().flat_map(|task| &task.items).chain(outside);
    items.filter(|item| item.checked == checked).count()
}
