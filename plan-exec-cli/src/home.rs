//! Where plan-exec keeps its state.

use std::env;

use camino::{Utf8Path, Utf8PathBuf};
use etcetera::base_strategy::{BaseStrategy, Xdg};
use plan_exec_core::id::{OperationId, RunId};

use crate::exit::{Failure, Result};

/// The state directory. Nothing is made until a run needs it.
pub(crate) struct Home(Utf8PathBuf);

impl Home {
    pub(crate) const VARIABLE: &str = "PLAN_EXEC_HOME";

    pub(crate) fn find() -> Result<Self> {
        let unusable = |why: &dyn std::fmt::Display| {
            Failure::refused(format!("there is no state directory: {why}; set {}", Self::VARIABLE))
        };
        let path = match env::var_os(Self::VARIABLE).filter(|path| !path.is_empty()) {
            Some(path) => path.into(),
            None => {
                let xdg = Xdg::new().map_err(|error| unusable(&error))?;
                xdg.state_dir().unwrap_or_else(|| xdg.data_dir()).join("plan-exec")
            }
        };
        let path = camino::absolute_utf8(path).map_err(|error| unusable(&error))?;
        // Git reports a worktree by its real path, so ours must have no symbolic link either.
        let real = path.ancestors().find_map(|existing| {
            let mut real = existing.canonicalize_utf8().ok()?;
            real.extend(path.strip_prefix(existing).ok()?);
            Some(real)
        });
        Ok(Self(real.unwrap_or(path)))
    }

    pub(crate) fn path(&self) -> &Utf8Path {
        &self.0
    }

    /// Where a detached controller prints.
    pub(crate) fn controller_log(&self, run: &RunId) -> Utf8PathBuf {
        self.0.join(format!("runs/{run}/controller.log"))
    }

    /// What an agent, a check or a commit printed.
    pub(crate) fn output_log(&self, run: &RunId, operation: &OperationId) -> Utf8PathBuf {
        self.0.join(format!("runs/{run}/operations/{operation}/output.log"))
    }
}
