//! Importing the plans of other tools.

mod fences;
mod headings;
mod lists;
mod properties;
mod refusals;

use std::fmt::Write as _;

use plan_exec_core::plan::{Imported, import};
use similar::{ChangeTag, TextDiff};

use crate::meaning;

/// The import of `source`, which must give a plan that a second import leaves alone.
fn imported(source: &str) -> Imported {
    let first = import(source).unwrap_or_else(|refusal| panic!("{refusal}\n{source}"));
    let again = import(first.plan.source()).unwrap();
    assert_eq!((&again.plan, again.changes), (&first.plan, Vec::new()));
    first
}

/// What `source` means once it is imported.
fn tasks(source: &str) -> String {
    meaning(&imported(source).plan)
}

/// The edit of `source` line by line, what is said of it, and what the result means.
fn story(source: &str) -> String {
    let Imported { plan, changes } = imported(source);
    let mut text = String::new();
    for line in TextDiff::from_lines(source, plan.source()).iter_all_changes() {
        let sign = if line.tag() == ChangeTag::Equal { '|'.into() } else { line.tag().to_string() };
        writeln!(text, "{}", format!("{sign} {line}").trim_end()).unwrap();
    }
    let changes: String = changes.iter().map(|change| format!("{change}\n")).collect();
    format!("{text}\n{changes}\n{}", meaning(&plan))
}

/// `count` open boxes.
fn boxes(count: usize) -> String {
    (1..=count).map(|number| format!("- [ ] Item {number}\n")).collect()
}

/// The title of each task and the number of its items.
fn sizes(source: &str) -> String {
    let plan = imported(source).plan;
    plan.tasks().iter().map(|task| format!("{}: {}\n", task.title, task.items.len())).collect()
}
