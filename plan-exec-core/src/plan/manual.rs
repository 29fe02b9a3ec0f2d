//! Steps that an agent left to a person, whether it says so or only ticks them as skipped.

use serde::{Deserialize, Serialize};

use super::excuse;
use super::pairing::origins;
use super::text::{EMPHASIS, strip_colon, undecorated, without_code};
use super::{Item, Plan, TaskNumber};

/// The word that marks an item as a person's to do.
pub(super) const MARK: &str = "MANUAL";

/// An item that is left to a person.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ManualStep {
    /// The item, without the note.
    pub text: String,
    /// Why it was not done, in the words of the note.
    pub reason: String,
}

impl Plan {
    /// The items of `task` that are left to a person.
    ///
    /// Those are the open items marked `MANUAL: reason`, and the ticked items that have gained
    /// such a mark, or a "skipped", "deferred" or "n/a" note, since `earlier`.
    pub fn manual_steps(&self, earlier: &Plan, task: TaskNumber) -> Vec<ManualStep> {
        origins(earlier.items_of(Some(task)), self.items_of(Some(task)))
            .filter_map(|(item, origin)| {
                let remark = if item.checked { new_excuse(item, origin) } else { mark(item) }?;
                let text = remark.subject.trim_end_matches(is_joint);
                Some(ManualStep {
                    text: if text.is_empty() { &item.text } else { text }.to_owned(),
                    reason: remark.reason.to_owned(),
                })
            })
            .collect()
    }
}

/// An item's text, split where a note on it begins.
pub(super) struct Remark<'a> {
    subject: &'a str,
    pub(super) reason: &'a str,
}

impl<'a> Remark<'a> {
    fn new(subject: &'a str, reason: &'a str) -> Self {
        let mut reason = undecorated(reason.trim_end_matches("-->"));
        for (open, close) in [('(', ')'), ('[', ']')] {
            if reason.matches(close).count() > reason.matches(open).count() {
                reason = reason.trim_suffix(close);
            }
        }
        Self { subject, reason }
    }
}

/// The `MANUAL: reason` mark of `item`.
pub(super) fn mark(item: &Item) -> Option<Remark<'_>> {
    find_remark(item, find_mark)
}

/// Looks for a remark anywhere in the text of `item`, and at the start of each of its notes.
fn find_remark(item: &Item, find: fn(&str) -> Option<Remark<'_>>) -> Option<Remark<'_>> {
    find(&item.text).or_else(|| {
        let mut remarks = item.notes.iter().filter_map(|note| find(note));
        let remark = remarks.find(|remark| remark.subject.chars().all(is_joint))?;
        Some(Remark { subject: &item.text, ..remark })
    })
}

fn find_mark(text: &str) -> Option<Remark<'_>> {
    if !text.contains(MARK) {
        return None;
    }
    without_code(text).match_indices(MARK).find_map(|(start, _)| {
        let subject = &text[..start];
        let reason = strip_colon(&text[start + MARK.len()..])?;
        let ends_a_name = subject.trim_end_matches('_').ends_with(char::is_alphanumeric);
        let is_mark = !ends_a_name && reason.contains(char::is_alphanumeric);
        is_mark.then(|| Remark::new(subject, reason))
    })
}

/// The note on a ticked item that says it was not done, unless `origin` already had it.
fn new_excuse<'a>(item: &'a Item, origin: Option<&Item>) -> Option<Remark<'a>> {
    if let Some(mark) = mark(item).filter(|_| origin.and_then(mark).is_none()) {
        return Some(mark);
    }
    let mentions = |item: &Item| -> usize {
        item.notes.iter().chain([&item.text]).map(|text| excuse::mentions(text)).sum()
    };
    if mentions(item) <= origin.map_or(0, mentions) {
        return None;
    }
    find_remark(item, find_excuse).or_else(|| {
        let (subject, appended) = item.text.split_at_checked(origin?.text.len())?;
        let is_note = subject == origin?.text && excuse::is_bare(appended);
        is_note.then(|| Remark::new(subject, appended))
    })
}

fn find_excuse(text: &str) -> Option<Remark<'_>> {
    let (subject, reason) = text.split_at(excuse::find(text)?);
    Some(Remark::new(subject, reason))
}

/// Whether `c` may stand between an item and a note on it.
fn is_joint(c: char) -> bool {
    c.is_whitespace() || EMPHASIS.contains(&c) || "([<!-—–→:;,（".contains(c)
}
