//! Loads a fork, asks its rules, saves, and performs what they want.

mod driving;
mod inbox;
mod records;

use std::num::NonZeroUsize;
use std::sync::Arc;

use camino::Utf8Path;

use self::records::Record;
use super::assignment::Assignment;
use super::machine::Fork;
use super::{Error, ForkId, NewFork, Owner, Refusal, Status};
use crate::engine::Steered;
use crate::operation::Access;
use crate::ports::{Bridge, Clock, Host, Journal, Observation, Repository, Store};

const ID_DRAWS: usize = 10;

/// The most steps that a status lists.
const MAX_STEPS: usize = 200;

/// Creates, steers and reports on forks. It holds no state of its own, so any number of these, in any
/// number of processes, may share the two stores.
#[derive(Clone)]
pub struct Forks {
    /// The time.
    pub clock: Arc<dyn Clock>,
    /// This machine.
    pub host: Arc<dyn Host>,
    /// Git.
    pub repository: Arc<dyn Repository>,
    /// Whatever runs the agents.
    pub bridge: Arc<dyn Bridge>,
    /// What those agents have said and done.
    pub journal: Arc<dyn Journal>,
    /// A record for each fork. No registry of runs may share it.
    pub store: Arc<dyn Store>,
    /// A record for each owner, in a store of their own.
    pub inboxes: Arc<dyn Store>,
    /// Whether the caller is itself a fork, which is refused everything.
    pub is_inside_fork: bool,
}

impl Forks {
    /// Saves a fork and launches its agent, which outlives the caller. Returns without waiting for it.
    ///
    /// The fork then moves on whenever someone [drives](Self::drive) it or reads its owner's inbox.
    pub async fn create(&self, owner: &Owner, new: NewFork) -> Result<Status, Error> {
        // An inbox that cannot be read must stop the fork before its launch.
        self.mailbox(owner).await?;
        let checkout = self.repository.locate(&new.directory).await?;
        let assignment = Assignment::new(&new, checkout.as_ref())?;
        if let (Access::Write, Some(checkout)) = (new.access, checkout) {
            self.require_unclaimed(&checkout.root).await?;
        }
        for _ in 0..ID_DRAWS {
            let (id, now) = (ForkId::draw(&new.name, self.host.entropy()), self.clock.now());
            let fork = Fork::new(id.clone(), owner.clone(), &new, assignment.clone(), now);
            if Record::new(&*self.store, id.as_run(), fork).save().await? {
                return Ok(Status::from(&self.advance(owner, &id, None).await?.value));
            }
        }
        Err(Refusal::NoFreeId.into())
    }

    /// Gets a note to a fork's agent: at once if it will take one, or else in a further turn.
    ///
    /// The note is saved first. If the fork fails before an agent has had it, the notice says so.
    pub async fn steer(&self, owner: &Owner, id: &ForkId, note: &str) -> Result<Steered, Error> {
        self.advance(owner, id, None).await?;
        let (number, watch) =
            self.change(owner, id, |fork| Ok((fork.take_note(note)?, fork.watch()))).await?;
        match watch {
            Some(watch) if self.bridge.steer(&watch.operation, note).await == Ok(true) => {
                let heard = |fork: &mut Fork| {
                    fork.note_was_heard(number);
                    Ok(Steered::Live)
                };
                self.change(owner, id, heard).await
            }
            _ => Ok(Steered::NextPrompt),
        }
    }

    /// Stops a fork, and returns once it has ended. One that had its report by then keeps it.
    pub async fn cancel(&self, owner: &Owner, id: &ForkId) -> Result<Status, Error> {
        let cancel = |fork: &mut Fork| {
            fork.cancel();
            Ok(())
        };
        self.change(owner, id, cancel).await?;
        self.drive(owner, id).await
    }

