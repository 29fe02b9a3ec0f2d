//! From a request to a detached supervisor.

use std::fs::File;
use std::io;
use std::process::{Command, Stdio};

use camino::Utf8Path;
use plan_exec_core::Timestamp;
use plan_exec_core::id::{Digest, Handle, OperationId, RunId};
use plan_exec_core::operation::{Ending, Outcome, Request};
use plan_exec_core::ports::ProcessIdentity;
use serde::{Deserialize, Serialize};

use super::claim::Claims;
use super::directory::Directory;
use super::{Executable, supervisor, survivors};
use crate::host::system;

/// Where and by whom an operation was launched.
///
/// The directory, the claim and the handle each hold a copy, so that any one of them is enough to
/// find the operation again.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Launch {
    pub run: RunId,
    pub operation: OperationId,
    pub digest: Digest,
    pub directory: Directory,
    /// `None` if the request takes no claim, or named no worktree, which the supervisor refuses.
    pub claims: Option<Claims>,
    pub launcher: ProcessIdentity,
    pub pid_namespace: Option<u64>,
}

/// What a [`Handle`] holds.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Ticket {
    pub launch: Launch,
    /// Whether the holder launched it, and so answers for this being the same machine under any name.
    pub own: bool,
}

impl Ticket {
    pub(super) fn handle(&self) -> io::Result<Handle> {
        Ok(Handle::new(serde_json::to_string(self)?))
    }
}

pub(super) fn launch(
    home: &Utf8Path,
    executable: &Executable,
    request: &Request,
) -> io::Result<Handle> {
    let command = executable.command()?;
    let launch = Launch {
        run: request.run.clone(),
        operation: request.operation.clone(),
        digest: request.digest(),
        directory: Directory::of(home, &request.run, &request.operation),
        claims: if request.takes_claim() { Claims::on(&request.directory)? } else { None },
        launcher: system::identity()?,
        pid_namespace: system::pid_namespace()?,
    };
    // The claim remembers a launch whose directory has been deleted.
    let claimed = launch.claims.as_ref().map(|claims| claims.find(&launch.operation));
    let first = if let Some(claim) = claimed.transpose()?.flatten() {
        claim.terms.launch
    } else if let Some(lock) = launch.directory.create(&launch, request)? {
        if let Err(error) = detach(command, &launch, &lock) {
            let reason = format!("its supervisor did not start: {error}");
            launch.directory.prove(&Outcome::bare(Ending::Refused(reason), Timestamp::now()))?;
        }
        launch.clone()
    } else {
        let fenced = || io::Error::other("its id was fenced, so it will never start");
        launch.directory.launch()?.ok_or_else(fenced)?
    };
    if first.digest != launch.digest {
        return Err(io::Error::other("its id was already used for another request"));
    }
    Ticket { launch: first, own: true }.handle()
}

/// The child shares the lock from the instant of the fork, so the lock is never free in between.
fn detach(mut command: Command, launch: &Launch, lock: &File) -> io::Result<()> {
    command.arg(supervisor::ARGUMENT).arg(launch.directory.path()).current_dir("/");
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(lock.try_clone()?);
    command.env("PLAN_EXEC_RUN", launch.run.as_str());
    survivors::mark_environment(&mut command, &launch.operation);
    let mut supervisor = command.spawn()?;
    // A host that runs for long must not collect zombies.
    blocking::unblock(move || supervisor.wait()).detach();
    Ok(())
}
