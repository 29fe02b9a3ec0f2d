//! How a document sets out its work, which decides what its other parts are.

use std::collections::BTreeSet;

use crate::plan::import::label::Rank;
use crate::plan::import::outline::{Section, item_label};
use crate::plan::import::topic::Topic;
use crate::plan::parse::Block;

pub(super) struct Style<'a> {
    /// Whether some sections are headed as tasks.
    pub(super) has_tasks: bool,
    /// Whether some work is labelled.
    pub(super) has_labels: bool,
    /// Whether the work is set out in labelled boxes, or in boxes under labelled headings.
    pub(super) has_labelled_boxes: bool,
    /// Whether it is set out in boxes under a heading such as "To do".
    pub(super) has_work_list: bool,
    /// The ids of the headed tasks that have boxes.
    pub(super) boxed: BTreeSet<&'a str>,
    /// The ids of the tasks that an index ticks off.
    pub(super) ticked: BTreeSet<&'a str>,
}

impl<'a> Style<'a> {
    pub(super) fn of(root: &'a Section<'a>, blocks: &'a [Block<'a>]) -> Self {
        let mut boxed = BTreeSet::new();
        root.visit(&mut |section| boxed.extend(section.task_id().filter(|_| section.items > 0)));
        let ticked =
            blocks.iter().filter(|block| block.tick() == Some(true)).filter_map(item_label);
        let is_step =
            |it: &Section<'_>| it.is_stage() || (it.label.is_some() && it.topic.is_none());
        let has_certain_tasks = root.any(&Section::is_certain_task);
        let has_labelled_boxes = (root.has_labelled_items() && !has_certain_tasks)
            || any_work(root, &|it| is_step(it) && !it.is_title && it.items > 0);
        Self {
            // Tasks often follow a heading such as "Context" with none of their own between.
            has_tasks: any_work(root, &|it| it.task_id().is_some())
                || (has_certain_tasks && !has_labelled_boxes),
            has_labels: has_labelled_boxes || root.any(&Section::is_stage),
            has_labelled_boxes,
            has_work_list: root.any(&|it| it.heads_list() && it.items > 0),
            boxed,
            ticked: ticked.filter(|it| it.rank == Rank::Task).map(|it| it.id).collect(),
        }
    }
}

/// Whether `section` passes `test`, or one under it does and no heading between sets it aside.
fn any_work(section: &Section<'_>, test: &impl Fn(&Section<'_>) -> bool) -> bool {
    let is_plain =
        section.is_title || section.is_stage() || matches!(section.topic, None | Some(Topic::Work));
    test(section) || (is_plain && section.children.iter().any(|child| any_work(child, test)))
}
