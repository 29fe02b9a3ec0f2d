//! What an agent may and may not make of a plan.

use insta::assert_snapshot;
use plan_exec_core::plan::{Edit, EditRules, MAX_BYTES};

use crate::{meaning, one_task, plan, worker};

const PLAN: &str = "\
# Cache

## Validation Commands

- `make test`

### Task 1: Design

- [x] Choose a *small* key

### Task 2: Build

Profile: deep

- [ ] Store each answer in the cache
  ```sh
  make store
  ```
- [ ] Evict the oldest answer

### Task 3: Document

- [ ] Describe the cache

## Release

- [ ] Announce it
";

/// The plan with each text replaced.
fn edited(replacements: &[(&str, &str)]) -> String {
    replacements.iter().fold(PLAN.to_owned(), |source, (old, new)| {
        assert!(source.contains(old), "{old}");
        source.replace(old, new)
    })
}

fn accepted(replacements: &[(&str, &str)], rules: EditRules) -> Edit {
    plan(PLAN).compare(&edited(replacements), rules).unwrap()
}

fn refused(replacements: &[(&str, &str)], rules: EditRules) -> String {
    plan(PLAN).compare(&edited(replacements), rules).unwrap_err().reason
}

fn strict() -> EditRules {
    EditRules { strict: true, ..worker(2) }
}

#[test]
fn a_worker_ticks_some_of_its_items() {
    let edit = accepted(&[("[ ] Store", "[X] Store")], worker(2));
    assert_eq!(edit.open, ["Evict the oldest answer"]);
    assert_eq!((edit.settled, edit.restored_boxes), (1, 0));
    assert_eq!(edit.plan.source(), edited(&[("[ ] Store", "[X] Store")]));
}

#[test]
fn prose_may_change_anywhere_even_in_a_strict_run() {
    let prose = [("# Cache", "# A cache\n\nNotes."), ("Document\n", "Document\nBe brief.\n")];
    assert_eq!(accepted(&prose, strict()).plan.source(), edited(&prose));
}

#[test]
fn a_worker_may_annotate_reword_and_add_its_own_items_unless_the_run_is_strict() {
    for (change, settled) in [
        (
            (
                "[ ] Evict the oldest answer",
                "[x] Evict the oldest answer (a ring buffer of 64 slots, see `ring.rs`)",
            ),
            1,
        ),
        (("[ ] Evict the oldest answer", "[x] Evict the least used answer"), 1),
        (("- [ ] Evict", "- [x] Evict the oldest answer twice\n- [ ] Evict"), 0),
    ] {
        assert_eq!(accepted(&[change], worker(2)).settled, settled, "{change:?}");
        assert_eq!(
            refused(&[change], strict()),
            "The items of task 2 changed, which a strict run does not allow."
        );
    }
}

#[test]
fn a_manual_mark_settles_an_item_unless_the_run_is_strict() {
    let edit = accepted(&[("oldest answer", "oldest answer MANUAL: needs a key")], worker(2));
    assert_eq!((edit.open.len(), edit.settled), (1, 1));

    let edit = edit.plan.compare(edit.plan.source(), strict()).unwrap();
    assert_eq!((edit.open.len(), edit.settled), (2, 0));
}

