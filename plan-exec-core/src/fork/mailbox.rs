//! The order in which one owner gets the messages of all its forks.
//!
//! The texts stay in the forks' records. A message is saved there first and posted here second, and
//! posting it again changes nothing, so a crash in between delays it and no more.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{ForkId, Refusal};

/// A place in an owner's inbox. Each message has a higher one than all before it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Cursor(pub u64);

impl Cursor {
    /// Before the first message.
    pub const START: Self = Self(0);
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Mailbox {
    last: Cursor,
    unacknowledged: Vec<Entry>,
    senders: BTreeMap<ForkId, Sender>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Entry {
    pub cursor: Cursor,
    pub fork: ForkId,
    /// Which of the fork's reports it is.
    pub index: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Sender {
    posted: usize,
    has_ended: bool,
}

impl Mailbox {
    /// Takes in that `fork` has made this many `reports`. News that is out of date changes nothing.
    pub(super) fn post(&mut self, fork: &ForkId, reports: usize, has_ended: bool) {
        let sender = self.senders.entry(fork.clone()).or_default();
        for index in sender.posted..reports {
            self.last.0 += 1;
            self.unacknowledged.push(Entry { cursor: self.last, fork: fork.clone(), index });
        }
        sender.posted = sender.posted.max(reports);
        sender.has_ended |= has_ended;
    }

    /// Posts a last entry for a fork whose record is lost, so that its owner does not wait for ever.
    pub(super) fn give_up_on(&mut self, fork: &ForkId) {
        if let Some(sender) = self.senders.get(fork).filter(|sender| !sender.has_ended) {
            self.post(fork, sender.posted + 1, true);
        }
    }

    /// The forks whose last message is still to come.
    pub(super) fn awaited(&self) -> impl Iterator<Item = &ForkId> {
        self.senders.iter().filter(|(_, sender)| !sender.has_ended).map(|(fork, _)| fork)
    }

    pub(super) fn after(&self, cursor: Cursor) -> Result<&[Entry], Refusal> {
        // It is another inbox's cursor, and would hide messages that nobody has seen.
        if cursor > self.last {
            return Err(Refusal::UnknownCursor { asked: cursor, last: self.last });
        }
        let seen = self.unacknowledged.partition_point(|entry| entry.cursor <= cursor);
        Ok(&self.unacknowledged[seen..])
    }

    pub(super) fn acknowledge(&mut self, cursor: Cursor) -> Result<(), Refusal> {
        self.unacknowledged = self.after(cursor)?.to_vec();
        Ok(())
    }

    pub(super) fn forget(&mut self, fork: &ForkId) {
        self.senders.remove(fork);
        self.unacknowledged.retain(|entry| entry.fork != *fork);
    }
}
