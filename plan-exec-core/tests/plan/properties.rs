//! What holds for any text.

use plan_exec_core::plan::{OwnTicks, Plan, TaskNumber};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use pulldown_cmark::{Event, Options, Parser};

use crate::{meaning, plan, read, worker};

#[rustfmt::skip]
const TOKENS: &[&str] = &[
    "\n", "\n", "\n", "\r\n", "\r", " ", "  ", "    ", "\t", "\u{a0}", "\u{feff}", "\0", "a", "é",
    "- ", "* ", "1. ", "2) ", "-", "> ", ">", "[ ] ", "[x] ", "[ ]", "[]", "[", "- [ ] a", "\n- [x] b",
    "```", "```sh", "````", "~~~", "`", "<!--", "-->", "<div>", "---", "===", "#", "## ", "**", "|",
    "### Task 2: b", "Task ", "1", ":", "## Validation Commands", "Depends on: ", "MANUAL: ",
    " (skipped)", "—",
];
const PREFIXES: &[&str] =
    &["", "", "", " ", "  ", "   ", "    ", "      ", "\t", "> ", "- ", "1. "];
#[rustfmt::skip]
const LINES: &[&str] = &[
    "", "", "text", "- [ ] a", "* [x] b", "2. [ ] c", "[ ] d", "- plain", "## Notes", "### More",
    "---", "===", "```", "```sh", "~~~", "<!--", "-->", "<!-- note -->", "<details>\n",
];

/// A first task followed by a jumble of Markdown's marks.
pub(crate) fn jumble() -> impl Strategy<Value = String> {
    let start = select(&["", "### Task 1: a\n- [ ] a", "### Task 1: a\n- [ ] a\n"][..]);
    (start, vec(select(TOKENS), 0..30)).prop_map(|(start, rest)| start.to_owned() + &rest.concat())
}

/// A first task followed by whole lines, at all sorts of depth.
fn document() -> impl Strategy<Value = String> {
    vec((select(PREFIXES), select(LINES)), 0..12).prop_map(|lines| {
        let lines = lines.iter().flat_map(|&(prefix, line)| [prefix, line, "\n"]);
        ["### Task 1: a\n- [ ] a\n"].into_iter().chain(lines).collect()
    })
}

/// The boxes of each task: whether each is ticked, and its words.
fn tasks() -> impl Strategy<Value = Vec<Vec<(bool, Vec<&'static str>)>>> {
    let words = vec(select(&["add", "`a_b`", "тест", "the", "缓存", "(now)"][..]), 1..5);
    vec(vec((any::<bool>(), words), 1..4), 1..4)
}

/// One way to type a plan.
#[derive(Debug, Clone, Copy)]
struct Typing {
    start: &'static str,
    heading: &'static str,
    bullet: &'static str,
    tick: char,
    space: &'static str,
    ending: &'static str,
}

impl Typing {
    const CLEAN: Self =
        Self { start: "", heading: "Task N: T", bullet: "- ", tick: 'x', space: " ", ending: "\n" };

    fn any() -> impl Strategy<Value = Self> {
        let parts = (
            select(&["", "\u{feff}", "\n\n", "---\nowner: me\n---\n"][..]),
            select(&["Task N: T", "**task N: T**", "ITERATION N：T", "Task N: T ###"][..]),
            select(&["- ", "* ", "+   ", "1. ", "  9) ", "-\t", "-\u{a0}", "> - "][..]),
            select(&['x', 'X'][..]),
            select(&[" ", "\n", "  \n      "][..]),
            select(&["\n", "\r\n", "\r", " \n"][..]),
        );
        parts.prop_map(|(start, heading, bullet, tick, space, ending)| Self {
            start,
            heading,
            bullet,
            tick,
            space,
            ending,
        })
    }

    fn write(self, tasks: &[Vec<(bool, Vec<&str>)>]) -> String {
        let mut text = format!("{}## Validation Commands\n{}`make`\n", self.start, self.bullet);
        for (number, items) in (1..).zip(tasks) {
            text += &format!("### {}\n", self.heading.replace(" N", &format!(" {number}")));
            for (checked, words) in items {
                let mark = if *checked { self.tick } else { ' ' };
                text += &format!("{}[{mark}] {}\n", self.bullet, words.join(self.space));
            }
        }
        text.replace('\n', self.ending)
    }
}

/// The same cases on every run.
pub(crate) fn config() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_global_rejects: u32::MAX,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn no_text_panics_and_every_diagnostic_points_into_it(old in jumble(), new in jumble()) {
        let parsed = Plan::parse(&old);
        let diagnostics = parsed.as_ref().map_or_else(|invalid| invalid.diagnostics(), Plan::warnings);
        prop_assert!(diagnostics.iter().all(|fault| old.get(fault.span.clone()).is_some()));

        let Ok(old) = parsed else { return Ok(()) };
        prop_assert_eq!(&old.compare(old.source(), worker(1)).unwrap().plan, &old);
        if let Ok(edit) = old.compare(&new, worker(1)) {
            edit.plan.manual_steps(&old, TaskNumber::FIRST);
            for derived in [edit.without_new_ticks(&old), old.with_ticks_of(&edit.plan, OwnTicks::Drop)] {
                prop_assert_eq!(plan(derived.source()), derived);
            }
        }
    }

    #[test]
    fn ticking_changes_one_byte_and_that_box_alone(
        source in prop_oneof![jumble(), document()],
        choice: Index,
    ) {
        let Ok(before) = Plan::parse(&source) else { return Err(TestCaseError::reject("invalid")) };
        let item = choice.get(&before.tasks()[0].items);
        let after = before.ticked(item);

        let mut expected = source.clone().into_bytes();
        if !item.checked {
            expected[item.tick_offset()] = b'x';
        }
        prop_assert_eq!(after.source().as_bytes(), expected);
        prop_assert_eq!(&plan(after.source()), &after);
        prop_assert_eq!(before.difference(&after), "");
    }

    #[test]
    fn typing_differences_change_nothing(tasks in tasks(), typing in Typing::any()) {
        let clean = plan(&Typing::CLEAN.write(&tasks));
        let typed = typing.write(&tasks);
        prop_assert_eq!(read(&typed), meaning(&clean));
        let strict = plan_exec_core::plan::EditRules { strict: true, ..worker(1) };
        prop_assert_eq!(clean.compare(&typed, strict).map(|edit| edit.restored_boxes), Ok(0));
    }

    #[test]
    fn no_box_that_another_parser_sees_is_lost_in_silence(source in document()) {
        let Ok(plan) = Plan::parse(&source) else { return Err(TestCaseError::reject("invalid")) };
        let items = plan.tasks().iter().flat_map(|task| &task.items).chain(plan.outside());
        let read: Vec<usize> = items.map(|item| item.tick_offset()).collect();
        for (event, range) in Parser::new_ext(&source, Options::ENABLE_TASKLISTS).into_offset_iter() {
            if let Event::TaskListMarker(_) = event {
                prop_assert!(read.contains(&(range.end - 2)) || !plan.warnings().is_empty(), "{source}");
            }
        }
    }
}
