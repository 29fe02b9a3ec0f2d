//! The loop: ask the run what it needs, save, perform, and feed back what happened.

use std::collections::BTreeSet;
use std::future::{Future, pending};
use std::mem;
use std::pin::pin;
use std::time::Duration;

use futures::future::{BoxFuture, FusedFuture};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt, select_biased};

use super::session::Session;
use super::{Engine, Error};
use crate::id::OperationId;
use crate::liveness::Lease;
use crate::operation::Request;
use crate::ports::{Place, Writer};
use crate::run::{Command, Input, Need, Run, Standing};
use crate::{Refusal, time};

/// How long to leave a bridge alone after an error.
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// The holder of a run's lease. Nothing happens until it is [driven](Self::drive).
///
/// Dropping it, at any point, is no worse than a crash: operations go on, and a `resume` takes over.
#[must_use = "a run stands still until its controller is driven"]
pub struct Controller {
    engine: Engine,
    session: Session,
    /// `None` while only seeing a cancellation through, which any process may do.
    epoch: Option<u64>,
    is_saved: bool,
    is_interrupted: bool,
    /// Rises whenever what was not saved is thrown away, along with the errand that followed from it.
    generation: u64,
    tasks: FuturesUnordered<BoxFuture<'static, (Task, Input)>>,
    under_way: BTreeSet<Task>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Task {
    Launch(OperationId),
    Watch(OperationId),
    Stop(OperationId),
    Errand { generation: u64 },
}

enum Wakeup {
    Done(Task, Box<Input>),
    RecordChanged,
    Interrupted,
    Timer,
}

impl Controller {
    pub(super) fn new(engine: &Engine, session: Session, epoch: Option<u64>) -> Self {
        Self {
            engine: engine.clone(),
            session,
            epoch,
            is_saved: true,
            is_interrupted: false,
            generation: 0,
            tasks: FuturesUnordered::new(),
            under_way: BTreeSet::new(),
        }
    }

    /// The run as it was when the lease was taken.
    pub fn run(&self) -> &Run {
        &self.session.run
    }

    /// Drives the run until it rests, and returns it as it is then.
    pub async fn drive(self) -> Result<Run, Error> {
        self.drive_until(pending()).await
    }

    /// As [`Self::drive`]. Once `interrupt` resolves, whatever runs is stopped and proven gone, and the
    /// run is left paused.
    pub async fn drive_until(mut self, interrupt: impl Future<Output = ()>) -> Result<Run, Error> {
        let mut interrupt = pin!(interrupt.fuse());
        let places = self.run().places().filter(|_| self.epoch.is_some());
        for place in places.map(|(_, place)| place.clone()).collect::<Vec<_>>() {
            if let Err(error) = self.engine.repository.fence(&self.writer(place)).await {
                self.feed(Input::Unfenced(error));
            }
        }
        self.feed(Input::Tick);
        loop {
            let now = self.engine.clock.now();
            let needs = self.session.run.needs(now, &self.session.shelf);
            let rests = needs.is_empty() && !self.is_committed();
            if rests && self.epoch.is_some() {
                self.session.run.lease.release();
                self.is_saved = false;
            }
            let only_looks = matches!(needs.as_slice(), [Need::Errand { errand, .. }] if !errand.must_be_on_record());
            let beat_is_due = self.session.run.lease.last_beat_is(Lease::HEARTBEAT, now);
            if !self.is_saved && (!only_looks || beat_is_due) {
                match self.save().await? {
                    Some(launches) => launches.into_iter().for_each(|request| self.launch(request)),
                    None if self.reload().await? => continue,
                    None => return Ok(self.session.run),
                }
            }
            if rests {
                return Ok(self.session.run);
            }

            let wake = needs.iter().filter_map(|need| match need {
                Need::Wake(at) => Some(time::between(now, *at)),
                _ => None,
            });
            let timer = wake.fold(Lease::HEARTBEAT, Duration::min);
            needs.into_iter().for_each(|need| self.begin(need));
            match self.wakeup(timer, !only_looks, &mut interrupt).await {
                Wakeup::Done(task, input) => self.finish(&task, *input),
                Wakeup::Timer => self.feed(Input::Tick),
                Wakeup::Interrupted => self.interrupt(),
                Wakeup::RecordChanged if self.reload().await? => {}
                Wakeup::RecordChanged => return Ok(self.session.run),
            }
        }
    }

    /// Whether something is under way that must not be left half done.
    fn is_committed(&self) -> bool {
        self.under_way.iter().any(|task| matches!(task, Task::Launch(_) | Task::Errand { .. }))
    }

    fn writer(&self, place: Place) -> Writer {
        Writer { run: self.run().id().clone(), epoch: self.epoch.unwrap_or(0), place }
    }

    fn feed(&mut self, input: Input) {
        self.session.handle(&self.engine, input);
        self.is_saved = false;
    }

