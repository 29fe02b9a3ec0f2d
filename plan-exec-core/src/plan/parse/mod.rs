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

pub(super) use checkbox::Checkbox;
pub(super) use line::lines;

use super::{Contents, Dependencies, Diagnostic, MAX_BYTES, Task};
use block::Block;
use outline::Section;

/// Reads as much of `source` as can be read.
pub(super) fn read(source: &str) -> Contents {
    within_limits(source)
        .unwrap_or_else(|limit| Contents { diagnostics: vec![limit], ..Contents::default() })
}

fn within_limits(source: &str) -> Result<Contents, Diagnostic> {
    if source.len() > MAX_BYTES {
        let message = format!("the plan is larger than {} MiB", MAX_BYTES >> 20);
        return Err(Diagnostic::of_plan(message, "split it, or move its long listings to files"));
    }
    let mut found = Vec::new();
    let rows = scan::scan(source, &mut found)?;
    let roles = roles::roles(&rows);
    let blocks = block::blocks(&rows, &roles);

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
        let fault = Diagnostic::of_plan("the plan has no task", cure);
        found.push(Diagnostic { importable: !contents.outside.is_empty(), ..fault });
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
        found.push(heading.error("this task has no checkbox", cure).importable());
    }
    settings::apply(&mut task, body, is_last, found);
    task
}
