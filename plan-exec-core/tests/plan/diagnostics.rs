//! What is refused or warned of, and how it is put.

use insta::assert_snapshot;
use plan_exec_core::plan::Plan;

use crate::{diagnose, one_task};

/// Each case after a valid first task, so starting on line 4, with its diagnostics.
fn after_a_task(cases: &[&str]) -> String {
    let report = |case: &&str| {
        let diagnostics = diagnose(&one_task(&format!("- [ ] a\n\n{case}")));
        assert_ne!(diagnostics, "", "{case}");
        format!("{case:?}\n{diagnostics}\n")
    };
    cases.iter().map(report).collect()
}

#[test]
fn a_plan_needs_a_task_of_level_three_numbered_one_with_a_box() {
    assert_snapshot!(diagnose(""), @"error: line 1: the plan has no task; add a `### Task 1: Title` heading with `- [ ]` items under it");
    assert_snapshot!(diagnose("## Phase 1\n- [ ] a"), @"error: line 1: the plan has no task; add a `### Task 1: Title` heading with `- [ ]` items under it [importable]");
    assert_snapshot!(diagnose("## Task 1: Shallow\n- [ ] a"), @"error: line 1: a task heading has level 3, and this has 2; write `### Task 1: Title` [importable]");
    assert_snapshot!(diagnose("### Task 2: Late\n- [ ] a"), @"error: line 1: expected task 1, found task 2; number the tasks from 1, in order, with no gap or repeat [importable]");
    assert_snapshot!(diagnose("### Task 1: Vague\nDo it."), @"error: line 1: this task has no checkbox; add at least one `- [ ]` item under it [importable]");
}

#[test]
fn all_faults_come_at_once_with_what_could_be_read() {
    let source = "- [ ] early\n## Validation Commands\n- `make`\n\
                  ### Task 1: A\n### Task 3: B\n- [ ] b\n  - [~] c\n### Task 4:\n- [ ] d\n";
    let invalid = Plan::parse(source).unwrap_err();
    let spans: Vec<_> = invalid.errors().map(|error| &source[error.span.clone()]).collect();
    assert_eq!(spans, ["### Task 1: A", "### Task 3: B", "- [~] c", "### Task 4:"]);
    assert_eq!((invalid.tasks().len(), invalid.outside().len()), (3, 1));
    assert_eq!(invalid.checks(), ["make"]);
    assert_snapshot!(invalid, @"line 4: this task has no checkbox; add at least one `- [ ]` item under it (and 3 more)");
}

#[test]
fn a_heading_that_looks_like_a_task_never_merges_into_the_one_before() {
    let cases = [
        "### Task 1: Again",
        "### Task 0: Zero",
        "### Task 1b: Letter",
        "### Task 1.5: Fraction",
        "### Task N-1: Template",
        "### Task B — Lettered",
        "### Task two: Spelled",
        "### Task 99999999999: Huge",
        "### Task: Unnumbered",
        "### Tasks 2-3: Several",
        "### Task 2 - Dash",
        "### Task 2 Nothing",
        "### ~~Task 2: Struck~~",
        "## Task 2: Shallow",
        "#### Task 2: Deep",
        "Task 2: Underlined\n---",
        "###Task 2: Glued",
        "> ### Task 2: Quoted",
        "**Task 2: Bold**",
    ]
    .map(|heading| format!("{heading}\n- [ ] b"));
    assert_snapshot!(after_a_task(&cases.each_ref().map(String::as_str)));
}

#[test]
fn a_mistyped_box_is_refused() {
    let expected = diagnose(&one_task("- [ ] a\n- [] b"));
    assert_snapshot!(expected, @"error: line 3: this is not a checkbox; write `[ ]` or `[x]`, with a plain space inside the first and after both [importable]");
    for typo in [
        "- []",
        "-[] b",
        "- [  ] b",
        "- [ x] b",
        "- [x ] b",
        "- [~] b",
        "1. [-] b",
        "- [✔️] b",
        "- [х] b",
        "- [\u{a0}] b",
        "- [\t] b",
        "- ［ ］ b",
        "- ☐ b",
        "- \\[ \\] b",
        "- **[ ] b**",
        "- [ ](b)",
        "  - [?] b",
    ] {
        let found = diagnose(&one_task(&format!("- [ ] a\n{typo}")));
        // Nothing can supply the missing text of a box.
        let suffix = if typo == "- []" { "" } else { " [importable]" };
        assert_eq!(found, expected.replace(" [importable]", suffix), "{typo}");
    }
}

#[test]
fn a_box_that_is_not_read_is_named() {
    assert_snapshot!(after_a_task(&[
        "- [ ]",
        "[ ] no bullet",
        "- [ ] a sentence that wraps before\n  [ ] and goes on",
        "        - [ ] indented as code",
        "\u{1b}[32m- [ ] pasted from a terminal",
        "| [ ] | in a table |",
        "#### [ ] in a heading",
        "- ~~[ ] struck out~~",
        "<!-- note --> - [ ] after a comment",
        "<details>- [ ] after a tag",
        "## Later\n- [] mistyped, but outside the tasks",
    ]));
}

#[test]
fn work_in_front_matter_is_named() {
    assert_snapshot!(diagnose(&format!("---\ntodo:\n- [ ] b\n---\n{}", one_task("- [ ] a"))), @"warning: line 3: this is inside the front matter, so it is not read; if it is work, move it below line 4");
}

#[test]
fn a_fence_or_comment_that_may_swallow_or_expose_work_is_refused() {
    assert_snapshot!(after_a_task(&[
        "```md\n```sh\nls\n```\n```\n- [ ] swallowed\n```sh\nls\n```",
        "```md\n```sh\nls\n```\n- [ ] exposed\n```",
        "```sh\nls\n- [ ] swallowed\n```sh\nls\n```",
        "```\nls\n- [ ] swallowed\n```\nls\n```",
        "```sh\nls\n### Task 2: Swallowed",
        "  ```\n  ls\n- [ ] swallowed\n  ```",
        "```sh\n- [ ] swallowed\n```sh\nls\n```\nand\n```sh\nls\n```",
        "  ```\n  ls\n```\n```\n- [ ] in doubt\n```",
        "```\nnothing of note",
        "<!-- note\n- [ ] swallowed",
        "<!-- note\n- [ ] swallowed\n<!-- another -->",
    ]));
}

#[test]
fn a_setting_that_cannot_hold_is_refused_and_prose_is_named() {
    assert_snapshot!(after_a_task(&[
        "Depends on: 1",
        "Depends on: 0",
        "Depends on: 1-4000000000",
        "Depends on: the parser",
        "Profile: a\nProfile: b",
        "Profile: the fast one",
        "Checks: deferred",
        "Checks: defered",
    ]));
}

#[test]
fn validation_commands_that_yield_no_check_are_named() {
    assert_snapshot!(after_a_task(&[
        "## Validation Commands\nmake test",
        "## Validation Commands\n```sh\n# to do\n```",
        "### Validation Commands\n- `make test`",
        "## Validation Commands\n- `make a`\n## Validation Commands\n- `make b`",
    ]));
}
