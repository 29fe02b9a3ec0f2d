//! Getting messages to an owner, at least once.

use futures::FutureExt;
use futures::future::select_all;

use super::Forks;
use super::records::Record;
use crate::fork::mailbox::{Entry, Mailbox};
use crate::fork::message::Report;
use crate::fork::{Cursor, Error, Kind, Message, Owner, Refusal};

impl Forks {
    /// An owner's messages after `after` that are not acknowledged, oldest first.
    ///
    /// Its forks are moved on first, so nothing is missed for want of a driver.
    pub async fn messages(&self, owner: &Owner, after: Cursor) -> Result<Vec<Message>, Error> {
        let mailbox = self.collect(owner).await?;
        self.read(owner, mailbox.value.after(after)?).await
    }

    /// Like [`Self::messages`], but drives the owner's forks, those still to be created included,
    /// until there is at least one. The future may be dropped at any point.
    pub async fn next_messages(&self, owner: &Owner, after: Cursor) -> Result<Vec<Message>, Error> {
        loop {
            let mut mailbox = self.collect(owner).await?;
            if let entries @ [_, ..] = mailbox.value.after(after)? {
                return self.read(owner, entries).await;
            }
            // Only a record that exists can be watched.
            mailbox.save().await?;
            let drives = mailbox.value.awaited().map(|id| self.drive(owner, id));
            let events = drives.map(|drive| drive.map(|ended| ended.map(drop)).boxed());
            match select_all(events.chain([mailbox.changed().boxed()])).await.0 {
                Err(error) if !is_lost(&error) => return Err(error),
                _ => {}
            }
        }
    }

    /// Drops the messages up to and including `cursor`. Call it once they are safe with the owner.
    pub async fn acknowledge(&self, owner: &Owner, cursor: Cursor) -> Result<(), Error> {
        Ok(self.change_mailbox(owner, |mailbox| mailbox.acknowledge(cursor)).await??)
    }

    /// The mailbox, with all that the owner's forks have to say by now.
    async fn collect(&self, owner: &Owner) -> Result<Record<'_, Mailbox>, Error> {
        for id in self.mailbox(owner).await?.value.awaited() {
            match self.advance(owner, id, None).await {
                Err(error) if is_lost(&error) => {
                    self.change_mailbox(owner, |mailbox| mailbox.give_up_on(id)).await?;
                }
                advanced => drop(advanced?),
            }
        }
        self.mailbox(owner).await
    }

    async fn read(&self, owner: &Owner, entries: &[Entry]) -> Result<Vec<Message>, Error> {
        let mut messages = Vec::new();
        for Entry { cursor, fork: id, index } in entries {
            let fork = match self.load(owner, id).await {
                Err(error) if is_lost(&error) => None,
                loaded => Some(loaded?.value),
            };
            let report = fork.as_ref().and_then(|fork| fork.reports().get(*index).cloned());
            let report = report.unwrap_or_else(|| Report {
                kind: Kind::Notice,
                at: self.clock.now(),
                text: "Its record was damaged or deleted, so what it found is lost.".to_owned(),
            });
            let description = fork.map(|fork| fork.description);
            messages.push(Message::new(*cursor, id.clone(), description, report));
        }
        Ok(messages)
    }

    pub(super) async fn mailbox(&self, owner: &Owner) -> Result<Record<'_, Mailbox>, Error> {
        self.require_outside()?;
        let (store, id) = (&*self.inboxes, owner.as_run());
        let stored = Record::load(store, id.clone()).await?;
        Ok(stored.unwrap_or_else(|| Record::new(store, id, Mailbox::default())))
    }

    pub(super) async fn change_mailbox<T>(
        &self,
        owner: &Owner,
        change: impl Fn(&mut Mailbox) -> T,
    ) -> Result<T, Error> {
        loop {
            let mut mailbox = self.mailbox(owner).await?;
            let answer = change(&mut mailbox.value);
            if mailbox.save().await? {
                return Ok(answer);
            }
        }
    }
}

/// One such fork must not keep the others from their owner.
fn is_lost(error: &Error) -> bool {
    matches!(error, Error::Unreadable { .. } | Error::Refused(Refusal::NoSuchFork(_)))
}
