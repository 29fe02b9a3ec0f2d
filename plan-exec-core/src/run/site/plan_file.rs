//! Reading the plan in the worktree against the accepted one, and putting it right.

use camino::{Utf8Path, Utf8PathBuf};

use super::{Chore, Scope};
use crate::config::AgentKind;
use crate::id::Digest;
use crate::plan::{Edit, EditRules, OwnTicks, Plan, Tampering, TaskNumber};
use crate::run::step::{Context, Flow};
use crate::run::{Check, Halt, PlanFile, PlanRecord, Set, TaskRecord, UsersCopy};

impl PlanRecord {
    /// Where plans tell their reader to move them: `completed/`, under the same name.
    pub(crate) fn completed_path(path: &Utf8Path) -> Utf8PathBuf {
        let directory = path.parent().unwrap_or(Utf8Path::new(""));
        directory.join("completed").join(path.file_name().unwrap_or_default())
    }

    pub(crate) fn open_outside(plan: &Plan) -> Vec<String> {
        plan.outside().iter().filter(|item| !item.checked).map(|item| item.text.clone()).collect()
    }
}

impl PlanFile {
    pub(in crate::run) fn digest(&self) -> Option<Digest> {
        let Self::Text(text) = self else { return None };
        Some(Digest::of(text))
    }
}

