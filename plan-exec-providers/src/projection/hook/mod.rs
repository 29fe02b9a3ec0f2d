//! Tells the user's commands when a run rests or starts a long wait.

pub(crate) mod keeper;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use async_io::Timer;
use async_trait::async_trait;
use blocking::unblock;
use camino::{Utf8Path, Utf8PathBuf};
use futures::future::{join_all, select};
use plan_exec_core::config::{Hook, Occasion};
use plan_exec_core::id::{Digest, RunId};
use plan_exec_core::operation::Ending;
use plan_exec_core::ports::{PortError, Projection};
use plan_exec_core::report::Report;
use plan_exec_core::run::{Event, EventKind, Run};
use plan_exec_core::{Engine, Timestamp, text};
use serde::Serialize;

use self::keeper::Call;
use crate::error::Doing;

/// How long a run stands still for its hooks. A slower one goes on in the background.
const PATIENCE: Duration = Duration::from_secs(2);
const MAX_MESSAGE_BYTES: usize = 500;

/// Runs the [hooks](Hook) of the config that a run started with.
///
/// Each call is watched by a second copy of this executable, which must call
/// [`supervise_if_asked`](crate::bridge::supervise_if_asked). A hook whose last call failed makes
/// the projection degraded. What hooks print goes to `runs/<run>/hooks` under the home.
pub struct Hooks {
    engine: Engine,
    home: Utf8PathBuf,
    /// The waits of each run that have been told since an agent last got through: a usage limit by
    /// its reset, and an outage as `None`.
    told_waits: Mutex<BTreeMap<RunId, BTreeSet<Option<Timestamp>>>>,
}

/// What a hook reads on standard input.
#[derive(Serialize)]
struct Notice<'a> {
    event: Occasion,
    at: Timestamp,
    message: String,
    #[serde(flatten)]
    run: &'a Report,
}

impl Hooks {
    /// `engine` with hooks among its projections. `home` is an absolute path.
    pub fn attach(mut engine: Engine, home: &Utf8Path) -> Engine {
        let (home, told_waits) = (home.to_owned(), Mutex::default());
        engine.projections.push(Arc::new(Self { engine: engine.clone(), home, told_waits }));
        engine
    }

    /// An outage is a wait every minute, and reviewers meet a usage limit side by side. Either is
    /// news only once.
    fn news_in(&self, event: &Event) -> Option<Occasion> {
        let mut told = self.told_waits.lock().unwrap_or_else(PoisonError::into_inner);
        let occasion = Occasion::of(&event.kind);
        let is_over = match &event.kind {
            EventKind::Waiting(wait) => {
                let reset = wait.usage_limit.then_some(wait.until);
                return occasion
                    .filter(|_| told.entry(event.run.clone()).or_default().insert(reset));
            }
            EventKind::Ended { ending, .. } => !matches!(ending, Ending::Fault(_)),
            _ => occasion.is_some(),
        };
        if is_over {
            told.remove(&event.run);
        }
        occasion
    }

    /// Where a hook's output goes. Its name is the user's, and may not do as a file's.
    fn log(&self, run: &RunId, name: &str) -> Utf8PathBuf {
        let is_plain =
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        let stem = match name.len() {
            1..=64 if is_plain => name.to_owned(),
            _ => Digest::of(name).to_string(),
        };
        self.home.join(format!("runs/{run}/hooks/{stem}.log"))
    }

    fn call(&self, name: &str, hook: &Hook, notice: &Notice<'_>) -> Call {
        let Notice { event, message, run, .. } = notice;
        let variables = [
            ("PLAN_EXEC_HOME", self.home.as_str()),
            ("PLAN_EXEC_RUN", run.id.as_str()),
            ("PLAN_EXEC_EVENT", event.as_str()),
            ("PLAN_EXEC_MESSAGE", message),
            ("PLAN_EXEC_BRANCH", run.branch.as_str()),
            ("PLAN_EXEC_WORKTREE", run.worktree.as_str()),
        ];
        Call {
            script: hook.run.clone(),
            timeout: hook.timeout,
            // In the worktree, a script that the hook names would be whatever an agent made of it.
            directory: run.source.clone(),
            variables: variables.map(|(name, value)| (name.to_owned(), value.to_owned())).into(),
            log: self.log(&run.id, name),
        }
    }
}

#[async_trait]
impl Projection for Hooks {
    fn name(&self) -> &str {
        "hooks"
    }

    async fn project(&self, run: &Run, events: &[Event]) -> Result<(), PortError> {
        let mut calls = Vec::new();
        for event in events {
            let Some(occasion) = self.news_in(event) else { continue };
            let hooks = run.config().hooks.iter().filter(|(_, hook)| hook.on.contains(&occasion));
            let hooks: Vec<_> = hooks.collect();
            if hooks.is_empty() {
                continue;
            }
            let report = self.engine.report(run).await?;
            // Its branch is a throwaway, which no hook must push.
            if report.report_only {
                continue;
            }
            let message = text::one_line(&event.kind.to_string(), MAX_MESSAGE_BYTES);
            let notice = Notice { event: occasion, at: event.at, message, run: &report };
            let input = serde_json::to_string(&notice).doing("describe the run")? + "\n";
            for (name, hook) in hooks {
                let (call, input) = (self.call(name, hook, &notice), input.clone());
                calls.push(unblock(move || call.make(&input)));
            }
        }
        if !calls.is_empty() {
            select(join_all(&mut calls), Timer::after(PATIENCE)).await;
            calls.into_iter().for_each(blocking::Task::detach);
        }
        Ok(())
    }

    async fn health(&self, run: &Run) -> Result<(), PortError> {
        let failures = run.config().hooks.keys().filter_map(|name| {
            let log = self.log(run.id(), name);
            let failure = fs::read_to_string(keeper::failure_file(&log)).ok()?;
            Some(format!("`{name}` {failure}; see {log}"))
        });
        match failures.collect::<Vec<_>>().as_slice() {
            [] => Ok(()),
            failures => Err(PortError::new(failures.join("\n"))),
        }
    }
}
