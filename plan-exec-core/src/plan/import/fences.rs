//! Fences as their author meant them.
//!
//! Authors nest a fence in one of the same length, and now and then forget to close one. A bare
//! marker may then open a block or close one, and only what follows tells which. So several
//! readings are followed side by side, each paying for what is odd about it, and the cheapest is
//! made the only one.

use super::draft::{Page, Revision};
use crate::plan::parse::{
    CODE_INDENT, Checkbox, FenceMarker, Line, TaskLabel, lines, split_hashes,
};
use crate::plan::text::{strip_word, undecorated};

/// How many readings are followed, which keeps the work linear.
const MAX_READINGS: usize = 8;
const MAX_DEPTH: usize = 4;
/// The languages of blocks that may hold Markdown.
const PROSE: [&str; 6] = ["", "markdown", "md", "mdx", "text", "txt"];

/// What a reading pays for each oddity.
mod cost {
    pub(super) const NESTED_IN_PROSE: u64 = 1;
    pub(super) const HIDDEN_BOX: u64 = 2;
    /// A marker that is spaced like an opener and closes a block, or the reverse.
    pub(super) const AGAINST_SPACING: u64 = 4;
    /// More than one marker's spacing can outweigh, and less than that of two.
    pub(super) const NESTED_BARE: u64 = 5;
    pub(super) const NESTED_IN_CODE: u64 = 8;
    pub(super) const HIDDEN_STEP: u64 = 20;
    /// A task heading before the block's first inner marker, where it may be an example.
    pub(super) const QUOTED_TASK: u64 = 30;
    pub(super) const MISSING_CLOSER: u64 = 100;
    /// Added if nothing shows where the closer was left out.
    pub(super) const UNPLACED_CLOSER: u64 = 5;
    pub(super) const HIDDEN_TASK: u64 = 120;
}

/// A marker, and what lies between it and the next.
struct Stretch<'a> {
    line: Line<'a>,
    marker: FenceMarker<'a>,
    /// What the lines around the marker suggest.
    spaced_as: Option<Move>,
    /// The first task heading, the first `- [ ] Step`, and the first box.
    task: Option<usize>,
    step: Option<usize>,
    checkbox: Option<usize>,
    has_heading: bool,
    /// The line after its last one that is not blank.
    end: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Move {
    Open,
    Close,
    /// The marker is text: too short, or too far in, to matter to the open block.
    Pass,
}

/// What a reading makes of a stretch.
#[derive(Clone, Copy)]
struct Choice {
    made: Move,
    /// The line before which a closer is missing.
    missing_closer: Option<usize>,
    /// The place in the log of the choice for the stretch before.
    previous: Option<usize>,
}

#[derive(Clone, Default)]
struct Reading {
    cost: u64,
    /// The stretches whose markers are open, outermost first.
    open: Vec<usize>,
    last: Option<Choice>,
}

/// Lengthens each fence that holds one of its own length, and closes those left open.
pub(super) fn mend(page: &Page<'_>, revision: &mut Revision) {
    let stretches = stretches(page);
    let (mut start, mut depth) = (0, 0);
    let choices = cheapest(&stretches, page.is_ambiguous);
    for (index, choice) in choices.iter().enumerate() {
        match choice.made {
            Move::Open if depth == 0 => (start, depth) = (index, 1),
            Move::Open => depth += 1,
            Move::Close => depth -= 1,
            Move::Pass => {}
        }
        if depth == 0 || choice.missing_closer.is_some() {
            depth = 0;
            mend_block(&stretches[start..=index], &choices[start..=index], revision);
        }
    }
}

