//! The third pass: rows are joined into a flat list of blocks.

use super::checkbox::{Checkbox, NearBox};
use super::fence::Fence;
use super::heading::split_hashes;
use super::line::{Line, is_space, plain};
use super::roles::{Part, Role};
use super::scan::{Content, Row, is_work};
use super::settings::SettingLine;

pub(in crate::plan) struct Block<'a> {
    /// The first line.
    pub(in crate::plan) line: &'a Line<'a>,
    pub(in crate::plan) role: Role,
    pub(in crate::plan) kind: Kind<'a>,
}

pub(in crate::plan) enum Kind<'a> {
    Heading(Heading<'a>),
    Text(Text<'a>),
    Setting(SettingLine),
    Fence(&'a Fence<'a>),
    /// A rule, a comment or indented code.
    Other,
}

#[derive(Clone, Copy)]
pub(in crate::plan) struct Heading<'a> {
    pub(in crate::plan) level: usize,
    pub(in crate::plan) text: &'a str,
    /// Whether Markdown sees a heading of the document here, and not text or a quotation.
    pub(in crate::plan) is_proper: bool,
}

/// A paragraph, a bullet or a box.
pub(in crate::plan) struct Text<'a> {
    pub(in crate::plan) checkbox: Option<Checkbox<'a>>,
    /// What follows any bullet and box, with wrapped lines joined.
    pub(in crate::plan) text: String,
    /// Where the text ends in the source.
    pub(in crate::plan) end: usize,
}

impl<'a> Block<'a> {
    pub(in crate::plan) fn heading(&self) -> Option<Heading<'a>> {
        match self.kind {
            Kind::Heading(heading) => Some(heading),
            _ => None,
        }
    }

    /// Whether this is a `#` or `##` heading, which begins a new part of the plan.
    pub(in crate::plan) fn is_major_heading(&self) -> bool {
        let is_major = |heading: Heading<'_>| heading.is_proper && heading.level <= 2;
        !self.role.in_list && self.heading().is_some_and(is_major)
    }

    pub(in crate::plan) fn is_box(&self) -> bool {
        self.tick().is_some()
    }

    /// Whether the box is ticked, if this is one.
    pub(in crate::plan) fn tick(&self) -> Option<bool> {
        let Kind::Text(text) = &self.kind else { return None };
        text.checkbox.map(|checkbox| checkbox.checked)
    }
}

/// The box of a row of Markdown. A box after a bullet counts even where Markdown sees only a
/// wrapped line, as it does when the bullet is indented too far.
pub(in crate::plan) fn checkbox<'a>(line: &Line<'a>, role: Role) -> Option<Checkbox<'a>> {
    Checkbox::of(line).or_else(|| Checkbox::at(line, line.body).filter(|_| role.opens_item))
}

pub(in crate::plan) fn blocks<'a>(rows: &'a [Row<'a>], roles: &[Role]) -> Vec<Block<'a>> {
    let mut blocks: Vec<Block<'a>> = Vec::new();
    for (row, &role) in std::iter::zip(rows, roles) {
        let line = &row.line;
        let kind = match (&row.content, role.part) {
            (Content::Fence(fence), _) => Kind::Fence(fence),
            (Content::Html, _) | (_, Part::IndentedCode) => Kind::Other,
            (Content::Markdown, _) if line.body.is_empty() => continue,
            (Content::Markdown, _) => {
                if row.blank_before.is_none()
                    && blocks.last_mut().is_some_and(|last| underline(last, line))
                {
                    continue;
                }
                markdown(line, role)
            }
        };
        if let Some(Block { kind: Kind::Text(previous), .. }) = blocks.last_mut()
            && role.part == Part::Wrapped
            && continues_text(&kind, line)
        {
            let space = if previous.text.is_empty() { "" } else { " " };
            previous.text.extend([space, &plain(line.body)]);
            previous.end = line.end();
        } else {
            blocks.push(Block { line, role, kind });
        }
    }
    blocks
}

fn markdown<'a>(line: &Line<'a>, role: Role) -> Kind<'a> {
    if role.part == Part::Rule {
        return Kind::Other;
    }
    let is_heading = role.part == Part::Heading;
    let hashes = split_hashes(line.body).filter(|_| is_heading || is_work(line));
    if let Some((level, text)) = hashes {
        let is_proper = is_heading && line.bullets + line.quotes == 0;
        return Kind::Heading(Heading { level, text, is_proper });
    }
    let checkbox = checkbox(line, role);
    let text = plain(checkbox.map_or(line.body, |checkbox| checkbox.text));
    if let Some(setting) =
        SettingLine::read(&text).filter(|_| checkbox.is_none() && line.quotes == 0)
    {
        return Kind::Setting(setting);
    }
    Kind::Text(Text { checkbox, text, end: line.end() })
}

/// Whether a line that Markdown sees as wrapped is no more than that.
fn continues_text(kind: &Kind<'_>, line: &Line<'_>) -> bool {
    match kind {
        Kind::Text(text) => text.checkbox.is_none(),
        // A sentence in an item may happen to wrap before "profile: admin".
        Kind::Setting(setting) => {
            line.indent > 0
                && (setting.value.is_none() || line.body.starts_with(char::is_lowercase))
        }
        _ => false,
    }
}

fn words<'a>(line: &Line<'a>) -> &'a str {
    line.body.trim_end_matches(is_space)
}

/// Turns `block` into a heading if it is one line of prose and `line` underlines it.
fn underline(block: &mut Block<'_>, line: &Line<'_>) -> bool {
    let is_bare = |line: &Line<'_>| line.indent + line.bullets + line.quotes == 0;
    let Kind::Text(Text { checkbox: None, end, .. }) = block.kind else { return false };
    let is_all = |mark: char| words(line).len() >= 3 && words(line).chars().all(|c| c == mark);
    let Some(index) = ['=', '-'].into_iter().position(is_all) else { return false };
    let is_heading = is_bare(line)
        && is_bare(block.line)
        && end == block.line.end()
        && NearBox::of(block.line).is_none();
    if is_heading {
        let text = words(block.line);
        block.kind = Kind::Heading(Heading { level: index + 1, text, is_proper: true });
    }
    is_heading
}
