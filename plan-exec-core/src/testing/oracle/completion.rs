//! What must be true of a run that says it has reached its end.

use super::Promise;
use super::launches::verdict_of;
use crate::operation::{Ending, Role, Work};
use crate::plan::Plan;
use crate::run::{Aim, CheckSource, Run, Status, UnresolvedKind};
use crate::testing::model::{Operation, State, Tree};

impl State {
    pub(super) fn judge_completion(&mut self, run: &Run) {
        if run.status() == Status::Cancelled || run.book.aim != Aim::Branch {
            return;
        }
        if let Err(how) = self.holds_all_commits(run) {
            return self.broke(Promise::NothingIsLost, how);
        }
        let tree = self.git.tree_of(run.tip());
        let verified = self.boxes_are_ticked(run, tree).and_then(|plan| {
            self.checks_have_passed(run, plan.as_ref(), tree)?;
            self.reviews_are_clean(run)
        });
        if let Err(how) = verified {
            self.broke(
                Promise::NoFalseDone,
                format!("run {} is {}, but {how}", run.id(), run.status()),
            );
        }
    }

    fn operations_of(&self, run: &Run) -> impl DoubleEndedIterator<Item = (usize, &Operation)> {
        self.operations.iter().enumerate().filter(|(_, it)| it.request.run == *run.id())
    }

    fn holds_all_commits(&self, run: &Run) -> Result<(), String> {
        let (dossier, branch) = (&self.oracle.runs[run.id()], &run.place().branch);
        let head = self.git.branches.get(branch).ok_or(format!("branch {branch} is gone"))?;
        let accepted = dossier.accepted.iter().map(|(_, commit)| commit);
        let mut owed = accepted.chain(&dossier.users_commits).chain([run.tip()]);
        match owed.find(|commit| !self.git.contains(head, commit)) {
            Some(commit) => Err(format!("branch {branch} ends without commit {}", commit.short())),
            None => Ok(()),
        }
    }

    /// Returns the committed plan.
    fn boxes_are_ticked(&self, run: &Run, tree: &Tree) -> Result<Option<Plan>, String> {
        let Some(record) = &run.book.plan else { return Ok(None) };
        let text = tree.get(record.path.as_str()).or(tree.get(record.archive.as_str()));
        let plan = Plan::parse(text.ok_or("its last commit has no plan")?);
        let plan = plan.map_err(|_| "its last commit has an invalid plan")?;
        if plan.tasks().len() != run.tasks().len() {
            return Err(format!("its last commit has {} tasks", plan.tasks().len()));
        }
        let is_strict = run.status() == Status::Completed;
        match plan.tasks().iter().find(|task| task.open_items(is_strict).next().is_some()) {
            Some(task) => Err(format!("task {} has an open box", task.number)),
            None => Ok(Some(plan)),
        }
    }

    fn checks_have_passed(
        &self,
        run: &Run,
        plan: Option<&Plan>,
        tree: &Tree,
    ) -> Result<(), String> {
        let admits_failure = run.unresolved().iter().any(|it| it.kind == UnresolvedKind::Check)
            || run.book.waivers.iter().any(|waiver| waiver.stage == "finalize");
        let inferred = run.checks().iter().filter(|check| check.source == CheckSource::Inferred);
        let named = plan.map_or(&[][..], Plan::checks).iter().chain(&run.config().checks);
        let mut checks = named.chain(inferred.map(|check| &check.command));

        let is_plan =
            |path: &str| run.book.plan.iter().any(|it| it.path == path || it.archive == path);
        let has_passed = |check: &&String| {
            self.operations_of(run).rev().any(|(index, operation)| {
                matches!(&operation.request.work, Work::Script { script, .. } if script == *check)
                    && operation.outcome.ending == Ending::Exited(0)
                    && self.oracle.indexes[&index].differences(tree).into_iter().all(is_plan)
            })
        };
        match checks.find(|check| !admits_failure && !has_passed(check)) {
            Some(check) => Err(format!("`{check}` never passed on its last commit")),
            None => Ok(()),
        }
    }

    fn reviews_are_clean(&self, run: &Run) -> Result<(), String> {
        let config = run.config();
        let is_clean = |stage: &&str| {
            let role = if config.panel_of(stage).is_empty() { Role::Reviewer } else { Role::Judge };
            let last = self.operations_of(run).map(|(_, it)| it).rfind(|operation| {
                matches!(&operation.request.work, Work::Agent(it) if it.role == role && it.stage == *stage)
            });
            last.is_some_and(|last| verdict_of(&last.outcome) == Some(true))
        };
        match config.stages().iter().find(|it| run.status() == Status::Completed && !is_clean(it)) {
            Some(stage) => Err(format!("the last word of the {stage} review was not clean")),
            None => Ok(()),
        }
    }
}
