//! Judging what an agent made of a plan.

use std::iter::zip;

use serde::{Deserialize, Serialize};

use super::pairing::{Likeness, origins, pair};
use super::text::wording;
use super::{Item, MAX_BYTES, Plan, Task, TaskNumber, diff, is_tick};

/// What an agent may change in a plan.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct EditRules {
    /// The agent's own task. A fixer has none.
    pub task: Option<TaskNumber>,
    /// No item may change but for its box, and `MANUAL` settles none.
    pub strict: bool,
    /// No item's script may change, because the `shell` agent runs them.
    pub scripts_frozen: bool,
}

/// An edit that kept to the rules.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    /// The edited plan, with the boxes of every other task put back.
    pub plan: Plan,
    /// How many boxes were put back.
    pub restored_boxes: usize,
    /// The text of each item of the agent's task that is still open.
    pub open: Vec<String>,
    /// How many of the items that the task began with are no longer open. Added ones never count.
    pub settled: usize,
    task: Option<TaskNumber>,
}

impl Edit {
    /// The edited plan, with the boxes of the agent's task as in `before` and added ones open.
    pub fn without_new_ticks(&self, before: &Plan) -> Plan {
        let items = origins(before.items_of(self.task), self.plan.items_of(self.task));
        self.plan.with_boxes(items.map(|(item, old)| (item, old.is_some_and(|old| old.checked))))
    }
}

/// An edit that changed what the run is to do or how it is judged.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{reason}")]
pub struct Tampering {
    /// One sentence that names the first such change.
    pub reason: String,
    /// The edit, in the form of [`Plan::difference`].
    pub difference: String,
}

impl Plan {
    /// Judges `edited`, which an agent bound by `rules` made of this plan.
    ///
    /// A text that differs only in its ticks is not parsed again.
    ///
    /// # Errors
    ///
    /// [`Tampering`] if the text is no valid plan, or changes anything but prose, boxes and, as far
    /// as `rules` allow, the agent's own items.
    pub fn compare(&self, edited: &str, rules: EditRules) -> Result<Edit, Tampering> {
        let edited = if self.differs_only_in_marks(edited) {
            self.with_marks_of(edited)
        } else {
            self.read_edit(edited, rules).map_err(|reason| Tampering {
                reason,
                difference: match edited.len() {
                    ..=MAX_BYTES => diff::unified(self.source(), edited),
                    _ => String::new(),
                },
            })?
        };

        let restored: Vec<(&Item, bool)> = zip(self.tasks(), edited.tasks())
            .filter(|(task, _)| Some(task.number) != rules.task)
            .flat_map(|(old, new)| zip(&old.items, &new.items))
            .filter(|(old, new)| old.checked != new.checked)
            .map(|(old, new)| (new, old.checked))
            .collect();
        let own = edited.items_of(rules.task);
        let open = own.iter().filter(|item| item.is_open(rules.strict));
        let original = pair(self.items_of(rules.task), own, Likeness::Loose).into_iter().flatten();
        Ok(Edit {
            restored_boxes: restored.len(),
            open: open.map(|item| item.text.clone()).collect(),
            settled: original.filter(|item| !item.is_open(rules.strict)).count(),
            plan: edited.with_boxes(restored),
            task: rules.task,
        })
    }

    pub(super) fn items_of(&self, task: Option<TaskNumber>) -> &[Item] {
        task.and_then(|number| self.task(number)).map_or(&[], |task| &task.items)
    }

    pub(super) fn differs_only_in_marks(&self, edited: &str) -> bool {
        if edited.len() != self.source.len() {
            return false;
        }
        let mut expected = self.source.as_bytes().to_vec();
        for item in self.boxes() {
            let mark = edited.as_bytes()[item.tick_offset];
            if mark == b' ' || is_tick(mark) {
                expected[item.tick_offset] = mark;
            }
        }
        expected == edited.as_bytes()
    }

    /// Parses `edited`, or gives the reason why it breaks `rules`.
    fn read_edit(&self, edited: &str, rules: EditRules) -> Result<Plan, String> {
        let edited = Plan::parse(edited).map_err(|invalid| match invalid.errors().next() {
            Some(fault) => {
                format!("The plan is no longer valid (line {}: {}).", fault.line, fault.message)
            }
            None => "The plan is no longer valid.".to_owned(),
        })?;
        let (before, after) = (self.tasks().len(), edited.tasks().len());
        if before != after {
            return Err(format!("The number of tasks changed from {before} to {after}."));
        }
        if self.checks() != edited.checks() {
            return Err("The validation commands changed.".to_owned());
        }
        zip(self.tasks(), edited.tasks()).try_for_each(|(old, new)| judge_task(old, new, rules))?;
        Ok(edited)
    }
}

fn judge_task(old: &Task, new: &Task, rules: EditRules) -> Result<(), String> {
    let number = old.number;
    let is_own = rules.task == Some(number);
    let same_settings = old.depends_on == new.depends_on
        && old.profile == new.profile
        && old.checks_deferred == new.checks_deferred;
    let (before, after) = (old.items.len(), new.items.len());
    let same_items = before == after && zip(&old.items, &new.items).all(|(a, b)| same_item(a, b));

    Err(if !same_wording(&old.title, &new.title) {
        format!("The heading of task {number} changed.")
    } else if !same_settings {
        format!("The setting lines of task {number} changed.")
    } else if after < before {
        format!("Task {number} has fewer items: {after} of {before} are left.")
    } else if !same_items && !is_own {
        format!("The items of task {number} changed, and it was not the task in hand.")
    } else if !same_items && rules.strict {
        format!("The items of task {number} changed, which a strict run does not allow.")
    } else if rules.scripts_frozen && !scripts(old).eq(scripts(new)) {
        format!("A shell block of task {number} changed.")
    } else {
        return Ok(());
    })
}

/// A `MANUAL` mark in a note closes an item, so it is part of the item where other notes are not.
fn same_item(old: &Item, new: &Item) -> bool {
    same_wording(&old.text, &new.text)
        && old.manual_reason().is_some() == new.manual_reason().is_some()
}

fn same_wording(old: &str, new: &str) -> bool {
    old == new || wording(old) == wording(new)
}

fn scripts(task: &Task) -> impl Iterator<Item = &str> {
    task.items.iter().filter_map(|item| item.script.as_deref())
}
