//! The first pass: it enforces the limits, and takes out front matter, fences and comments.
//!
//! The `markdown` crate panics on some fences and comments, so it never sees one. Nor can
//! CommonMark be trusted with them: one that is left open, or nested in another, hides the work
//! after it without a word. Here that is an error.

use super::checkbox::Checkbox;
use super::fence::{Fence, FenceMarker, NestedReading};
use super::heading::{TaskLabel, is_validation, split_hashes};
use super::line::{Line, lines};
use crate::plan::text::{split_run, strip_word};
use crate::plan::{Diagnostic, MAX_NESTING, MAX_TASKS};

/// Indented this far past its list item, a line is code.
pub(super) const CODE_INDENT: usize = 4;
/// The HTML that plans wrap around their lists.
const WRAPPER_TAGS: [&str; 3] = ["details", "summary", "div"];

/// A line of Markdown, or a fence or comment in the place of its first line.
pub(super) struct Row<'a> {
    pub(super) line: Line<'a>,
    pub(super) content: Content<'a>,
    /// How many list items and quotes are open around the body.
    pub(super) depth: usize,
    pub(super) follows_blank: bool,
}

pub(super) enum Content<'a> {
    Markdown,
    Fence(Box<Fence<'a>>),
    /// A comment, or a tag such as `<details>`.
    Html,
}

/// Whether `line` would be a box, a task or the heading of the checks if nothing hid it.
pub(super) fn is_work(line: &Line<'_>) -> bool {
    let is_heading = |(level, text): (usize, &str)| {
        // One `#` begins a comment in most of the languages that fences hold.
        level > 1 && (is_validation(text) || TaskLabel::read(text).is_some())
    };
    Checkbox::of(line).is_some() || split_hashes(line.body).is_some_and(is_heading)
}

/// The rows of `source`, or the limit that it is past.
pub(super) fn scan<'a>(
    source: &'a str,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Vec<Row<'a>>, Diagnostic> {
    let front_matter = front_matter_lines(source, diagnostics);
    let mut scanner = Scanner {
        lines: lines(source).skip(front_matter).peekable(),
        item_columns: Vec::new(),
        nested: NestedReading::default(),
        fenced_work: None,
        diagnostics,
    };
    let mut rows = Vec::new();
    let (mut tasks, mut follows_blank) = (0, true);
    while let Some(line) = scanner.lines.next() {
        if line.is_blank() {
            follows_blank = true;
            continue;
        }
        let depth = scanner.enter(&line)?;
        tasks += usize::from(is_task_heading(&line));
        if tasks > MAX_TASKS {
            let message = format!("the plan has more than {MAX_TASKS} tasks");
            return Err(line.error(message, "split it into several plans"));
        }
        rows.push(Row { line, content: scanner.content(&line), depth, follows_blank });
        follows_blank = false;
    }
    scanner.diagnostics.extend(scanner.nested.finish());
    Ok(rows)
}

fn is_task_heading(line: &Line<'_>) -> bool {
    let label = split_hashes(line.body).and_then(|(_, text)| TaskLabel::read(text));
    label.is_some_and(|label| !label.is_doubtful)
}

/// How many lines at the start of `source` are YAML or TOML front matter.
fn front_matter_lines(source: &str, diagnostics: &mut Vec<Diagnostic>) -> usize {
    let mut lines = lines(source).peekable();
    let Some(rule @ ("---" | "+++")) = lines.next().map(|line| line.text.trim_end()) else {
        return 0;
    };
    let begins_with_key = lines.peek().is_some_and(|line| {
        let (key, rest) = split_run(line.text, |c| c.is_alphanumeric() || matches!(c, '_' | '-'));
        !key.is_empty() && rest.trim_start().starts_with([':', '='])
    });
    let mut work = None;
    for line in lines {
        if [rule, "..."].contains(&line.text.trim_end()) {
            // Without a key, these are two rules with a part of the plan between them.
            if work.is_some() && !begins_with_key {
                break;
            }
            diagnostics.extend(work.map(|work: Line<'_>| {
                work.warning(
                    "this is inside the front matter, so it is not read",
                    format!("if it is work, move it below line {}", line.number),
                )
            }));
            return line.number;
        }
        work = work.or(is_work(&line).then_some(line));
    }
    0
}

