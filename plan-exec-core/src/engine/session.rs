//! One process's copy of a record, and the only way to save one.

use std::collections::BTreeSet;
use std::mem;

use super::{Engine, Error, UnreadableRun};
use crate::Refusal;
use crate::id::{Digest, RunId};
use crate::operation::Request;
use crate::plan::Plan;
use crate::ports::{PortError, Swap};
use crate::run::{Command, Event, Input, Output, Run, Shelf};

pub(super) struct Session {
    pub(super) run: Run,
    pub(super) shelf: Shelf,
    /// What waits for the next save.
    pub(super) output: Output,
    /// The record that a save expects to replace.
    pub(super) stored: Option<String>,
    /// The plans that are known to be stored.
    stored_documents: BTreeSet<Digest>,
    stored_accepted: Option<Digest>,
}

impl Session {
    pub(super) fn new((run, shelf, events): (Run, Shelf, Vec<Event>)) -> Self {
        let (output, stored_documents) = (Output { events, launches: Vec::new() }, BTreeSet::new());
        Self { run, shelf, output, stored: None, stored_documents, stored_accepted: None }
    }

    pub(super) async fn load(engine: &Engine, id: &RunId) -> Result<Self, Error> {
        let stored = engine.store.load(id).await?;
        let stored = stored.ok_or_else(|| Refusal::NoSuchRun(id.to_string()))?;
        let mut session =
            Self::new((UnreadableRun::decode(id, &stored)?, Shelf::default(), Vec::new()));
        session.remember(stored);
        Ok(session)
    }

    /// Reads the plans that the record names. Only a controller needs them.
    pub(super) async fn fill_shelf(&mut self, engine: &Engine) -> Result<(), PortError> {
        for digest in self.run.documents() {
            if !self.shelf.has(&digest) {
                let id = self.run.id();
                let lost = |cause: &str| {
                    PortError::new(format!(
                        "run {id} cannot read its copy of the plan ({cause}). If that lasts, `plan-exec \
                         cancel {id}` and `plan-exec cleanup {id} --apply` let a new run carry on from \
                         its commits"
                    ))
                };
                let text =
                    engine.store.document(id, &digest).await.map_err(|it| lost(&it.to_string()))?;
                let plan = Plan::parse(&text).ok().filter(|_| Digest::of(&text) == digest);
                self.shelf.add(plan.ok_or_else(|| lost("it is damaged"))?);
            }
        }
        Ok(())
    }

    pub(super) fn handle(&mut self, engine: &Engine, input: Input) {
        self.run.handle(engine.clock.now(), input, &mut self.shelf, &mut self.output);
    }

    pub(super) fn command(&mut self, engine: &Engine, command: Command) -> Result<(), Refusal> {
        self.run.command(engine.clock.now(), command, &mut self.output.events)
    }

    /// Saves the record, tells what happened, and returns what may now be launched. `None` means that
    /// another process wrote first, and that this session is out of date.
    pub(super) async fn save(
        &mut self,
        engine: &Engine,
    ) -> Result<Option<Vec<Request>>, PortError> {
        let (store, id) = (&engine.store, self.run.id().clone());
        for digest in self.run.documents().difference(&self.stored_documents) {
            let plan = self.shelf.get(digest).map_err(|halt| PortError::new(halt.to_string()))?;
            store.put_document(&id, digest, plan.source()).await?;
        }
        let record = self.run.to_record();
        if store.swap(&id, self.stored.as_deref(), &record).await? == Swap::Conflict {
            return Ok(None);
        }

        let superseded = self.stored_accepted.take();
        self.remember(record);
        self.shelf.tidy(&self.run);
        // Only a version that was accepted once is deleted. It never comes back, so even a controller
        // that stalls here and loses its lease cannot delete what its successor needs.
        if let Some(digest) = superseded.filter(|digest| !self.stored_documents.contains(digest)) {
            let _ = store.drop_document(&id, &digest).await;
        }
        let Output { events, launches } = mem::take(&mut self.output);
        if !events.is_empty() {
            let lines: Vec<_> = events.iter().flat_map(serde_json::to_string).collect();
            self.note_health("history", store.append_history(&id, &lines).await);
            for projection in &engine.projections {
                let health = projection.project(&self.run, &events).await;
                self.note_health(projection.name(), health);
            }
        }
        Ok(Some(launches))
    }

    fn remember(&mut self, stored: String) {
        self.stored = Some(stored);
        self.stored_documents = self.run.documents();
        self.stored_accepted = self.run.site().plan.clone();
    }

    fn note_health(&mut self, name: &str, health: Result<(), PortError>) {
        match health {
            Ok(()) => self.run.book.degraded.remove(name),
            Err(error) => self.run.book.degraded.insert(name.to_owned(), error.to_string()),
        };
    }
}
