//! Git repositories: read with `gix`, written with `git`.

mod commit;
mod environment;
mod layout;
mod process;
mod push_guard;

use std::error::Error;
use std::fmt::Display;

use camino::Utf8Path;
use plan_exec_core::id::CommitId;
use plan_exec_core::ports::PortError;

pub use commit::commit_command;
pub use environment::forget_repository_variables;
pub use layout::git_dir;
pub use push_guard::refuse_pushes;

type Result<T> = std::result::Result<T, PortError>;

/// The commit that a worktree has checked out, if it is a worktree and has one.
pub fn head(worktree: &Utf8Path) -> Option<CommitId> {
    let layout = layout::Layout::of(worktree).ok()??;
    if layout.common_dir.join("reftable").is_dir() {
        let output =
            process::git(worktree).args(["rev-parse", "--verify", "-q", "HEAD"]).output().ok()?;
        return String::from_utf8_lossy(&output.stdout).trim().parse().ok();
    }
    layout.open().ok()?.head_id().ok()?.to_string().parse().ok()
}

/// Says what was being done when an error came.
trait Doing<T> {
    fn doing(self, action: impl Display) -> Result<T>;
}

impl<T, E: Into<Box<dyn Error>>> Doing<T> for std::result::Result<T, E> {
    fn doing(self, action: impl Display) -> Result<T> {
        self.map_err(|error| {
            let error = error.into();
            let causes = std::iter::successors(Some(&*error), |&error| error.source());
            let causes: Vec<String> = causes.map(ToString::to_string).collect();
            PortError::new(format!("cannot {action}: {}", causes.join(": ")))
        })
    }
}
