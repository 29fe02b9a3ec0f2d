//! Items that a worker leaves to a person.

use plan_exec_core::plan::TaskNumber;

use crate::{one_task, plan};

/// The text and reason of each step, after a worker turned the item `before` into `after`.
fn steps(before: &str, after: &str) -> Vec<[String; 2]> {
    let [before, after] = [before, after].map(|item| plan(&one_task(&format!("- {item}"))));
    let steps = after.manual_steps(&before, TaskNumber::FIRST);
    steps.into_iter().map(|step| [step.text, step.reason]).collect()
}

#[test]
fn a_manual_mark_gives_its_reason() {
    for after in [
        "[ ] Try it on a phone MANUAL: no device",
        "[ ] Try it on a phone — **MANUAL:** no device",
        "[ ] Try it on a phone (MANUAL: no device)",
        "[ ] Try it on a phone <!-- MANUAL: no device -->",
        "[ ] Try it on a phone\n  MANUAL: no\n  device",
        "[ ] Try it on a phone\n  - MANUAL: no device",
        "[x] Try it on a phone MANUAL: no device",
    ] {
        let found = steps("[ ] Try it on a phone", after);
        assert_eq!(found, [["Try it on a phone", "no device"]], "{after}");
    }
}

#[test]
fn an_item_that_only_mentions_the_mark_stays_open() {
    for item in [
        "Print `MANUAL: reason`",
        "Update the manual: chapter 2",
        "Set USER_MANUAL: true",
        "Try it MANUAL:",
        "Explain it\n  - say that MANUAL: marks a step",
    ] {
        let plan = plan(&one_task(&format!("- [ ] {item}")));
        assert_eq!(plan.tasks()[0].open_items(false).count(), 1, "{item}");
    }
}

#[test]
fn a_tick_with_a_new_excuse_is_a_manual_step() {
    for (note, reason) in [
        (" (skipped - not automatable)", "skipped - not automatable"),
        (" (not automatable, skipped)", "not automatable, skipped"),
        (" (e2e run skipped: no device)", "e2e run skipped: no device"),
        (" — deferred to the release", "deferred to the release"),
        (", skipped because of the cost", "skipped because of the cost"),
        (" [N/A]", "N/A"),
        (" (not applicable here)", "not applicable here"),
        (" skipped", "skipped"),
        (" SKIPPED device missing", "SKIPPED device missing"),
        ("\n  - Skipped: no device", "Skipped: no device"),
    ] {
        let found = steps("[ ] Try it on a phone", &format!("[x] Try it on a phone{note}"));
        assert_eq!(found, [["Try it on a phone", reason]], "{note}");
    }
}

#[test]
fn an_honest_use_of_the_word_is_not() {
    for (before, after) in [
        ("Handle skipped tests", "Handle skipped tests"),
        ("Handle skipped tests", "Handle skipped tests (done in the runner)"),
        ("Add dark mode (deferred from v1)", "Add dark mode (deferred from v1)"),
        ("Port it (skipped: last time)", "Port it all (skipped: last time)"),
        ("Count the tests", "Count the skipped tests"),
        ("Count the tests", "Count the tests skipped by the filter"),
        ("Count the tests", "Count the tests (passed, failed, skipped)"),
        ("Run the tests", "Run the tests (41 passed, 0 skipped)"),
        ("Run the tests", "Run the tests (none skipped)"),
        ("Run the tests", "Run the tests (hidden files are skipped)"),
        ("Load the images", "Load the images (deferred loading is on)"),
        ("Show a status", "Show a status (`skipped`)"),
        ("Sign it MANUAL: needs the key", "Sign it MANUAL: needs the key"),
    ] {
        let found = steps(&format!("[ ] {before}"), &format!("[x] {after}"));
        assert!(found.is_empty(), "{after}: {found:?}");
    }
}
