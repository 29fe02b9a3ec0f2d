//! The stages of a run, and what each waits for. Their order is in [`succession`].

mod baseline;
mod bench;
mod drafting;
mod filing;
mod finalize;
mod reviews;
mod round;
mod succession;
mod tidy;

use serde::{Deserialize, Serialize};

pub(super) use self::drafting::{DRAFT_FILE, Drafting};
use self::filing::Filing;
use self::finalize::Finalize;
pub use self::reviews::{ReviewState, StageReview};
use self::round::Round;
use self::tidy::Tidy;
use super::briefing::Job;
use super::change::Change;
use super::gate::Gate;
use super::set::VERIFIER;
use super::site::Scope;
use super::step::{Context, Slot, Want};
use super::{Book, Halt, Site, Wait};
use crate::Timestamp;
use crate::id::Digest;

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
    pub(super) fn commit_plan() -> Self {
        Self::Plan(Filing::plan())
    }

    /// The crew's stage, with a look at the worktree first.
    pub(super) fn crew() -> Self {
        Self::Crew(Some(Tidy::default()))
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

    /// Gives the change that is under way its attempts again.
    pub(super) fn refill(&mut self) {
        if let Some(change) = self.change_mut() {
            change.refill();
        }
    }

    pub(super) fn document(&self) -> Option<&Digest> {
        self.change()?.document()
    }

    pub(super) fn waits(&self) -> Vec<&Wait> {
        let mut patiences: Vec<_> = self.change().into_iter().flat_map(Change::patiences).collect();
        match self {
            Self::Review(round) => patiences.extend(round.patiences()),
            Self::Drafting(drafting) => patiences.push(&drafting.patience),
            _ => {}
        }
        patiences.into_iter().filter_map(|patience| patience.wait.as_ref()).collect()
    }

    pub(super) fn end_waits(&mut self) {
        if let Some(change) = self.change_mut() {
            change.end_waits();
        }
        match self {
            Self::Review(round) => round.end_waits(),
            Self::Drafting(drafting) => drafting.patience.wait = None,
            _ => {}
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
}
