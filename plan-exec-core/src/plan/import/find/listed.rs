//! Work that is a list of boxes: a phase, a numbered group, or a plain checklist.

use std::ops::Range;

use super::{Finder, Found, Place};
use crate::plan::import::groups;
use crate::plan::import::marks::is_item;
use crate::plan::import::outline::{Section, item_label, names_task, text_of};
use crate::plan::import::title::{self, shortened};

impl<'a> Finder<'a, '_> {
    /// Takes the boxes of `section`. Returns whether those of its children went with them.
    pub(super) fn take_listed(&mut self, section: &'a Section<'a>, place: Place<'a>) -> bool {
        if self.style.has_tasks && !self.is_work_beside_tasks(section, place) {
            return false;
        }
        let own = section.own_blocks();
        let title = match place.stage.filter(|_| section.label.is_none()) {
            Some(stage) => format!("{}: {}", shortened(stage), title::of(section)),
            None => title::of(section),
        };
        let is_whole = self.is_one_piece(section, place)
            && !section.any(&|it| groups::numbered_tasks(self.blocks, it.own_blocks()).is_some());
        if is_whole {
            self.take_list(section.blocks.clone(), &title, None, place);
        } else if let Some(entries) = groups::numbered_tasks(self.blocks, own.clone()) {
            let ends = entries.iter().skip(1).map(|next| next.blocks.start).chain([own.end]);
            for (entry, end) in std::iter::zip(&entries, ends) {
                let title = shortened(entry.label.map_or(entry.text, |label| label.rest));
                self.take_list(entry.blocks.start..end, &title, entry.label.map(|it| it.id), place);
            }
        } else if self.blocks[own.clone()].iter().any(is_item) {
            self.take_list(own, &title, None, place);
        }
        is_whole
    }

    /// Where tasks have headings, other boxes need a reason to be work as well.
    fn is_work_beside_tasks(&self, section: &Section<'_>, place: Place<'_>) -> bool {
        let items = || self.blocks[section.own_blocks()].iter().filter(|block| is_item(block));
        let introduces_tasks = section.label.is_none() && section.holds_tasks();
        let is_index = 2 * items().filter(|block| names_task(block)).count() > items().count();
        let is_called_work = section.heads_work() || (section.label.is_some() && !section.is_title);
        let has_ids = items().any(|block| item_label(block).is_some());
        !introduces_tasks
            && !is_index
            && (is_called_work || has_ids || place.stage.is_some() || place.in_work)
    }

    fn take_list(
        &mut self,
        range: Range<usize>,
        title: &str,
        id: Option<&'a str>,
        place: Place<'a>,
    ) {
        let parts = groups::parts(self.blocks, range);
        let count = parts.len();
        for (number, blocks) in (1..).zip(parts) {
            let first = self.blocks[blocks.clone()].iter().find(|block| is_item(block));
            let title = match (title, count) {
                ("", _) => first.and_then(text_of).map_or_default(shortened),
                (_, 1) => title.to_owned(),
                _ => format!("{title} ({number} of {count})"),
            };
            let (id, is_sequel) = (id.filter(|_| count == 1), number > 1);
            self.work.tasks.push(Found { id, is_sequel, ..place.task(blocks, title) });
        }
    }
}
