//! How an operation stands, from whichever of its traces are left.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use plan_exec_core::Timestamp;
use plan_exec_core::id::OperationId;
use plan_exec_core::operation::{Ending, Outcome};
use plan_exec_core::ports::{Observation, PortError, Tracked};
use rustix::process::Signal;

use super::claim::{Claims, Found};
use super::departures::HeldLock;
use super::directory::Directory;
use super::launch::{Launch, Ticket};
use super::survivors::{Search, Sweep};
use crate::agent::Tail;
use crate::host::system;

/// An operation that someone asks about.
#[derive(Debug)]
pub(super) struct Operation {
    id: OperationId,
    directory: Directory,
    worktree: Option<Utf8PathBuf>,
    ticket: Option<Ticket>,
}

/// What [`Operation::settle`] came to.
pub(super) enum Settlement {
    Reached(Observation),
    /// Nothing can be settled until this lock is free.
    After(HeldLock),
}

enum Standing {
    Unlaunched,
    Supervised(HeldLock),
    Proven(Box<Outcome>),
    /// Nothing supervises it, and this search finds processes of it.
    Orphaned(Search),
    /// Its processes are proven gone, but no outcome says so.
    Vanished,
    Unprovable(String),
}

impl Operation {
    pub(super) fn tracked(home: &Utf8Path, tracked: &Tracked) -> Result<Self, PortError> {
        let Tracked { run, id, directory: worktree, handle } = tracked;
        let known = match handle {
            Some(handle) => Self::of(serde_json::from_str(handle.as_str()).map_err(|error| {
                PortError::new(format!("operation {id} has the handle of another bridge: {error}"))
            })?),
            None => {
                let directory = Directory::of(home, run, id);
                Self { id: id.clone(), directory, worktree: None, ticket: None }
            }
        };
        Ok(Self { worktree: Some(worktree.clone()), ..known })
    }

    pub(super) fn of(ticket: Ticket) -> Self {
        let Launch { operation: id, directory, .. } = ticket.launch.clone();
        Self { id, directory, worktree: None, ticket: Some(ticket) }
    }

    pub(super) fn directory(&self) -> &Directory {
        &self.directory
    }

    pub(super) fn observe(&self) -> io::Result<Observation> {
        Ok(match self.standing()? {
            Standing::Unlaunched => Observation::Unlaunched,
            Standing::Supervised(_) | Standing::Orphaned(_) => {
                Observation::Running(self.directory.activity())
            }
            Standing::Proven(outcome) => Observation::Ended(outcome),
            Standing::Vanished => Observation::Ended(Box::new(self.lost())),
            Standing::Unprovable(reason) => Observation::Unprovable(reason),
        })
    }

    /// Brings the operation to its end, unless a supervisor is there to do so.
    pub(super) fn settle(&self) -> io::Result<Settlement> {
        let observation = match self.fenced_standing()? {
            Standing::Supervised(lock) => return Ok(Settlement::After(lock)),
            Standing::Proven(outcome) => Observation::Ended(outcome),
            Standing::Vanished => self.record(self.lost()),
            Standing::Orphaned(search) => match Sweep::clear(search)? {
                // Only now is HEAD known to be the one at the operation's end.
                Ok(()) => {
                    let head = self.worktree.as_deref().and_then(crate::git::head);
                    self.record(Outcome { head, ..self.lost() })
                }
                Err(unstoppable) => Observation::Unprovable(unstoppable.to_string()),
            },
            Standing::Unprovable(reason) => Observation::Unprovable(reason),
            Standing::Unlaunched => Observation::Unprovable(format!(
                "part of {} is missing, so its id cannot be fenced; delete the rest",
                self.directory.path()
            )),
        };
        Ok(Settlement::Reached(observation))
    }

    pub(super) fn stop(&self) -> io::Result<()> {
        match self.fenced_standing()? {
            Standing::Supervised(_) => {
                self.directory.request_stop().or_else(|error| self.signal_supervisor(error))
            }
            Standing::Orphaned(search) => {
                Sweep::begin().strike(&search.run()?).map_err(io::Error::other)
            }
            Standing::Proven(_) | Standing::Vanished => Ok(()),
            Standing::Unprovable(reason) => Err(io::Error::other(reason)),
            Standing::Unlaunched => self.directory.request_stop(),
        }
    }

    /// The lock of its supervisor, if it has one that a note in its directory would reach.
    pub(super) fn supervisor(&self) -> io::Result<Option<HeldLock>> {
        self.directory.lock_file()?.map_or(Ok(None), |lock| HeldLock::of(&lock))
    }

    /// The way to a supervisor whose directory is gone or cannot be written.
    fn signal_supervisor(&self, cause: io::Error) -> io::Result<()> {
        let Some(Found { terms, .. }) = self.claim()? else { return Err(cause) };
        if Reach::of(&terms.launch)? != Reach::Direct {
            return Err(cause);
        }
        terms.supervisor.signal(Signal::TERM);
        Ok(())
    }

