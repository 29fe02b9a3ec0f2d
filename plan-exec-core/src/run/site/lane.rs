//! The worktree of a task that runs beside others, and its joining the run's own.

use camino::Utf8Path;

use super::{Chore, Post, Scope, Site};
use crate::id::{BranchName, RefName, RunId};
use crate::plan::TaskNumber;
use crate::ports::{Commit, Place};
use crate::run::step::Context;
use crate::run::{Book, Halt};

/// It must not look like a run's branch to a `run` that has lost the registry.
const BRANCH_PREFIX: &str = "wip-plan-exec-";

/// Whether one of our worktrees is a task's, whatever branch its agent has left it on.
pub(crate) fn is_lane(worktree: &Utf8Path) -> bool {
    let mut words = worktree.file_name().unwrap_or_default().split('-');
    words.next().is_some_and(RunId::is_generated) && matches!(words.next(), Some("task" | "wave"))
}

impl Book {
    /// Holds each version of a task's change from before it was moved onto a newer tip.
    pub(in crate::run) fn first_try(&self, task: TaskNumber) -> RefName {
        RefName::new(format!("refs/plan-exec/{}/{}", self.id, self.lane_name(task)))
    }

    /// Holds the conflict markers that are cleared away before a task is done again.
    pub(in crate::run) fn conflict_ref(&self, task: TaskNumber) -> RefName {
        RefName::new(format!("{}-conflict", self.first_try(task)))
    }

    fn lane_name(&self, task: TaskNumber) -> String {
        match self.wave() {
            Some(wave) => format!("wave-{wave}-task-{task}"),
            None => format!("task-{task}"),
        }
    }
}

impl Site {
    /// A worktree for `task`, at this one's tip, that is still to be built.
    pub(in crate::run) fn lane(&self, task: TaskNumber, book: &Book) -> Self {
        let name = match book.stray_lanes {
            0 => format!("{}-{}", book.id, book.lane_name(task)),
            strays => format!("{}-{}-{}", book.id, book.lane_name(task), strays + 1),
        };
        let place = Place {
            worktree: book.worktrees.join(&name),
            branch: BranchName::new(format!("{BRANCH_PREFIX}{name}")),
            ..self.place.clone()
        };
        let tip = Commit { id: self.tip.clone(), tree: self.tree.clone(), message: String::new() };
        Self {
            post: Post::Lane { has_turn: false },
            litter: self.litter.clone(),
            ..Self::new(place, &tip, false, self.plan.clone(), self.checks.clone())
        }
    }

    /// Takes the tip of `other`, and all that holds there. The files are the caller's to move.
    pub(in crate::run) fn catch_up_with(&mut self, other: &Self) {
        (self.tip, self.tree) = (other.tip.clone(), other.tree.clone());
        self.plan.clone_from(&other.plan);
        for (own, other) in self.checks.iter_mut().zip(&other.checks) {
            let (gates, flaky) = (own.gates || other.gates, own.flaky || other.flaky);
            own.clone_from(other);
            (own.gates, own.flaky) = (gates, flaky);
        }
    }
}

impl Context<'_> {
    /// Moves the run's branch to the commit that `lane` has made on its tip.
    pub(in crate::run) fn join(&mut self, task: TaskNumber, lane: &Site) -> Result<(), Halt> {
        self.site.catch_up_with(lane);
        self.queue(Chore::SetAside {
            keep: RefName::new(format!("refs/plan-exec/{}/joins", self.book.id)),
            scope: Scope::Only(Vec::new()),
        });
        self.accept_task(task)
    }
}
