//! What cannot be imported, and the limits.

use insta::assert_snapshot;
use plan_exec_core::plan::{MAX_BYTES, MAX_TASKS, NotImportable, Plan, import};

use super::imported;

#[test]
fn a_text_without_work_is_refused() {
    for source in
        ["", "# Design\n## 1. Why\nBecause.", "## Future work\n- [ ] a", "```\n- [ ] a\n```"]
    {
        assert_eq!(import(source), Err(NotImportable::NoWork), "{source}");
    }
    assert_snapshot!(NotImportable::NoWork, @"the text holds no work; add a `### Task 1: Title` heading, or a list of `- [ ]` items");
}

#[test]
fn what_only_the_author_can_cure_is_named_by_its_line_in_the_source() {
    let source = "## Task 1: A\nText\n## Task 2: B\n- [ ]\n\n<!-- draft\n- [ ] hidden\n";
    let refusal = import(source).unwrap_err();
    let faults =
        refusal.diagnostics().iter().map(|it| format!("{:?} {it}\n", &source[it.span.clone()]));
    assert_snapshot!(faults.collect::<String>(), @r#"
    "- [ ]" line 4: this box has no text; say what is to be done, or delete the line
    "<!-- draft" line 6: this comment is never closed, which hides line 7; add the missing -->
    "#);
    assert!(Plan::parse(source).unwrap_err().diagnostics().iter().all(|it| !it.importable));
}

#[test]
fn a_text_past_a_limit_is_refused_and_so_is_one_that_would_grow_past_it() {
    assert_snapshot!(import(&"a".repeat(MAX_BYTES + 1)).unwrap_err(), @"line 1: the plan is larger than 2 MiB; split it, or move its long listings to files");
    let phases = |count| "## Phase 1\n- [ ] a\n".repeat(count);
    assert_eq!(imported(&phases(MAX_TASKS)).plan.tasks().len(), MAX_TASKS);
    assert_snapshot!(import(&phases(MAX_TASKS + 1)).unwrap_err(), @"line 2002: once imported, the plan has more than 1000 tasks; split it into several plans");
}
