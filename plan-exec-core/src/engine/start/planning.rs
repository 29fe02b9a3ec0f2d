//! Having a plan written.

use std::future::Future;

use camino::Utf8PathBuf;

use super::Isolation;
use crate::Refusal;
use crate::config::{Config, ConfigError};
use crate::engine::session::Session;
use crate::engine::{Cleanup, Engine, Error};
use crate::operation::Role;
use crate::plan::{MAX_BYTES, Plan};
use crate::ports::{PortError, Writer};

/// A plan to be written, or written again.
#[derive(Debug, Clone)]
pub struct Planning {
    /// Any directory in the checkout. The planner sees its HEAD, as a run in a worktree will.
    pub directory: Utf8PathBuf,
    /// What the user wants done.
    pub requirement: String,
    /// What to change in an earlier draft.
    pub revision: Option<Revision>,
    /// The settings. The `planner` profile writes.
    pub config: Config,
}

/// A draft, and what the user wants changed in it.
#[derive(Debug, Clone)]
pub struct Revision {
    /// The draft as the user last saw it, with any edits of theirs.
    pub draft: String,
    /// Their words.
    pub feedback: String,
}

impl Engine {
    /// Has a planner write a valid plan, in up to three attempts. Nothing in the checkout changes, and
    /// nothing is left behind. Once `interrupt` resolves, the planner is stopped.
    pub async fn write_plan(
        &self,
        planning: Planning,
        interrupt: impl Future<Output = ()>,
    ) -> Result<Plan, Error> {
        let Planning { directory, requirement, revision, mut config } = planning;
        if requirement.trim().is_empty() || requirement.len() > MAX_BYTES {
            return Err(Refusal::NoRequirement.into());
        }
        if !config.has_model(config.profile_for(Role::Planner))? {
            let cure = "the shell agent cannot plan; name another with --agent";
            return Err(ConfigError(cure.into()).into());
        }
        (config.reviews, config.qa) = (Vec::new(), false);
        let source = self.locate(&directory).await?;
        let head = self.head_of(&source).await?;
        let opening = self.opening(&source.root, &config, &head.id).await?;
        let id = opening.book.id.clone();
        let place = self.place(&source, None, Isolation::Worktree, "planning", &id).await?;
        let (draft, feedback) = revision.map(|it| (it.draft, it.feedback)).unzip();
        let opening = opening.for_planning(requirement, draft, feedback);
        let session = Session::new(opening.into_run(self.clock.now(), place.clone(), &head, None));
        let run = self.begin(session).await?.drive_until(interrupt).await?;

        let written = match (&run.site().plan, run.halt()) {
            (Some(plan), None) => {
                let text = self.store.document(&id, plan).await?;
                Plan::parse(&text).map_err(|invalid| PortError::new(invalid.to_string()).into())
            }
            (_, halt) => Err(Error::NoPlan(halt.cloned())),
        };
        if run.operations().next().is_none() {
            if !run.status().is_final() {
                self.cancel(&id, false).await?;
            }
            self.repository
                .remove(&Writer { run: id.clone(), epoch: run.lease.epoch(), place })
                .await?;
            self.cleanup(Cleanup { run: Some(id), include_failed: true, apply: true }).await?;
        }
        written
    }
}
