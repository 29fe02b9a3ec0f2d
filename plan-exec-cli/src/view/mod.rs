//! What people see. A view is a function from the library's facts to [`Text`], and prints nothing.

mod board;
mod diagnostics;
mod events;
mod facts;
mod overview;
mod run;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Display;

use camino::Utf8Path;
use plan_exec_core::plan::{ImportChange, Plan};
use plan_exec_core::text::{count, one_line};

pub(crate) use self::board::board;
pub(crate) use self::diagnostics::{Annotation, diagnostics};
pub(crate) use self::events::{event, logged};
pub(crate) use self::overview::{Overview, Unreadable};
pub(crate) use self::run::{brief, detail, label, situation, summary};
use crate::console::{COMMAND, FAINT, PLAIN, STRONG, Text};

const LABEL_WIDTH: usize = 10;
const MAX_LISTED: usize = 20;
const MAX_LINE_BYTES: usize = 160;

/// A label, and its values in a column beside it. With no value there is nothing.
pub(crate) fn field(text: &mut Text, label: &str, values: impl IntoIterator<Item = impl Display>) {
    let mut label = label;
    for value in values {
        for line in value.to_string().lines() {
            text.push(FAINT, format!("  {label:LABEL_WIDTH$} ")).line(PLAIN, line);
            label = "";
        }
    }
}

/// The command that a view ends with.
pub(crate) fn next(text: &mut Text, label: &str, command: impl Display) {
    text.gap().push(STRONG, format!("{label}: ")).line(COMMAND, command);
}

/// A plan's tasks, one to a line.
pub(crate) fn outline(plan: &Plan) -> Text {
    let mut text = Text::default();
    for task in plan.tasks() {
        let (open, all) = (task.open_items(true).count(), count(task.items.len(), "item"));
        let standing = match open {
            0 => "done".to_owned(),
            _ if open == task.items.len() => all,
            _ => format!("{open} of {all} open"),
        };
        text.push(PLAIN, format!("{:>4}. {}", task.number, short(&task.title)));
        text.line(FAINT, format!("  ({standing})"));
    }
    text
}

/// The tasks of a set.
pub(crate) fn waves(waves: &BTreeMap<u32, Plan>) -> Text {
    let mut text = Text::default();
    for (number, plan) in waves {
        text.line(PLAIN, format!("Wave {number}")).append(outline(plan));
    }
    text
}

/// What an import changes.
pub(crate) fn import(path: &Utf8Path, changes: &[ImportChange]) -> Text {
    let number = count(changes.len(), "change");
    let mut text = Text::of(format!("{path} is not a valid plan. It is one after {number}:"));
    for line in capped(changes.iter().map(ToString::to_string)) {
        text.line(PLAIN, format!("  {line}"));
    }
    text
}

/// The first screenful of a list. The JSON has the rest.
pub(crate) fn capped(lines: impl ExactSizeIterator<Item = String>) -> impl Iterator<Item = String> {
    let more = lines.len().checked_sub(MAX_LISTED).filter(|&more| more > 0);
    lines.take(MAX_LISTED).chain(more.map(|more| format!("and {more} more; --json lists them all")))
}

/// Someone else's words, on one line of a readable length.
pub(crate) fn short(words: &str) -> String {
    one_line(words, MAX_LINE_BYTES)
}

/// `word` as a shell must be given it.
pub(crate) fn quoted(word: &str) -> Cow<'_, str> {
    // Only a NUL cannot be quoted, and neither a path nor a branch holds one.
    shlex::try_quote(word).unwrap_or_default()
}

/// Later lines are set in, so that an agent's words cannot pass for a line of ours.
fn hanging(words: impl Display, indent: usize) -> String {
    words.to_string().trim_end().replace('\n', &format!("\n{:indent$}", ""))
}
