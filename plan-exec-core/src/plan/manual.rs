//! Steps that an agent left to a person, whether it says so or only ticks them as skipped.

use serde::{Deserialize, Serialize};

use super::pairing::origins;
use super::text::{EMPHASIS, strip_colon, undecorated, without_code};
use super::{Item, Plan, TaskNumber};

/// The word that marks an item as a person's to do.
pub(super) const MARK: &str = "MANUAL";

/// The words with which a note says that the work was not done.
const EXCUSES: [&str; 4] = ["skipped", "deferred", "n/a", "not applicable"];
/// What may precede an excuse in its clause, as in "manual test skipped".
const LEAD_INS: [&str; 10] = [
    "manual",
    "test",
    "testing",
    "check",
    "verification",
    "step",
    "item",
    "this",
    "was",
    "intentionally",
];
/// What may follow an excuse. Before any other word it is an adjective: "skipped tests".
const CONNECTIVES: [&str; 20] = [
    "as", "because", "but", "by", "cannot", "due", "for", "here", "in", "needs", "no", "not", "on",
    "pending", "per", "requires", "since", "to", "until", "with",
];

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
                reason = reason.strip_suffix(close).unwrap_or(reason);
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
    if excuse_count(item) <= origin.map_or(0, excuse_count) {
        return None;
    }
    // What was appended to the old text is a note, even with nothing to set it off.
    let appended = origin.and_then(|origin| item.text.strip_prefix(&origin.text));
    let Some(appended) = appended.filter(|appended| !appended.is_empty()) else {
        return find_remark(item, find_excuse);
    };
    let reason = find_excuse(appended)?.reason;
    Some(Remark { subject: &item.text[..item.text.len() - appended.len()], reason })
}

fn excuse_count(item: &Item) -> usize {
    let count = |text: &String| {
        let text = text.to_ascii_lowercase();
        EXCUSES.iter().map(|excuse| text.matches(excuse).count()).sum::<usize>()
    };
    count(&item.text) + item.notes.iter().map(count).sum::<usize>()
}

/// Finds the first clause of `text` that is an excuse.
fn find_excuse(text: &str) -> Option<Remark<'_>> {
    let prose = without_code(text).to_ascii_lowercase().replace(" - ", " ; ").replace("--", ";;");
    // One comma sets a remark off. More of them make a list: "passed, failed, skipped".
    let commas_divide = prose.matches(',').count() == 1;
    let divides = |c: char| "()[]:;.—–→（）：".contains(c) || (c == ',' && commas_divide);
    let mut start = 0;
    for clause in prose.split_inclusive(divides) {
        if is_excuse(clause) {
            return Some(Remark::new(&text[..start], &text[start..]));
        }
        start += clause.len();
    }
    None
}

fn is_excuse(clause: &str) -> bool {
    let clause = clause.replace("not applicable", "n/a");
    let mut words = clause
        .split_whitespace()
        .map(|word| (word, word.trim_matches(|c: char| !c.is_alphanumeric() && c != '`')))
        .filter(|(_, bare)| !bare.is_empty())
        .skip_while(|(_, bare)| LEAD_INS.contains(bare));
    words.next().is_some_and(|(word, bare)| {
        EXCUSES.contains(&bare)
            && (word.ends_with(',') || words.next().is_none_or(|(_, w)| CONNECTIVES.contains(&w)))
    })
}

/// Whether `c` may stand between an item and a note on it.
fn is_joint(c: char) -> bool {
    c.is_whitespace() || EMPHASIS.contains(&c) || "([<!-—–→:;,（".contains(c)
}
