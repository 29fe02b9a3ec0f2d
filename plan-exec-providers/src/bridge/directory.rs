//! The files of one operation.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};

use camino::{Utf8Path, Utf8PathBuf};
use plan_exec_core::Timestamp;
use plan_exec_core::id::{OperationId, RunId};
use plan_exec_core::operation::{Ending, Outcome, Request};
use plan_exec_core::ports::Activity;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::launch::Launch;
use crate::disk::{self, Doorbell, Flush, if_present};

/// Locked from before the directory appears until the supervisor is gone. It also takes the
/// supervisor's own error stream, which is empty unless the supervisor itself fails.
const LOCK: &str = "supervisor.log";
const LAUNCH: &str = "launch.json";
const REQUEST: &str = "request.json";
const OUTCOME: &str = "outcome.json";
const ACTIVITY: &str = "activity.json";
const STOP: &str = "stop";
const DOORBELL: &str = "doorbell";

/// Where an operation's files are. Only a launch and a fence create it, so nothing that comes
/// later can bring back a directory that someone has deleted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Directory(Utf8PathBuf);

impl Directory {
    pub(super) fn of(home: &Utf8Path, run: &RunId, operation: &OperationId) -> Self {
        Self(home.join(format!("runs/{run}/operations/{operation}")))
    }

    pub(super) fn at(path: Utf8PathBuf) -> Self {
        Self(path)
    }

    pub(super) fn path(&self) -> &Utf8Path {
        &self.0
    }

    /// Makes the directory for a launch, and returns its lock. `None` if the id is taken.
    ///
    /// Nothing is flushed: a power cut that loses it also ends every process.
    pub(super) fn create(&self, launch: &Launch, request: &Request) -> io::Result<Option<File>> {
        self.install(|draft| {
            draft.add(LAUNCH, &serde_json::to_vec(launch)?)?;
            draft.add(REQUEST, &serde_json::to_vec(request)?).map(drop)
        })
    }

    /// Takes the id for an operation that will never start, unless it is already taken.
    pub(super) fn fence(&self) -> io::Result<()> {
        let outcome = Outcome::bare(Ending::NeverStarted, Timestamp::now());
        self.install(|draft| draft.prove(&outcome))?;
        disk::flush_parent(&self.0)
    }

    /// Of all who race for one id, exactly one can rename a filled directory into its place.
    fn install(&self, fill: impl FnOnce(&Self) -> io::Result<()>) -> io::Result<Option<File>> {
        let parent = self.0.parent().unwrap_or(&self.0);
        disk::create_private_dir(parent, Flush::No)?;
        let mut temporary = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(parent)?;
        let draft = Self(temporary.path().to_owned().try_into().map_err(io::Error::other)?);
        let lock = draft.add(LOCK, b"")?;
        lock.lock()?;
        fill(&draft)?;
        match fs::rename(&draft.0, &self.0) {
            Ok(()) => {
                temporary.disable_cleanup(true);
                Ok(Some(lock))
            }
            Err(_) if self.0.is_dir() => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Writes a private file, in no special way.
    pub(super) fn add(&self, name: &str, content: &[u8]) -> io::Result<File> {
        let mut options = OpenOptions::new();
        options.write(true).create(true).truncate(true).mode(0o600);
        let mut file = options.open(self.0.join(name))?;
        file.write_all(content)?;
        Ok(file)
    }

    /// The file that the supervisor keeps locked. Without it, the directory counts as missing.
    pub(super) fn lock_file(&self) -> io::Result<Option<File>> {
        if_present(File::open(self.0.join(LOCK)))
    }

    pub(super) fn supervisor_errors(&self) -> Vec<u8> {
        fs::read(self.0.join(LOCK)).unwrap_or_default()
    }

    pub(super) fn launch(&self) -> io::Result<Option<Launch>> {
        self.read(LAUNCH)
    }

    pub(super) fn request(&self) -> io::Result<Option<Request>> {
        self.read(REQUEST)
    }

    pub(super) fn outcome(&self) -> io::Result<Option<Outcome>> {
        self.read(OUTCOME)
    }

    /// Durably records that every process is gone.
    pub(super) fn prove(&self, outcome: &Outcome) -> io::Result<()> {
        disk::write_atomic(self.0.join(OUTCOME), serde_json::to_vec(outcome)?, Flush::Yes)
    }

    pub(super) fn activity(&self) -> Option<Activity> {
        self.read(ACTIVITY).ok().flatten()
    }

    pub(super) fn publish(&self, activity: &Activity) -> io::Result<()> {
        disk::write_atomic(self.0.join(ACTIVITY), serde_json::to_vec(activity)?, Flush::No)
    }

    /// A supervisor installs this before it first asks for [`Self::stop_requested`], so it either
    /// sees a request or hears it.
    pub(super) fn doorbell(&self) -> io::Result<Doorbell> {
        Doorbell::install(self.0.join(DOORBELL))
    }

    pub(super) fn request_stop(&self) -> io::Result<()> {
        self.add(STOP, b"")?;
        self.ring();
        Ok(())
    }

    pub(super) fn ring(&self) {
        disk::ring(self.0.join(DOORBELL));
    }

    pub(super) fn stop_requested(&self) -> bool {
        self.0.join(STOP).exists()
    }

    /// Once the operation has ended, deletes all but what keeps its id taken and proves its end.
    pub(super) fn strip(&self) -> io::Result<()> {
        if self.outcome()?.is_none() {
            return Ok(());
        }
        for entry in self.0.read_dir_utf8()? {
            match entry? {
                entry if [LOCK, LAUNCH, OUTCOME].contains(&entry.file_name()) => continue,
                entry if entry.path().is_dir() => if_present(fs::remove_dir_all(entry.path()))?,
                entry => if_present(fs::remove_file(entry.path()))?,
            };
        }
        Ok(())
    }

    /// A damaged file is as good as a missing one: neither is ever taken as proof.
    fn read<T: DeserializeOwned>(&self, name: &str) -> io::Result<Option<T>> {
        let content = if_present(fs::read(self.0.join(name)))?;
        Ok(content.and_then(|content| serde_json::from_slice(&content).ok()))
    }
}
