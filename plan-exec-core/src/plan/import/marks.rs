//! Boxes that are mistyped, or hold a mark that only their own tool knows.

use super::draft::{Page, Revision};
use super::topic;
use crate::plan::manual::MARK;
use crate::plan::parse::{self, Block, Content, Kind, Line, NearBox, Part, is_space};

const TICKS: &str = "xXvVхХｘ✓✔✅☑☒√";

/// A line with something like a box, in its parts.
struct Marked<'a> {
    /// The indentation, any quote marks, and a bullet.
    prefix: String,
    /// Emphasis that opens before the box.
    emphasis: &'a str,
    mark: Option<char>,
    text: &'a str,
}

impl<'a> Marked<'a> {
    fn read(line: &Line<'a>) -> Option<Self> {
        NearBox::of(line)
            .filter(|&near| near != NearBox::Misplaced || line.body.starts_with('['))?;
        let (before, from_box) =
            line.body.split_at(line.body.find(['[', '［', '【', '☐', '☑', '☒'])?);
        let mut rest = from_box.chars();
        let (inside, text) = match rest.next()? {
            '☐' => ("", rest.as_str()),
            '☑' | '☒' => ("x", rest.as_str()),
            _ => rest.as_str().split_once([']', '］', '】'])?,
        };
        let before = before.trim_end_matches(|c| c == '\\' || is_space(c));
        let emphasis = if line.bullets > 0 || before.starts_with("**") { before } else { "" };
        let bullet = if line.bullets > 0 { "" } else { "- " };
        Some(Self {
            prefix: [line.prefix(), bullet].concat(),
            emphasis,
            mark: inside.chars().find(|&c| !is_space(c) && c != '\\'),
            text: text.trim_start_matches(|c| is_space(c) || c == '\u{fe0f}'),
        })
    }

    /// The mark, if it is no tick and so tells of some other state.
    fn state(&self) -> Option<char> {
        self.mark.filter(|&mark| !TICKS.contains(mark))
    }

    fn with_box(&self, mark: char) -> String {
        format!("{}[{mark}] {}{}", self.prefix, self.emphasis, self.text)
    }
}

/// Makes a proper box of each `[]`, `[✓]` or `☐`, and of each box that has no bullet.
pub(super) fn mend_typos(page: &Page<'_>, revision: &mut Revision) {
    for (row, &role) in std::iter::zip(&page.rows, &page.roles) {
        let line = &row.line;
        // Inside an item, a sentence may happen to wrap before "[ ]".
        let may_be_prose = role.part == Part::Wrapped
            && line.indent > 0
            && NearBox::of(line) != Some(NearBox::Mistyped);
        if matches!(row.content, Content::Markdown)
            && role.part != Part::IndentedCode
            && !may_be_prose
            && parse::checkbox(line, role).is_none()
            && let Some(marked) = Marked::read(line).filter(|marked| marked.state().is_none())
        {
            let mark = if marked.mark.is_some() { 'x' } else { ' ' };
            revision.replace(line, marked.with_box(mark));
            revision.report(line.number, format!("wrote this box as `[{mark}]`"));
        }
    }
}

/// Whether `block` is a box, or will be one once [`settle`] has seen it.
pub(super) fn is_item(block: &Block<'_>) -> bool {
    block.is_box() || with_state(block).is_some()
}

fn with_state<'a>(block: &Block<'a>) -> Option<(Marked<'a>, char)> {
    let is_text = matches!(block.kind, Kind::Text(_)) && !block.is_box();
    let marked = is_text.then(|| Marked::read(block.line))??;
    marked.state().map(|state| (marked, state))
}

/// Deals with the unusual marks of a `block` that is in a task.
///
/// Tools disagree on whether `[-]` means begun or dropped, but none means done by it. So the box
/// is opened, and is left to a person only if its text says that it was dropped.
pub(super) fn settle(block: &Block<'_>, revision: &mut Revision) {
    let line = block.line;
    if let Some((marked, state)) = with_state(block) {
        let state = parse::plain(&state.to_string());
        let opened = marked.with_box(' ');
        let (note, effect) = if topic::is_dropped(marked.text) {
            (format!("{MARK}: was marked [{state}]"), "left it to a person, as it seems dropped")
        } else {
            (format!("(was [{state}])"), "kept it as work")
        };
        revision.replace(line, format!("{} {note}", opened.trim_end()));
        revision.report(line.number, format!("opened this `[{state}]` box, and {effect}"));
    } else if block.is_box() && line.body.starts_with("[ ]* ") {
        revision.report(line.number, "kept this optional item as work; delete it to do without");
    }
}