impl Context<'_> {
    /// What has become of the plan, if an agent on `task` may have done that to it.
    ///
    /// `None` means that it is being moved back, and must be looked at again.
    pub(in crate::run) fn read_plan(
        &mut self,
        file: &PlanFile,
        task: Option<TaskNumber>,
    ) -> Flow<Edit> {
        let changed = |reason| Halt::PlanChanged(Tampering { reason, difference: String::new() });
        match file {
            PlanFile::Text(text) => {
                let rules = self.edit_rules(task);
                self.accepted_plan()?.compare(text, rules).map(Some).map_err(Halt::PlanChanged)
            }
            PlanFile::Moved => self.move_plan_back().map(|()| None),
            PlanFile::Missing => Err(changed("It was deleted.".into())),
            PlanFile::Unreadable(why) => Err(changed(format!("It cannot be read: {why}."))),
        }
    }

    fn edit_rules(&self, task: Option<TaskNumber>) -> EditRules {
        let config = &self.book.config;
        let scripts_frozen = config.uses(|agent| *agent == AgentKind::Shell);
        EditRules { task, strict: config.strict, scripts_frozen }
    }

    fn move_plan_back(&mut self) -> Result<(), Halt> {
        let plan = self.plan()?;
        let (moved, path) = (PlanRecord::completed_path(&plan.path), plan.path.clone());
        let overwrote_an_older_plan = moved != plan.archive && plan.path != plan.archive;
        self.queue(Chore::Move { from: moved.clone(), to: path });
        if overwrote_an_older_plan {
            self.set_aside(Scope::Only(vec![moved]), "a move of the plan over an archived one");
        }
        Ok(())
    }

    /// Makes the file, whose digest is `over`, hold `plan`.
    pub(in crate::run) fn write_plan(
        &mut self,
        plan: Plan,
        over: Option<Digest>,
    ) -> Result<Digest, Halt> {
        let (path, plan) = (self.plan()?.path.clone(), self.shelf.add(plan));
        if over.as_ref() != Some(&plan) {
            self.queue(Chore::WritePlan { path, plan: plan.clone(), over });
            self.plan_file_holds(Some(plan.clone()));
        }
        Ok(plan)
    }

    pub(in crate::run) fn accept_plan(&mut self, plan: Plan) {
        self.site.plan = Some(self.shelf.add(plan));
    }

    /// In place, the run and the user share one file, so the run keeps track of what it left there.
    pub(in crate::run) fn plan_file_holds(&mut self, digest: Option<Digest>) {
        if let Some(plan) = self.book.plan.as_mut().filter(|_| self.site.place.is_in_place()) {
            plan.users_copy = digest.map_or(UsersCopy::InUse, UsersCopy::Known);
        }
    }

    pub(in crate::run) fn plan_file_may_change(&mut self) {
        self.plan_file_holds(None);
    }

    /// Goes back to the accepted plan, and returns whether that changed anything. The ticks that
    /// `task`'s worker made on its items stay.
    pub(in crate::run) fn restore_plan(
        &mut self,
        file: &PlanFile,
        task: Option<TaskNumber>,
    ) -> Result<bool, Halt> {
        let accepted = self.accepted_plan()?;
        let file =
            if *file == PlanFile::Moved && task.is_none() { &PlanFile::Missing } else { file };
        let edited = match file {
            PlanFile::Text(text) => Plan::parse(text).ok(),
            _ => None,
        };
        // In a worktree, the change to undo may have been in the user's copy alone.
        let is_fine = |edit: Edit| task.is_some() || edit.restored_boxes == 0;
        let harmless = !self.site.place.is_in_place()
            && self.read_plan(file, task).is_ok_and(|edit| edit.is_none_or(is_fine));
        if harmless || edited.as_ref() == Some(&accepted) {
            return Ok(false);
        }
        let restored = edited
            .filter(|_| task.is_some())
            .map(|edited| accepted.with_ticks_of(&edited, OwnTicks::Keep))
            // With `strict`, a `MANUAL` mark that comes along is itself the change.
            .filter(|restored| accepted.compare(restored.source(), self.edit_rules(task)).is_ok())
            .unwrap_or_else(|| Plan::clone(&accepted));
        self.replace_plan(file, restored, "the plan as it was before it was restored")?;
        Ok(true)
    }

    /// Makes `adopted` the plan that the run goes by. Accepted work stays accepted.
    pub(in crate::run) fn adopt_plan(
        &mut self,
        file: &PlanFile,
        adopted: &Plan,
        by_user: bool,
        inferred_checks: &[String],
    ) -> Result<(), Halt> {
        let ticks = if by_user { OwnTicks::Keep } else { OwnTicks::Drop };
        let plan = adopted.with_ticks_of(&*self.accepted_plan()?, ticks);
        self.replace_plan(file, plan.clone(), "the plan as it was before another was adopted")?;

        let mut earlier = std::mem::take(&mut self.book.tasks);
        for task in TaskRecord::read_all(&plan, &plan, self.book.config.strict) {
            self.book.tasks.push(match earlier.iter().position(|old| old.title == task.title) {
                Some(index) => task.succeeding(earlier.remove(index)),
                None => task,
            });
        }
        let mut named = plan.checks().to_vec();
        for wave in self.book.set.iter().flat_map(Set::waves) {
            named.extend_from_slice(self.shelf.get(&wave.plan.started)?.checks());
        }
        let checks = &mut self.site.checks;
        *checks = Check::freeze(&named, &self.book.config.checks, inferred_checks, checks);
        self.tell(Check::frozen(&self.site.checks));
        if self.book.ready_tasks().next().is_some() {
            // No verdict so far has seen the work to come.
            self.book.plan_reviews();
            self.book.repair_tried = false;
        }
        if let Some(record) = &mut self.book.plan {
            record.outside = PlanRecord::open_outside(&plan);
            record.started = self.shelf.add(plan);
            self.site.plan = Some(record.started.clone());
        }
        Ok(())
    }

    /// Puts `plan` in the file. Text that exists nowhere else is kept under a ref first.
    pub(in crate::run) fn replace_plan(
        &mut self,
        file: &PlanFile,
        plan: Plan,
        what: &str,
    ) -> Result<(), Halt> {
        let known = [Some(Digest::of(plan.source())), self.site.plan.clone()];
        if *file == PlanFile::Missing || file.digest().is_some_and(|now| known.contains(&Some(now)))
        {
            return self.write_plan(plan, file.digest()).map(drop);
        }
        let (path, plan) = (self.plan()?.path.clone(), self.shelf.add(plan));
        self.set_aside(Scope::Only(vec![path.clone()]), what);
        self.queue(Chore::WritePlan { path, plan, over: None });
        Ok(())
    }
}
