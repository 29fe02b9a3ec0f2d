//! One worktree with the work that goes on in it. A run has its own, and one for each task that runs
//! beside others.

use serde::{Deserialize, Serialize};

use super::briefing::Job;
use super::change::Change;
use super::operations::Operations;
use super::site::{Author, Post, Readiness, Scope};
use super::stage::Stage;
use super::step::{Answer, Context, Slot, Want};
use super::{
    Aim, Book, Chore, Errand, EventKind, Found, Halt, Output, PlanChoice, PlanFile, Purpose, Shelf,
    Sieve, Site,
};
use crate::Timestamp;
use crate::operation::{Ending, Outcome};
use crate::ports::{Checkout, PortError};

/// How often in a row all that is running may vanish or come to nothing before the run fails.
const MAX_INTERRUPTIONS: usize = 10;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Desk {
    pub(super) stage: Stage,
    pub(super) operations: Operations,
    pub(super) site: Site,
}

/// What all the desks of a run share while one input is handled.
pub(super) struct Shared<'a> {
    pub(super) now: Timestamp,
    pub(super) book: &'a mut Book,
    pub(super) shelf: &'a mut Shelf,
    pub(super) out: &'a mut Output,
}

impl Desk {
    pub(super) fn new(stage: Stage, site: Site) -> Self {
        Self { stage, operations: Operations::default(), site }
    }