struct Scanner<'a, 'd, Lines: Iterator> {
    lines: std::iter::Peekable<Lines>,
    /// The column at which the content of each open list item starts.
    item_columns: Vec<usize>,
    nested: NestedReading<'a>,
    /// The number of the latest line of work that a fence holds.
    fenced_work: Option<usize>,
    diagnostics: &'d mut Vec<Diagnostic>,
}

impl<'a, Lines: Iterator<Item = Line<'a>>> Scanner<'a, '_, Lines> {
    /// Closes the list items that `line` leaves, opens its own, and returns its depth.
    fn enter(&mut self, line: &Line<'_>) -> Result<usize, Diagnostic> {
        let still_open = self.item_columns.partition_point(|&column| column <= line.indent);
        let depth = still_open + line.bullets + line.quotes;
        if depth > MAX_NESTING {
            let message = format!("lists and quotes nest more than {MAX_NESTING} deep here");
            return Err(line.error(message, "flatten them"));
        }
        self.item_columns.truncate(still_open);
        // Of several bullets on one line, the outer ones are taken to be `- `.
        self.item_columns.extend((1..line.bullets).map(|outer| line.indent + 2 * outer));
        if line.bullets > 0 {
            self.item_columns.push(line.body_column.max(line.indent + 2));
        }
        Ok(depth)
    }

    /// The column at which the content of the innermost list item or quote starts.
    fn margin(&self, line: &Line<'_>) -> usize {
        let after_quote = line.prefix().rfind('>').map_or(0, |quote| quote + 2);
        self.item_columns.last().map_or(0, |&column| column).max(after_quote).min(line.body_column)
    }

    /// What `line` begins. This consumes the rest of a fence or comment.
    fn content(&mut self, line: &Line<'a>) -> Content<'a> {
        if let Some(marker) = FenceMarker::of(line) {
            return Content::Fence(Box::new(self.fence(line, marker)));
        }
        if line.body.starts_with("<!--") {
            self.comment(line);
            return Content::Html;
        }
        self.diagnostics.extend(self.nested.observe(line, false));
        let tag = line.body.strip_prefix('<').map(|tag| tag.trim_start_matches('/'));
        if tag.is_some_and(|tag| WRAPPER_TAGS.iter().any(|name| strip_word(tag, name).is_some())) {
            self.warn_of_work_after(line, line.body.rsplit('>').next().unwrap_or_default());
            return Content::Html;
        }
        Content::Markdown
    }

    fn fence(&mut self, opener: &Line<'a>, marker: FenceMarker<'a>) -> Fence<'a> {
        let margin = self.margin(opener);
        // To CommonMark this is indented code, which ends with its indentation.
        let is_indented = opener.body_column >= margin + CODE_INDENT;
        let is_inside = |line: &Line<'_>| {
            let keeps_indent = line.is_blank() || line.indent >= margin + CODE_INDENT;
            line.quotes >= opener.quotes && (keeps_indent || !is_indented)
        };
        let closer_limit = if is_indented { opener.body_column } else { margin } + CODE_INDENT;

