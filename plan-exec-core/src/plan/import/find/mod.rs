//! Which parts of a document are tasks.
//!
//! Sections that call themselves tasks are taken at their word ([`headed`], [`tagged`]). Boxes
//! elsewhere are work unless their heading says otherwise ([`listed`]), and steps without a box
//! are work where no box stands for them ([`unlisted`]).

mod headed;
mod listed;
mod style;
mod tagged;
mod unlisted;

use std::collections::BTreeSet;
use std::ops::Range;

pub(super) use tagged::is_tag;

use super::groups::MAX_ITEMS;
use super::outline::Section;
use super::topic::{self, Topic};
use crate::plan::parse::{Block, TASK_LEVEL};
use style::Style;

/// A section with more blocks than this is divided, if it has labelled parts.
const MAX_BLOCKS: usize = 60;

/// A task to be.
#[derive(Default)]
pub(super) struct Found<'a> {
    pub(super) blocks: Range<usize>,
    pub(super) title: String,
    /// The id by which other tasks may name it.
    pub(super) id: Option<&'a str>,
    /// The section whose heading becomes the task's. Without one, a heading is added.
    pub(super) rewrites: Option<&'a Section<'a>>,
    /// Whether the document says that it is done, other than by ticks.
    pub(super) is_done: bool,
    /// Whether it goes on with a list that the task before it began.
    pub(super) is_sequel: bool,
}

/// All that is to be made of a document.
#[derive(Default)]
pub(super) struct Work<'a> {
    pub(super) tasks: Vec<Found<'a>>,
    /// The sections that are headed like a task and only speak of one.
    pub(super) mentions: Vec<&'a Section<'a>>,
    /// The sections whose boxes are not for an agent, even if a task has to hold them.
    pub(super) withheld: Vec<&'a Section<'a>>,
}

pub(super) fn work<'a>(root: &'a Section<'a>, blocks: &'a [Block<'a>]) -> Work<'a> {
    let tagged = tagged::tasks(blocks);
    if !tagged.is_empty() && !root.any(&Section::is_certain_task) {
        return Work { tasks: tagged, ..Work::default() };
    }
    let style = Style::of(root, blocks);
    let attempt = |is_last_resort| {
        let (seen, work) = Default::default();
        let mut finder = Finder { blocks, style: &style, is_last_resort, seen, work };
        finder.walk(root, root, Place::default());
        finder.work
    };
    Some(attempt(false)).filter(|work| !work.tasks.is_empty()).unwrap_or_else(|| attempt(true))
}

struct Finder<'a, 's> {
    blocks: &'a [Block<'a>],
    style: &'s Style<'a>,
    /// Whether nothing else is work, so that criteria and context have to stand for it.
    is_last_resort: bool,
    /// The ids of the headed tasks so far.
    seen: BTreeSet<&'a str>,
    work: Work<'a>,
}

/// What the headings above a section, and those beside it, say.
#[derive(Clone, Copy, Default)]
struct Place<'a> {
    is_aside: bool,
    is_done: bool,
    /// The name of the stage that it is in, such as "Phase 2".
    stage: Option<&'a str>,
    /// Whether it is under a heading such as "Tasks".
    in_work: bool,
    /// Whether the tasks at this level only describe tasks that are set out elsewhere.
    are_mentions: bool,
    /// How many labelled sections at this level hold boxes or tasks, and how many do not.
    busy: usize,
    idle: usize,
}

impl<'a> Place<'a> {
    fn task(self, blocks: Range<usize>, title: String) -> Found<'a> {
        Found { blocks, title, is_done: self.is_done, ..Found::default() }
    }
}

