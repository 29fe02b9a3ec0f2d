//! The text under import, which remembers where each of its lines came from.

use std::collections::BTreeMap;

use super::find::is_tag;
use super::{ImportChange, NotImportable};
use crate::plan::parse::{self, Block, Line, Part, Role, Row, lines};
use crate::plan::{Contents, Diagnostic};

pub(super) struct Draft<'s> {
    source: &'s str,
    text: String,
    /// For each revision so far, the line that each new line was, or was put before.
    ancestry: Vec<Vec<usize>>,
    changes: Vec<ImportChange>,
}

/// The draft as the parser scans it.
pub(super) struct Page<'a> {
    pub(super) text: &'a str,
    pub(super) rows: Vec<Row<'a>>,
    pub(super) roles: Vec<Role>,
    /// Whether a fence or comment leaves some work in doubt.
    pub(super) is_ambiguous: bool,
}

impl<'a> Page<'a> {
    pub(super) fn of(text: &'a str) -> Result<Self, Diagnostic> {
        let mut found = Vec::new();
        let (rows, mut roles) = parse::rows(text, &mut found)?;
        for (row, role) in std::iter::zip(&rows, &mut roles) {
            if role.part == Part::Wrapped && is_tag(&row.line) {
                role.part = Part::Text;
            }
        }
        Ok(Self { text, rows, roles, is_ambiguous: found.iter().any(Diagnostic::is_error) })
    }

    pub(super) fn blocks(&self) -> Vec<Block<'_>> {
        parse::blocks(&self.rows, &self.roles)
    }
}

/// Reads a page, and reports every edit that it asks for.
pub(super) type Step<'a> = &'a dyn Fn(&Page<'_>, &mut Revision);

/// Edits to a [`Page`], by line number. A number past the last line stands for the end.
#[derive(Default)]
pub(super) struct Revision {
    insertions: BTreeMap<usize, Vec<String>>,
    replacements: BTreeMap<usize, String>,
    changes: Vec<ImportChange>,
}

impl Revision {
    /// Puts a line before line `before`.
    pub(super) fn insert(&mut self, before: usize, text: String) {
        self.insertions.entry(before).or_default().push(text);
    }

    /// Puts a line before line `before`, with a blank line on each side that lacks one.
    pub(super) fn insert_apart(&mut self, before: usize, text: String) {
        self.insertions.entry(before).or_default().extend([String::new(), text, String::new()]);
    }

    pub(super) fn replace(&mut self, line: &Line<'_>, text: String) {
        self.replacements.insert(line.number, text);
    }

    /// `what` may quote the plan.
    pub(super) fn report(&mut self, line: usize, what: impl Into<String>) {
        self.changes.push(ImportChange { line, what: crate::text::one_line(&what.into(), 200) });
    }

    /// The revised `text`, and the old number of each of its lines.
    fn apply(mut self, text: &str) -> (String, Vec<usize>) {
        let first = lines(text).next();
        let mut revised = String::from(&text[..first.map_or(text.len(), |line| line.start)]);
        let mut origins = Vec::new();
        // A new line ends as the one before it does.
        let mut newline = first.and_then(|line| ending(text, &line)).unwrap_or("\n");
        let mut after_blank = true;
        for line in lines(text) {
            let mut inserted = self.insertions.remove(&line.number).unwrap_or_default();
            inserted.pop_if(|last| last.is_empty() && line.is_blank());
            for new in inserted {
                if !(std::mem::replace(&mut after_blank, new.is_empty()) && new.is_empty()) {
                    revised.extend([&new, newline]);
                    origins.push(line.number);
                }
            }
            let ending = ending(text, &line);
            revised += self.replacements.get(&line.number).map_or(line.text, String::as_str);
            revised += ending.unwrap_or_default();
            origins.push(line.number);
            (newline, after_blank) = (ending.unwrap_or(newline), line.is_blank());
        }

        let mut appended: Vec<String> = self.insertions.into_values().flatten().collect();
        appended.dedup_by(|new, previous| new.is_empty() && previous.is_empty());
        appended.pop_if(|last| last.is_empty());
        if !appended.is_empty() && !text.ends_with(['\n', '\r']) {
            revised += newline;
        }
        revised.extend(appended.iter().flat_map(|new| [new, newline]));
        (revised, origins)
    }
}

fn ending(text: &str, line: &Line<'_>) -> Option<&'static str> {
    let rest = &text[line.start + line.text.len()..];
    ["\r\n", "\n", "\r"].into_iter().find(|ending| rest.starts_with(ending))
}

impl<'s> Draft<'s> {
    pub(super) fn new(source: &'s str) -> Self {
        Self { source, text: source.into(), ancestry: Vec::new(), changes: Vec::new() }
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn read(&self) -> Result<Contents, NotImportable> {
        parse::read(&self.text).map_err(|limit| self.past(limit))
    }

    /// Has each of `steps` in turn read the draft, and makes the edits that it asks for.
    pub(super) fn revise(&mut self, steps: &[Step<'_>]) -> Result<(), NotImportable> {
        let page = Page::of(&self.text).map_err(|limit| self.past(limit))?;
        // The page serves until a step changes something.
        let first_change = steps.iter().enumerate().find_map(|(index, step)| {
            let mut revision = Revision::default();
            step(&page, &mut revision);
            (!revision.changes.is_empty()).then(|| (revision, &steps[index + 1..]))
        });
        drop(page);
        let Some((mut revision, rest)) = first_change else { return Ok(()) };

        for change in std::mem::take(&mut revision.changes) {
            self.changes.push(ImportChange { line: self.origin(change.line), ..change });
        }
        let (text, origins) = revision.apply(&self.text);
        self.text = text;
        self.ancestry.push(origins);
        if rest.is_empty() { Ok(()) } else { self.revise(rest) }
    }

    /// The line of the source that `line` of the draft is, or stands before.
    pub(super) fn origin(&self, line: usize) -> usize {
        self.ancestry.iter().rev().fold(line, |line, origins| {
            origins.get(line - 1).or(origins.last()).copied().unwrap_or(1)
        })
    }

    /// Diagnostics of the draft, made to point into the source.
    pub(super) fn in_source(
        &self,
        faults: impl IntoIterator<Item = Diagnostic>,
    ) -> Vec<Diagnostic> {
        let lines: Vec<Line<'_>> = lines(self.source).collect();
        let relocate = |fault: Diagnostic| match lines.get(self.origin(fault.line) - 1) {
            Some(line) if !fault.span.is_empty() => line.error(fault.message, fault.cure),
            _ => fault,
        };
        faults.into_iter().map(relocate).collect()
    }

    fn past(&self, limit: Diagnostic) -> NotImportable {
        let limit = self.in_source([limit]).remove(0);
        let message = format!("once imported, {}", limit.message);
        NotImportable::PastLimit(Diagnostic { message, ..limit })
    }

    pub(super) fn into_changes(mut self) -> Vec<ImportChange> {
        self.changes.sort_by_key(|change| change.line);
        self.changes
    }
}
