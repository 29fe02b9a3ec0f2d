//! Plans that are lists of boxes.

use insta::assert_snapshot;

use super::{boxes, imported, sizes, story, tasks};
use crate::diagnose;

#[test]
fn each_phase_is_one_task_and_only_lines_are_added() {
    assert_snapshot!(story(
        "---\ndescription: tasks\n---\n# Tasks: Search\n\n## Phase 1: Setup\n\n- [X] T001 Add the crate\n\n\
         ## Phase 2: Foundational\n\nNothing is needed.\n\n## Phase 3: User Story 1 - Find\n\n\
         **Goal**: find a word\n\n### Tests for User Story 1\n\n- [ ] T002 [P] [US1] Test a miss\n\n\
         ### Implementation for User Story 1\n\n- [ ] T003 [US1] Index (depends on T001)\n\n\
         ## Validation Checklist\n\n- [ ] Every story has tasks\n"
    ));
}

#[test]
fn a_numbered_item_is_one_task_with_its_subtasks_indented_or_not() {
    assert_snapshot!(story(
        "# Implementation Plan\n\n- [x] 1. Scaffold\n  - Make the folders\n\n\
         - [ ] 2. Store\n- [ ] 2.1 Save\n  - _Requirements: 1.1_\n- [ ]* 2.2 Fuzz it\n\n\
         - [-] 3. Serve\n  - [~] 3.1 Listen\n  - [-] 3.2 Stream (skipped)\n"
    ));
}

#[test]
fn a_numbered_section_is_work_whatever_it_is_called() {
    assert_snapshot!(tasks(
        "## 1. Dependencies\n- [ ] Pin them\n## 2. Legend\n- [ ] Draw it\n\
         ## 3. Manual testing\n- [ ] 3.1 Hover\n## 4. Verify acceptance criteria\n- [ ] All pass\n\
         ## Update the release notes\n- [ ] Name it\n## Future work\n- [ ] Zoom\n"
    ));
}

#[test]
fn small_items_share_a_task_even_if_they_are_numbered() {
    assert_snapshot!(sizes("# Chores\n- [ ] 1. Sweep\n- [ ] 2. Dust\n- [ ] 3. Mop\n"), @"Chores: 3");
    assert_snapshot!(sizes("- [ ] Sweep\n- [ ] Dust\n"), @"Sweep: 2");
}

#[test]
fn a_long_list_is_divided_evenly_and_never_inside_an_item() {
    assert_snapshot!(sizes(&format!("## Port\n{}", boxes(25))), @"
    Port (1 of 3): 9
    Port (2 of 3): 9
    Port (3 of 3): 7
    ");
    let parent = format!("- [ ] Parent\n{}", boxes(8).replace("- [", "  - ["));
    assert_snapshot!(sizes(&format!("## Port\n{}", parent.repeat(2))), @"
    Port (1 of 2): 9
    Port (2 of 2): 9
    ");
}

#[test]
fn tests_that_come_first_may_fail_until_their_code_is_written() {
    let (tests, code) = (boxes(4), boxes(18));
    let source = format!("## Phase 1\n### Tests for User Story 1\n{tests}### Code\n{code}");
    let plan = imported(&source).plan;
    let deferred: Vec<bool> = plan.tasks().iter().map(|task| task.checks_deferred).collect();
    assert_eq!(deferred, [true, true, false]);
}

#[test]
fn boxes_that_are_not_for_an_agent_stay_outside_or_are_left_to_a_person() {
    assert_snapshot!(story(
        "## Legend\n- [ ] open\n- [~] begun\n## Phase 1: Build\n- [ ] Code\n#### Manual verification\n\
         - [ ] Try a phone\n## Out of scope\n- [ ] Themes\n## Phase 2: Ship\n- [ ] Tag\n\
         ## Validation Commands\n- [ ] `make`\n## Manual follow-up\n- [ ] Tell support\n"
    ));
}

#[test]
fn criteria_are_the_work_only_when_nothing_else_is() {
    assert_snapshot!(sizes("# Retry\nTry twice.\n## Acceptance criteria\n- [ ] It does\n"), @"Acceptance criteria: 1");
    assert_snapshot!(tasks("# Retry\n- [ ] Loop\n\n**Success criteria:**\n- [ ] It does\n"), @"
    title: Retry
    task 1: Retry
      [ ] Loop
    outside
      [ ] It does
    ");
}

#[test]
fn mistyped_boxes_keep_their_ticks() {
    assert_snapshot!(story(
        "# Chores\n[ ] a\n[x] b\n\n- [] c\n-[ x] d\n- [✔️] e\n- ☐ f\n- **[ ] g**\n- \\[ \\] h\n"
    ));
}

#[test]
fn a_phase_that_a_valid_plan_leaves_out_gets_a_warning() {
    let source =
        "### Task 1: Build\n- [ ] a\n## Phase 2: Ship\n- [ ] b\n## Success Criteria\n- [ ] c\n";
    assert_snapshot!(diagnose(source), @"warning: line 4: this list looks like work, but is in no task and will not be run; if it is work, put a `### Task N: Title` heading before it");
}
