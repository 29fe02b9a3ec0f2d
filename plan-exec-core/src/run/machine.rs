//! The one gate through which a run changes as its work goes on, live and on recovery alike.

use super::desk::{Desk, Shared};
use super::operations::{State, Stop};
use super::stage::Stage;
use super::step::Want;
use super::{Errand, Event, EventKind, Found, Halt, Purpose, Run, Shelf, Standing};
use crate::id::{CommitId, Handle, OperationId};
use crate::operation::{Ending, Request};
use crate::plan::TaskNumber;
use crate::ports::{Observation, Place, PortError, Tracked};
use crate::{Timestamp, text, time};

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
    /// There is never more than one.
    Errand {
        at: At,
        place: Place,
        tip: CommitId,
        errand: Errand,
    },
    Wake(Timestamp),
}

/// Which of a run's worktrees.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum At {
    Main,
    Lane(TaskNumber),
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
    Found(At, Result<Found, PortError>),
    /// An earlier controller could not be shut out of a worktree.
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
        let (mut needs, mut first_errand) = (Vec::new(), None);
        let desks = [(At::Main, &self.main)].into_iter().chain(self.crew.desks_by_urgency());
        for (at, desk) in desks.filter(|_| self.finished_at().is_none()) {
            for operation in desk.operations.in_flight() {
                let State::Watched { errors } = operation.state else { continue };
                let tracked = &operation.tracked;
                needs.push(Need::Watch { operation: tracked.clone(), after_error: errors > 0 });
                if operation.stop == Stop::Wanted {
                    needs.push(Need::Stop(tracked.clone()));
                }
            }
            let wants = self.is_moving(at).then(|| desk.wants(now, &self.book));
            needs.extend(wants.iter().flatten().filter_map(|want| match want {
                Want::Time(time) => Some(Need::Wake(*time)),
                _ => None,
            }));
            first_errand = first_errand.or_else(|| {
                let errand = desk.errand(wants.as_deref(), &self.book, shelf)?;
                let (place, tip) = (desk.site.place.clone(), desk.site.tip.clone());
                Some(Need::Errand { at, place, tip, errand })
            });
        }
        needs.extend(first_errand.filter(|_| self.standing != Standing::Cancelling));
        needs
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
        self.take(now, input, shelf, out);
        self.advance(now, shelf, out);
    }

    fn take(&mut self, now: Timestamp, input: Input, shelf: &mut Shelf, out: &mut Output) {
        let events = &mut out.events;
        match input {
            Input::Tick => {}
            Input::Launched(id, Ok(handle)) => {
                if let Some(operation) = self.operation_mut(&id) {
                    operation.tracked.handle = Some(handle);
                }
            }
            Input::Launched(id, Err(error)) => {
                let message = format!("The launch of operation {id} is in doubt: {error}");
                self.tell(now, EventKind::Warning { message }, events);
            }
            Input::Watched(id, seen) => self.watched(&id, seen, now, events),
            Input::StopSent(id) => {
                if let Some(operation) = self.operation_mut(&id) {
                    operation.stop = Stop::Sent;
                }
            }
            Input::Unfenced(error) => {
                self.halt_with(Halt::Broken { message: error.to_string() }, now, events);
            }
            Input::Found(at, found) => {
                let is_moving = self.is_moving(at);
                self.at_desk(at, now, shelf, out, |desk, shared| {
                    desk.found(found, is_moving, shared)
                });
            }
        }
    }

    fn watched(
        &mut self,
        id: &OperationId,
        seen: Result<Observation, PortError>,
        now: Timestamp,
        events: &mut Vec<Event>,
    ) {
        let Some(operation) = self.operation_mut(id) else { return };
        let State::Watched { errors } = operation.state else { return };
        let reason = match seen {
            Ok(Observation::Ended(outcome)) => {
                let (purpose, usage) = (operation.purpose.clone(), outcome.usage);
                let ending = outcome.ending.clone();
                let took = time::between(operation.launched_at, outcome.ended_at);
                operation.state = State::Ended(outcome);
                if let Purpose::Agent { task, .. } = purpose
                    && !matches!(ending, Ending::NeverStarted | Ending::Refused(_))
                {
                    self.book.charge(task, usage.unwrap_or_default());
                }
                let ended =
                    EventKind::Ended { operation: id.clone(), purpose, ending, took, usage };
                return self.tell(now, ended, events);
            }
            Ok(Observation::Unprovable(reason)) => reason,
            _ if errors + 1 < MAX_BRIDGE_ERRORS => {
                operation.state = State::Watched { errors: errors + 1 };
                return;
            }
            Ok(_) => "the bridge stopped waiting for it before its end".to_owned(),
            Err(error) => error.to_string(),
        };
        operation.state = State::Unproven;
        self.halt_with(Halt::Unprovable { reason }, now, events);
    }

    /// Does all that needs nothing from the world.
    fn advance(&mut self, now: Timestamp, shelf: &mut Shelf, out: &mut Output) {
        let all_gone = self.operations().next().is_none();
        match self.standing.clone() {
            Standing::Cancelling if all_gone => {
                self.finish(Standing::Cancelled { at: now }, now, &mut out.events);
            }
            Standing::Skipping { reason } if all_gone => {
                self.standing = Standing::Running;
                self.main.waive(&reason, &mut Shared { now, book: &mut self.book, shelf, out });
            }
            _ => {}
        }
        while self.standing == Standing::Running {
            for at in self.desks().map(|(at, _)| at).collect::<Vec<_>>() {
                if self.is_moving(at) {
                    self.at_desk(at, now, shelf, out, Desk::advance);
                }
            }
            if self.standing != Standing::Running {
                break;
            }
            let shared = &mut Shared { now, book: &mut self.book, shelf, out };
            match self.crew.direct(&mut self.main, shared) {
                Ok(true) => {}
                Ok(false) => break,
                Err(halt) => self.halt_with(halt, now, &mut out.events),
            }
        }
        let is_done =
            self.main.stage == Stage::Complete && self.main.is_still() && self.crew.is_empty();
        if is_done && self.standing == Standing::Running {
            for note in std::mem::take(&mut self.book.notes) {
                // A handoff ends with the user's own words.
                let words = text::one_line(note.trim_end().lines().last().unwrap_or_default(), 200);
                self.book.warnings.push(format!("A note came too late for any agent: {words}"));
            }
            self.finish(Standing::Completed { at: now }, now, &mut out.events);
        }
    }

    /// Runs `step` at a desk. A halt that concerns one task alone holds back only its lane.
    fn at_desk(
        &mut self,
        at: At,
        now: Timestamp,
        shelf: &mut Shelf,
        out: &mut Output,
        step: impl FnOnce(&mut Desk, &mut Shared<'_>) -> Result<(), Halt>,
    ) {
        let shared = &mut Shared { now, book: &mut self.book, shelf, out };
        let result = match at {
            At::Main => step(&mut self.main, shared),
            At::Lane(task) => self.crew.at_lane(task, shared, step),
        };
        if let Err(halt) = result {
            self.halt_with(halt, now, &mut out.events);
        }
    }

    fn is_moving(&self, at: At) -> bool {
        self.standing == Standing::Running
            && match at {
                // A new plan dismisses every lane, so all must be still first.
                At::Main if self.main.site.is_adopting() => self.crew.is_still(),
                At::Main => true,
                At::Lane(task) => self.crew.is_moving(task, &self.main),
            }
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
        for desk in self.desks_mut() {
            desk.operations.drop_ended();
            desk.site.chores.clear();
        }
        self.tell(now, EventKind::Finished { status: self.status() }, events);
    }
}
