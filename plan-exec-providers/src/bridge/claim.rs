//! The marks that keep a second writer out of a worktree, whichever registry it comes from.
//!
//! A claim is a file of JSON lines in the worktree's git directory. It only ever grows, and its
//! supervisor keeps it locked.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use plan_exec_core::fork::ForkId;
use plan_exec_core::id::{CommitId, OperationId, RunId};
use plan_exec_core::operation::{Access, Request};
use plan_exec_core::ports::{Claim, Observation, Tracked};
use serde::{Deserialize, Serialize};

use super::departures::HeldLock;
use super::launch::{Launch, Ticket};
use super::operation::Operation;
use crate::disk::{self, if_present};
use crate::host::system::ProcessId;

const EXTENSION: &str = "jsonl";

/// How long a launch waits for another to finish staking its claim.
const PATIENCE: Duration = Duration::from_secs(30);

/// The first line of a claim.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Terms {
    pub launch: Launch,
    pub supervisor: ProcessId,
    access: Access,
    start: CommitId,
    plan: Option<Utf8PathBuf>,
}

/// A later line.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Note {
    /// This process belongs to the operation.
    Process(ProcessId),
    /// Every process is proven gone.
    Ended,
}

/// The claims on one worktree.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Claims(Utf8PathBuf);

/// A claim as it was found.
#[derive(Debug)]
pub(super) struct Found {
    pub terms: Terms,
    /// Present while the supervisor lives.
    pub lock: Option<HeldLock>,
    notes: Vec<Note>,
    path: Utf8PathBuf,
}

/// A claim that is open for notes.
#[derive(Debug)]
pub(super) struct Stake(Option<File>);

impl Claims {
    /// `None` if `worktree` is not one.
    pub(super) fn on(worktree: &Utf8Path) -> io::Result<Option<Self>> {
        let git_dir = crate::git::git_dir(worktree).map_err(io::Error::other)?;
        // Of a deleted worktree, the git directory is all that can be named.
        let git_dir =
            git_dir.or_else(|| worktree.join("gitdir").is_file().then(|| worktree.to_owned()));
        Ok(git_dir.map(|git_dir| Self(git_dir.join("plan-exec-claims"))))
    }

    pub(super) fn find(&self, operation: &OperationId) -> io::Result<Option<Found>> {
        Found::read(self.path(operation))
    }

    /// Claims the worktree for the calling supervisor, or says what stands in the way.
    pub(super) fn stake(&self, launch: &Launch, request: &Request) -> io::Result<Stake> {
        // Not recursive, so that a deleted git directory stays deleted.
        match fs::create_dir(&self.0) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
            _ => {}
        }
        let turn = File::open(&self.0)?;
        disk::lock_within(&turn, PATIENCE)?;

        let mut ended = Vec::new();
        for other in self.all()? {
            let readers = [request.access(), other.terms.access] == [Access::Read; 2];
            match other.obstacle(other.terms.launch.run == launch.run) {
                None => ended.push(other.path),
                Some(_) if readers => {}
                Some(obstacle) => return Err(io::Error::other(obstacle)),
            }
        }
        let stake = self.add(&Terms {
            launch: launch.clone(),
            supervisor: ProcessId::own()?,
            access: request.access(),
            start: request.start.clone(),
            plan: request.plan.clone(),
        })?;
        for path in ended {
            // One that stays is tried again at the next launch.
            let _ = fs::remove_file(path);
        }
        Ok(stake)
    }

    pub(super) fn report(&self, worktree: &Utf8Path) -> io::Result<Vec<Claim>> {
        let report = |found: Found| {
            let ended = found.obstacle(false).is_none();
            let Terms { launch, start, plan, .. } = found.terms;
            let (run, id) = (launch.run.clone(), launch.operation.clone());
            let handle = Some(Ticket { launch, own: false }.handle()?);
            let operation = Tracked { run, id, directory: worktree.to_owned(), handle };
            Ok(Claim { operation, start, plan, ended })
        };
        self.all()?.into_iter().map(report).collect()
    }

    pub(super) fn release(&self, run: &RunId) -> io::Result<()> {
        for found in self.all()?.iter().filter(|found| found.terms.launch.run == *run) {
            if_present(fs::remove_file(&found.path))?;
        }
        Ok(())
    }

    /// The claim appears whole and already locked.
    fn add(&self, terms: &Terms) -> io::Result<Stake> {
        let mut draft = tempfile::Builder::new().append(true).tempfile_in(&self.0)?;
        draft.as_file().lock()?;
        draft.write_all(&line(terms)?)?;
        Ok(Stake(Some(draft.persist(self.path(&terms.launch.operation))?)))
    }

    fn all(&self) -> io::Result<Vec<Found>> {
        let mut all = Vec::new();
        for entry in if_present(self.0.read_dir_utf8())?.into_iter().flatten() {
            let path = entry?.into_path();
            if path.extension() == Some(EXTENSION) {
                all.extend(Found::read(path)?);
            }
        }
        all.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(all)
    }

    fn path(&self, operation: &OperationId) -> Utf8PathBuf {
        self.0.join(format!("{operation}.{EXTENSION}"))
    }
}

