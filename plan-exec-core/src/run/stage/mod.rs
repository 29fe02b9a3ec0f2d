//! The stages of a run, and the order in which they follow each other.

mod bench;
mod drafting;
mod filing;
mod finalize;
mod reviews;
mod round;
mod tidy;

use serde::{Deserialize, Serialize};

pub(super) use self::drafting::{DRAFT_FILE, Drafting};
use self::filing::{Filed, Filing};
use self::finalize::{Finalize, Finalized};
pub use self::reviews::{ReviewState, StageReview};
use self::round::Round;
use self::tidy::Tidy;
use super::briefing::Job;
use super::change::{Change, Goal};
use super::gate::{Gate, Mode, Ruling};
use super::set::VERIFIER;
use super::site::{Post, Scope};
use super::step::{Answer, Context, Slot, Want};
use super::{
    Aim, Book, Check, CheckStanding, Chore, DiffStat, EventKind, Halt, Set, Site, Wait, Waiver,
};
use crate::Timestamp;
use crate::id::Digest;
use crate::operation::Outcome;

const FINALIZE: &str = "finalize";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Stage {
    /// Write a plan, which is all that such a run does.
    Drafting(Box<Drafting>),
    /// Commit the plan, if it is new or changed.
    Plan(Filing),
    /// Run the checks before any task has. With no gate yet, the guards come first.
    Baseline(Option<Gate>),
    Implementation(Box<Change>),
    /// Tasks run in their lanes. All there is to do here is to keep the worktree fit to take them.
    Crew(Option<Tidy>),
    /// Commit a wave's marker.
    Marker(Filing),
    /// Put back any box that an earlier wave's worker ticked in this one.
    NextWave,
    Review(Box<Round>),
    /// Commit what a set's verifier found.
    Gaps(Filing),
    /// Set aside what a waived stage left unaccepted.
    Waive(Tidy),
    Finalize(Finalize),
    Statistics,
    Archive(Filing),
    Complete,
}

impl Stage {
    pub(super) fn first(book: &Book) -> Self {
        match book.subject() {
            Some(_) => Self::commit_plan(),
            None if book.aim == Aim::Findings => Self::Review(Box::new(Round::new(0))),
            None => Self::Baseline(None),
        }
    }

    pub(super) fn commit_plan() -> Self {
        Self::Plan(Filing::plan())
    }

    /// The crew's stage, with a look at the worktree first.
    pub(super) fn crew() -> Self {
        Self::Crew(Some(Tidy::default()))
    }

    /// What comes next follows from what is done, so any stage may hand over here.
    pub(super) fn go_on(&mut self, cx: &mut Context<'_>) {
        let book = &*cx.book;
        let ready: Vec<_> = book.ready_tasks().take(book.config.jobs.get().min(2)).collect();
        *self = if let &[task] = ready.as_slice() {
            cx.start_task(task);
            Self::Implementation(Box::new(Change::new(Goal::Task(task))))
        } else if !ready.is_empty() {
            Self::crew()
        } else if let Some((path, text)) = cx.marker() {
            Self::Marker(Filing::note(path, Some(text)))
        } else if let Some(stage) = book.reviews.iter().find(|stage| stage.is_unsettled()) {
            Self::Review(Box::new(Round::new(stage.round)))
        } else if let Some(set) = book.set.as_ref().filter(|set| !set.gaps_filed)
            && book.reviews.iter().any(StageReview::is_verifier)
        {
            Self::Gaps(Filing::note(Set::gaps(&set.directory), cx.gaps()))
        } else if book.aim == Aim::Findings || book.finalize_is_waived() {
            Self::Statistics
        } else {
            Self::Finalize(Finalize::new())
        };
    }