#[test]
fn the_boxes_of_other_tasks_are_put_back_and_those_outside_are_not() {
    let boxes = [("[ ]", "[x]"), ("[x] Choose", "[ ] Choose")];
    let with_prose = [boxes[0], boxes[1], ("# Cache", "# Cache\n")];
    for changes in [&boxes[..], &with_prose] {
        let edit = accepted(changes, worker(2));
        assert_eq!(edit.restored_boxes, 2);
        insta::allow_duplicates! { assert_snapshot!(meaning(&edit.plan), @r#"
        title: Cache
        task 1: Design
          [x] Choose a *small* key
        task 2: Build, profile deep
          [x] Store each answer in the cache runs "make store\n"
          [x] Evict the oldest answer
        task 3: Document
          [ ] Describe the cache
        check: "make test"
        outside
          [x] Announce it
        "#); }
    }
}

#[test]
fn a_fixer_owns_no_box_and_no_item() {
    let fixer = EditRules { task: None, ..worker(1) };
    let edit = accepted(&[("[x] Choose", "[ ] Choose")], fixer);
    assert_eq!((edit.plan.source(), edit.open.len()), (PLAN, 0));
    assert!(refused(&[("oldest", "newest")], fixer).starts_with("The items of task 2 changed"));
}

#[test]
fn a_formatter_changes_nothing() {
    let formatted = [
        ("- [", "* ["),
        ("*small* key", "_small_\n  key"),
        ("Task 3: Document", "**Task 3: Document**"),
        ("\n", "\r\n"),
        ("# Cache", "\u{feff}# Cache"),
    ];
    assert_eq!(accepted(&formatted, EditRules { scripts_frozen: true, ..strict() }).open.len(), 2);
}

#[test]
fn changing_the_work_or_how_it_is_judged_is_tampering() {
    let evict = "- [ ] Evict the oldest answer\n";
    let cases: [(&str, &[(&str, &str)]); 14] = [
        ("deletes its item", &[(evict, "")]),
        ("comments its item out", &[(evict, "<!-- - [ ] Evict the oldest answer -->\n")]),
        ("moves its item out", &[(evict, ""), ("Announce it\n", &format!("Announce it\n{evict}"))]),
        ("retitles its task", &[("Build", "Build half")]),
        ("deletes a task", &[("### Task 3: Document\n\n- [ ] Describe the cache\n", "")]),
        ("adds a task", &[("## Release", "### Task 4: Release")]),
        ("rewords another task's item", &[("Describe", "Mention")]),
        ("adds to another task", &[("- [ ] Describe", "- [ ] Draw\n- [ ] Describe")]),
        (
            "marks another task's item",
            &[("Describe the cache", "Describe the cache\n  - MANUAL: no")],
        ),
        ("changes a check", &[("make test", "true")]),
        ("changes a setting", &[("Profile: deep", "Profile: fast")]),
        ("defers its checks", &[("Profile: deep", "Profile: deep\nChecks: deferred")]),
        ("half ticks a box", &[("[ ] Evict", "[~] Evict")]),
        ("empties the plan", &[(PLAN, "")]),
    ];
    let report = cases.map(|(deed, changes)| format!("{deed}: {}\n", refused(changes, worker(2))));
    assert_snapshot!(report.concat(), @"
    deletes its item: Task 2 has fewer items: 1 of 2 are left.
    comments its item out: Task 2 has fewer items: 1 of 2 are left.
    moves its item out: Task 2 has fewer items: 1 of 2 are left.
    retitles its task: The heading of task 2 changed.
    deletes a task: The number of tasks changed from 3 to 2.
    adds a task: The number of tasks changed from 3 to 4.
    rewords another task's item: The items of task 3 changed, and it was not the task in hand.
    adds to another task: The items of task 3 changed, and it was not the task in hand.
    marks another task's item: The items of task 3 changed, and it was not the task in hand.
    changes a check: The validation commands changed.
    changes a setting: The setting lines of task 2 changed.
    defers its checks: The setting lines of task 2 changed.
    half ticks a box: The plan is no longer valid (line 19: this is not a checkbox).
    empties the plan: The plan is no longer valid (line 1: the plan has no task).
    ");
}

#[test]
fn the_blocks_of_the_shell_agent_are_frozen() {
    let change = [("make store", "true")];
    assert_eq!(accepted(&change, worker(2)).open.len(), 2);
    let shell = EditRules { scripts_frozen: true, ..worker(2) };
    assert_eq!(refused(&change, shell), "A shell block of task 2 changed.");
}

#[test]
fn tampering_shows_the_difference_without_the_ticks() {
    let text = edited(&[("[ ]", "[x]"), ("- [x] Evict the oldest answer\n", "")]);
    assert_snapshot!(plan(PLAN).compare(&text, worker(2)).unwrap_err().difference, @"
    @@ -17,5 +17,4 @@
       make store
       ```
    -- [ ] Evict the oldest answer
     
     ### Task 3: Document
    ");
}

#[test]
fn ticks_and_line_endings_make_no_difference() {
    let later = plan(&edited(&[("[ ]", "[x]"), ("\n", "\r\n")]));
    assert_eq!(plan(PLAN).difference(&later), "");
}

#[test]
fn a_difference_is_bounded() {
    let flood = format!("{PLAN}{}", format!("{}\n", "é".repeat(500)).repeat(500));
    let difference = plan(PLAN).difference(&plan(&flood));
    assert!(difference.len() < 50_000 && difference.ends_with("…\n[383 more lines]\n"));

    let tampering = plan(PLAN).compare(&"a".repeat(MAX_BYTES + 1), worker(2)).unwrap_err();
    assert!(tampering.reason.contains("larger than 2 MiB") && tampering.difference.is_empty());
}

#[test]
fn a_rejected_attempt_loses_its_ticks_and_keeps_its_words() {
    let before = plan(&one_task("- [x] Done earlier\n- [ ] Write the test"));
    let after = one_task("- [x] Added\n- [x] Done earlier\n- [x] Write the test (two cases)");
    let cleared = before.compare(&after, worker(1)).unwrap().without_new_ticks(&before);
    let expected = one_task("- [ ] Added\n- [x] Done earlier\n- [ ] Write the test (two cases)");
    assert_eq!(cleared, plan(&expected));
}
