use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, Write as _};
use std::os::fd::OwnedFd;
use std::sync::Arc;

use async_trait::async_trait;
use camino::{Utf8Path, Utf8PathBuf};
use plan_exec_core::ports::{PortError, Projection, Store};
use plan_exec_core::run::{Event, EventKind, Run};
use plan_exec_core::text;
use rustix::fs::{CWD, Mode, OFlags, mkdirat, openat};
use rustix::io::Errno;

use crate::error::Doing;

const DIRECTORIES: [&str; 2] = [".ralphex", "progress"];

/// The run's story in plain text, in its worktree, for `tail -f`.
///
/// It is only ever appended to. If it is missing, as after a `git clean -x`, it is written anew from
/// the run's history.
pub struct ProgressLog {
    store: Arc<dyn Store>,
}

impl ProgressLog {
    /// A log that is rebuilt from the history in `store`.
    pub fn new(store: Arc<dyn Store>) -> Self {
        Self { store }
    }

    /// Where the log of a run of `plan` is, in `worktree`. A review has no plan.
    pub fn path(worktree: &Utf8Path, plan: Option<&Utf8Path>) -> Utf8PathBuf {
        let stem = plan.and_then(Utf8Path::file_stem).unwrap_or("review");
        worktree.join(DIRECTORIES.join("/")).join(format!("progress-{stem}.txt"))
    }
}

#[async_trait]
impl Projection for ProgressLog {
    fn name(&self) -> &str {
        "progress log"
    }

    async fn project(&self, run: &Run, events: &[Event]) -> Result<(), PortError> {
        let worktree = &run.place().worktree;
        // A log must not put a directory where a worktree is still to be built, or has been deleted.
        if !worktree.join(".git").exists() {
            return Ok(());
        }
        let path = Self::path(worktree, run.plan_path().as_deref());
        let writing = format!("write {path}");
        let mut file = open(worktree, path.file_name().unwrap_or_default()).doing(&writing)?;
        let text = if file.metadata().doing(&writing)?.len() == 0 {
            let history = self.store.history(run.id(), 0).await?;
            render(history.iter().filter_map(|line| serde_json::from_str(line).ok()))
        } else {
            render(events.iter().cloned())
        };
        file.write_all(text.as_bytes()).doing(&writing)
    }
}

/// Follows no link, since a repository or an agent could point one anywhere.
fn open(worktree: &Utf8Path, name: &str) -> io::Result<File> {
    let flags = OFlags::CLOEXEC | OFlags::NOFOLLOW | OFlags::NONBLOCK;
    let file_mode = Mode::from_raw_mode(0o644);
    let mut directory: OwnedFd =
        openat(CWD, worktree.as_std_path(), OFlags::CLOEXEC | OFlags::DIRECTORY, Mode::empty())?;
    for name in DIRECTORIES {
        match mkdirat(&directory, name, Mode::from_raw_mode(0o755)) {
            Ok(()) | Err(Errno::EXIST) => {}
            Err(error) => return Err(error.into()),
        }
        directory = openat(&directory, name, flags | OFlags::DIRECTORY, Mode::empty())?;
    }
    // With this the directory hides itself from `git status` and from an agent's `git add -A`.
    let create = flags | OFlags::WRONLY | OFlags::CREATE;
    if let Ok(ignore) = openat(&directory, ".gitignore", create | OFlags::EXCL, file_mode) {
        File::from(ignore).write_all(b"*\n")?;
    }
    Ok(openat(&directory, name, create | OFlags::APPEND, file_mode)?.into())
}

fn render(events: impl Iterator<Item = Event>) -> String {
    let mut log = String::new();
    for Event { at, run, kind } in events.filter(|event| !event.kind.is_routine()) {
        if let EventKind::Started { plan, worktree, branch, .. } = &kind {
            let name = plan.as_deref().and_then(Utf8Path::file_name).unwrap_or("a review");
            let _ = writeln!(log, "# Plan execution: {name}\nRun: {run}");
            let _ = writeln!(log, "Branch: {branch}\nWorktree: {worktree}");
        }
        // Indented, an agent's words cannot pass for a line of the log's own.
        let _ = writeln!(log, "[{at:.3}] {}", kind.to_string().replace('\n', "\n    "));
    }
    text::printable(&log).into_owned()
}
