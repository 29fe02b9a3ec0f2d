//! The first pass: it enforces the limits, and takes out front matter, fences and comments.
//!
//! The `markdown` crate panics on some fences and comments, so it never sees one. Nor can
//! CommonMark be trusted with them: one that is left open, or nested in another, hides the work
//! after it without a word. Here that is an error.

use super::checkbox::Checkbox;
use super::fence::{Fence, FenceMarker, NestedReading};
use super::heading::{TaskLabel, is_validation, split_hashes};
use super::line::{Line, advance, lines};
use super::nesting::Nesting;
use crate::plan::text::{split_run, strip_word};
use crate::plan::{Diagnostic, MAX_NESTING, MAX_TASKS};

/// Indented this far past its list item, a line is code.
pub(in crate::plan) const CODE_INDENT: usize = 4;
/// The HTML that plans wrap around their lists.
const WRAPPER_TAGS: [&str; 3] = ["details", "summary", "div"];

/// A line of Markdown, or a fence or comment in the place of its first line.
pub(in crate::plan) struct Row<'a> {
    pub(in crate::plan) line: Line<'a>,
    pub(in crate::plan) content: Content<'a>,
    /// How many list items and quotes are open around the body.
    pub(super) depth: usize,
    /// The blank line before this one, which may hold quote marks.
    pub(super) blank_before: Option<&'a str>,
}

pub(in crate::plan) enum Content<'a> {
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
        nesting: Nesting::default(),
        nested: NestedReading::default(),
        fenced_work: None,
        irregular: None,
        diagnostics,
    };
    let mut rows: Vec<Row<'a>> = Vec::new();
    let (mut tasks, mut blank) = (0, None);
    while let Some(line) = scanner.lines.next() {
        if line.is_blank() && line.quotes <= MAX_NESTING {
            // Even an empty quote ends the list items that it is not in.
            if line.quotes > 0 {
                scanner.nesting.enter(&line, None)?;
            }
            blank = Some(line.text.trim_end());
            continue;
        }
        let previous = rows.last().filter(|_| blank.is_none()).map(|row| &row.line);
        let depth = scanner.nesting.enter(&line, previous)?;
        tasks += usize::from(is_task_heading(&line));
        if tasks > MAX_TASKS {
            let message = format!("the plan has more than {MAX_TASKS} tasks");
            return Err(line.error(message, "split it into several plans"));
        }
        rows.push(Row { line, content: scanner.content(&line), depth, blank_before: blank.take() });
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
    nesting: Nesting,
    nested: NestedReading<'a>,
    /// The number of the latest line of work that a fence holds.
    fenced_work: Option<usize>,
    /// The first line of the latest fence or comment that CommonMark would end elsewhere.
    irregular: Option<usize>,
    diagnostics: &'d mut Vec<Diagnostic>,
}

impl<'a, Lines: Iterator<Item = Line<'a>>> Scanner<'a, '_, Lines> {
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
        let margin = self.nesting.margin(opener);
        // To CommonMark this is indented code, which ends with its indentation.
        let is_indented = opener.body_column >= margin + CODE_INDENT;
        let is_inside = |line: &Line<'_>| {
            let keeps_indent = line.is_blank() || line.indent >= margin + CODE_INDENT;
            line.quotes >= opener.quotes && (keeps_indent || !is_indented)
        };
        let closer_limit = if is_indented { opener.body_column } else { margin } + CODE_INDENT;

        let mut fence = Fence::new(marker);
        let mut hidden = Hidden::new(opener, margin);
        self.nested.meet(opener, marker, false);
        while let Some(line) = self.lines.next_if(is_inside) {
            hidden.observe(&line);
            let may_be_marker =
                line.bullets == 0 && line.quotes == opener.quotes && line.indent < closer_limit;
            if let Some(inner) = FenceMarker::of(&line).filter(|_| may_be_marker) {
                self.nested.meet(&line, inner, hidden.work.is_some());
                if inner.closes(marker) {
                    self.fenced_work = hidden.work.or(self.fenced_work);
                    self.judge(opener, "code block", &hidden, is_indented);
                    return fence;
                }
            }
            self.diagnostics.extend(self.nested.observe(&line, true));
            fence.push(line.dedented(opener.body_column, opener.quotes));
        }

        // With one closing line missing, every later one pairs with the wrong fence, so the work
        // that is lost may be in an earlier block.
        self.irregular = Some(opener.number);
        let at_end = self.lines.peek().is_none();
        let work = hidden.work.or(self.fenced_work.filter(|_| at_end));
        if !self.nested.abandon() && (work.is_some() || !is_indented) {
            self.diagnostics.push(unclosed(opener, "code block", &marker.closer(), work));
        }
        fence
    }

    fn comment(&mut self, opener: &Line<'a>) {
        let mut hidden = Hidden::new(opener, self.nesting.margin(opener));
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
                let is_indented = opener.body_column >= hidden.margin + CODE_INDENT;
                self.judge(opener, "comment", &hidden, is_indented);
                self.warn_of_work_after(&line, after);
            }
            None => self.diagnostics.push(unclosed(opener, "comment", "-->", hidden.work)),
        }
    }

    /// Names the work in a closed fence or comment, unless every reader would hide it.
    fn judge(&mut self, opener: &Line<'_>, what: &str, hidden: &Hidden, is_indented: bool) {
        if is_indented || hidden.has_escaped {
            self.irregular = Some(opener.number);
        }
        if let Some(work) = hidden.escaped_work {
            self.diagnostics.push(opener.error(
                format!("this {what} runs past its list item or quote, and hides line {work}"),
                format!("close the {what} before that line, or indent all of it alike"),
            ));
        } else if let Some((work, irregular)) = hidden.work.zip(self.irregular) {
            self.diagnostics.push(opener.warning(
                format!("line {work} is taken to be inside this {what}, and is not read"),
                format!("to leave no doubt, mend the indentation of the block at line {irregular}"),
            ));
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
    quotes: usize,
    /// The number of its first line.
    work: Option<usize>,
    /// Whether a line has left the list item or quote, which to CommonMark ends what is in it.
    has_escaped: bool,
    /// The number of the first line of work from there on.
    escaped_work: Option<usize>,
}

impl Hidden {
    fn new(opener: &Line<'_>, margin: usize) -> Self {
        Self { margin, quotes: opener.quotes, work: None, has_escaped: false, escaped_work: None }
    }

    fn observe(&mut self, line: &Line<'_>) {
        let rest = line.dedented(self.margin, self.quotes);
        let margin = &line.text[..line.text.len() - rest.len()];
        let is_outdented = !rest.is_empty() && margin.chars().fold(0, advance) < self.margin;
        self.has_escaped |= is_outdented || line.quotes < self.quotes;
        if is_work(line) {
            self.work.get_or_insert(line.number);
            if self.has_escaped {
                self.escaped_work.get_or_insert(line.number);
            }
        }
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
