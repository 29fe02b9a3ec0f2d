//! The process that runs one operation from its claim to its proof.

mod inbox;
mod job;
mod pipes;
mod watch;

use std::ffi::OsString;
use std::{fs, io};

use camino::Utf8PathBuf;
use nix::sys::signal::SigSet;
use plan_exec_core::Timestamp;
use plan_exec_core::operation::{Ending, Outcome, Request};

use self::inbox::Inbox;
use self::job::Job;
use self::watch::Watch;
use super::claim::Stake;
use super::directory::Directory;
use super::executable::PROCESS_NAME;
use super::launch::Launch;
use super::survivors;
use crate::host::system;

/// The first argument of a supervisor. The second is its operation's directory.
pub(super) const ARGUMENT: &str = "--supervise-plan-exec-operation";

/// The operation's lock is this process's standard error, and so is held to the very end.
///
/// An error leaves no proof, and whoever waits then searches for survivors.
pub(super) fn main(mut arguments: impl Iterator<Item = OsString>) -> io::Result<i32> {
    detach()?;
    let path = Utf8PathBuf::try_from(arguments.next().unwrap_or_default());
    let directory = Directory::at(path.map_err(io::Error::other)?);
    let (Some(launch), Some(request)) = (directory.launch()?, directory.request()?) else {
        return Err(io::Error::other(format!("{} holds no request", directory.path())));
    };
    survivors::mark_descendants(&launch.operation);
    let inbox = Inbox::open(&directory)?;

    let stake = match stake(&launch, &request) {
        Ok(stake) => stake,
        Err(reason) => return directory.prove(&unstarted(Ending::Refused(reason))).map(|()| 0),
    };
    // Whoever finds neither a directory nor a claim may fence the id. The claim is there now, so if
    // the directory still is, nobody has.
    if directory.launch()?.is_none() {
        return stake.end().map(|()| 0);
    }
    let outcome = perform(&directory, &request, &stake, inbox)?;
    let head = crate::git::head(&request.directory);
    // With the directory deleted or the disk full, the ended claim is the only proof there can be.
    let proven = directory.prove(&Outcome { head, ..outcome });
    stake.end().and(proven).map(|()| 0)
}

/// Lets go of all that ties this process to its launcher.
pub(crate) fn detach() -> io::Result<()> {
    rustix::process::setsid()?;
    system::name_process(PROCESS_NAME);
    SigSet::empty().thread_set_mask()?;
    // Whoever reads a pipe that the launcher inherited must not have to wait for this process too.
    let open = fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let open: Vec<i32> = open.filter_map(|fd| fd.file_name().to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|&descriptor| descriptor > 2) {
        // One of them was the listing's own, and is closed already.
        let _ = nix::unistd::close(descriptor);
    }
    system::adopt_orphans()
}

fn stake(launch: &Launch, request: &Request) -> Result<Stake, String> {
    if !request.takes_claim() {
        return Ok(Stake::NONE);
    }
    let worktree = &request.directory;
    let claims = launch.claims.as_ref().ok_or_else(|| {
        format!(
            "{worktree} is not a git worktree; `plan-exec resume` rebuilds one that was deleted"
        )
    })?;
    claims.stake(launch, request).map_err(|error| format!("cannot claim {worktree}: {error}"))
}

fn perform(
    directory: &Directory,
    request: &Request,
    stake: &Stake,
    mut inbox: Inbox<'_>,
) -> io::Result<Outcome> {
    if let Some(ending) = inbox.interruption() {
        return Ok(unstarted(ending));
    }
    match Job::start(directory, request) {
        Ok(job) => Watch::new(job, directory, stake, inbox).run(&request.operation),
        Err(ending) => Ok(unstarted(ending)),
    }
}

fn unstarted(ending: Ending) -> Outcome {
    Outcome::bare(ending, Timestamp::now())
}