    /// How a fork stands now, with its agent's latest `limit` steps (200 at most). Writes nothing.
    pub async fn status(
        &self,
        owner: &Owner,
        id: &ForkId,
        limit: Option<NonZeroUsize>,
    ) -> Result<Status, Error> {
        let mut fork = self.load(owner, id).await?.value;
        let warning = self.look(&mut fork, None).await;
        let mut status = Status { warnings: Vec::from_iter(warning), ..Status::from(&fork) };
        let limit = limit.map_or(MAX_STEPS, |limit| limit.get().min(MAX_STEPS));
        for operation in fork.operations().iter().rev() {
            let steps = status.activity.get_or_insert_default();
            match self.journal.steps(operation, limit.saturating_sub(steps.len())).await {
                Ok(earlier) => drop(steps.splice(..0, earlier)),
                Err(error) => status.warnings.push(error.to_string()),
            }
        }
        Ok(status)
    }

    /// An owner's forks whose records can be read, oldest first. Writes nothing.
    pub async fn list(&self, owner: &Owner) -> Result<Vec<Status>, Error> {
        self.require_outside()?;
        let mut list = Vec::new();
        for id in self.store.runs().await? {
            if let Ok(Some(Record { value: mut fork, .. })) =
                Record::<Fork>::load(&*self.store, id).await
                && fork.owner == *owner
            {
                let warnings = Vec::from_iter(self.look(&mut fork, None).await);
                list.push(Status { warnings, ..Status::from(&fork) });
            }
        }
        list.sort_by_key(|status| status.created_at);
        Ok(list)
    }

    /// Deletes the forks of every owner that ended over 30 days ago, with any messages that are left.
    pub async fn prune(&self) -> Result<(), Error> {
        for id in self.store.runs().await? {
            if let Ok(Some(record)) = Record::<Fork>::load(&*self.store, id).await
                && record.value.has_expired(self.clock.now())
            {
                let Fork { id, owner, .. } = &record.value;
                self.change_mailbox(owner, |mailbox| mailbox.forget(id)).await?;
                record.remove().await?;
            }
        }
        Ok(())
    }

    fn require_outside(&self) -> Result<(), Refusal> {
        if self.is_inside_fork { Err(Refusal::InsideFork) } else { Ok(()) }
    }

    /// The launch has the last word. This only spares the owner a fork that is bound to fail.
    async fn require_unclaimed(&self, worktree: &Utf8Path) -> Result<(), Error> {
        let claims = self.bridge.claims(worktree).await?;
        let Some(claim) = claims.iter().find(|claim| !claim.ended) else { return Ok(()) };
        let holder = claim.operation.run.as_str();
        let kind = if holder.parse::<ForkId>().is_ok() { "fork" } else { "run" };
        Err(Refusal::CheckoutClaimed(format!("{kind} {holder}")).into())
    }

    async fn load(&self, owner: &Owner, id: &ForkId) -> Result<Record<'_, Fork>, Error> {
        self.require_outside()?;
        match Record::<Fork>::load(&*self.store, id.as_run()).await? {
            Some(record) if record.value.owner == *owner => Ok(record),
            Some(_) => Err(Refusal::OtherOwner(id.clone()).into()),
            None => Err(Refusal::NoSuchFork(id.clone()).into()),
        }
    }

    async fn change<T>(
        &self,
        owner: &Owner,
        id: &ForkId,
        change: impl Fn(&mut Fork) -> Result<T, Refusal>,
    ) -> Result<T, Error> {
        loop {
            let mut record = self.load(owner, id).await?;
            let answer = change(&mut record.value)?;
            if record.save().await? {
                return Ok(answer);
            }
        }
    }

    /// Tells `fork` the news of its operation, and returns what could not be learned. Writes nothing.
    async fn look(&self, fork: &mut Fork, seen: Option<Observation>) -> Option<String> {
        let watch = fork.watch()?;
        let seen = match seen {
            Some(seen) => Ok(seen),
            None => self.bridge.observe(&watch.operation).await,
        };
        // They are read second, so that an operation that has ended has none still to come.
        let remarks = self.journal.remarks(&watch.operation, watch.known_remarks).await;
        let warning = seen.as_ref().err().or(remarks.as_ref().err()).map(ToString::to_string);
        let seen = seen.unwrap_or(Observation::Running(None));
        fork.observe(&remarks.unwrap_or_default(), seen, self.clock.now());
        warning
    }
}
