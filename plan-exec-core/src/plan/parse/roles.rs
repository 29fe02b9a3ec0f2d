//! The second pass: the `markdown` crate says what part each row plays.
//!
//! The crate is quadratic in the size of its input, so it gets the rows in chunks, and of each row
//! only the start, which is all that block structure depends on.

use markdown::mdast::Node;
use markdown::{Constructs, ParseOptions};

use super::line::{advance, is_space};
use super::scan::{CODE_INDENT, Content, Row};

/// From this weight on, a chunk ends before the next block that is in no list or quote.
const CHUNK_WEIGHT: usize = 128;
/// At this weight it ends anywhere.
const MAX_CHUNK_WEIGHT: usize = 2_048;
/// The most that the crate sees of a row after its bullets.
const MAX_BODY_BYTES: usize = 80;

/// The part that a row plays in the document.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::plan) struct Role {
    pub(in crate::plan) part: Part,
    pub(in crate::plan) in_list: bool,
    /// Whether this is the first content of a list item.
    pub(super) opens_item: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::plan) enum Part {
    /// The first line of a paragraph.
    #[default]
    Text,
    /// A further line of a paragraph.
    Wrapped,
    Heading,
    IndentedCode,
    Rule,
}

/// The role of each of `rows`.
pub(super) fn roles(rows: &[Row<'_>]) -> Vec<Role> {
    let mut roles = vec![Role::default(); rows.len()];
    let mut start = 0;
    while start < rows.len() {
        let end = start + chunk_length(&rows[start..]);
        let is_torn = start > 0 && !starts_afresh(&rows[start]);
        assign(&rows[start..end], &mut roles[start..end], is_torn);
        start = end;
    }
    roles
}

fn chunk_length(rows: &[Row<'_>]) -> usize {
    let mut weight = 0;
    let ends_before = |row: &Row<'_>| {
        let ends = weight >= MAX_CHUNK_WEIGHT || (weight >= CHUNK_WEIGHT && starts_afresh(row));
        weight += 1 + row.depth;
        ends
    };
    rows.iter().position(ends_before).unwrap_or(rows.len())
}

/// Whether `row` is read the same whatever precedes it.
fn starts_afresh(row: &Row<'_>) -> bool {
    let line = &row.line;
    let starts_block =
        row.blank_before.is_some() || line.bullets > 0 || line.body.starts_with("## ");
    line.indent < CODE_INDENT && row.depth == line.bullets && starts_block
}

fn assign(rows: &[Row<'_>], roles: &mut [Role], is_torn: bool) {
    let mut skeleton = String::new();
    // For each line of the skeleton, the row that it shows or, if it is blank, precedes.
    let mut row_of_line = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        if let Some(blank) = row.blank_before {
            push_plain(&mut skeleton, blank);
            skeleton.push('\n');
            row_of_line.push(index);
        }
        push_plain(&mut skeleton, stand_in(row));
        skeleton.push_str(if matches!(row.content, Content::Markdown) { "\n" } else { "___\n" });
        row_of_line.push(index);
    }

    // Only MDX can fail to parse, and a row without a role is still read, as text.
    let Ok(root) = markdown::to_mdast(&skeleton, &options(is_torn)) else { return };
    let mut pending = vec![(&root, Role::default())];
    while let Some((node, role)) = pending.pop() {
        let (first, rest) = match node {
            Node::Paragraph(_) => (Part::Text, Part::Wrapped),
            Node::Heading(_) => (Part::Heading, Part::Heading),
            Node::ThematicBreak(_) => (Part::Rule, Part::Rule),
            // Text that stands far from its bullet is not meant as code.
            Node::Code(_) if role.opens_item => (Part::Text, Part::IndentedCode),
            Node::Code(_) => (Part::IndentedCode, Part::IndentedCode),
            _ => {
                let is_item = matches!(node, Node::ListItem(_));
                let in_list = role.in_list || is_item;
                let children = node.children().into_iter().flatten().enumerate();
                pending.extend(children.map(|(index, child)| {
                    (child, Role { in_list, opens_item: is_item && index == 0, ..role })
                }));
                continue;
            }
        };
        let Some(position) = node.position() else { continue };
        let lines = row_of_line.get(position.start.line - 1..position.end.line).unwrap_or_default();
        if let (Some(&top), Some(&bottom)) = (lines.first(), lines.last()) {
            roles[top..=bottom].fill(Role { part: rest, opens_item: false, ..role });
            roles[top] = Role { part: first, ..role };
        }
    }
}

/// As much of `row` as bears on block structure: up to its first letter.
fn stand_in<'a>(row: &Row<'a>) -> &'a str {
    let Row { line, content: Content::Markdown, .. } = row else { return row.line.prefix() };
    let body = &line.body[..line.body.floor_char_boundary(MAX_BODY_BYTES)];
    let after_letter = body.split_once(char::is_alphabetic).map_or("", |(_, after)| after);
    &line.text[..line.prefix().len() + body.len() - after_letter.len()]
}

/// Appends `text` with plain spaces for its tabs and other gaps.
fn push_plain(skeleton: &mut String, text: &str) {
    let mut column = 0;
    for c in text.chars() {
        let next = advance(column, c);
        skeleton.extend(std::iter::repeat_n(if is_space(c) { ' ' } else { c }, next - column));
        column = next;
    }
}

/// Block constructs only, and without the underlined headings on which the crate can panic.
fn options(is_torn: bool) -> ParseOptions {
    let constructs = Constructs {
        // In a chunk that starts inside a list, indentation does not mean code.
        code_indented: !is_torn,
        attention: false,
        autolink: false,
        character_escape: false,
        character_reference: false,
        code_fenced: false,
        code_text: false,
        definition: false,
        hard_break_escape: false,
        hard_break_trailing: false,
        heading_setext: false,
        html_flow: false,
        html_text: false,
        label_end: false,
        label_start_image: false,
        label_start_link: false,
        ..Constructs::default()
    };
    ParseOptions { constructs, ..ParseOptions::default() }
}