        let mut fence = Fence::new(marker);
        let mut hidden = Hidden::new(margin);
        self.nested.open(marker);
        while let Some(line) = self.lines.next_if(is_inside) {
            let may_be_marker =
                line.bullets == 0 && line.quotes == opener.quotes && line.indent < closer_limit;
            if let Some(inner) = FenceMarker::of(&line).filter(|_| may_be_marker) {
                self.nested.meet(&line, inner, hidden.work.is_some());
                if inner.closes(marker) {
                    self.fenced_work = hidden.work.or(self.fenced_work);
                    self.diagnostics.extend(hidden.outdent_error(opener, "code block"));
                    self.diagnostics.extend(hidden.work.filter(|_| is_indented).map(|work| {
                        let message = format!("line {work} is in this indented code block");
                        opener.warning(message, "indent the block less, to show where it ends")
                    }));
                    return fence;
                }
            }
            hidden.observe(&line);
            self.diagnostics.extend(self.nested.observe(&line, true));
            fence.push(line.dedented(opener.body_column, opener.quotes));
        }

        // With one closing line missing, every later one pairs with the wrong fence, so the work
        // that is lost may be in an earlier block.
        let at_end = self.lines.peek().is_none();
        let work = hidden.work.or(self.fenced_work.filter(|_| at_end));
        if !self.nested.abandon() && (work.is_some() || !is_indented) {
            self.diagnostics.push(unclosed(opener, "code block", &marker.closer(), work));
        }
        fence
    }

    fn comment(&mut self, opener: &Line<'a>) {
        let mut hidden = Hidden::new(self.margin(opener));
        let mut line = *opener;
        let after = loop {
            if let Some((_, after)) = line.text.split_once("-->") {
                break Some(after);
            }
            let Some(next) = self.lines.next() else { break None };
            line = next;
            hidden.observe(&line);
            // The next `-->` belongs to another comment.
            if hidden.work.is_some() && line.text.contains("<!--") {
                break None;
            }
        };
        match after {
            Some(after) => {
                self.diagnostics.extend(hidden.outdent_error(opener, "comment"));
                self.warn_of_work_after(&line, after);
            }
            None => self.diagnostics.push(unclosed(opener, "comment", "-->", hidden.work)),
        }
    }

    /// Markdown ignores the `rest` of a line that begins with HTML.
    fn warn_of_work_after(&mut self, line: &Line<'_>, rest: &str) {
        let is_box = |rest: &Line<'_>| Checkbox::at(rest, rest.body).is_some();
        if lines(rest).any(|rest| is_work(&rest) || is_box(&rest)) {
            self.diagnostics.push(line.warning(
                "what follows the HTML on this line is not read",
                "move the HTML to a line of its own",
            ));
        }
    }
}

/// The work that a fence or comment holds.
struct Hidden {
    margin: usize,
    /// The number of its first line.
    work: Option<usize>,
    /// Whether a line has left the list item, which to CommonMark ends the fence or comment.
    is_outdented: bool,
    /// The number of the first line of work from there on.
    outdented_work: Option<usize>,
}

impl Hidden {
    fn new(margin: usize) -> Self {
        Self { margin, work: None, is_outdented: false, outdented_work: None }
    }

    fn observe(&mut self, line: &Line<'_>) {
        self.is_outdented |= !line.is_blank() && line.indent < self.margin;
        if is_work(line) {
            self.work.get_or_insert(line.number);
            if self.is_outdented {
                self.outdented_work.get_or_insert(line.number);
            }
        }
    }

    fn outdent_error(&self, opener: &Line<'_>, what: &str) -> Option<Diagnostic> {
        let work = self.outdented_work?;
        Some(opener.error(
            format!(
                "this {what} runs past its list item, so line {work} may be work or an example"
            ),
            format!("close the {what} before that line, or indent all of it alike"),
        ))
    }
}

fn unclosed(opener: &Line<'_>, what: &str, closer: &str, work: Option<usize>) -> Diagnostic {
    let cure = format!("add the missing {closer}");
    match work {
        Some(work) if work < opener.number => opener.error(
            format!("this {what} or an earlier one is never closed, which may hide line {work}"),
            cure,
        ),
        Some(work) => {
            opener.error(format!("this {what} is never closed, which hides line {work}"), cure)
        }
        None => opener.warning(format!("this {what} is never closed"), cure),
    }
}