    pub(super) fn name<'a>(&self, book: &'a Book) -> &'a str {
        match self {
            Self::Drafting(_) => "planning",
            Self::Plan(_) => "plan",
            Self::Baseline(_) => "baseline",
            Self::Implementation(_) | Self::Crew(_) | Self::Marker(_) | Self::NextWave => {
                "implementation"
            }
            Self::Gaps(_) => "gaps",
            Self::Review(round) => round.name(book),
            Self::Waive(_) => "waiver",
            Self::Finalize(_) => FINALIZE,
            Self::Statistics => "stats",
            Self::Archive(_) => "archive",
            Self::Complete => "complete",
        }
    }

    pub(super) fn is_opening(&self) -> bool {
        matches!(self, Self::Plan(_) | Self::Baseline(_))
    }

    /// Whether the work is verified, so that nothing still to come can fail the run.
    pub(super) fn is_closing(&self) -> bool {
        matches!(self, Self::Statistics | Self::Archive(_) | Self::Complete)
    }

    pub(super) fn can_be_waived(&self, book: &Book) -> bool {
        matches!(self, Self::Review(_) | Self::Finalize(_)) && self.name(book) != VERIFIER
    }

    /// The change that is under way, if one is.
    pub(super) fn change(&self) -> Option<&Change> {
        match self {
            Self::Implementation(change) => Some(change),
            Self::Review(round) => round.fix(),
            Self::Finalize(finalize) => finalize.repair(),
            _ => None,
        }
    }

    pub(super) fn change_mut(&mut self) -> Option<&mut Change> {
        match self {
            Self::Implementation(change) => Some(change),
            Self::Review(round) => round.fix_mut(),
            Self::Finalize(finalize) => finalize.repair_mut(),
            _ => None,
        }
    }

    pub(super) fn document(&self) -> Option<&Digest> {
        self.change()?.document()
    }

    pub(super) fn waits(&self) -> Vec<&Wait> {
        let mut patiences: Vec<_> = self.change().into_iter().flat_map(Change::patiences).collect();
        if let Self::Review(round) = self {
            patiences.extend(round.patiences());
        }
        patiences.into_iter().filter_map(|patience| patience.wait.as_ref()).collect()
    }

    pub(super) fn end_waits(&mut self) {
        self.change_mut().into_iter().for_each(Change::end_waits);
        if let Self::Review(round) = self {
            round.end_waits();
        }
    }

    pub(super) fn wants(&self, now: Timestamp, book: &Book, site: &Site) -> Vec<Want> {
        vec![match self {
            Self::Plan(filing)
            | Self::Marker(filing)
            | Self::Gaps(filing)
            | Self::Archive(filing) => filing.want(book),
            Self::Drafting(drafting) => drafting.want(now),
            Self::Baseline(None) | Self::NextWave => Want::Inspect,
            Self::Baseline(Some(gate)) => gate.want(Scope::Work),
            Self::Implementation(change) => change.want(now, &site.tip),
            Self::Review(round) => return round.wants(now, book, site),
            Self::Waive(tidy) | Self::Crew(Some(tidy)) => tidy.want(),
            Self::Finalize(finalize) => finalize.want(now, &site.tip),
            Self::Statistics => Want::Diff { from: book.base.clone(), to: None },
            Self::Crew(None) | Self::Complete => Want::Nothing,
        }]
    }

    /// What to launch for a [`Want::Operation`].
    pub(super) fn job(&self, slot: Slot, cx: &Context<'_>) -> Result<Option<Job>, Halt> {
        match self {
            Self::Plan(filing)
            | Self::Marker(filing)
            | Self::Gaps(filing)
            | Self::Archive(filing) => Ok(filing.job()),
            Self::Baseline(Some(gate)) => Ok(gate.job(&cx.site.checks)),
            Self::Drafting(drafting) => drafting.job(cx).map(Some),
            Self::Implementation(change) => change.job(cx),
            Self::Review(round) => round.job(slot, cx),
            Self::Finalize(finalize) => finalize.job(cx),
            _ => Ok(None),
        }
    }

    /// Heads for the guards after a rest, as soon as nothing is left to find out.
    pub(super) fn reenter(&mut self) {
        match self {
            Self::Plan(filing)
            | Self::Marker(filing)
            | Self::Gaps(filing)
            | Self::Archive(filing) => filing.reenter(),
            Self::Baseline(gate) => drop(gate.take_if(Gate::reenter)),
            Self::Drafting(drafting) => drafting.reenter(),
            Self::Implementation(change) => change.reenter(),
            Self::Review(round) => round.reenter(),
            Self::Finalize(finalize) => finalize.reenter(),
            Self::Waive(tidy) => tidy.reenter(),
            Self::Crew(look) => look.get_or_insert_default().reenter(),
            Self::NextWave | Self::Statistics | Self::Complete => {}
        }
    }

    pub(super) fn on(&mut self, answer: Answer, cx: &mut Context<'_>) -> Result<(), Halt> {
        match self {
            Self::Plan(filing) => {
                if filing.on(answer, cx)?.is_some() {
                    *self = Self::Baseline(None);
                }
            }
            Self::Drafting(drafting) => {
                if let Some(plan) = drafting.on(answer, cx)? {
                    cx.accept_plan(plan);
                    *self = Self::Complete;
                }
            }
            Self::Baseline(gate) => {
                if baseline(gate, answer, cx) {
                    self.go_on(cx);
                }
            }
            Self::Implementation(change) => {
                let task = change.goal().task();
                match (change.on(answer, cx)?.and(task), cx.site.post) {
                    (Some(task), Post::Main) => {
                        cx.accept_task(task)?;
                        self.go_on(cx);
                    }
                    (Some(_), _) => *self = Self::Complete,
                    (None, _) => {}
                }
            }
            Self::Crew(look) => {
                if let Some(tidy) = look
                    && tidy.on(answer, cx)?.is_some()
                {
                    *look = None;
                }
            }
            Self::Marker(filing) => {
                if filing.on(answer, cx)?.is_some() {
                    cx.close_wave();
                    match cx.book.plan {
                        Some(_) => *self = Self::NextWave,
                        None => self.go_on(cx),
                    }
                }
            }
            Self::NextWave => {
                if let Answer::Inspected(file) = answer
                    && let Some(edit) = cx.read_plan(&file, None)?
                {
                    cx.write_plan(edit.plan, file.digest())?;
                    self.go_on(cx);
                }
            }
            Self::Gaps(filing) => {
                if filing.on(answer, cx)?.is_some() {
                    cx.book.set.iter_mut().for_each(|set| set.gaps_filed = true);
                    self.go_on(cx);
                }
            }
            Self::Review(round) => {
                if round.on(answer, cx)?.is_some() {
                    self.go_on(cx);
                }
            }
            Self::Waive(tidy) => {
                if tidy.on(answer, cx)?.is_some() {
                    self.go_on(cx);
                }
            }
            Self::Finalize(finalize) => match finalize.on(answer, cx)? {
                Some(Finalized::Verified) => *self = Self::Statistics,
                Some(Finalized::Repaired { before }) => match Round::last_look(before, cx.book) {
                    Some(round) => *self = Self::Review(Box::new(round)),
                    None => self.go_on(cx),
                },
                None => {}
            },
            Self::Statistics => {
                if let Answer::Diffed(diff) = answer {
                    let (files, insertions, deletions) =
                        (diff.files.len(), diff.insertions, diff.deletions);
                    cx.book.diff_stat = Some(DiffStat { files, insertions, deletions });
                    self.close(cx);
                }
            }
            Self::Archive(filing) => match filing.on(answer, cx)? {
                Some(Filed::Done) => *self = Self::Complete,
                // With finalize waived, nothing else would look at what the user did.
                Some(Filed::Overtaken) if cx.book.finalize_is_waived() => {
                    *self = Self::Waive(Tidy::default());
                }
                Some(Filed::Overtaken) => self.go_on(cx),
                None => {}
            },
            Self::Complete => {}
        }
        Ok(())
    }

    fn close(&mut self, cx: &mut Context<'_>) {
        if cx.book.aim == Aim::Findings {
            cx.queue(Chore::Remove);
        }
        let filing = cx.book.plan.as_ref().filter(|plan| plan.path != plan.archive);
        *self = filing.map_or(Self::Complete, |_| Self::Archive(Filing::archive(&cx.site.tip)));
    }

    /// Gives up a [closing](Self::is_closing) stage that the repository would not carry out.
    pub(super) fn forgo(&mut self, error: &str, cx: &mut Context<'_>) {
        match self {
            Self::Statistics => {
                cx.warn(format!("The size of the change is unknown: {error}"));
                self.close(cx);
            }
            Self::Archive(filing) => {
                filing.give_up(error, cx);
                *self = Self::Complete;
            }
            _ => {
                cx.book.stray_lanes += u32::from(cx.site.post == Post::Leaving);
                let worktree = &cx.site.place.worktree;
                cx.warn(format!("The worktree {worktree} could not be tidied, and stays: {error}"));
            }
        }
    }

    /// Waives the unpassed stages of this round, or finalize. `ended` is what nobody has judged.
    pub(super) fn waive(
        &mut self,
        reason: &str,
        ended: &[(Slot, Box<Outcome>)],
        cx: &mut Context<'_>,
    ) {
        let stages = match self {
            Self::Review(round) => round.waive(ended, cx),
            _ => vec![FINALIZE.to_owned()],
        };
        for stage in stages {
            let waiver = Waiver {
                stage,
                reason: reason.to_owned(),
                commit: cx.site.tip.clone(),
                at: cx.now,
            };
            cx.book.waivers.push(waiver.clone());
            let Waiver { stage, reason, commit, .. } = waiver;
            cx.tell(EventKind::Waived { stage, reason, commit });
        }
        *self = Self::Waive(Tidy::with_leave());
    }
}

impl Book {
    fn finalize_is_waived(&self) -> bool {
        self.waivers.iter().any(|waiver| waiver.stage == FINALIZE)
    }
}

/// Returns whether it is now known how each check stands.
fn baseline(gate: &mut Option<Gate>, answer: Answer, cx: &mut Context<'_>) -> bool {
    let Some(running) = gate else {
        *gate = Some(Gate::new(Mode::Measure));
        return cx.site.checks.iter().all(|check| check.standing() != CheckStanding::NotRun);
    };
    let Some(gated) = running.on(answer, cx) else { return false };
    if gated.result == Ruling::Unfinished {
        *gate = None;
        return false;
    }
    Check::arm(&mut cx.site.checks, &gated.tree);
    for check in cx.site.checks.clone() {
        if check.standing() == CheckStanding::Failing && !check.gates {
            let (command, output) = (check.label(), check.output().to_owned());
            cx.tell(EventKind::FailingAtStart { command, output });
        }
    }
    if gated.rewritten && gated.tree == cx.site.tree {
        cx.set_aside(Scope::Work, "files that a check rewrote before the first task");
    }
    true
}