    fn interrupt(&mut self) {
        self.is_interrupted = true;
        // It is refused only if the run is over, and then there is nothing to stop.
        let _ = self.session.command(&self.engine, Command::Interrupt);
        self.is_saved = false;
    }

    async fn save(&mut self) -> Result<Option<Vec<Request>>, Error> {
        if self.epoch.is_some() {
            self.session.run.lease.beat(self.engine.clock.now());
        }
        self.is_saved = true;
        Ok(self.session.save(&self.engine).await?)
    }

    /// Takes the record as another process left it, and returns whether there is more to do.
    ///
    /// What was not saved is dropped, exactly as by a crash: the run asks for it again.
    async fn reload(&mut self) -> Result<bool, Error> {
        let id = self.session.run.id().clone();
        let saved = self.session.stored.as_deref().and_then(|it| Run::from_record(it).ok());
        let was_halted = saved.filter(|saved| saved.halt().is_some());
        let mut session = match Session::load(&self.engine, &id).await {
            Err(Error::Refused(Refusal::NoSuchRun(_))) => return Err(Error::LostLease(id)),
            loaded => loaded?,
        };
        if self.epoch.is_some_and(|epoch| epoch != session.run.lease.epoch()) {
            // A controller that was only seeing a halted run to its rest has lost nothing.
            self.session.run = was_halted.ok_or(Error::LostLease(id))?;
            return Ok(false);
        }
        session.shelf = mem::take(&mut self.session.shelf);
        if *session.run.standing() != Standing::Cancelling && session.run.finished_at().is_none() {
            session.fill_shelf(&self.engine).await?;
        }
        self.session = session;
        self.generation += 1;
        let before = self.session.run.clone();
        if self.is_interrupted && !before.is_stopping() {
            self.interrupt();
        }
        self.feed(Input::Tick);
        // Saving what has not changed would wake the other process, which would do the same.
        self.is_saved = self.session.run == before;
        Ok(true)
    }

    fn launch(&mut self, request: Request) {
        let (bridge, id) = (self.engine.bridge.clone(), request.operation.clone());
        self.spawn(Task::Launch(id.clone()), async move {
            Input::Launched(id, bridge.launch(&request).await)
        });
    }

    /// Sets about a need, unless that is under way already.
    fn begin(&mut self, need: Need) {
        let (bridge, clock) = (self.engine.bridge.clone(), self.engine.clock.clone());
        match need {
            // Watching an id fences it, so the launch must have had its chance.
            Need::Watch { operation, .. } | Need::Stop(operation)
                if self.under_way.contains(&Task::Launch(operation.id.clone())) => {}
            Need::Watch { operation, after_error } => {
                self.spawn(Task::Watch(operation.id.clone()), async move {
                    if after_error {
                        clock.sleep(RETRY_AFTER).await;
                    }
                    let observation = bridge.wait(&operation).await;
                    Input::Watched(operation.id, observation)
                });
            }
            Need::Stop(operation) => self.spawn(Task::Stop(operation.id.clone()), async move {
                match bridge.stop(&operation).await {
                    Ok(()) => Input::StopSent(operation.id),
                    Err(_) => clock.sleep(RETRY_AFTER).map(|()| Input::Tick).await,
                }
            }),
            Need::Errand { at, place, tip, errand } if !self.is_committed() => {
                let (engine, writer) = (self.engine.clone(), self.writer(place));
                let shelf = self.session.shelf.clone();
                self.spawn(Task::Errand { generation: self.generation }, async move {
                    Input::Found(at, engine.perform(errand, &writer, &tip, &shelf).await)
                });
            }
            Need::Errand { .. } | Need::Wake(_) => {}
        }
    }

    fn spawn(&mut self, task: Task, work: impl Future<Output = Input> + Send + 'static) {
        if self.under_way.insert(task.clone()) {
            self.tasks.push(work.map(|input| (task, input)).boxed());
        }
    }

    fn finish(&mut self, task: &Task, input: Input) {
        self.under_way.remove(task);
        match task {
            Task::Errand { generation } if *generation != self.generation => {}
            _ => self.feed(input),
        }
    }

    async fn wakeup(
        &mut self,
        timer: Duration,
        listen: bool,
        mut interrupt: &mut (impl FusedFuture<Output = ()> + Unpin),
    ) -> Wakeup {
        let (engine, session) = (&self.engine, &self.session);
        let record_changed = async {
            let known = session.stored.as_deref().filter(|_| listen);
            match known.map(|known| engine.store.changed(session.run.id(), known)) {
                // If the store cannot say, the next heartbeat finds any change.
                Some(changed) => {
                    if changed.await.is_err() {
                        pending::<()>().await
                    }
                }
                None => pending().await,
            }
        };
        select_biased! {
            () = interrupt => Wakeup::Interrupted,
            (task, input) = self.tasks.select_next_some() => Wakeup::Done(task, Box::new(input)),
            () = record_changed.fuse() => Wakeup::RecordChanged,
            () = engine.clock.sleep(timer).fuse() => Wakeup::Timer,
        }
    }
}
