//! The last confirmation: a clean tree, the boxes, and the checks on the final commit.

use serde::{Deserialize, Serialize};

use super::tidy::Tidy;
use crate::Timestamp;
use crate::id::CommitId;
use crate::operation::Role;
use crate::run::briefing::Job;
use crate::run::change::{Change, Changed, Goal};
use crate::run::gate::{Gate, Gated, Mode, Ruling};
use crate::run::site::Scope;
use crate::run::step::{Answer, Context, Flow, Want};
use crate::run::{Check, CheckSource, CheckStanding, EventKind, Halt};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::run) enum Finalize {
    Tidy(Tidy),
    Gate(Gate),
    Repair { before: CommitId, change: Box<Change> },
}

pub(super) enum Finalized {
    /// It is known how each check stands on the tip.
    Verified,
    /// A repair was committed on top of `before`, and no reviewer has seen it.
    Repaired { before: CommitId },
}

impl Finalize {
    pub(super) fn new() -> Self {
        Self::Tidy(Tidy::default())
    }

    pub(super) fn repair(&self) -> Option<&Change> {
        let Self::Repair { change, .. } = self else { return None };
        Some(change)
    }

    pub(super) fn repair_mut(&mut self) -> Option<&mut Change> {
        let Self::Repair { change, .. } = self else { return None };
        Some(change)
    }

    pub(super) fn want(&self, now: Timestamp, tip: &CommitId) -> Want {
        match self {
            Self::Tidy(tidy) => tidy.want(),
            Self::Gate(gate) => gate.want(Scope::Work),
            Self::Repair { change, .. } => change.want(now, tip),
        }
    }

    pub(super) fn job(&self, cx: &Context<'_>) -> Result<Option<Job>, Halt> {
        match self {
            Self::Tidy(_) => Ok(None),
            Self::Gate(gate) => Ok(gate.job(&cx.site.checks)),
            Self::Repair { change, .. } => change.job(cx),
        }
    }

    pub(super) fn reenter(&mut self) {
        match self {
            Self::Tidy(tidy) => tidy.reenter(),
            Self::Gate(gate) => {
                if gate.reenter() {
                    *self = Self::new();
                }
            }
            Self::Repair { change, .. } => change.reenter(),
        }
    }

    pub(super) fn on(&mut self, answer: Answer, cx: &mut Context<'_>) -> Flow<Finalized> {
        match self {
            Self::Tidy(tidy) => {
                if tidy.on(answer, cx)?.is_some() {
                    *self = Self::Gate(Gate::new(Mode::Measure));
                }
            }
            Self::Gate(gate) => {
                if let Some(gated) = gate.on(answer, cx) {
                    return Ok(self.measured(&gated, cx));
                }
            }
            Self::Repair { before, change } => match change.on(answer, cx)? {
                Some(Changed::Committed(commit)) => {
                    cx.tell(EventKind::FixAccepted { commit });
                    return Ok(Some(Finalized::Repaired { before: before.clone() }));
                }
                Some(Changed::Nothing | Changed::GaveUp) => *self = Self::new(),
                None => {}
            },
        }
        Ok(None)
    }

    fn measured(&mut self, gated: &Gated, cx: &mut Context<'_>) -> Option<Finalized> {
        // After a rest, what differs may be the user's, and the guards have yet to see the worktree.
        let rested = cx.site.permit.is_some();
        if gated.result == Ruling::Unfinished || gated.tree != cx.site.tree || rested {
            *self = Self::new();
            return None;
        }
        if gated.rewritten {
            cx.set_aside(Scope::Work, "files that a check rewrote on the final commit");
        }
        Check::arm(&mut cx.site.checks, &gated.tree);

        let is_owed = |check: &Check| check.gates || check.source == CheckSource::Plan;
        let broken = cx.site.checks.iter().enumerate();
        let broken =
            broken.filter(|(_, it)| it.standing() == CheckStanding::Failing && is_owed(it));
        let checks: Vec<_> = broken.map(|(index, _)| index).collect();
        let config = &cx.book.config;
        let has_a_model = config.has_model(config.profile_for(Role::Finalizer)) == Ok(true);
        if checks.is_empty() || !has_a_model || cx.book.repair_tried {
            return Some(Finalized::Verified);
        }
        cx.book.repair_tried = true;
        let change = Box::new(Change::new(Goal::Repair { checks }));
        *self = Self::Repair { before: cx.site.tip.clone(), change };
        None
    }
}
