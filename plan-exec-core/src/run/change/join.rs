//! How the change of a lane gets onto a branch that has moved on meanwhile.

use super::{Approval, Change, Changed, Restaged, Step};
use crate::id::CommitId;
use crate::plan::Plan;
use crate::run::site::{Post, Scope};
use crate::run::step::{Context, Flow};
use crate::run::{Chore, Halt, Site};
use crate::text;

impl Change {
    pub(in crate::run) fn is_queued(&self) -> bool {
        matches!(self.step, Step::Queued(_))
    }

    /// Moves the change, which was made on `base`, onto the tip of `main`, to be checked there.
    pub(in crate::run) fn take_turn(
        &mut self,
        base: &CommitId,
        main: &Site,
        cx: &mut Context<'_>,
    ) -> Result<(), Halt> {
        let (Step::Queued(tree), Some(task), Some(draft)) =
            (std::mem::replace(&mut self.step, Step::Inspect), self.goal.task(), &self.draft)
        else {
            return Ok(());
        };
        cx.site.post = Post::Lane { has_turn: true };
        if cx.site.tip == main.tip {
            return Ok(());
        }
        let draft = cx.shelf.get(draft)?;
        let before = cx.accepted_plan()?;
        cx.site.catch_up_with(main);

        // Neighbouring ticks would conflict, and the rest of the plan is not this task's to change.
        let accepted = cx.accepted_plan()?;
        let section = |plan: &Plan| plan.task(task).map(|task| plan.section(task).to_owned());
        let merged = section(&accepted)
            .zip(section(&draft))
            .and_then(|(old, new)| Plan::parse(&accepted.source().replacen(&old, &new, 1)).ok());
        let plan = cx.shelf.add(merged.unwrap_or_else(|| Plan::clone(&accepted)));

        let (keep, path) = (cx.book.first_try(task), cx.plan()?.path.clone());
        let rest = |plan: &Plan| plan.source().replacen(&section(plan).unwrap_or_default(), "", 1);
        if rest(&before) != rest(&draft) {
            cx.name_kept(
                keep.clone(),
                &format!("task {task}'s edits to the plan outside its own section"),
            );
        }
        cx.queue(Chore::SetAside { keep, scope: Scope::Task(task) });
        cx.queue(Chore::Apply { from: base.clone(), tree });
        cx.queue(Chore::WritePlan { path, plan, over: None });
        self.restaged = Restaged::default();
        if self.approval != Approval::None {
            self.approval = Approval::BeforeJoining;
        }
        Ok(())
    }

    /// Has the task done again on the new tip, where no conflict marker can slip into a commit. The lane
    /// keeps its turn meanwhile, so this happens to a task once.
    pub(super) fn conflicted(&mut self, paths: &[String], cx: &mut Context<'_>) -> Flow<Changed> {
        let Some(task) = self.goal.task() else { return Ok(None) };
        let first_try = cx.book.first_try(task);
        cx.name_kept(
            first_try.clone(),
            &format!("a try at task {task} that conflicted with another task"),
        );
        cx.queue(Chore::SetAside { keep: cx.book.conflict_ref(task), scope: Scope::Task(task) });
        cx.queue(Chore::Forget { kept: cx.book.conflict_ref(task) });
        (self.step, self.turn, self.agent_is_due) = (Step::Inspect, None, true);
        let why = format!(
            "It conflicts with a task that finished first, in {}. That task's work is here now, and \
             yours is not: do the task again on top of it. `git show {first_try}` shows your earlier try.",
            text::some_of(paths)
        );
        self.spend_attempt(why, 0, cx).map(|_| None)
    }
}
