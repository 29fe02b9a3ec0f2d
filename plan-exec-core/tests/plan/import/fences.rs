//! Fences inside fences, and fences left open.

use insta::assert_snapshot;

use super::{imported, story};

#[test]
fn an_outer_fence_is_lengthened_so_that_no_step_is_swallowed_and_no_example_exposed() {
    assert_snapshot!(story(
        "### Task 1: Document\n- [ ] **Step 1: Write**\n\n```markdown\nBuild it:\n\n```sh\nmake\n```\n\n\
         - [ ] an example\n```\n\n- [ ] **Step 2: Commit**\n\n```sh\ngit commit\n```\n"
    ));
}

#[test]
fn bare_inner_fences_are_told_by_their_spacing() {
    assert_snapshot!(story(
        "## Task 1: Document\n\n```md\nIt prints:\n\n```\n## Report\n- [ ] a line of it\n```\n\nThat is all.\n```\n\n\
         - [ ] Check it\n"
    ));
}

#[test]
fn a_fence_that_was_left_open_is_closed_before_the_work_resumes() {
    assert_snapshot!(story(
        "### Task 1: Build\n- [ ] a\n\n```sh\nmake\n\n### Task 2: Test\n- [ ] b\n\n```sh\nmake test\n```\n"
    ));
}

#[test]
fn sound_fences_are_left_alone_whatever_they_hold() {
    let example =
        "\n```\n### Task 9: Example\n- [ ] **Step 1**\n```\n\n````md\n```sh\nls\n```\n````\n";
    let body = format!("Task 1: Document\n- [ ] a\n{}", example.repeat(20));
    assert_eq!(imported(&format!("## {body}")).plan.source(), format!("### {body}"));
}
