//! What holds for the import of any text.

use plan_exec_core::plan::{Plan, import};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::imported;
use crate::properties::{config, jumble};

/// The lines of all dialects. A `@` becomes a word that no other line has.
#[rustfmt::skip]
const LINES: &[&str] = &[
    "", "", "@", "- @", "1. @", "- [ ] @", "- [ ] @", "- [x] @", "  - [ ] @", "  - [X] @", "- [ ] 1. @",
    "- [x] 1.1 @", "- [ ]* 2.1 @", "- [ ] T001 @", "- [ ] Task 2: @", "- [~] @", "- [-] @ (skipped)",
    "- [] @", "# @", "## @", "### @", "# Task 1: @", "## Task 1: @", "### Task 2: @", "### Task 2 @",
    "#### Task 2.1: @", "### Task 0 — @ ✅", "### ~~Task 3: @~~", "## Tasks 1-2: @", "### T3: @",
    "## Phase 1: @", "### Step 2: @", "## 2. @", "## Tasks", "### Success Criteria", "## Notes",
    "## Future work", "#### Manual testing", "## Validation Commands", "### Tests first", "**@**",
    "**Task 4: @**", "Depends on: 1", "Depends on: none", "  - Depends on: Task 2", "---",
];
/// Lines after which it may be unclear what is a box.
#[rustfmt::skip]
const HAZARDS: &[&str] = &[
    "```", "```", "```sh", "```md", "  ```", "````", "~~~", "<!--", "-->", "<task>", "</task>", "===",
    "> - [ ] @", "> ### Task 1: @", "      - [ ] @", "[ ] @", "☑ @", "- [ ]", "### Task 1:", "#",
];

fn document(lines: Vec<&'static str>) -> impl Strategy<Value = String> {
    (vec(select(lines), 0..24), select(&["\n", "\r\n"][..])).prop_map(|(lines, ending)| {
        let named =
            (0..).zip(lines).map(|(number, line)| line.replace('@', &format!("w{number}w")));
        named.collect::<Vec<_>>().join(ending)
    })
}

fn any_text() -> impl Strategy<Value = String> {
    prop_oneof![jumble(), document([LINES, HAZARDS].concat())]
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_text_gives_a_valid_plan_or_a_refusal_that_points_into_it(source in any_text()) {
        let result = import(&source);
        if let Err(invalid) = Plan::parse(&source) {
            prop_assert!(invalid.errors().all(|error| error.importable == result.is_ok()));
        }
        match result {
            Ok(result) => {
                prop_assert_eq!(&Plan::parse(result.plan.source()).unwrap(), &imported(&source).plan);
                prop_assert_eq!(result.changes.is_empty(), result.plan.source() == source);
            }
            Err(refusal) => {
                prop_assert!(refusal.diagnostics().iter().all(|it| source.get(it.span.clone()).is_some()));
            }
        }
    }

    #[test]
    fn every_line_survives_in_order_and_only_markup_is_rewritten(source in any_text()) {
        let Ok(result) = import(&source) else { return Err(TestCaseError::reject("refused")) };
        let mut rest = result.plan.source();
        for line in source.split(['\n', '\r', '\u{feff}']) {
            let is_markup = ["Task", "# ", "[", "☑", "```", "~~~", "Depends"].iter().any(|it| line.contains(it));
            let word = line.find('w').zip(line.rfind('w')).map(|(first, last)| &line[first..=last]);
            let kept = if is_markup { word.unwrap_or_default() } else { line };
            let found = rest.find(kept);
            prop_assert!(found.is_some(), "{line:?} is lost from {:?}", result.plan.source());
            rest = &rest[found.unwrap_or_default() + kept.len()..];
        }
    }

    #[test]
    fn every_box_survives_with_its_tick_and_needs_no_author(source in document(LINES.to_vec())) {
        let plan = match import(&source) {
            Ok(result) => result.plan,
            Err(refusal) => {
                prop_assert_eq!(refusal.diagnostics(), []);
                return Ok(());
            }
        };
        let before = match Plan::parse(&source) {
            Ok(valid) => (valid.tasks().to_vec(), valid.outside().to_vec()),
            Err(invalid) => (invalid.tasks().to_vec(), invalid.outside().to_vec()),
        };
        let after: Vec<_> = plan.tasks().iter().flat_map(|task| &task.items).chain(plan.outside()).collect();
        for old in before.0.iter().flat_map(|task| &task.items).chain(&before.1) {
            let is_kept = after.iter().any(|new| new.checked == old.checked && new.text == old.text);
            prop_assert!(is_kept, "{old:?} is lost from {:?}", plan.source());
        }
    }
}
