//! Writing the headings and boxes that make the parser see the tasks that were found.

use std::collections::BTreeSet;
use std::ops::Range;

use super::dependencies::Ids;
use super::draft::{Page, Revision};
use super::find::{self, Found};
use super::marks::{self, is_item};
use super::outline::{Section, text_of};
use super::title::shortened;
use super::topic;
use crate::plan::Task;
use crate::plan::manual::MARK;
use crate::plan::parse::{self, Block, Kind, Line, TASK_LEVEL, TaskLabel, Text, lines};
use crate::plan::text::strip_word;

/// The number of a line past the last.
const END: usize = usize::MAX;

pub(super) fn lay_out(page: &Page<'_>, revision: &mut Revision) {
    let blocks = page.blocks();
    let root = Section::root(&blocks);
    let work = find::work(&root, &blocks);
    let (Some(first), Some(last)) = (work.tasks.first(), work.tasks.last()) else { return };
    let span = first.blocks.start..last.blocks.end;
    let line_starts = lines(page.text).map(|line| line.start).collect();
    let mut layout = Layout { blocks: &blocks, line_starts, revision };

    // Notes go first, as one may fall just before the heading of the next task.
    for section in work.withheld.iter().filter(|section| span.contains(&section.blocks.start)) {
        layout.leave_to_person(section.blocks.clone(), "it is not listed as work for an agent");
    }
    for section in work.tasks.iter().filter_map(|task| task.rewrites).filter(|it| is_struck_out(it))
    {
        layout.leave_to_person(section.own_blocks(), "its task is struck out");
    }

    let ids = Ids::of(&work.tasks);
    let mut tests_are_red = false;
    for (index, task) in work.tasks.iter().enumerate() {
        let next = work.tasks.get(index + 1);
        let body = layout.head(task, index + 1);
        // Tests that are written first stay red until the list after theirs is done.
        tests_are_red = next.is_some_and(|next| {
            topic::is_tests_first(&task.title) || (tests_are_red && next.is_sequel)
        });
        if tests_are_red && blocks[task.blocks.clone()].iter().any(is_open) {
            layout.revision.insert_apart(body, "Checks: deferred".to_owned());
            layout.report(
                task.blocks.start,
                "deferred the checks, as the tests are to fail at first",
            );
        }
        let reach = task.blocks.start..next.map_or(task.blocks.end, |next| next.blocks.start);
        ids.settle(index, task, &blocks[reach.clone()], layout.revision);
        layout.add_box(task, index + 1);
        if let Some(stray) = (task.blocks.end..reach.end).find(|&index| is_item(&blocks[index])) {
            let number = index + 1;
            layout.report(
                stray,
                format!("left these boxes in task {number}, as a task follows them"),
            );
        }
    }
    layout.end_tasks(span.end);
    blocks[span].iter().for_each(|block| marks::settle(block, revision));
    work.mentions.iter().for_each(|section| dismiss(blocks[section.blocks.start].line, revision));
}

/// Rewords headings such as "Task 2 notes", where the parser has taken them for `tasks`.
pub(super) fn dismiss_look_alikes(page: &Page<'_>, tasks: &[Task], revision: &mut Revision) {
    let taken: BTreeSet<usize> = tasks.iter().map(|task| task.line).collect();
    for block in page.blocks() {
        let label = block.heading().and_then(|heading| TaskLabel::read(heading.text));
        if taken.contains(&block.line.number) && label.is_some_and(|label| label.is_doubtful) {
            dismiss(block.line, revision);
        }
    }
}

fn dismiss(heading: &Line<'_>, revision: &mut Revision) {
    let text = heading.body.trim_start_matches(['#', ' ']);
    let marks = &heading.text[..heading.text.len() - text.len()];
    revision.replace(heading, format!("{marks}About {text}"));
    revision.report(heading.number, "put \"About\" before this heading, which begins no task");
}

fn is_struck_out(section: &Section<'_>) -> bool {
    section.task_label().is_some_and(|label| label.decoration.contains("~~"))
}

fn is_open(block: &Block<'_>) -> bool {
    block.tick() == Some(false)
}

struct Layout<'a, 'r> {
    blocks: &'a [Block<'a>],
    line_starts: Vec<usize>,
    revision: &'r mut Revision,
}

impl Layout<'_, '_> {
    fn line_of(&self, block: usize) -> usize {
        self.blocks.get(block).map_or(END, |block| block.line.number)
    }

    fn report(&mut self, block: usize, what: impl Into<String>) {
        self.revision.report(self.line_of(block), what);
    }

    /// The first block of `task` that comes after its task heading.
    fn body_of(&self, task: &Found<'_>) -> usize {
        let start = task.blocks.start;
        // A new heading goes under a greater one, and over its equal, which keeps its own text.
        let is_above = self.blocks[start].heading().is_some_and(|it| it.level < TASK_LEVEL);
        start + usize::from(is_above || task.rewrites.is_some())
    }

