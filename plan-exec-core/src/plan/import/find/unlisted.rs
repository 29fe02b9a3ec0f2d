//! Work that has neither a box nor a task heading: steps in prose, or a numbered list.

use super::{Finder, Found, Place};
use crate::plan::import::groups::{self, Entry};
use crate::plan::import::outline::Section;
use crate::plan::import::title::{self, shortened};
use crate::plan::import::topic::{self, Topic};
use crate::plan::parse::Kind;

impl<'a> Finder<'a, '_> {
    /// Takes a `section` that has no box, if it is work all the same. Returns whether it did.
    pub(super) fn take_unlisted(
        &mut self,
        section: &'a Section<'a>,
        parent: &Section<'_>,
        place: Place<'a>,
    ) -> bool {
        let has_steps =
            section.children.iter().any(|it| it.label.is_some() || section.heads_work());
        if !self.is_step(section, parent, place)
            || (has_steps && !self.is_one_piece(section, place))
        {
            return false;
        }
        let entries = groups::entries(self.blocks, section.blocks.clone());
        let is_numbered = |entry: &Entry<'_>| {
            self.blocks[entry.blocks.start].line.prefix().starts_with(|c: char| c.is_ascii_digit())
        };
        if section.heads_work() && entries.iter().all(is_numbered) && groups::are_detailed(&entries)
        {
            self.work.tasks.extend(entries.into_iter().map(|entry| Found {
                is_done: place.is_done || topic::is_marked_done(entry.text),
                ..place.task(entry.blocks, shortened(entry.text))
            }));
        } else {
            self.work.tasks.push(place.task(section.blocks.clone(), title::of(section)));
        }
        true
    }

    fn is_step(&self, section: &Section<'_>, parent: &Section<'_>, place: Place<'_>) -> bool {
        let blocks = &self.blocks[section.blocks.clone()];
        if section.is_title || section.holds_tasks() || blocks.len() == 1 {
            return false;
        }
        let style = self.style;
        let no_box_stands_for_it =
            !(style.has_tasks || style.has_labelled_boxes || style.has_work_list);
        // Among steps with boxes, one without may only say that there is nothing to do.
        let is_concrete =
            blocks.iter().any(|it| it.role.in_list || matches!(it.kind, Kind::Fence(_)));
        let is_among_work = place.busy > 0;
        match (section.label, section.topic) {
            (_, topic) if section.is_stage() && is_among_work => {
                is_concrete && topic != Some(Topic::Context)
            }
            _ if section.is_stage() => no_box_stands_for_it,
            (_, Some(Topic::Work)) => no_box_stands_for_it && !style.has_labels,
            (_, Some(_)) => false,
            (Some(_), None) if is_among_work => {
                is_concrete && (parent.heads_work() || place.busy > 2 * place.idle)
            }
            (Some(_), None) => {
                let is_in_plan = self.is_last_resort && parent.topic == Some(Topic::Work);
                no_box_stands_for_it && (place.stage.is_some() || parent.heads_work() || is_in_plan)
            }
            (None, None) => no_box_stands_for_it && parent.heads_work() && place.idle == 0,
        }
    }
}
