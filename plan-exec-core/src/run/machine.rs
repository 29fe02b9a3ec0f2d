//! The one gate through which a run changes as its work goes on, live and on recovery alike.

use super::briefing::Job;
use super::operations::{State, Stop};
use super::site::{Author, Readiness, Scope};
use super::stage::Stage;
use super::step::{Answer, Context, Slot, Want};
use super::{
    Chore, Errand, Event, EventKind, Found, Halt, PlanChoice, PlanFile, Purpose, Run, Shelf, Sieve,
    Standing,
};
use crate::id::{Handle, OperationId};
use crate::operation::{Ending, Outcome, Request};
use crate::ports::{Checkout, Observation, PortError, Tracked};
use crate::{Timestamp, time};

/// This many operations in a row may vanish or come to nothing before the run fails.
const MAX_INTERRUPTIONS: u32 = 10;
/// This many failures in a row to ask about an operation fail the run, which keeps the operation.
const MAX_BRIDGE_ERRORS: u8 = 3;

/// What a run is waiting for. When it needs nothing, it rests.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Need {
    /// The end of an operation. After an error, asking again should not be at once.
    Watch {
        operation: Tracked,
        after_error: bool,
    },
    Stop(Tracked),
    Errand(Errand),
    Wake(Timestamp),
}

/// What has happened.
#[derive(Debug)]
pub(crate) enum Input {
    /// Only time has passed.
    Tick,
    /// After an error the launch may or may not have happened. Watching the id settles which.
    Launched(OperationId, Result<Handle, PortError>),
    Watched(OperationId, Result<Observation, PortError>),
    StopSent(OperationId),
    Found(Result<Found, PortError>),
    /// An earlier controller could not be shut out of the worktree.
    Unfenced(PortError),
}

/// What to do once the record is saved, and not before.
#[derive(Debug, Default)]
pub(crate) struct Output {
    pub(crate) events: Vec<Event>,
    pub(crate) launches: Vec<Request>,
}

impl Run {
    pub(crate) fn needs(&self, now: Timestamp, shelf: &Shelf) -> Vec<Need> {
        if self.finished_at().is_some() {
            return Vec::new();
        }
        let mut needs = Vec::new();
        for operation in self.operations.in_flight() {
            let State::Watched { errors } = operation.state else { continue };
            let tracked = &operation.tracked;
            needs.push(Need::Watch { operation: tracked.clone(), after_error: errors > 0 });
            if operation.stop == Stop::Wanted {
                needs.push(Need::Stop(tracked.clone()));
            }
        }
        let wants = if self.standing == Standing::Running { self.wants(now) } else { Vec::new() };
        needs.extend(wants.iter().filter_map(|want| match want {
            Want::Time(time) => Some(Need::Wake(*time)),
            _ => None,
        }));
        // Promise 1: the engine keeps its own hands off the worktree while anything may run there.
        if self.operations.all_gone() {
            needs.extend(self.errand(wants, shelf).map(Need::Errand));
        }
        needs
    }

    fn wants(&self, now: Timestamp) -> Vec<Want> {
        match self.site.set_up_want() {
            Some(want) => vec![want],
            None => self.stage.wants(now, &self.book, &self.site),
        }
    }

    fn errand(&self, wants: Vec<Want>, shelf: &Shelf) -> Option<Errand> {
        if let Some(chore) = self.site.chores.front() {
            let scope =
                if let Chore::SetAside { scope, .. } = chore { scope } else { &Scope::Work };
            return Some(Errand::Chore(chore.clone(), self.sieve(scope, shelf)));
        }
        if self.site.readiness == Readiness::Unbuilt && self.standing == Standing::Running {
            return Some(Errand::Build { copy: self.book.config.worktree.copy.clone() });
        }
        let plan = self.book.plan.as_ref();
        wants.into_iter().find_map(|want| match want {
            Want::Inspect => Some(Errand::Inspect { plan: plan.map(|plan| plan.path.clone()) }),
            Want::Survey => Some(Errand::Survey),
            Want::Stage(scope) => Some(Errand::Stage(self.sieve(&scope, shelf))),
            Want::Diff { from, to } => Some(Errand::Diff {
                from,
                to: to.unwrap_or_else(|| self.site.tree.clone()),
                without: plan.map(|plan| plan.path.clone()).into_iter().collect(),
            }),
            Want::Operation(_) | Want::Time(_) => None,
        })
    }