fn mend_block(block: &[Stretch<'_>], choices: &[Choice], revision: &mut Revision) {
    let (opener, last) = (&block[0], &block[block.len() - 1]);
    let missing_closer = choices[choices.len() - 1].missing_closer;
    let inside = 1..block.len() - usize::from(missing_closer.is_none());
    let inner = || inside.clone().filter(|&i| choices[i].made != Move::Pass).map(|i| &block[i]);
    // Bare markers pair up either way, and it matters only if they lay bare some structure.
    let matters = missing_closer.is_some()
        || inner().any(|it| !it.marker.info.is_empty() || it.has_heading || it.checkbox.is_some());
    let longest = inner().map(|it| it.marker.run.len()).max().filter(|_| matters);
    let run = opener.marker.run[..1].repeat(longest.map_or(opener.marker.run.len(), |n| n + 1));
    let lengthen = |it: &Stretch<'_>, revision: &mut Revision| {
        let info = &it.line.body[it.marker.run.len()..];
        revision.replace(&it.line, [it.line.prefix(), &run, info].concat());
    };
    if longest.is_some() {
        lengthen(opener, revision);
        revision.report(opener.line.number, "lengthened this fence, which holds another");
    }
    if let Some(before) = missing_closer {
        let margin = opener.line.prefix().replace(|c: char| c != '>' && !c.is_whitespace(), " ");
        revision.insert(before, margin + &run);
        revision.report(opener.line.number, "closed this fence, which was left open");
    } else if longest.is_some() {
        lengthen(last, revision);
    }
}

fn stretches<'a>(page: &Page<'a>) -> Vec<Stretch<'a>> {
    let mut stretches: Vec<Stretch<'a>> = Vec::new();
    let after_front_matter = page.rows.first().map_or(0, |row| row.line.number - 1);
    let mut lines = lines(page.text).skip(after_front_matter).peekable();
    let mut is_introduced = true;
    while let Some(line) = lines.next() {
        let number = line.number;
        if let Some(marker) = FenceMarker::of(&line) {
            let spaced_as = match (is_introduced, lines.peek().is_none_or(Line::is_blank)) {
                (true, false) => Some(Move::Open),
                (false, true) => Some(Move::Close),
                _ => None,
            };
            let (task, step, checkbox, has_heading, end) = (None, None, None, false, number + 1);
            stretches.push(Stretch {
                line,
                marker,
                spaced_as,
                task,
                step,
                checkbox,
                has_heading,
                end,
            });
        } else if let Some(last) = stretches.last_mut().filter(|_| !line.is_blank()) {
            let heading = split_hashes(line.body).filter(|&(level, _)| level > 1);
            let label = heading.and_then(|(_, text)| TaskLabel::read(text));
            let is_box = Checkbox::of(&line).is_some();
            let text = line.body.get(3..).filter(|_| is_box);
            let is_step = text.is_some_and(|text| strip_word(undecorated(text), "step ").is_some());
            last.task = last.task.or(label.filter(|label| !label.is_doubtful).map(|_| number));
            last.step = last.step.or(is_step.then_some(number));
            last.checkbox = last.checkbox.or(is_box.then_some(number));
            last.has_heading |= heading.is_some();
            last.end = number + 1;
        }
        is_introduced = line.is_blank() || undecorated(line.body).ends_with([':', '：']);
    }
    stretches
}

/// The choices of the cheapest reading that closes every block; none if there is no such reading.
fn cheapest(stretches: &[Stretch<'_>], may_add_closers: bool) -> Vec<Choice> {
    let mut log: Vec<Choice> = Vec::new();
    let mut readings = vec![Reading::default()];
    for index in 0..stretches.len() {
        let mut next = Vec::new();
        for reading in &readings {
            log.extend(reading.last);
            let previous = reading.last.map(|_| log.len() - 1);
            for (made, cost) in reading.moves(stretches, index) {
                let mut moved = reading.after(made, index, cost);
                moved.last = Some(Choice { made, missing_closer: None, previous });
                next.extend(moved.closed_in(stretches, index).filter(|_| may_add_closers));
                moved.cost += moved.cost_of_hiding(&stretches[index], index);
                next.push(moved);
            }
        }
        // Of readings that will treat the rest alike, only the cheapest can win.
        next.sort_by_key(|reading| (reading.open.len(), reading.cost));
        next.dedup_by(|dearer, cheaper| dearer.is_like(cheaper, stretches));
        next.sort_by_key(|reading| (!reading.open.is_empty(), reading.cost));
        next.truncate(MAX_READINGS);
        readings = next;
    }
    let last = readings.iter().find(|reading| reading.open.is_empty()).and_then(|it| it.last);
    let earlier = |choice: &Choice| choice.previous.map(|index| log[index]);
    let mut choices: Vec<Choice> = std::iter::successors(last, earlier).collect();
    choices.reverse();
    choices
}

impl Stretch<'_> {
    fn is_prose(&self) -> bool {
        PROSE.iter().any(|language| language.eq_ignore_ascii_case(self.marker.info))
    }
}

