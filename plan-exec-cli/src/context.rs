//! What every command works with, and how it finds the run that the user means.

use camino::{Utf8Path, Utf8PathBuf};
use plan_exec_core::id::RunId;
use plan_exec_core::report::Report;
use plan_exec_core::{Engine, Refusal};

use crate::console::Console;
use crate::exit::{Failure, Result};
use crate::home::Home;
use crate::{ask, pi, view};

pub(crate) struct Context {
    pub(crate) engine: Engine,
    pub(crate) console: Console,
    pub(crate) home: Home,
    /// The file that `--config` names.
    pub(crate) config: Option<Utf8PathBuf>,
}

impl Context {
    pub(crate) fn new(console: Console, config: Option<Utf8PathBuf>) -> Result<Self> {
        let home = Home::find()?;
        let engine = pi::connect(plan_exec_providers::local_engine(home.path()), home.path())?;
        Ok(Self { engine, console, home, config })
    }

    pub(crate) fn current_directory(&self) -> Result<Utf8PathBuf> {
        Utf8Path::new(".").canonicalize_utf8().map_err(|error| {
            Failure::refused(format!("the current directory cannot be used: {error}"))
        })
    }

    /// The top of the checkout that holds `path`, if one does.
    pub(crate) async fn root_of(&self, path: &Utf8Path) -> Option<Utf8PathBuf> {
        let path = path.canonicalize_utf8().ok()?;
        let directory = if path.is_dir() { &path } else { path.parent()? };
        Some(self.engine.repository.locate(directory).await.ok()??.root)
    }

    pub(crate) async fn report(&self, id: &RunId) -> Result<Report> {
        Ok(self.engine.report(&self.engine.load(id).await?).await?)
    }

    /// The run that is `named`, or else the unfinished run of this repository.
    ///
    /// Among several, it is the one whose worktree this is, the one that `fits`, or the user's pick.
    pub(crate) async fn choose_run(
        &self,
        named: Option<&str>,
        fits: impl Fn(&Report) -> bool,
    ) -> Result<RunId> {
        if let Some(prefix) = named {
            return Ok(self.engine.find(prefix).await?);
        }
        let here = self.current_directory()?;
        let mut runs = Vec::new();
        for run in self.engine.runs_in(&here).await? {
            if !run.status().is_final() {
                runs.push(self.engine.report(&run).await?);
            }
        }
        narrow(&mut runs, |run| run.worktree != run.source && here.starts_with(&run.worktree));
        narrow(&mut runs, fits);
        match runs.as_slice() {
            [] => Err(Failure::refused(
                "there is no unfinished run here; `plan-exec status` lists the runs of every \
                 repository",
            )),
            [only] => Ok(only.id.clone()),
            _ if ask::is_possible() => {
                ask::choose("Which run?", runs.iter().map(|run| (view::label(run), run.id.clone())))
            }
            _ => Err(Refusal::SeveralRuns(runs.iter().map(view::label).collect()).into()),
        }
    }

    /// The run with exactly this id. What cannot be undone takes no abbreviation.
    pub(crate) async fn exact_run(&self, named: &str) -> Result<RunId> {
        match self.engine.find(named).await? {
            id if id.as_str() == named => Ok(id),
            id => {
                Err(Failure::refused(format!("this command takes a run's full id, such as {id}")))
            }
        }
    }
}

pub(crate) fn no_run_here() -> Failure {
    Failure::refused(
        "there is no run here; `plan-exec status --all` lists the runs of every repository",
    )
}

/// Keeps the runs that `fit`, unless none does.
fn narrow(runs: &mut Vec<Report>, fits: impl Fn(&Report) -> bool) {
    if runs.iter().any(&fits) {
        runs.retain(fits);
    }
}