    fn sieve(&self, scope: &Scope, shelf: &Shelf) -> Sieve {
        let sieve = Sieve::new(self.site.litter.clone());
        match scope {
            Scope::Work => sieve,
            Scope::Only(paths) => sieve.only(paths),
            Scope::Task(number) => {
                let plan = self.book.plan.as_ref().and_then(|plan| shelf.get(&plan.started).ok());
                let section =
                    plan.as_ref().and_then(|plan| Some(plan.section(plan.task(*number)?)));
                sieve.asked_for_in(section.unwrap_or_default())
            }
        }
    }

    pub(crate) fn handle(
        &mut self,
        now: Timestamp,
        input: Input,
        shelf: &mut Shelf,
        out: &mut Output,
    ) {
        if self.finished_at().is_some() {
            return;
        }
        if !matches!(input, Input::Tick) {
            self.updated_at = now;
        }
        let mut machine = Machine { run: self, now, shelf, out };
        let taken = machine.take(input);
        machine.halt_on(taken);
        let advanced = machine.advance();
        machine.halt_on(advanced);
    }

    pub(super) fn tell(&self, at: Timestamp, kind: EventKind, events: &mut Vec<Event>) {
        events.push(Event { at, run: self.id().clone(), kind });
    }

    /// Brings a moving run to a halt. One that is not keeps the reason it has.
    pub(super) fn halt_with(&mut self, halt: Halt, now: Timestamp, events: &mut Vec<Event>) {
        if let Standing::Running | Standing::Skipping { .. } = self.standing {
            let halted = EventKind::Halted { status: halt.status(), reason: halt.to_string() };
            self.standing = Standing::Halted(halt);
            self.tell(now, halted, events);
        }
    }

    pub(super) fn finish(&mut self, standing: Standing, now: Timestamp, events: &mut Vec<Event>) {
        self.standing = standing;
        self.operations.drop_ended();
        self.site.chores.clear();
        self.tell(now, EventKind::Finished { status: self.status() }, events);
    }
}

struct Machine<'a> {
    run: &'a mut Run,
    now: Timestamp,
    shelf: &'a mut Shelf,
    out: &'a mut Output,
}

