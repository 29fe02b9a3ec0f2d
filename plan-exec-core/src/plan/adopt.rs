//! Carrying accepted work over to a new version of a plan.

use std::collections::BTreeSet;
use std::iter::zip;

use super::manual::MARK;
use super::pairing::{Likeness, pair, pair_equal};
use super::text::wording;
use super::{Item, Plan, Task};

/// What becomes of ticks that a new version has and the accepted one lacks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OwnTicks {
    /// They stand: their author may declare work done.
    Keep,
    /// They are cleared.
    Drop,
}

impl Plan {
    /// This plan with the ticks and `MANUAL` marks of `accepted`.
    ///
    /// A task is found by its title, or else by its number if most of its items are the same. An
    /// item is found by its text or a close one. What is not found is new work.
    #[must_use]
    pub fn with_ticks_of(&self, accepted: &Plan, own: OwnTicks) -> Plan {
        let pairs = self.accepted_items(accepted);
        let is_ticked = |item: &Item, accepted: Option<&Item>| {
            accepted.is_some_and(|item| item.checked) || (item.checked && own == OwnTicks::Keep)
        };
        let ticked = self.with_boxes(pairs.iter().map(|&(new, old)| (new, is_ticked(new, old))));
        let marks = pairs
            .iter()
            .filter(|&&(new, old)| !is_ticked(new, old) && new.manual_reason().is_none())
            .filter_map(|&(new, old)| Some((new, old?.manual_reason()?)));
        ticked.with_manual_marks(marks).unwrap_or(ticked)
    }

    /// Each item of our tasks, with what stands for it in `accepted`.
    fn accepted_items<'a>(&'a self, accepted: &'a Plan) -> Vec<(&'a Item, Option<&'a Item>)> {
        let by_title = pair_equal(self.tasks(), accepted.tasks(), |task| wording(&task.title));
        let claimed: BTreeSet<usize> = by_title.iter().flatten().copied().collect();
        let counterparts = |task: &Task, by_title: Option<usize>| {
            let by_number = Some(task.number.index()).filter(|index| !claimed.contains(index));
            let old = accepted.tasks().get(by_title.or(by_number)?)?;
            let pairs = pair(&task.items, &old.items, Likeness::Close);
            let mostly_same = 2 * pairs.iter().flatten().count() > pairs.len().min(old.items.len());
            (by_title.is_some() || mostly_same).then_some(pairs)
        };
        zip(self.tasks(), by_title)
            .flat_map(|(task, by_title)| {
                let none = || vec![None; task.items.len()];
                zip(&task.items, counterparts(task, by_title).unwrap_or_else(none))
            })
            .collect()
    }

    /// This plan with each reason appended to its item, if that changes it and leaves it valid.
    fn with_manual_marks<'a>(
        &self,
        marks: impl Iterator<Item = (&'a Item, &'a str)>,
    ) -> Option<Plan> {
        let mut marked = String::new();
        let mut copied = 0;
        for (item, reason) in marks {
            marked.extend([&self.source[copied..item.text_end], " ", MARK, ": ", reason]);
            copied = item.text_end;
        }
        if marked.is_empty() {
            return None;
        }
        Plan::parse(&(marked + &self.source[copied..])).ok()
    }
}