    pub(super) fn split<'a>(
        &'a mut self,
        shared: &'a mut Shared<'_>,
    ) -> (&'a mut Stage, Context<'a>) {
        let Shared { now, book, shelf, out } = shared;
        (
            &mut self.stage,
            Context { now: *now, book, site: &mut self.site, shelf, events: &mut out.events },
        )
    }

    /// Whether nothing runs here, and no write is outstanding.
    pub(super) fn is_still(&self) -> bool {
        self.operations.all_gone() && self.site.chores.is_empty()
    }

    pub(super) fn wants(&self, now: Timestamp, book: &Book) -> Vec<Want> {
        match self.site.set_up_want() {
            Some(want) => vec![want],
            None => self.stage.wants(now, book, &self.site),
        }
    }

    /// The next errand. A desk that has no `wants` is not moving, and only finishes its chores.
    pub(super) fn errand(
        &self,
        wants: Option<&[Want]>,
        book: &Book,
        shelf: &Shelf,
    ) -> Option<Errand> {
        // The engine is a writer too, so it keeps its hands off while anything may run here.
        if !self.operations.all_gone() {
            return None;
        }
        if let Some(chore) = self.site.chores.front() {
            let scope =
                if let Chore::SetAside { scope, .. } = chore { scope } else { &Scope::Work };
            return Some(Errand::Chore(chore.clone(), self.sieve(scope, book, shelf)));
        }
        let wants = wants?;
        if self.site.readiness == Readiness::Unbuilt {
            return Some(Errand::Build { copy: book.config.worktree.copy.clone() });
        }
        let plan = book.plan.as_ref().map(|plan| &plan.path);
        wants.iter().find_map(|want| match want {
            Want::Inspect => Some(Errand::Inspect {
                plan: book
                    .current_plan()
                    .filter(|_| plan.is_some() || book.aim == Aim::Plan)
                    .map(ToOwned::to_owned),
            }),
            Want::Commit { tree, message } => {
                Some(Errand::Commit { tree: tree.clone(), message: message.clone() })
            }
            Want::Survey => Some(Errand::Survey),
            Want::Stage(scope) => Some(Errand::Stage {
                sieve: self.sieve(scope, book, shelf),
                erases: self.stage.change().is_some_and(Change::is_restaged)
                    || (matches!(scope, Scope::Only(_)) && !self.site.untouched),
            }),
            Want::Diff { from, to } => Some(Errand::Diff {
                from: from.clone(),
                to: to.as_ref().unwrap_or(&self.site.tree).clone(),
                without: plan.into_iter().cloned().chain(book.sealed_paths()).collect(),
            }),
            Want::Operation(_) | Want::Time(_) | Want::Nothing => None,
        })
    }

    fn sieve(&self, scope: &Scope, book: &Book, shelf: &Shelf) -> Sieve {
        let sieve = self.site.sieve(book);
        match scope {
            Scope::Work => sieve,
            Scope::Only(paths) => sieve.only(paths),
            Scope::Task(number) => {
                let plan = book.plan.as_ref().and_then(|plan| shelf.get(&plan.started).ok());
                let section =
                    plan.as_ref().and_then(|plan| Some(plan.section(plan.task(*number)?)));
                // A worker that says it changed a file means it as work, even if a check made it first.
                let reply =
                    self.stage.change().and_then(Change::turn).map_or("", |turn| &turn.reply);
                sieve.asked_for_in(&format!("{}\n{reply}", section.unwrap_or_default()))
            }
        }
    }

    /// Takes the result of the last errand. What a desk that `is_moving` no longer has seen is dropped.
    pub(super) fn found(
        &mut self,
        found: Result<Found, PortError>,
        is_moving: bool,
        shared: &mut Shared<'_>,
    ) -> Result<(), Halt> {
        let mends = |site: &Site| site.permit.as_ref().map_or(0, |permit| permit.mends);
        let mends_before = mends(&self.site);
        let result = match found {
            Err(error) => self.errand_failed(&error, shared),
            Ok(Found::Done { conflicts }) => {
                self.site.chore_done(conflicts, shared.book);
                Ok(())
            }
            Ok(_) if !is_moving => Ok(()),
            Ok(Found::Inspected(checkout, plan)) => self.inspected(checkout, plan, shared),
            Ok(Found::Surveyed(survey)) => self.answer(Answer::Surveyed(survey), shared),
            Ok(Found::Staged { tree, nested }) => {
                let by_agent = self.stage.change().is_some();
                self.site.note_nested(nested, by_agent, &mut shared.book.stranded);
                self.answer(Answer::Staged(tree), shared)
            }
            Ok(Found::Committed(direct)) => self.answer(Answer::Committed(direct), shared),
            Ok(Found::Diffed(diff)) => self.answer(Answer::Diffed(diff), shared),
        };
        if let Some(change) = self.stage.change_mut().filter(|_| mends(&self.site) > mends_before) {
            change.forget_turn();
        }
        result
    }

    fn errand_failed(&mut self, error: &PortError, shared: &mut Shared<'_>) -> Result<(), Halt> {
        // The guards will decide anew what is still needed. Kept, a chore that cannot be done would
        // stand before them for ever.
        let dropped = std::mem::take(&mut self.site.chores);
        let (stage, mut cx) = self.split(shared);
        if let (Post::Lane { has_turn: true }, Some(task)) =
            (cx.site.post, stage.change().and_then(|it| it.goal().task()))
            && !dropped.is_empty()
        {
            cx.name_kept(
                cx.book.first_try(task),
                &format!("task {task}'s work before a join that failed"),
            );
        }
        let is_dispensable = match cx.site.post {
            // Giving up the move would undo commits of the user's that the guards have yet to see.
            Post::Main if matches!(stage, Stage::Archive(_)) && cx.site.permit.is_some() => false,
            Post::Main => stage.is_closing() && cx.site.readiness == Readiness::Ready,
            Post::Lane { .. } => false,
            Post::Leaving => true,
        };
        if !is_dispensable {
            return Err(Halt::Broken { message: error.to_string() });
        }
        stage.forgo(&error.to_string(), &mut cx);
        Ok(())
    }

    fn inspected(
        &mut self,
        checkout: Checkout,
        file: PlanFile,
        shared: &mut Shared<'_>,
    ) -> Result<(), Halt> {
        let (stage, mut cx) = self.split(shared);
        cx.plan_file_holds(file.digest());
        if !cx.guard(checkout)? {
            return Ok(());
        }
        let choice = cx.site.permit.take().and_then(|permit| permit.plan);
        match choice.filter(|_| !stage.is_closing() && cx.book.plan.is_some()) {
            None => return stage.on(Answer::Inspected(file), &mut cx),
            Some(PlanChoice::Restore) => {
                let task = stage.change().and_then(|change| change.goal().task());
                // A change under way takes the restored plan into its own commit.
                if cx.restore_plan(&file, task)? && stage.change().is_none() {
                    *stage = Stage::commit_plan();
                }
            }
            Some(PlanChoice::Adopt { plan, by_user, inferred_checks }) => {
                cx.adopt_plan(&file, &*cx.shelf.get(&plan)?, by_user, &inferred_checks)?;
                *stage = Stage::commit_plan();
            }
        }
        Ok(())
    }

    fn answer(&mut self, answer: Answer, shared: &mut Shared<'_>) -> Result<(), Halt> {
        let (stage, mut cx) = self.split(shared);
        match cx.site.set_up_want() {
            Some(_) => cx.on_set_up(answer),
            None => stage.on(answer, &mut cx),
        }
    }

    /// Judges what has ended, and launches what is wanted.
    pub(super) fn advance(&mut self, shared: &mut Shared<'_>) -> Result<(), Halt> {
        while let Some((slot, purpose, outcome)) = self.operations.take_ended() {
            self.deliver(slot, &purpose, outcome, shared)?;
        }
        if shared.book.interruptions as usize >= MAX_INTERRUPTIONS * self.width(shared.book) {
            let message = format!(
                "{} operations in a row were killed, never started or moved HEAD; \
                 see the run's log",
                shared.book.interruptions
            );
            return Err(Halt::Broken { message });
        }
        if !self.site.chores.is_empty() || self.site.readiness == Readiness::Unbuilt {
            return Ok(());
        }

        let is_idle = self.operations.is_empty();
        // After a rest, no stage launches anything until the guards have passed.
        let is_guarded = self.site.permit.is_none();
        if !is_guarded && is_idle {
            self.stage.reenter();
        }
        for want in self.wants(shared.now, shared.book) {
            let Want::Operation(slot) = want else { continue };
            let may_launch = match slot {
                Slot::Seat(_) => is_guarded && !self.operations.occupies(slot),
                Slot::SetUp => is_idle,
                _ => is_guarded && is_idle,
            };
            if may_launch {
                self.launch(slot, shared)?;
            }
        }
        Ok(())
    }

    /// The most operations that one crash can take with it at this stage.
    fn width(&self, book: &Book) -> usize {
        match self.stage {
            Stage::Review(_) => book.reviews.len() + book.config.fusion.panel.len(),
            _ => book.config.jobs.get().min(book.tasks.len()).max(1),
        }
    }

    pub(super) fn waive(&mut self, reason: &str, shared: &mut Shared<'_>) {
        let mut ended = Vec::new();
        while let Some((slot, _, outcome)) = self.operations.take_ended() {
            // No outcome is judged now, but commits that its agent made are still not the user's.
            if slot != Slot::Inherited && outcome.head.as_ref() != Some(&self.site.tip) {
                self.site.author = Author::Agent(outcome.head.clone());
            }
            ended.push((slot, outcome));
        }
        let (stage, mut cx) = self.split(shared);
        stage.waive(reason, &ended, &mut cx);
    }

    fn deliver(
        &mut self,
        slot: Slot,
        purpose: &Purpose,
        outcome: Box<Outcome>,
        shared: &mut Shared<'_>,
    ) -> Result<(), Halt> {
        let interruptions = &mut shared.book.interruptions;
        match (&outcome.ending, purpose) {
            (_, Purpose::Inherited) => return Ok(()),
            (Ending::Exited(_) | Ending::Limit(_), Purpose::Agent { .. }) => *interruptions = 0,
            (Ending::Signalled(_), Purpose::Check { .. }) => {}
            (Ending::Lost | Ending::NeverStarted | Ending::Signalled(_), _) => *interruptions += 1,
            _ => {}
        }
        let refusal = matches!(outcome.ending, Ending::Refused(_))
            .then(|| Halt::Broken { message: format!("{purpose} {}", outcome.ending) });
        self.answer(Answer::Ended(slot, outcome), shared)?;
        refusal.map_or(Ok(()), Err)
    }

    fn launch(&mut self, slot: Slot, shared: &mut Shared<'_>) -> Result<(), Halt> {
        let (stage, mut cx) = self.split(shared);
        let job = match slot {
            Slot::SetUp => cx.book.config.worktree.setup.clone().map(Job::SetUp),
            _ => stage.job(slot, &cx)?,
        };
        let job =
            job.ok_or_else(|| Halt::Broken { message: "its record is inconsistent".into() })?;
        let (request, purpose) = cx.request(job)?;
        cx.plan_file_may_change();
        cx.tell(EventKind::Launched {
            operation: request.operation.clone(),
            purpose: purpose.clone(),
            task: stage.change().and_then(|change| change.goal().task()),
            wave: cx.book.wave(),
        });
        self.operations.add(&request, slot, purpose, shared.now);
        shared.out.launches.push(request);
        Ok(())
    }
}