impl Reading {
    /// What the marker of stretch `index` may do, and at what cost.
    fn moves(&self, stretches: &[Stretch<'_>], index: usize) -> Vec<(Move, u64)> {
        let it = &stretches[index];
        let is_bare = it.marker.info.is_empty();
        let spacing = |made| {
            cost::AGAINST_SPACING
                * u64::from(is_bare && it.spaced_as.is_some_and(|as_| as_ != made))
        };
        let (Some(&outer), Some(&top)) = (self.open.first(), self.open.last()) else {
            return vec![(Move::Open, spacing(Move::Open))];
        };
        let (outer, top) = (&stretches[outer], &stretches[top]);
        if it.line.bullets > 0
            || it.line.quotes != outer.line.quotes
            || it.line.indent >= outer.line.body_column + CODE_INDENT
            || !it.marker.run.starts_with(top.marker.run)
        {
            return vec![(Move::Pass, 0)];
        }
        let nesting = match (is_bare, top.is_prose()) {
            (true, true) => Some(cost::NESTED_BARE + spacing(Move::Open)),
            (true, false) => None,
            (false, true) => Some(cost::NESTED_IN_PROSE),
            (false, false) => Some(cost::NESTED_IN_CODE),
        };
        let open = nesting.filter(|_| self.open.len() < MAX_DEPTH).map(|cost| (Move::Open, cost));
        let close = it.marker.closes(top.marker).then(|| (Move::Close, spacing(Move::Close)));
        close.into_iter().chain(open).collect()
    }

    fn after(&self, made: Move, index: usize, cost: u64) -> Self {
        let mut open = self.open.clone();
        match made {
            Move::Open => open.push(index),
            Move::Close => open.truncate(open.len() - 1),
            Move::Pass => {}
        }
        Self { cost: self.cost + cost, open, last: None }
    }

    fn cost_of_hiding(&self, it: &Stretch<'_>, index: usize) -> u64 {
        match (self.open.first(), it.task, it.step, it.checkbox) {
            (None, ..) | (_, None, None, None) => 0,
            (Some(&outer), Some(_), ..) if outer == index => cost::QUOTED_TASK,
            (_, Some(_), ..) => cost::HIDDEN_TASK,
            (_, _, Some(_), _) => cost::HIDDEN_STEP,
            _ => cost::HIDDEN_BOX,
        }
    }

    /// This reading with the open block closed in stretch `index`, before the work resumes.
    fn closed_in(&self, stretches: &[Stretch<'_>], index: usize) -> Option<Self> {
        let (outer, it) = (&stretches[*self.open.first()?], &stretches[index]);
        let is_stray =
            self.open == [index] && it.marker.info.is_empty() && it.spaced_as == Some(Move::Close);
        let is_example = outer.is_prose() && !outer.marker.info.is_empty();
        let work = [it.task, it.step, it.checkbox.filter(|_| !is_example)];
        let place = work.into_iter().flatten().chain(is_stray.then_some(it.line.number + 1)).min();
        // A plain box in an open block of Markdown may be an example as well as work.
        if it.checkbox.is_some_and(|checkbox| place.is_none_or(|place| checkbox < place)) {
            return None;
        }
        let doubt = if place.is_some() { 0 } else { cost::UNPLACED_CLOSER };
        Some(Self {
            cost: self.cost + cost::MISSING_CLOSER + doubt,
            open: Vec::new(),
            last: Some(Choice { missing_closer: place.or(Some(it.end)), ..self.last? }),
        })
    }

    fn is_like(&self, other: &Self, stretches: &[Stretch<'_>]) -> bool {
        let shape = |&index: &usize| {
            let it = &stretches[index];
            (
                &it.marker.run[..1],
                it.marker.run.len(),
                it.line.body_column,
                it.line.quotes,
                it.is_prose(),
            )
        };
        self.open.iter().map(shape).eq(other.open.iter().map(shape))
    }
}
