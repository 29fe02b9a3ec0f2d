//! Stated dependencies, which name tasks by their old ids.
//!
//! A task that states none needs all earlier ones, which is always safe. So a statement counts
//! only if it speaks for the whole task and each of its words is understood.

use std::collections::{BTreeMap, BTreeSet};

use super::draft::Revision;
use super::find::Found;
use super::label::Label;
use super::marks::is_item;
use crate::plan::MAX_TASKS;
use crate::plan::parse::{Block, Kind};
use crate::plan::text::{strip_colon, strip_word, undecorated};

/// The index of the task that has each old id, or `None` if several have it.
pub(super) struct Ids {
    indices: BTreeMap<String, Option<usize>>,
    /// Whether each task's old id is its new number.
    are_numbers: bool,
}

impl Ids {
    pub(super) fn of(tasks: &[Found<'_>]) -> Self {
        let mut indices = BTreeMap::new();
        for (index, task) in tasks.iter().enumerate() {
            let Some(id) = task.id else { continue };
            indices.entry(id.to_lowercase()).and_modify(|it| *it = None).or_insert(Some(index));
        }
        let is_number = |(number, task): (usize, &Found<'_>)| task.id == Some(&number.to_string());
        Self { indices, are_numbers: (1..).zip(tasks).all(is_number) }
    }

    /// Makes the statements among `blocks`, which task `index` will span, mean what they meant.
    pub(super) fn settle(
        &self,
        index: usize,
        task: &Found<'_>,
        blocks: &[Block<'_>],
        revision: &mut Revision,
    ) {
        let statements: Vec<_> = (0..blocks.len())
            .filter_map(|position| Some((position, statement(&blocks[position])?)))
            .collect();
        let own = &blocks[..task.blocks.len()];
        let speaks_for_task = |position: usize| {
            position < own.len()
                && task.id.is_some()
                && (task.rewrites.is_some() && !is_nested(&blocks[position])
                    || !own[..position].iter().any(is_item)
                    || own.iter().filter(|block| is_item(block)).count() == 1)
        };
        let needed = match statements[..] {
            [(position, text)] if speaks_for_task(position) => self.resolve(text, index),
            _ => None,
        };
        for (position, _) in statements {
            let line = blocks[position].line;
            let has_effect = matches!(&blocks[position].kind, Kind::Setting(it) if it.has_effect());
            if has_effect && needed.as_ref().is_some_and(|it| self.are_numbers || it.is_empty()) {
                continue;
            }
            if has_effect {
                // As prose, it would join the text above it, or make a heading with a rule below.
                if line.bullets == 0 {
                    revision.insert(line.number, String::new());
                    revision.insert(line.number + 1, String::new());
                }
                revision.replace(line, format!("{}Originally: {}", line.prefix(), line.body));
                revision.report(line.number, "made this line prose, as it would now be misread");
            }
            if let Some(needed) = &needed {
                let numbers: Vec<String> =
                    needed.iter().map(|index| (index + 1).to_string()).collect();
                let list = if numbers.is_empty() { "none".to_owned() } else { numbers.join(", ") };
                let margin = line.prefix();
                revision.insert_apart(line.number, format!("{margin}Depends on: {list}"));
                revision.report(line.number, format!("added `Depends on: {list}`"));
            }
        }
    }

    /// The indices of the tasks that `text` names, if all are before task `own`.
    fn resolve(&self, text: &str, own: usize) -> Option<BTreeSet<usize>> {
        let text = text.to_lowercase();
        if ["none", "nothing"].contains(&text.as_str()) {
            return Some(BTreeSet::new());
        }
        let index = |name: &str| {
            let id = Label::read(name)
                .map_or(name, |label| if label.rest.is_empty() { label.id } else { name });
            self.indices.get(id).copied().flatten().filter(|&index| index < own && own < MAX_TASKS)
        };
        let names: BTreeSet<&str> = text
            .split(|c: char| c.is_whitespace() || ",;&#，、".contains(c))
            .filter(|word| !["", "and", "task", "tasks", "iteration", "iterations"].contains(word))
            .collect();
        let mut ranges = names
            .into_iter()
            .map(|name| {
                let (first, last) = name.split_once(['-', '–']).unwrap_or((name, name));
                index(first).zip(index(last)).filter(|(first, last)| first <= last)
            })
            .collect::<Option<Vec<_>>>()?;
        ranges.sort_unstable();
        let mut needed = BTreeSet::new();
        for (first, last) in ranges {
            needed.extend(needed.last().map_or(first, |&listed| first.max(listed))..=last);
        }
        let goes_on = text.ends_with(',') || text.ends_with("and");
        (!needed.is_empty() && !goes_on).then_some(needed)
    }
}

fn is_nested(block: &Block<'_>) -> bool {
    block.line.indent > 0
}

/// What follows `Depends on:` in `block`.
fn statement<'a>(block: &Block<'a>) -> Option<&'a str> {
    let Kind::Setting(_) = block.kind else { return None };
    let text = strip_colon(strip_word(undecorated(block.line.body), "depends on")?)?;
    Some(undecorated(undecorated(text).trim_end_matches('.')).trim_matches('`'))
}
