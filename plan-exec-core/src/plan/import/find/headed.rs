//! Sections that are headed as tasks: `## Task 2b: …`, `### T1.3 …`, `### 任务 4：…`.

use super::{Finder, Found, Place};
use crate::plan::import::marks::is_item;
use crate::plan::import::outline::Section;
use crate::plan::import::title;
use crate::plan::parse::{TASK_LEVEL, is_validation};

impl<'a> Finder<'a, '_> {
    /// Whether `section` is a task, and does not merely speak of one.
    pub(super) fn is_headed_task(&self, section: &Section<'_>, place: Place<'_>) -> bool {
        let Some(id) = section.task_id() else { return false };
        // A document about one task of a greater plan may have steps of its own.
        let has_steps = || section.children.iter().any(|it| it.any(&|it| it.label.is_some()));
        if section.is_title && !self.is_last_resort && has_steps() {
            return false;
        }
        let is_certain = section.is_certain_task();
        if section.items > 0 {
            return is_certain || !place.is_aside;
        }
        let has_other_work = self.style.has_labelled_boxes;
        // "Task 2 notes" follows task 2, and "Task 7 of the roadmap" reads on as a sentence.
        let reads_on =
            section.label.is_some_and(|label| label.rest.starts_with(char::is_lowercase));
        let is_repeat = !id.is_empty() && self.seen.contains(id);
        let is_comment = !is_certain
            && (place.is_aside
                || is_repeat
                || (reads_on && has_other_work && section.task_label().is_some()));
        let is_remark = section.is_caption() && has_other_work && self.style.boxed.is_empty();
        !(place.are_mentions || is_comment || is_remark)
    }

    /// Adds `section` to the headed task beside it, as the parser would, if it has no label of its
    /// own. Returns whether it did.
    pub(super) fn join_headed(&mut self, section: &Section<'_>, parent: &Section<'_>) -> bool {
        let is_part =
            section.level >= TASK_LEVEL && section.label.is_none() && !section.holds_tasks();
        let is_beside = |task: &&mut Found<'_>| {
            task.rewrites.is_some_and(|it| it.level >= TASK_LEVEL)
                && parent.blocks.contains(&task.blocks.start)
        };
        let task = self.work.tasks.last_mut().filter(|task| is_part && is_beside(task));
        task.map(|task| task.blocks.end = section.blocks.end).is_some()
    }

    /// Takes a section that is headed as a task, and then the tasks under it.
    pub(super) fn take_headed(&mut self, section: &'a Section<'a>, place: Place<'a>) {
        let Some(label) = section.label else { return };
        self.seen.insert(label.id);
        let rewrites = section.task_label().map(|_| section);
        let is_part =
            |it: &Section<'_>| it.task_id().and(it.label).is_some_and(|it| it.is_part_of(&label));
        let is_subtask = |it: &Section<'_>| match it.task_label() {
            Some(_) => it.is_certain_task() || is_part(it),
            None => rewrites.is_none() && it.task_id().is_some(),
        };
        let ends_task =
            |it: &Section<'_>| is_subtask(it) || (it.level < TASK_LEVEL && is_validation(it.text));
        let own = section.children.iter().take_while(|child| !child.any(&ends_task)).count();
        let subtasks = section.children.get(own);
        let blocks =
            section.blocks.start..subtasks.map_or(section.blocks.end, |it| it.blocks.start);
        let only_groups = subtasks.is_some_and(|it| it.any(&is_part))
            && !self.blocks[blocks.clone()].iter().any(is_item);
        if only_groups {
            self.work.mentions.extend(rewrites);
        } else {
            let task = place.task(blocks, title::of(section));
            self.work.tasks.push(Found { id: Some(label.id), rewrites, ..task });
        }
        self.walk_children(section, own, Place { is_aside: false, ..place });
    }
}
