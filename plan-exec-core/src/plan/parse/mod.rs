//! From text to tasks, checks and diagnostics.
//!
//! [`scan`] takes out what is not Markdown to us, [`roles`] has the `markdown` crate parse the
//! rest, and [`block`] flattens the result. The other modules read those blocks.

mod block;
mod checkbox;
mod checks;
mod fence;
mod heading;
mod items;
mod line;
mod nesting;
mod outline;
mod roles;
mod scan;
mod settings;

pub(super) use block::{Block, Kind, Text, blocks, checkbox};
pub(super) use checkbox::{Checkbox, NearBox};
pub(super) use fence::FenceMarker;
pub(super) use heading::{TaskLabel, is_validation, split_hashes};
pub(super) use line::{Line, is_space, lines, plain};
pub(super) use outline::TASK_LEVEL;
pub(super) use roles::{Part, Role};
pub(super) use scan::{CODE_INDENT, Content, Row};

use super::{Contents, Dependencies, Diagnostic, MAX_BYTES, Task};
use outline::Section;

/// The rows of `source` and the role of each, or the limit that it is past.
pub(super) fn rows<'a>(
    source: &'a str,
    found: &mut Vec<Diagnostic>,
) -> Result<(Vec<Row<'a>>, Vec<Role>), Diagnostic> {
    if source.len() > MAX_BYTES {
        let message = format!("the plan is larger than {} MiB", MAX_BYTES >> 20);
        return Err(Diagnostic::of_plan(message, "split it, or move its long listings to files"));
    }
    let rows = scan::scan(source, found)?;
    let roles = roles::roles(&rows);
    Ok((rows, roles))
}

/// As much of `source` as can be read, or the limit that it is past.
pub(super) fn read(source: &str) -> Result<Contents, Diagnostic> {
    let mut found = Vec::new();
    let (rows, roles) = rows(source, &mut found)?;
    let blocks = blocks(&rows, &roles);

    let sections = outline::sections(&blocks, &mut found);
    let ranges: Vec<_> = sections.iter().map(|section| section.blocks.clone()).collect();
    let before = &blocks[..ranges.first().map_or(blocks.len(), |first| first.start)];
    let after = &blocks[ranges.last().map_or(blocks.len(), |last| last.end)..];
    let tasks = sections.into_iter().enumerate().map(|(index, section)| {
        task(section, &blocks, source.len(), index + 1 == ranges.len(), &mut found)
    });
    let mut contents = Contents {
        title: title(before),
        tasks: tasks.collect(),
        checks: checks::checks(&blocks, &ranges, &mut found),
        outside: [before, after].map(|part| items::items(part, false, &mut found)).concat(),
        diagnostics: Vec::new(),
    };

    let task_span = contents.task_span();
    found
        .extend(std::iter::zip(&rows, roles).filter_map(|(row, role)| {
            items::stray(row, role, task_span.contains(&row.line.start))
        }));
    if contents.tasks.is_empty() {
        let cure = "add a `### Task 1: Title` heading with `- [ ]` items under it";
        found.push(Diagnostic::of_plan("the plan has no task", cure));
    }
    found.sort_by_key(|diagnostic| diagnostic.line);
    contents.diagnostics = found;
    Ok(contents)
}

fn title(preamble: &[Block<'_>]) -> Option<String> {
    let mut headings = preamble.iter().filter_map(Block::heading);
    let title = headings.find(|heading| heading.is_proper && heading.level == 1)?;
    Some(heading::without_emphasis(title.text, "")).filter(|title| !title.is_empty())
}

fn task(
    section: Section,
    blocks: &[Block<'_>],
    source_length: usize,
    is_last: bool,
    found: &mut Vec<Diagnostic>,
) -> Task {
    let heading = blocks[section.blocks.start].line;
    let body = &blocks[section.blocks.start + 1..section.blocks.end];
    let end = blocks.get(section.blocks.end).map_or(source_length, |next| next.line.start);
    let mut task = Task {
        number: section.number,
        title: section.title,
        line: heading.number,
        items: items::items(body, true, found),
        depends_on: Dependencies::AllEarlier,
        profile: None,
        checks_deferred: false,
        span: heading.start..end,
    };
    if task.items.is_empty() {
        let cure = "add at least one `- [ ]` item under it";
        found.push(heading.error("this task has no checkbox", cure));
    }
    settings::apply(&mut task, body, is_last, found);
    task
}
