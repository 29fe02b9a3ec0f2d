//! Adopting a new version of a plan in the middle of a run.

use insta::assert_snapshot;
use plan_exec_core::plan::OwnTicks;

use crate::{meaning, plan};

const ACCEPTED: &str = "\
### Task 1: Build
- [x] Store each answer in the cache (a ring buffer of 64 slots, see `ring.rs`)
- [x] Create a.txt
- [ ] Try it on a phone MANUAL: no device
### Task 2: Document
- [x] Describe the cache
- [ ] Draw the cache
";

fn adopted(new: &str, own: OwnTicks) -> String {
    meaning(&plan(new).with_ticks_of(&plan(ACCEPTED), own))
}

#[test]
fn ticks_and_marks_follow_a_task_that_moved_and_changed_work_is_open() {
    let new = "\
### Task 1: Prepare
- [ ] Create a.txt
### Task 2: Build
- [ ] Try it on a phone
- [ ] Store each answer in the cache
- [ ] Create b.txt
";
    assert_snapshot!(adopted(new, OwnTicks::Keep), @"
    task 1: Prepare
      [ ] Create a.txt
    task 2: Build
      [ ] Try it on a phone MANUAL: no device
      [x] Store each answer in the cache
      [ ] Create b.txt
    ");
}

#[test]
fn a_retitled_task_is_known_by_its_number_and_items() {
    let with_second = |task: &str| {
        let meaning = adopted(&format!("### Task 1: Build\n- [ ] a\n{task}"), OwnTicks::Keep);
        meaning.contains("[x] Describe the cache")
    };
    assert!(with_second("### Task 2: Explain\n- [ ] Describe the cache\n- [ ] Draw the cache"));
    assert!(!with_second("### Task 2: Blog\n- [ ] Describe the cache\n- [ ] Post it"));
}

#[test]
fn the_new_versions_own_ticks_are_kept_or_dropped() {
    let new = "### Task 1: Document\n- [ ] Describe the cache\n- [x] Draw the cache\n- [x] New";
    assert_eq!(adopted(new, OwnTicks::Keep).matches("[x]").count(), 3);
    assert_snapshot!(adopted(new, OwnTicks::Drop), @"
    task 1: Document
      [x] Describe the cache
      [ ] Draw the cache
      [ ] New
    ");
}