impl<'a> Finder<'a, '_> {
    fn walk(&mut self, section: &'a Section<'a>, parent: &Section<'_>, mut place: Place<'a>) {
        place.is_done |= self.is_done(section);
        if self.is_headed_task(section, place) {
            return self.take_headed(section, place);
        }
        if section.is_certain_task() {
            self.work.mentions.push(section);
        }
        if !place.is_aside && self.is_aside(section, parent, place) {
            place.is_aside = true;
            self.withhold(section, true);
        }
        let is_taken = !place.is_aside
            && match section.items {
                0 => self.take_unlisted(section, parent, place),
                _ => self.join_headed(section, parent) || self.take_listed(section, place),
            };
        if is_taken {
            return section.children.iter().for_each(|child| self.withhold(child, false));
        }

        let first = self.work.tasks.len();
        self.walk_children(section, 0, place);
        // What a stage says of its goal is for the agent that begins it.
        if let Some(task) = self.work.tasks.get_mut(first)
            && task.blocks.start == section.own_blocks().end
            && task.id.is_none()
            && section.is_stage()
            && !section.is_certain_task()
            && !self.blocks[section.own_blocks()].iter().any(super::marks::is_item)
        {
            task.blocks.start = section.blocks.start;
        }
    }

    fn walk_children(&mut self, section: &'a Section<'a>, skipped: usize, place: Place<'a>) {
        let labelled = || section.children.iter().filter(|child| child.label.is_some());
        let busy = labelled().filter(|child| child.items > 0 || child.holds_tasks()).count();
        let tasks = || labelled().filter_map(|child| Some((child, child.task_id()?)));
        let stage = section.label.filter(|_| section.is_stage());
        let place = Place {
            stage: stage.map(|label| label.name).or(place.stage),
            in_work: place.in_work || section.heads_work(),
            are_mentions: !self.is_last_resort
                && tasks().all(|(task, _)| task.items == 0)
                && (tasks().any(|(_, id)| self.style.boxed.contains(id))
                    || (place.is_aside && self.style.has_labelled_boxes)),
            busy,
            idle: labelled().count() - busy,
            ..place
        };
        let earlier = self.work.tasks.len();
        for child in &section.children[skipped..] {
            // From its first task on, a section is no longer about what its heading says.
            let is_aside = place.is_aside && self.work.tasks.len() == earlier;
            self.walk(child, section, Place { is_aside, ..place });
        }
    }

    fn is_done(&self, section: &Section<'_>) -> bool {
        let own = &self.blocks[section.own_blocks()];
        // Before a heading with no label, a tick is as often an ornament.
        let heading = match section.label {
            Some(_) => section.text,
            None => section.text.trim_start_matches(|c: char| !c.is_alphanumeric()),
        };
        // Under a title, "Status: complete" may well speak of the planning.
        (!section.is_title || section.label.is_some())
            && (topic::is_marked_done(heading)
                || own.iter().any(|block| topic::reports_done(block.line.body))
                || section.task_id().is_some_and(|id| self.style.ticked.contains(id)))
    }

    /// Whether the heading of `section` says that what it holds is not the work.
    fn is_aside(&self, section: &Section<'_>, parent: &Section<'_>, place: Place<'_>) -> bool {
        let Some(topic) = section.topic.filter(|_| !section.is_title) else { return false };
        let is_step = section.has_labelled_items() || (section.is_stage() && section.items > 0);
        let is_in_series = section.label.is_some() && place.busy > place.idle;
        // "Acceptance criteria:" may head the only boxes of the step that it is in.
        let is_part_of_step = place.stage.is_some()
            || (parent.label.is_some() && parent.topic.is_none() && !parent.is_title)
            || (section.is_caption() && !parent.is_title && parent.items == section.items);
        match topic {
            Topic::Work => false,
            Topic::Later => true,
            Topic::Inert => section.label.is_none(),
            _ if is_step => false,
            Topic::Manual => true,
            _ if self.is_last_resort || is_part_of_step || section.is_stage() => false,
            Topic::Criteria => true,
            _ if is_in_series => false,
            Topic::Context => self.style.has_labels,
            Topic::Tracker => self.style.has_labelled_boxes || self.style.has_tasks,
        }
    }

    /// Notes the sections in `section` whose boxes are not for an agent.
    fn withhold(&mut self, section: &'a Section<'a>, is_aside: bool) {
        let is_withheld = match section.topic {
            Some(Topic::Later) => true,
            Some(Topic::Manual) => !section.has_labelled_items(),
            // No task could meet the criteria of the whole plan. Headed tasks have their own.
            Some(Topic::Criteria) => is_aside && !self.style.has_tasks,
            _ => false,
        };
        if is_withheld && !section.holds_tasks() {
            self.work.withheld.push(section);
        } else if section.task_id().is_none() {
            section.children.iter().for_each(|child| self.withhold(child, false));
        }
    }

    /// Whether `section` and its children are work for one agent.
    fn is_one_piece(&self, section: &Section<'_>, place: Place<'_>) -> bool {
        let is_umbrella = section.is_title || (section.heads_list() && !section.is_stage());
        let stands_alone = |child: &Section<'_>| {
            // A `##` heading would end the last task.
            child.level < TASK_LEVEL
                || child.holds_tasks()
                || (is_umbrella && !child.is_caption())
                || (child.is_stage() && !section.is_stage())
                || (child.label.is_some() && section.blocks.len() > MAX_BLOCKS)
                || (section.label.is_none() && self.is_aside(child, section, place))
        };
        section.items <= MAX_ITEMS && !section.children.iter().any(stands_alone)
    }
}