impl Machine<'_> {
    fn split(&mut self) -> (&mut Stage, Context<'_>) {
        let Run { stage, book, site, .. } = &mut *self.run;
        (
            stage,
            Context { now: self.now, book, site, shelf: self.shelf, events: &mut self.out.events },
        )
    }

    fn halt_on(&mut self, result: Result<(), Halt>) {
        if let Err(halt) = result {
            self.run.halt_with(halt, self.now, &mut self.out.events);
        }
    }

    fn take(&mut self, input: Input) -> Result<(), Halt> {
        match input {
            Input::Tick => {}
            Input::Launched(id, Ok(handle)) => self.run.operations.bind(&id, handle),
            Input::Launched(id, Err(error)) => {
                let message = format!("The launch of operation {id} is in doubt: {error}");
                self.split().1.tell(EventKind::Warning { message });
            }
            Input::Watched(id, observation) => return self.watched(&id, observation),
            Input::StopSent(id) => {
                self.run.operations.get_mut(&id).into_iter().for_each(|it| it.stop = Stop::Sent);
            }
            Input::Found(Ok(Found::Done)) => self.chore_done(),
            Input::Found(Ok(found)) if self.run.standing == Standing::Running => {
                return self.found(found);
            }
            Input::Found(Ok(_)) => {}
            Input::Unfenced(error) => return Err(Halt::Broken { message: error.to_string() }),
            Input::Found(Err(error)) => {
                // The guards will decide anew what is still needed. Kept, a chore that cannot be done
                // would stand before them for ever.
                self.run.site.chores.clear();
                let (stage, mut cx) = self.split();
                if !stage.is_closing() || cx.site.readiness != Readiness::Ready {
                    return Err(Halt::Broken { message: error.to_string() });
                }
                stage.forgo(&error.to_string(), &mut cx);
            }
        }
        Ok(())
    }

    fn watched(
        &mut self,
        id: &OperationId,
        seen: Result<Observation, PortError>,
    ) -> Result<(), Halt> {
        let Some(operation) = self.run.operations.get_mut(id) else { return Ok(()) };
        let State::Watched { errors } = operation.state else { return Ok(()) };
        let reason = match seen {
            Ok(Observation::Ended(outcome)) => {
                let (purpose, usage) = (operation.purpose.clone(), outcome.usage);
                let (ending, took) = (
                    outcome.ending.clone(),
                    time::between(operation.launched_at, outcome.ended_at),
                );
                operation.state = State::Ended(outcome);
                if let Purpose::Agent { task, .. } = purpose
                    && !matches!(ending, Ending::NeverStarted | Ending::Refused(_))
                {
                    self.run.book.charge(task, usage);
                }
                let ended =
                    EventKind::Ended { operation: id.clone(), purpose, ending, took, usage };
                self.split().1.tell(ended);
                return Ok(());
            }
            Ok(Observation::Unprovable(reason)) => reason,
            _ if errors + 1 < MAX_BRIDGE_ERRORS => {
                operation.state = State::Watched { errors: errors + 1 };
                return Ok(());
            }
            Ok(_) => "the bridge stopped waiting for it before its end".to_owned(),
            Err(error) => error.to_string(),
        };
        operation.state = State::Unproven;
        Err(Halt::Unprovable { reason })
    }

    fn chore_done(&mut self) {
        let Run { site, book, .. } = &mut *self.run;
        match site.chores.pop_front() {
            Some(Chore::Fold { .. } | Chore::SetAside { .. }) => site.author = Author::User,
            Some(_) => {}
            None if site.readiness != Readiness::Unbuilt => {}
            None if book.config.worktree.setup.is_some() && !book.report_only => {
                site.readiness = Readiness::SetUp;
            }
            None => site.readiness = Readiness::Ready,
        }
    }

    fn found(&mut self, found: Found) -> Result<(), Halt> {
        let mends = |run: &Run| run.site.permit.as_ref().map_or(0, |permit| permit.mends);
        let mends_before = mends(self.run);
        let result = match found {
            Found::Done => Ok(()),
            Found::Inspected(checkout, plan) => self.inspected(checkout, plan),
            Found::Surveyed(survey) => self.answer(Answer::Surveyed(survey)),
            Found::Staged(tree) => self.answer(Answer::Staged(tree)),
            Found::Diffed(diff) => self.answer(Answer::Diffed(diff)),
        };
        if mends(self.run) > mends_before {
            self.run.stage.change_mut().into_iter().for_each(|change| change.forget_turn());
        }
        result
    }

    fn inspected(&mut self, checkout: Checkout, file: PlanFile) -> Result<(), Halt> {
        let (stage, mut cx) = self.split();
        cx.plan_file_holds(file.digest());
        if !cx.guard(checkout)? {
            return Ok(());
        }
        match cx.site.permit.take().and_then(|permit| permit.plan).filter(|_| !stage.is_closing()) {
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

    fn answer(&mut self, answer: Answer) -> Result<(), Halt> {
        let (stage, mut cx) = self.split();
        match cx.site.set_up_want() {
            Some(_) => cx.site.on_set_up(answer),
            None => stage.on(answer, &mut cx),
        }
    }

    /// Does all that needs nothing from the world.
    fn advance(&mut self) -> Result<(), Halt> {
        let all_gone = self.run.operations.all_gone();
        match self.run.standing.clone() {
            Standing::Cancelling if all_gone => {
                self.run.finish(
                    Standing::Cancelled { at: self.now },
                    self.now,
                    &mut self.out.events,
                );
            }
            Standing::Skipping { reason } if all_gone => self.waive(&reason),
            _ => {}
        }
        if self.run.standing != Standing::Running {
            return Ok(());
        }
        while let Some((slot, purpose, outcome)) = self.run.operations.take_ended() {
            self.deliver(slot, &purpose, outcome)?;
        }
        if self.run.book.interruptions >= MAX_INTERRUPTIONS {
            let message = format!(
                "{MAX_INTERRUPTIONS} operations in a row were killed, never started or moved HEAD; \
                 see the run's log"
            );
            return Err(Halt::Broken { message });
        }
        if !self.run.site.chores.is_empty() || self.run.site.readiness == Readiness::Unbuilt {
            return Ok(());
        }
        if self.run.stage == Stage::Complete && all_gone {
            self.run.finish(Standing::Completed { at: self.now }, self.now, &mut self.out.events);
            return Ok(());
        }
        self.launch_what_is_wanted()
    }

    fn waive(&mut self, reason: &str) {
        self.run.standing = Standing::Running;
        while let Some((slot, _, outcome)) = self.run.operations.take_ended() {
            // No outcome is judged now, but commits that its agent made are still not the user's.
            if slot != Slot::Inherited && outcome.head.as_ref() != Some(&self.run.site.tip) {
                self.run.site.author = Author::Agent(outcome.head);
            }
        }
        let (stage, mut cx) = self.split();
        stage.waive(reason, &mut cx);
    }

    fn deliver(
        &mut self,
        slot: Slot,
        purpose: &Purpose,
        outcome: Box<Outcome>,
    ) -> Result<(), Halt> {
        let interruptions = &mut self.run.book.interruptions;
        match (&outcome.ending, purpose) {
            (_, Purpose::Inherited) => return Ok(()),
            (Ending::Exited(_) | Ending::Limit(_), Purpose::Agent { .. }) => *interruptions = 0,
            (Ending::Signalled(_), Purpose::Check { .. }) => {}
            (Ending::Lost | Ending::NeverStarted | Ending::Signalled(_), _) => *interruptions += 1,
            _ => {}
        }
        let refusal = matches!(outcome.ending, Ending::Refused(_))
            .then(|| Halt::Broken { message: format!("{purpose} {}", outcome.ending) });
        self.answer(Answer::Ended(slot, outcome))?;
        refusal.map_or(Ok(()), Err)
    }

    fn launch_what_is_wanted(&mut self) -> Result<(), Halt> {
        let is_idle = self.run.operations.is_empty();
        // After a rest, no stage launches anything until the guards have passed.
        let is_guarded = self.run.site.permit.is_none();
        if !is_guarded && is_idle {
            self.run.stage.reenter();
        }
        for want in self.run.wants(self.now) {
            let Want::Operation(slot) = want else { continue };
            let may_launch = match slot {
                Slot::Seat(_) => is_guarded && !self.run.operations.occupies(slot),
                Slot::SetUp => is_idle,
                _ => is_guarded && is_idle,
            };
            if may_launch {
                self.launch(slot)?;
            }
        }
        Ok(())
    }

    fn launch(&mut self, slot: Slot) -> Result<(), Halt> {
        let id = self.run.operations.next_id(&self.run.book.id);
        let (stage, mut cx) = self.split();
        let job = match slot {
            Slot::SetUp => cx.book.config.worktree.setup.clone().map(Job::SetUp),
            _ => stage.job(slot, &cx)?,
        };
        let job =
            job.ok_or_else(|| Halt::Broken { message: "its record is inconsistent".into() })?;
        let (request, purpose) = cx.request(id.clone(), job)?;
        cx.plan_file_may_change();
        cx.tell(EventKind::Launched { operation: id, purpose: purpose.clone() });
        self.run.operations.add(&request, slot, purpose, self.now);
        self.out.launches.push(request);
        Ok(())
    }
}
