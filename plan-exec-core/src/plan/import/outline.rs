//! The tree of a document's sections.

use std::iter::Peekable;
use std::ops::Range;

use super::label::{Label, Rank};
use super::marks::is_item;
use super::topic::Topic;
use crate::plan::parse::{Block, Kind, TaskLabel, Text};

/// The level of a line of prose that serves as a heading, such as `**Backend**`.
const CAPTION_LEVEL: usize = 7;

/// A heading and all that is under it. The root has level 0 and no heading.
pub(super) struct Section<'a> {
    pub(super) level: usize,
    pub(super) text: &'a str,
    pub(super) label: Option<Label<'a>>,
    pub(super) topic: Option<Topic>,
    /// Whether this is the root, or the `#` heading that names the document.
    pub(super) is_title: bool,
    /// Its blocks, the heading first.
    pub(super) blocks: Range<usize>,
    pub(super) children: Vec<Section<'a>>,
    /// How many boxes it has, in its children too.
    pub(super) items: usize,
    /// How many of those begin with an id, such as `T014` or `2.3`.
    labelled_items: usize,
}

/// The text of a paragraph, bullet or box.
pub(super) fn text_of<'a>(block: &'a Block<'_>) -> Option<&'a str> {
    match &block.kind {
        Kind::Text(Text { text, .. }) => Some(text),
        _ => None,
    }
}

/// The label that a box begins with.
pub(super) fn item_label<'a>(block: &'a Block<'_>) -> Option<Label<'a>> {
    let text = text_of(block).filter(|_| is_item(block))?;
    Label::read(text).filter(|label| label.rank != Rank::Stage)
}

/// Whether `block` begins with "Task 3" in so many words.
pub(super) fn names_task(block: &Block<'_>) -> bool {
    text_of(block).and_then(TaskLabel::read).is_some()
}

impl<'a> Section<'a> {
    pub(super) fn root(blocks: &'a [Block<'a>]) -> Self {
        let is_task = |text| Label::read(text).is_some_and(|label| label.rank == Rank::Task);
        let has_tasks = blocks.iter().filter_map(Block::heading).any(|it| is_task(it.text));
        let headings = blocks.iter().enumerate().filter_map(|(index, block)| {
            if let Some(heading) = block.heading() {
                let is_quoted = block.line.bullets + block.line.quotes > 0;
                return (!is_quoted).then_some((index, heading.level.min(6), heading.text));
            }
            let text = caption(block)?;
            let heads_list = blocks.get(index + 1).is_some_and(is_item);
            let is_heading = if is_task(text) { !has_tasks } else { heads_list };
            is_heading.then_some((index, CAPTION_LEVEL, text))
        });
        let mut root = Self::grow((0, 0, ""), &mut headings.peekable(), blocks);
        root.is_title = true;
        let mut tops = root.children.iter_mut().filter(|child| child.level == 1);
        if let Some(title) = tops.next().filter(|top| top.label.is_none() || tops.next().is_none())
        {
            title.is_title = true;
        }
        root
    }

    fn grow(
        (start, level, text): (usize, usize, &'a str),
        headings: &mut Peekable<impl Iterator<Item = (usize, usize, &'a str)>>,
        blocks: &'a [Block<'a>],
    ) -> Self {
        let mut children = Vec::new();
        while let Some(heading) = headings.next_if(|&(_, deeper, _)| deeper > level) {
            children.push(Self::grow(heading, headings, blocks));
        }
        let range = start..headings.peek().map_or(blocks.len(), |&(next, ..)| next);
        let label = Label::read(text);
        Self {
            level,
            text,
            label,
            topic: Topic::of(label.map_or(text, |label| label.rest)),
            is_title: false,
            items: blocks[range.clone()].iter().filter(|block| is_item(block)).count(),
            labelled_items: blocks[range.clone()].iter().filter_map(item_label).count(),
            blocks: range,
            children,
        }
    }

    /// The id, if the heading calls this a task.
    pub(super) fn task_id(&self) -> Option<&'a str> {
        self.label.filter(|label| label.rank == Rank::Task).map(|label| label.id)
    }

    pub(super) fn holds_tasks(&self) -> bool {
        self.any(&|it| it.task_id().is_some())
    }

    /// Whether the parser takes the heading for a task's, whatever is under it.
    pub(super) fn is_certain_task(&self) -> bool {
        self.task_label().is_some_and(|label| !label.is_doubtful)
    }

    /// Whether this is a phase, a step or a task within the document.
    pub(super) fn is_stage(&self) -> bool {
        !self.is_title && self.label.is_some_and(|label| label.rank != Rank::Number)
    }

    /// Whether the heading is one such as "Tasks".
    pub(super) fn heads_work(&self) -> bool {
        !self.is_title && self.topic == Some(Topic::Work)
    }

    /// Whether the heading is one such as "Tasks" or "Checklist".
    pub(super) fn heads_list(&self) -> bool {
        !self.is_title && matches!(self.topic, Some(Topic::Work | Topic::Tracker))
    }

    /// Whether most of its boxes begin with an id.
    pub(super) fn has_labelled_items(&self) -> bool {
        2 * self.labelled_items > self.items
    }

    pub(super) fn is_caption(&self) -> bool {
        self.level == CAPTION_LEVEL
    }

    /// The heading as the parser reads it, if it takes it for a task's.
    pub(super) fn task_label(&self) -> Option<TaskLabel<'a>> {
        TaskLabel::read(self.text).filter(|_| !self.is_caption())
    }

    /// Its blocks before the first child.
    pub(super) fn own_blocks(&self) -> Range<usize> {
        self.blocks.start..self.children.first().map_or(self.blocks.end, |it| it.blocks.start)
    }

    /// Whether this section or one under it passes `test`.
    pub(super) fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.children.iter().any(|child| child.any(test))
    }

    /// Visits this section and all under it, in order.
    pub(super) fn visit<'s>(&'s self, visitor: &mut impl FnMut(&'s Self)) {
        visitor(self);
        self.children.iter().for_each(|child| child.visit(visitor));
    }
}

/// The first line of a paragraph, if it is bold, ends in a colon, or is labelled as a task.
fn caption<'a>(block: &Block<'a>) -> Option<&'a str> {
    let line = block.line;
    let text = line.body.trim_end();
    let is_prose = text_of(block).is_some() && !block.role.in_list && !is_item(block);
    let is_set_off = (text.starts_with("**") && text.ends_with("**"))
        || (text.starts_with("**") && Label::read(text).is_some())
        || text.ends_with([':', '：'])
        || TaskLabel::read(text).is_some_and(|label| !label.is_doubtful);
    (is_prose && line.indent + line.quotes == 0 && is_set_off).then_some(text)
}