impl Found {
    fn read(path: Utf8PathBuf) -> io::Result<Option<Self>> {
        let Some(mut file) = if_present(File::open(&path))? else { return Ok(None) };
        // The lock comes first, so that a free one means that no note is still to come.
        let lock = HeldLock::of(&file)?;
        let mut content = Vec::new();
        file.read_to_end(&mut content)?;
        // Claims are not flushed. Only a power cut leaves a blank one, and that ended its processes.
        if content.iter().all(|&byte| byte == 0) {
            return Ok(None);
        }
        let mut lines = content.split(|&byte| byte == b'\n');
        let terms = serde_json::from_slice(lines.next().unwrap_or_default()).map_err(|error| {
            io::Error::other(format!(
                "{path} is damaged ({error}); delete it once you know that nothing runs there"
            ))
        })?;
        let notes = lines.filter_map(|line| serde_json::from_slice(line).ok()).collect();
        Ok(Some(Self { terms, lock, notes, path }))
    }

    pub(super) fn is_marked_ended(&self) -> bool {
        self.notes.contains(&Note::Ended)
    }

    /// The processes that the supervisor knew by identity.
    pub(super) fn processes(&self) -> impl Iterator<Item = ProcessId> {
        self.notes.iter().filter_map(|note| match note {
            Note::Process(process) => Some(*process),
            Note::Ended => None,
        })
    }

    /// Ends the claim in the place of a dead supervisor.
    pub(super) fn end(&self) -> io::Result<()> {
        Stake(Some(File::options().append(true).open(&self.path)?)).end()
    }

    /// Why the claim still stands, and the cure. `None` if its operation is proven gone.
    fn obstacle(&self, own: bool) -> Option<String> {
        if self.is_marked_ended() {
            return None;
        }
        let launch = &self.terms.launch;
        let run = &launch.run;
        let doubt = match Operation::of(Ticket { launch: launch.clone(), own }).observe() {
            Ok(Observation::Ended(_)) => return None,
            Ok(Observation::Running(_)) if run.as_str().parse::<ForkId>().is_ok() => {
                return Some(format!(
                    "fork {run} is still at work there; wait for it, or end it with \
                     `plan-exec fork cancel {run}`"
                ));
            }
            Ok(Observation::Running(_) | Observation::Unlaunched) => {
                return Some(format!(
                    "run {run} is still at work there; wait for it, or end it with \
                     `plan-exec cancel {run}`"
                ));
            }
            Ok(Observation::Unprovable(reason)) => reason,
            Err(error) => error.to_string(),
        };
        Some(format!(
            "run {run} may still be at work there: {doubt}; once you know that it is not, withdraw \
             its claim with `plan-exec cleanup {run} --apply`, or delete {}",
            self.path
        ))
    }
}

impl Stake {
    /// For an operation that takes no claim.
    pub(super) const NONE: Self = Self(None);

    /// Names a process that a search must find even if it has shed every mark.
    pub(super) fn name(&self, process: ProcessId) -> io::Result<()> {
        self.note(&Note::Process(process))
    }

    pub(super) fn end(&self) -> io::Result<()> {
        self.note(&Note::Ended)
    }

    fn note(&self, note: &Note) -> io::Result<()> {
        self.0.as_ref().map_or(Ok(()), |mut file| file.write_all(&line(note)?))
    }
}

pub(super) fn line(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    Ok(line)
}
