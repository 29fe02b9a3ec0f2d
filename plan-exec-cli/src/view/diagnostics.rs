//! Faults in a plan or a config, each with the line that it is about.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use camino::Utf8Path;
use plan_exec_core::plan::{Diagnostic, Severity};
use plan_exec_core::text::{count, one_line};

use crate::console::{BAD, DOUBTFUL, PLAIN, STRONG, Text};

const MAX_SHOWN: usize = 20;
const MAX_MESSAGE_BYTES: usize = 400;
/// How much of a line is shown before the fault, and from its start on.
const BEFORE_BYTES: usize = 40;
const AFTER_BYTES: usize = 90;

/// One fault, and where it is.
pub(crate) struct Annotation<'a> {
    pub(crate) severity: Severity,
    pub(crate) line: usize,
    /// Bytes of the whole source.
    pub(crate) span: Range<usize>,
    pub(crate) message: &'a str,
    pub(crate) cure: &'a str,
}

impl Annotation<'_> {
    pub(crate) fn render(&self, path: &Utf8Path, source: &str) -> Text {
        let mut text = Text::default();
        let style = if self.severity == Severity::Error { BAD } else { DOUBTFUL };
        text.push(style, format!("{}: ", self.severity));
        text.line(STRONG, one_line(self.message, MAX_MESSAGE_BYTES));
        if self.span == (0..0) {
            text.line(PLAIN, format!(" --> {path}"));
        } else {
            let (excerpt, span) = excerpt(source, &self.span);
            let snippet = Snippet::source(excerpt).path(path.as_str()).line_start(self.line);
            let snippet = snippet.annotation(AnnotationKind::Primary.span(span));
            let group = Group::with_level(Level::ERROR).element(snippet);
            text.line(PLAIN, Renderer::plain().render(&[group]));
        }
        if !self.cure.is_empty() {
            text.push(STRONG, "help: ").line(PLAIN, one_line(self.cure, MAX_MESSAGE_BYTES));
        }
        text
    }
}

/// The part of a line around `span`, and where `span` is in that. A line may be megabytes long.
fn excerpt<'a>(source: &'a str, span: &Range<usize>) -> (&'a str, Range<usize>) {
    const BOUNDS: [char; 3] = ['\n', '\r', '\u{feff}'];
    let (before, after) = source.split_at(source.floor_char_boundary(span.start));
    let start = before.len();
    let before = &before[before.ceil_char_boundary(start.saturating_sub(BEFORE_BYTES))..];
    let before = before.rsplit(BOUNDS).next().unwrap_or_default();
    let after = after[..after.floor_char_boundary(AFTER_BYTES)].split(BOUNDS).next();
    let after = after.unwrap_or_default();
    let marked = before.len()..before.len() + after.floor_char_boundary(span.len());
    (&source[start - before.len()..start + after.len()], marked)
}

/// A plan's diagnostics. If there are too many to read, the errors go first.
pub(crate) fn diagnostics(path: &Utf8Path, source: &str, all: &[Diagnostic]) -> Text {
    let is_error = |diagnostic: &Diagnostic| diagnostic.severity == Severity::Error;
    let mut shown: Vec<_> = all.iter().collect();
    shown.sort_by_key(|diagnostic| !is_error(diagnostic));
    shown.truncate(MAX_SHOWN);
    shown.sort_by_key(|diagnostic| diagnostic.line);

    let mut text = Text::default();
    for &Diagnostic { severity, line, ref span, ref message, ref cure, .. } in shown {
        let annotation = Annotation { severity, line, span: span.clone(), message, cure };
        text.append(annotation.render(path, source)).gap();
    }
    if all.len() > MAX_SHOWN {
        let more = all.len() - MAX_SHOWN;
        text.line(PLAIN, format!("{more} more are not shown; `check --json` lists them all."));
    }
    if let errors @ 1.. = all.iter().filter(|diagnostic| is_error(diagnostic)).count() {
        text.push(BAD, "error: ").line(PLAIN, format!("{path} has {}", count(errors, "fault")));
    }
    text
}