    /// Gives `task` its heading, and returns the line before which its settings go.
    fn head(&mut self, task: &Found<'_>, number: usize) -> usize {
        let body = self.line_of(self.body_of(task));
        if let Some(section) = task.rewrites {
            self.rewrite(section, task, number);
        } else {
            let title = self.title(task);
            self.revision.insert_apart(body, format!("### Task {number}: {title}"));
            self.report(task.blocks.start, format!("added a heading for task {number}"));
        }
        body
    }

    /// The title of `task` or, if it has none, its first words.
    fn title(&self, task: &Found<'_>) -> String {
        let own = match task.rewrites.and_then(Section::task_label) {
            Some(label) => label.title,
            None => task.title.clone(),
        };
        let texts = self.blocks[task.blocks.clone()].iter().filter_map(text_of).map(shortened);
        let mut candidates = std::iter::once(own).chain(texts);
        candidates.find(|text| text.contains(char::is_alphanumeric)).unwrap_or("Untitled".into())
    }

    fn rewrite(&mut self, section: &Section<'_>, task: &Found<'_>, number: usize) {
        let block = &self.blocks[task.blocks.start];
        let Some((heading, label)) = block.heading().zip(section.task_label()) else { return };
        let is_sound = u32::try_from(number).is_ok_and(|number| label.is_sound_for(number));
        if is_sound && heading.is_proper && heading.level == TASK_LEVEL {
            return;
        }
        let is_renumbered = !label.id.is_empty() && label.id != number.to_string();
        let text = if is_sound {
            heading.text.to_owned()
        } else {
            let is_iteration = strip_word(label.name, "iteration").is_some();
            let keyword = if is_iteration { "Iteration" } else { "Task" };
            let signs = label.decoration.trim_end_matches(['*', '_', '[']).trim_start_matches('*');
            let was = if is_renumbered { format!(" (was {})", label.name) } else { String::new() };
            format!("{keyword} {number}: {signs}{}{was}", self.title(task))
        };
        self.revision.replace(block.line, format!("### {text}"));
        let what = if is_renumbered {
            format!("renumbered {} as task {number}", parse::plain(label.name))
        } else {
            format!("wrote this heading as `### Task {number}: …`")
        };
        self.report(task.blocks.start, what);

        // The `##` parts of a `#` task would end it.
        for part in &self.blocks[task.blocks.start + 1..task.blocks.end] {
            if let Some(heading) = part.heading().filter(|_| part.is_major_heading()) {
                self.revision.replace(part.line, format!("#### {}", heading.text));
                self.revision
                    .report(part.line.number, format!("moved this heading under task {number}"));
            }
        }
    }

    /// Gives `task` a box if it has none, which is ticked if the task is done or struck out.
    fn add_box(&mut self, task: &Found<'_>, number: usize) {
        if self.blocks[task.blocks.clone()].iter().any(is_item) {
            return;
        }
        // What is indented would become a part of the box, and a heading keeps its first line.
        let is_flush = |&index: &usize| self.blocks[index].line.indent == 0;
        let start =
            task.blocks.start + usize::from(self.blocks[task.blocks.start].heading().is_some());
        let place = (start..task.blocks.end).find(is_flush).unwrap_or(task.blocks.end);
        let (mark, what) = if task.is_done || task.rewrites.is_some_and(is_struck_out) {
            ('x', format!("gave task {number} a ticked box, as it is marked done or struck out"))
        } else {
            (' ', format!("gave task {number} a box"))
        };
        let text = self.title(task).replace("~~", "");
        self.revision.insert_apart(self.line_of(place), format!("- [{mark}] {text}"));
        self.report(task.blocks.start, what);
    }

    /// Marks the open boxes in `range` as a person's, with a note under each.
    fn leave_to_person(&mut self, range: Range<usize>, reason: &str) {
        for block in self.blocks[range].iter().filter(|block| is_open(block)) {
            let Kind::Text(Text { end, text, .. }) = &block.kind else { continue };
            if text.contains(MARK) || block.line.quotes > 0 {
                continue;
            }
            let next_line = self.line_starts.partition_point(|start| start < end) + 1;
            let margin = " ".repeat(block.line.body_column.max(block.line.indent + 2));
            self.revision.insert(next_line, format!("{margin}- {MARK}: {reason}"));
            self.revision
                .report(block.line.number, format!("left this item to a person: {reason}"));
        }
    }

    /// Keeps the boxes and settings from block `end` on out of the last task.
    fn end_tasks(&mut self, end: usize) {
        let mut rest = self.blocks[end..].iter().take_while(|block| !block.is_major_heading());
        if rest.any(|block| is_item(block) || matches!(block.kind, Kind::Setting(_))) {
            self.revision.insert_apart(self.line_of(end), "## After the tasks".to_owned());
            self.report(end, "added a heading that keeps the boxes below out of the last task");
        }
    }
}
