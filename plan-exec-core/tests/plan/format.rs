//! What a valid plan means.

use insta::assert_snapshot;
use plan_exec_core::plan::TaskNumber;

use crate::{diagnose, meaning, one_task, plan, read};

const CACHE: &str = "\
# Cache the lookups

- [x] Agree on the design

## Validation Commands

- `cargo test`
- `cargo clippy` (no warnings)

### Task 1: Write a failing test

Checks: deferred

- [ ] Add `tests/cache.rs`, which asks
      for one key twice
  - [X] Pick the key

## Second half

- [ ] Count the lookups

### Iteration 2: Add the cache

**Depends on:** 1
Profile: deep

1. [ ] Keep each answer

### Afterthoughts

- [ ] Bound its size

## Release

- [ ] Tell the users
";

#[test]
fn a_plan_has_tasks_checks_and_boxes_outside() {
    assert_snapshot!(read(CACHE), @r#"
    title: Cache the lookups
    task 1: Write a failing test, checks deferred
      [ ] Add `tests/cache.rs`, which asks for one key twice
      [x] Pick the key
      [ ] Count the lookups
    task 2: Add the cache, after [1], profile deep
      [ ] Keep each answer
      [ ] Bound its size
    check: "cargo test"
    check: "cargo clippy"
    outside
      [x] Agree on the design
      [ ] Tell the users
    "#);
}

#[test]
fn the_preamble_the_sections_and_the_postscript_make_up_the_source() {
    let plan = plan(CACHE);
    let [first, second] = [0, 1].map(|index| plan.section(&plan.tasks()[index]));
    assert_eq!([plan.preamble(), first, second, plan.postscript()].concat(), CACHE);
    assert!(first.starts_with("### Task 1") && second.starts_with("### Iteration 2"));
    assert!(plan.postscript().starts_with("## Release"));
}

#[test]
fn lines_count_from_one_with_any_line_ending() {
    for ending in ["\n", "\r\n", "\r"] {
        let plan = plan(&CACHE.replace('\n', ending));
        let task = plan.task(TaskNumber::FIRST).unwrap();
        assert_eq!((task.line, task.items[0].line, plan.outside()[1].line), (10, 14, 35));
    }
}

#[test]
fn a_task_heading_may_be_typed_in_many_ways() {
    for heading in [
        "### task 1: Do it",
        "### TASK 01 : Do it",
        "### Task1:Do it",
        "### Task #1: Do it ###",
        "### Task 1：Do it",
        "### **Task 1: Do it**",
        "### **Task 1:** Do it",
        "### __Task 1__: Do it",
        "### Task 1: **Do it**",
        "### ✅ Task 1: Do it",
        "###\u{a0}Task\u{a0}1:\u{a0}Do\u{a0}it",
        "### Task 1: Do it\0",
        "   ###\tTask 1: Do it  ",
        "\u{feff}### Task 1: Do it",
        "---\ntitle: x\n---\n### Task 1: Do it",
        "+++\ntitle = 'x'\n+++\n### Task 1: Do it",
        "---\n### Task 1: Do it\n\n---",
    ] {
        assert_eq!(read(&format!("{heading}\n- [ ] a")), "task 1: Do it\n  [ ] a\n", "{heading}");
    }
}

#[test]
fn a_box_is_read_wherever_its_meaning_is_plain() {
    for line in [
        "* [ ] second",
        "+   [ ]   second  ",
        "7) [ ] second",
        "-[ ] second",
        "- [ ]second",
        "-\t[ ]\tsecond",
        "-\u{a0}[ ]\u{a0}second",
        "\u{200b}- [ ] second",
        "• [ ] second",
        "-       [ ] second",
        "-\n  [ ] second",
        "- [ ]\n  second",
        "          - [ ] second",
        "> - [ ] second",
        "> - a\n>   - b\n>\n>     - [ ] second",
        "\nSome prose\n2. [ ] second",
        "<details>\n<summary>More</summary>\n- [ ] second\n</details>",
        "  ## A heading inside the item\n- [ ] second",
    ] {
        let source = one_task(&format!("- [ ] first\n{line}"));
        assert_eq!(read(&source), "task 1: Work\n  [ ] first\n  [ ] second\n", "{line}");
    }
}

#[test]
fn links_citations_and_labels_are_not_boxes() {
    let prose = "- [x](https://example.org)\n- [1] A paper\n- [P] Parallel\n- []byte it is";
    assert_eq!(read(&one_task(&format!("- [ ] a\n{prose}"))), "task 1: Work\n  [ ] a\n");
}

#[test]
fn code_and_comments_hold_no_work() {
    for example in [
        "```\n### Task 2: No\n- [ ] no\n```",
        "~~~md\n```\n- [ ] no\n~~~",
        "````md\n```sh\nls\n```\n- [ ] no\n````",
        "```md\n    ```\n- [ ] no\n```",
        "- a bullet\n  ```\n  - [ ] no\n  ```",
        "> ```\n> - [ ] no\n> ```",
        "<!--\n### Task 2: No\n\n- [ ] no\n-->",
        "<!-- - [ ] no -->",
        "```md\nNested, with no work in doubt:\n```sh\nls\n```\n```\n```",
    ] {
        let source = one_task(&format!("- [ ] a\n\n{example}\n"));
        assert_eq!(meaning(&plan(&source)), "task 1: Work\n  [ ] a\n", "{example}");
    }
}

#[test]
fn headings_that_only_speak_of_tasks_are_harmless() {
    for heading in [
        "## Tasks",
        "### Task list",
        "# Task: Add a cache",
        "## Task Overview",
        "### Task-based design",
        "### Task A/B testing",
        "### Taskbar 2: icons",
        "## Iteration plan",
        "### Task 1 notes",
        "## Tasks 1-3: the core",
        "### `Task 2:` is a heading",
    ] {
        let source = format!("{heading}\n\n{}\n{heading}\n", one_task("- [ ] a"));
        assert!(read(&source).ends_with("task 1: Work\n  [ ] a\n"), "{heading}");
    }
}

#[test]
fn underlined_headings_count() {
    let source = "Cache\n=====\n\nValidation Commands\n---\n- `make`\n\n\
                  ### Task 1: Work\n- [ ] a\n---\n- [ ] b\n\nLater\n-----\n- [ ] c\n";
    assert_snapshot!(read(source), @r#"
    title: Cache
    task 1: Work
      [ ] a
      [ ] b
    check: "make"
    outside
      [ ] c
    "#);
}

#[test]
fn an_item_has_the_shell_blocks_that_are_indented_under_it() {
    let body = "\
- [ ] outer
  ```sh
  if true; then
    echo one
  fi
  ```
  - [ ] inner
    ```Bash title=x
    echo two
    ```
  ```text
  not a script
  ```
  ```shell
echo three
  ```
- [ ] none

> ```sh
> echo quoted
> ```

```sh
echo beside
```";
    assert_snapshot!(read(&one_task(body).replace('\n', "\r\n")), @r#"
    task 1: Work
      [ ] outer runs "if true; then\n  echo one\nfi\necho three\n"
      [ ] inner runs "echo two\n"
      [ ] none
    "#);
}

#[test]
fn dependencies_may_be_written_in_many_ways() {
    let tasks: String = (1..=4).map(|n| format!("### Task {n}: T\n- [ ] a\n")).collect();
    for (line, expected) in [
        ("Depends on: 3, 1, 1", ", after [1, 3]"),
        ("- **depends on**: Task 1 and Task #2.", ", after [1, 2]"),
        ("Depends on: tasks 1-3, 2", ", after [1, 2, 3]"),
        ("_Depends on: None_", ", after []"),
        ("Depends\u{a0}on:\u{a0}2", ", after [2]"),
        ("Depends on: all", ""),
    ] {
        let meaning = read(&format!("{tasks}{line}\n"));
        assert!(meaning.ends_with(&format!("task 4: T{expected}\n  [ ] a\n")), "{line}: {meaning}");
    }
}

#[test]
fn a_sentence_that_wraps_before_the_name_of_a_setting_sets_nothing() {
    let source = one_task("- [ ] Give the user this\n  profile: admin");
    assert_eq!(read(&source), "task 1: Work\n  [ ] Give the user this profile: admin\n");
}

fn with_checks(section: &str) -> String {
    format!("## **Validation commands:**\n\n{section}\n\n{}", one_task("- [ ] `not a check`"))
}

#[test]
fn a_fence_of_checks_is_one_script() {
    let plan = plan(&with_checks("Run:\n```bash\ncd web\nnpm test\n```"));
    assert_eq!(plan.checks(), ["cd web\nnpm test"]);
}

#[test]
fn each_bullet_or_box_that_begins_with_code_is_a_check() {
    let list = "- [x] `make  a`\n- Web:\n  - **`make\u{a0}b`** must pass\n\n- `` echo `date` ``";
    let plan = plan(&with_checks(list));
    assert_eq!(plan.checks(), ["make  a", "make b", "echo `date`"]);
    assert_eq!(plan.warnings(), []);
}

#[test]
fn later_commands_are_listed_and_not_run() {
    let source = with_checks(
        "- `make a` and `make b`\n- Run `make c`\n\nDo not run:\n\n- `make deploy`\n\n```\nrm x\n```",
    );
    assert_eq!(plan(&source).checks(), ["make a"]);
    assert_snapshot!(diagnose(&source), @"
    warning: line 3: only the first command of this bullet is run; give each command a bullet of its own
    warning: line 4: this bullet does not begin with a code span, so it is not run; to run a command, put it first, in backticks
    warning: line 8: `make deploy` is not run: only the first list or fence holds checks; move it there if it should be one
    warning: line 10: `rm x` is not run: only the first list or fence holds checks; move it there if it should be one
    ");
}

#[test]
fn a_task_number_is_stored_as_a_plain_number() {
    assert_eq!(serde_json::to_string(&TaskNumber::FIRST.next()).unwrap(), "2");
    assert_eq!(serde_json::from_str::<TaskNumber>("1").unwrap(), TaskNumber::FIRST);
    assert!(serde_json::from_str::<TaskNumber>("0").is_err());
}
