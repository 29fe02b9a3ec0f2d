//! Plans at and past the limits, and text on which Markdown parsers are known to fail.

use plan_exec_core::plan::{MAX_BYTES, MAX_NESTING, MAX_TASKS, Plan};

use crate::{diagnose, one_task, plan};

#[test]
fn a_plan_may_have_two_mebibytes_and_no_more() {
    let mut source = one_task("- [ ] a\n");
    source += &"a".repeat(MAX_BYTES - source.len());
    assert_eq!(diagnose(&source), "");
    insta::assert_snapshot!(diagnose(&(source + "a")), @"error: line 1: the plan is larger than 2 MiB; split it, or move its long listings to files");
}

#[test]
fn a_plan_may_have_a_thousand_tasks_and_no_more() {
    let tasks =
        |count| (1..=count).map(|n| format!("### Task {n}: T\n- [ ] a\n")).collect::<String>();
    assert_eq!(plan(&tasks(MAX_TASKS)).tasks().len(), MAX_TASKS);
    insta::assert_snapshot!(diagnose(&tasks(MAX_TASKS + 1)), @"error: line 2001: the plan has more than 1000 tasks; split it into several plans");
}

#[test]
fn lists_may_nest_thirty_two_deep_and_no_more() {
    let stairs =
        |depth| one_task(&(0..depth).map(|n| "  ".repeat(n) + "- [ ] a\n").collect::<String>());
    assert_eq!(plan(&stairs(MAX_NESTING)).tasks()[0].items.len(), MAX_NESTING);
    insta::assert_snapshot!(diagnose(&stairs(MAX_NESTING + 1)), @"error: line 34: lists and quotes nest more than 32 deep here; flatten them");
}

#[test]
fn nesting_on_one_line_is_refused_before_it_can_exhaust_the_stack() {
    for line in [">".repeat(100_000), "- ".repeat(100_000) + "a", "> 1. ".repeat(100_000)] {
        assert!(diagnose(&one_task(&line)).contains("line 2: lists and quotes nest more than 32"));
    }
}

#[test]
fn a_long_rule_is_not_deep_nesting() {
    assert_eq!(diagnose(&one_task(&format!("- [ ] a\n\n{}", "* ".repeat(100)))), "");
}

#[test]
fn one_huge_item_keeps_all_its_boxes_and_its_script() {
    let nested = "  - a group\n\n    - [ ] inner\n\n".repeat(2_000);
    let plan = plan(&one_task(&format!("- [ ] outer\n{nested}  ```sh\n  ls\n  ```")));
    let items = &plan.tasks()[0].items;
    assert_eq!((items.len(), plan.warnings().len()), (2_001, 0));
    assert_eq!(items[0].script.as_deref(), Some("ls\n"));
}

#[test]
fn the_inputs_on_which_the_markdown_crate_panics_are_merely_invalid() {
    for source in ["a\n---\n---\nb\n---\n", "1. ~~~\n- a", "1. <!--\n- a", "1. <div>\n- a"] {
        assert!(Plan::parse(source).is_err(), "{source}");
    }
}
