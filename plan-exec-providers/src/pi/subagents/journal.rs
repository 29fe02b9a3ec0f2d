//! What has been sent to Pi from a worktree. It is kept in the git directory, where a run from any
//! registry finds it.

use std::fs;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use plan_exec_core::Timestamp;
use plan_exec_core::id::{Digest, Handle, OperationId};
use plan_exec_core::operation::{Access, Ending, Outcome, Request};
use plan_exec_core::ports::Tracked;
use serde::{Deserialize, Serialize};

use super::protocol::Ticket;
use crate::disk::if_present;
use crate::error::{Doing, Result};
use crate::pi::relay::Recipient;
use crate::pi::slip::Slip;

const HANDLE_MARK: &str = "pi-subagents:";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    /// The operation with no handle, which is how the inner bridge knows its placeholder.
    pub operation: Tracked,
    pub digest: Digest,
    pub access: Access,
    /// The ending that it is to be stopped for, once a stop is wanted.
    pub stop: Option<Ending>,
    /// Whether `cleanup` has withdrawn its claim.
    pub is_released: bool,
    pub state: State,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum State {
    /// Pi has been sent nothing, and will not be once this has changed.
    Booked,
    /// Pi may have been sent it.
    Sent(Box<Dispatch>),
    Ended(Box<Outcome>),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Dispatch {
    pub recipient: Recipient,
    pub ticket: Ticket,
    pub idle_timeout: Duration,
}

impl State {
    /// The end of an operation in which nothing ran.
    pub(super) fn unstarted(ending: Ending) -> Self {
        Self::Ended(Box::new(Outcome::bare(ending, Timestamp::now())))
    }
}

pub(super) struct Journal(Utf8PathBuf);

impl Journal {
    /// `None` if `worktree` is not one. Nothing is made until there is an entry.
    pub(super) fn of(worktree: &Utf8Path) -> Result<Option<Self>> {
        Ok(crate::git::git_dir(worktree)?.map(|git_dir| Self(git_dir.join("plan-exec-pi"))))
    }

    pub(super) fn slip(&self, operation: &OperationId) -> Slip<Entry> {
        Slip::at(self.0.join(format!("{operation}.json")))
    }

    pub(super) fn entries(&self) -> Result<Vec<Entry>> {
        let reading = format!("read {}", self.0);
        let mut entries = Vec::new();
        for file in if_present(self.0.read_dir_utf8()).doing(&reading)?.into_iter().flatten() {
            let path = file.doing(&reading)?.into_path();
            if path.extension() == Some("json") {
                entries.extend(Slip::<Entry>::at(path).read()?);
            }
        }
        Ok(entries)
    }
}

impl Slip<Entry> {
    /// The slip of an operation that is the journal's, and not the inner bridge's.
    pub(super) fn of(operation: &Tracked) -> Result<Option<Self>> {
        Ok(match &operation.handle {
            Some(handle) => {
                handle.as_str().strip_prefix(HANDLE_MARK).map(|path| Self::at(path.into()))
            }
            None => Journal::of(&operation.directory)?
                .map(|journal| journal.slip(&operation.id))
                .filter(Self::exists),
        })
    }

    pub(super) fn exists(&self) -> bool {
        self.path().exists()
    }

    pub(super) fn handle(&self) -> Handle {
        Handle::new(format!("{HANDLE_MARK}{}", self.path()))
    }

    /// The entry of the first request that came under this id.
    pub(super) async fn book(&self, request: &Request) -> Result<Entry> {
        let entry = Entry {
            operation: Tracked::from(request),
            digest: request.digest(),
            access: request.access(),
            stop: None,
            is_released: false,
            state: State::Booked,
        };
        self.update(|first| first.get_or_insert(entry).clone()).await
    }

    /// Moves a booked operation on, and returns whether it still was one.
    pub(super) async fn leave_booked(&self, next: State) -> Result<bool> {
        self.update(|entry| match entry {
            Some(Entry { state: state @ State::Booked, .. }) => {
                *state = next;
                true
            }
            _ => false,
        })
        .await
    }

    /// Changes the entry, if it has not been deleted, and returns it as it then is.
    pub(super) async fn amend(
        &self,
        change: impl FnOnce(&mut Entry) + Send + 'static,
    ) -> Result<Option<Entry>> {
        if !self.exists() {
            return Ok(None);
        }
        self.update(|entry| {
            entry.as_mut().map(change);
            entry.clone()
        })
        .await
    }

    /// Records what has become of an operation, unless its end is on record already.
    pub(super) async fn advance(&self, next: State) -> Result<Option<Entry>> {
        self.amend(|entry| {
            if !matches!(entry.state, State::Ended(_)) {
                entry.state = next;
            }
        })
        .await
    }

    /// Puts a stop on record. The first reason stands, and what was not sent yet never will be.
    pub(super) async fn wish_stop(&self, reason: Ending) -> Result<Option<Entry>> {
        self.amend(|entry| {
            entry.stop.get_or_insert(reason);
            if let State::Booked = entry.state {
                entry.state = State::unstarted(Ending::NeverStarted);
            }
        })
        .await
    }

    pub(super) fn delete(&self) -> Result<()> {
        if_present(fs::remove_file(self.path())).map(drop).doing(format!("delete {}", self.path()))
    }
}
