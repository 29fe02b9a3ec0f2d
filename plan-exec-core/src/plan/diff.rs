//! The difference between two versions of a plan, for a person or a reviewer to read.

use std::borrow::Cow;

use similar::udiff::UnifiedHunkHeader;
use similar::{Algorithm, ChangeTag, capture_diff_slices, group_diff_ops};

use super::Plan;
use super::parse::{Checkbox, lines};

const CONTEXT_LINES: usize = 2;
const MAX_LINES: usize = 120;
const MAX_LINE_BYTES: usize = 400;

impl Plan {
    /// A unified diff from this plan to `later`, cut off after 120 lines.
    ///
    /// Ticks, line endings and trailing spaces are left out, so it is empty if nothing else changed.
    pub fn difference(&self, later: &Plan) -> String {
        if self.differs_only_in_marks(later.source()) {
            return String::new();
        }
        unified(self.source(), later.source())
    }
}

/// The diff of [`Plan::difference`], for texts that need not be valid plans.
pub(super) fn unified(old: &str, new: &str) -> String {
    let (old_lines, old_keys) = lines_and_keys(old);
    let (new_lines, new_keys) = lines_and_keys(new);
    let operations = capture_diff_slices(Algorithm::Myers, &old_keys, &new_keys);
    let hunks = group_diff_ops(operations, CONTEXT_LINES);

    let mut rows = hunks.iter().flat_map(|hunk| {
        let changes = hunk.iter().flat_map(|op| op.iter_changes(&old_lines, &new_lines));
        let rows = changes.map(|change| match (change.tag(), change.new_index()) {
            (ChangeTag::Equal, Some(index)) => row(ChangeTag::Equal, new_lines[index]),
            (tag, _) => row(tag, change.value()),
        });
        std::iter::once(format!("{}\n", UnifiedHunkHeader::new(hunk))).chain(rows)
    });
    let shown: String = rows.by_ref().take(MAX_LINES).collect();
    match rows.count() {
        0 => shown,
        more => format!("{shown}[{more} more lines]\n"),
    }
}

/// Each line of `text` as it is shown, and as it is compared: with its box open.
fn lines_and_keys(text: &str) -> (Vec<&str>, Vec<Cow<'_, str>>) {
    lines(text)
        .map(|line| {
            let shown = line.text.trim_end();
            let mut key = Cow::Borrowed(shown);
            if let Some(checkbox) = Checkbox::of(&line).filter(|checkbox| checkbox.checked) {
                let mark = checkbox.offset - line.start;
                key.to_mut().replace_range(mark..=mark, " ");
            }
            (shown, key)
        })
        .unzip()
}

fn row(tag: ChangeTag, line: &str) -> String {
    format!("{tag}{}\n", crate::text::head(line, MAX_LINE_BYTES))
}
