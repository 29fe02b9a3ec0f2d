//! Plans whose tasks have headings, though not valid ones.

use insta::assert_snapshot;
use plan_exec_core::plan::import;

use super::{imported, story, tasks};

#[test]
fn a_valid_plan_comes_back_as_it_is() {
    let source = "\u{feff}- [~] a legend\r\n### task 1：Greet\r\n* [X] Say hello";
    let result = import(source).unwrap();
    assert_eq!((result.plan.source(), result.changes), (source, Vec::new()));
}

#[test]
fn odd_numbers_are_put_in_order_and_the_old_labels_kept() {
    assert_snapshot!(story(
        "### Task 0: Reproduce\n- [x] a\n### Task 2: Mend\n- [ ] b\n#### Task 2b: Tidy\n- [ ] c\n\
         ### Iteration 4 - Measure\n- [ ] d\n### ✅ **Task N-1: Verify**\n- [x] e\n\
         ###Task 6:\n- [ ] Write it up\n"
    ));
}

#[test]
fn a_wave_gets_a_box_for_each_task_and_its_criteria_stay_outside() {
    assert_snapshot!(story(
        "# Wave 2: Export\n\n## Task A — Write rows\n**File:** `csv.rs`\n\n### Details\nQuote commas.\n\n\
         ## Task B — Add the flag\n\n    export --csv\n\nPrint to standard output.\n\n\
         ## Success Criteria\n- [ ] A spreadsheet opens the file\n"
    ));
}

#[test]
fn criteria_at_the_level_of_the_tasks_are_kept_out_of_the_last_one() {
    assert_snapshot!(story(
        "### Task 0: Export\nWrite rows.\n\n### Success Criteria\n- [ ] It opens\n"
    ));
}

#[test]
fn tasks_that_follow_the_checks_directly_are_all_work_with_the_boxes_beside_them() {
    assert_snapshot!(tasks(
        "## Validation Commands\n- `make`\n### Task 1: Think\nText\n### Task 2: Build\n- [ ] 1. a\n\
         ### Last touches\n- [ ] 2. b\n## Release\n- [ ] Tell people\n"
    ));
}

#[test]
fn a_task_that_is_marked_done_is_not_reopened() {
    assert_snapshot!(tasks(
        "- [x] Task 5: Ticked in the index\n- [ ] Task 6: Open in the index\n\n\
         ## Task 1: Signed ✅\n## Task 2: Worded (done)\n## Task 3: Stated\n**Status:** Complete\n\
         ## ~~Task 4: Struck~~\n## Task 5: Ticked in the index\n## Task 6: Complete the form\n\
         ## Task 7: Parser NOT DONE\n## Phase 9 - COMPLETE\n### Task 8: In a finished phase\n"
    ));
}

#[test]
fn the_open_boxes_of_a_struck_out_task_are_left_to_a_person() {
    let plan = imported("### ~~Task 1: Port it~~\n- [ ] Rewrite\n  all of it\n- [x] Ask").plan;
    let item = &plan.tasks()[0].items[0];
    assert_eq!(item.text, "Rewrite all of it");
    assert_eq!(item.manual_reason(), Some("its task is struck out"));
}

#[test]
fn headings_that_describe_or_group_tasks_begin_none() {
    assert_snapshot!(story(
        "## Design\n### Task 1: Why a queue\nIt is fair.\n## Steps\n### Task 1: Queue\n\
         #### Task 1.1: Push\n- [ ] a\n#### Task 1.2: Pop\n- [ ] b\n### Task 2: Drain\n- [ ] c\n\
         ### Task 7 of the roadmap\n## Log\n### Task 2 notes\nSlow.\n"
    ));
}

#[test]
fn a_phase_after_the_last_task_is_work_and_a_review_is_not() {
    assert_snapshot!(tasks(
        "## Before you start\n- [ ] Have a token\n## Task 1: Build\n- [ ] a\n\
         ## Phase 2: Ship\n- [ ] b\n## Self-Review\n- [ ] Nothing is missing\n"
    ));
}

#[test]
fn a_document_about_one_task_keeps_its_parts() {
    assert_snapshot!(story(
        "# Task 4: Retry\n## Goal\nTry twice.\n## Acceptance Criteria\n- [ ] It does\n"
    ));
}

#[test]
fn tasks_may_be_labelled_in_other_ways() {
    let cases = [
        "### T1.1: Read\nText\n### T1.2: Write\nText",
        "## 任务 1：读取\n- [ ] a\n## 任务 2：写入\n文字",
        "**Task 1: Read**\n\nText\n\n**Task 2: Write**\n- [ ] b",
        "## Design\n### 1. Why\nText\n## Step 1: Read\nText\n## Step 2: Write\nText",
        "## Tasks\n1. **Read**\n   - in chunks\n2. **Write**\n   - at once",
        "## Changes\n### Reader\nText\n### Writer\nText\n## Risks\nNone",
        "<tasks>\n<task id=\"a\">\n  <name>Task 1: Read</name>\n</task>\n<task>\n<title>Write</title>\n</task>",
    ];
    assert_snapshot!(cases.map(|case| format!("{case:?}\n{}", tasks(case))).join("\n"));
}

#[test]
fn dependencies_follow_their_tasks_and_count_only_where_certain() {
    assert_snapshot!(story(
        "### Task 0: A\nDepends on: none\n- [ ] a\n### Task 1: B\n**Depends on:** Task 0\n- [ ] b\n\
         ### Task 1b: C\n- Depends on: Tasks 0-1\n- [ ] c\n### Task 2: D\nDepends on: 3\n- [ ] d\n\
         ### Task 3: E\nDepends on: Task 1 and the schema\n- [ ] e\n"
    ));
}

#[test]
fn the_dependency_of_one_item_is_not_taken_for_its_tasks() {
    assert_snapshot!(tasks("## 1. A\n- [ ] a\n## 2. B\n- [ ] b\n  - Depends on: none\n- [ ] c\n"), @"
    task 1: A
      [ ] a
    task 2: B
      [ ] b
      [ ] c
    ");
}

#[test]
fn line_endings_and_a_byte_order_mark_are_kept() {
    let source = "## Task 1: A\nText\n## Phase 2\n- [ ] b";
    let plain = imported(source).plan;
    for ending in ["\r\n", "\r"] {
        let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', ending));
        assert_eq!(imported(&saved(source)).plan.source(), saved(plain.source()));
    }
}

#[test]
fn a_change_that_quotes_a_heading_is_one_plain_line() {
    let changes = imported("## Task \t2: A\n- [ ] a\n").changes;
    assert_eq!(changes[0].what, "renumbered Task 2 as task 1");
}