    fn fenced_standing(&self) -> io::Result<Standing> {
        match self.standing()? {
            Standing::Unlaunched => self.directory.fence().and_then(|()| self.standing()),
            standing => Ok(standing),
        }
    }

    fn standing(&self) -> io::Result<Standing> {
        // The lock is read before the outcome, which its holder may be about to write.
        if let Some(lock) = self.directory.lock_file()? {
            if let Some(held) = HeldLock::of(&lock)? {
                return Ok(Standing::Supervised(held));
            }
            if let Some(outcome) = self.directory.outcome()? {
                return Ok(Standing::Proven(Box::new(outcome)));
            }
            return Ok(match self.standing_by_traces(self.directory.launch()?)? {
                Standing::Unlaunched => Standing::Vanished,
                standing => standing,
            });
        }
        let standing = self.standing_by_traces(None)?;
        // A launch that arrived meanwhile has a supervisor, which the search took for an orphan.
        if self.directory.lock_file()?.is_some() { self.standing() } else { Ok(standing) }
    }

    /// What the claim and the process table say, when the directory does not.
    fn standing_by_traces(&self, recorded: Option<Launch>) -> io::Result<Standing> {
        let mut claim = self.claim()?;
        if let Some(held) = claim.as_mut().and_then(|claim| claim.lock.take()) {
            return Ok(Standing::Supervised(held));
        }
        if claim.as_ref().is_some_and(Found::is_marked_ended) {
            return Ok(Standing::Vanished);
        }
        let launch = (self.ticket.as_ref().map(|ticket| &ticket.launch))
            .or(recorded.as_ref())
            .or(claim.as_ref().map(|claim| &claim.terms.launch));

        let mut search = Search::for_operation(&self.id);
        if let Some(launch) = launch {
            let own = self.ticket.as_ref().is_none_or(|ticket| ticket.own);
            let host = &launch.launcher.host;
            match Reach::of(launch)? {
                Reach::OtherBoot if own || *host == system::host_name() => {
                    return Ok(Standing::Vanished);
                }
                Reach::OtherBoot => {
                    let reason = format!("it was launched on another machine, {host}");
                    return Ok(Standing::Unprovable(reason));
                }
                Reach::Hidden => {
                    return Ok(Standing::Unprovable(
                        "it was launched in another pid namespace, such as a container's, whose \
                         processes cannot be seen from here"
                            .into(),
                    ));
                }
                Reach::FromOutside => {}
                Reach::Direct => {
                    search.not_before = launch.launcher.started;
                    search.known = claim.iter().flat_map(Found::processes).collect();
                }
            }
        }
        Ok(match (search.run()?.is_empty(), launch) {
            (false, _) => Standing::Orphaned(search),
            (true, Some(_)) => Standing::Vanished,
            (true, None) => Standing::Unlaunched,
        })
    }

    fn claim(&self) -> io::Result<Option<Found>> {
        // The handle knows the git directory of a worktree that has been deleted.
        let claims = match (&self.ticket, &self.worktree) {
            (Some(ticket), _) => ticket.launch.claims.clone(),
            (None, Some(worktree)) => Claims::on(worktree)?,
            (None, None) => None,
        };
        claims.map_or(Ok(None), |claims| claims.find(&self.id))
    }

    fn lost(&self) -> Outcome {
        let mut log = Tail::new(Outcome::MAX_LOG_BYTES);
        log.push(&self.directory.supervisor_errors());
        Outcome { log: log.into_text().text, ..Outcome::bare(Ending::Lost, Timestamp::now()) }
    }

    /// Does what the supervisor did not. The proof stands even where it cannot be written down.
    fn record(&self, outcome: Outcome) -> Observation {
        let _ = self.directory.prove(&outcome);
        if let Ok(Some(claim)) = self.claim()
            && !claim.is_marked_ended()
        {
            let _ = claim.end();
        }
        Observation::Ended(Box::new(outcome))
    }
}

/// What this process can see of the processes that a launch started.
#[derive(Debug, PartialEq, Eq)]
enum Reach {
    /// All of them, under the pids that they know.
    Direct,
    /// All of them, under other pids.
    FromOutside,
    /// Perhaps none.
    Hidden,
    /// None: they ran before a restart, or run on another machine.
    OtherBoot,
}

impl Reach {
    fn of(launch: &Launch) -> io::Result<Self> {
        if launch.launcher.boot != system::boot()? {
            return Ok(Self::OtherBoot);
        }
        Ok(match system::pid_namespace()? {
            here if here == launch.pid_namespace => Self::Direct,
            None => Self::FromOutside,
            Some(_) => Self::Hidden,
        })
    }
}
