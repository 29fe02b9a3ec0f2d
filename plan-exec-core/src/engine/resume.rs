//! Taking the lease of a run that exists.

use serde::{Deserialize, Serialize};

use super::session::Session;
use super::{Controller, Engine, Error};
use crate::id::RunId;
use crate::liveness::{Evidence, ResumeFlags, Verdict};
use crate::operation::Usd;
use crate::run::{Command, Draft, ModelOverride, PlanChoice, Resumption};

/// How to resume a run. The default answers no question.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Resume {
    /// The model for the next launch alone.
    pub model: Option<ModelOverride>,
    /// Use that model from then on, wherever the one that it stood in for would be.
    pub keep_model: bool,
    /// For the next agent that writes.
    pub note: Option<String>,
    /// A new spending cap.
    pub max_cost: Option<Usd>,
    /// The machine that the lease names is this one, under an earlier name.
    pub same_machine: bool,
    /// Go on with the branch that the worktree now has checked out.
    pub adopt_current_branch: bool,
    /// What to do about a plan that changed.
    pub plan: Option<PlanAnswer>,
    /// Whatever blocked the agent has been dealt with.
    pub retry_task: bool,
}

/// What to do about a plan that changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum PlanAnswer {
    /// Go on with the new version. Accepted ticks stay, and the checks are frozen anew.
    Adopt,
    /// Go on with the accepted version. The other is kept under a ref, or left in the user's checkout.
    Restore,
}

/// The answers that a [`NextCommand::Resume`](crate::liveness::NextCommand::Resume) names.
impl From<ResumeFlags> for Resume {
    fn from(flags: ResumeFlags) -> Self {
        Self {
            max_cost: flags.max_cost,
            same_machine: flags.same_machine,
            adopt_current_branch: flags.adopt_current_branch,
            plan: flags.restore_plan.then_some(PlanAnswer::Restore),
            retry_task: flags.retry_task,
            ..Self::default()
        }
    }
}

impl Resume {
    fn answers(&self) -> ResumeFlags {
        ResumeFlags {
            same_machine: self.same_machine,
            adopt_current_branch: self.adopt_current_branch,
            restore_plan: self.plan.is_some(),
            retry_task: self.retry_task,
            max_cost: self.max_cost,
        }
    }
}

pub(super) enum Takeover<'a> {
    /// With `end_waits`, a provider that is being waited for is tried at once.
    Resume {
        how: &'a Resume,
        end_waits: bool,
    },
    Skip {
        reason: &'a str,
    },
}

impl Engine {
    /// Takes over a run that rests or has lost its controller. An operation that is still running is
    /// waited for, and one that has ended is judged; neither is launched again.
    pub async fn resume(&self, run: &RunId, how: Resume) -> Result<Controller, Error> {
        let _admission = self.store.admit().await?;
        self.take_over(run, Takeover::Resume { how: &how, end_waits: true }).await
    }

    /// Waives the unpassed stages of the current round of review, or finalize, and goes on. Whatever
    /// runs is stopped first, and the run can then end no better than `completed_with_findings`.
    pub async fn skip(&self, run: &RunId, reason: &str) -> Result<Controller, Error> {
        let _admission = self.store.admit().await?;
        self.take_over(run, Takeover::Skip { reason }).await
    }

    /// The caller holds the admission.
    pub(super) async fn take_over(
        &self,
        id: &RunId,
        how: Takeover<'_>,
    ) -> Result<Controller, Error> {
        loop {
            let mut session = Session::load(self, id).await?;
            let evidence = self.evidence(&session.run).await?;
            let verdict = Verdict::of(&session.run, &evidence);
            let command = match how {
                Takeover::Resume { how, end_waits } => {
                    verdict.admits(&session.run, how.answers())?;
                    let resumption = self.resumption(&mut session, how, &evidence).await?;
                    Command::Resume(Resumption { end_waits, ..resumption })
                }
                Takeover::Skip { reason } => {
                    verdict.admits_waiver()?;
                    Command::Skip { reason: reason.to_owned() }
                }
            };
            session.command(self, command)?;
            self.ensure_sole_tenant(&session.run).await?;
            self.ensure_safe_to_mend(&session.run, &evidence).await?;
            session.fill_shelf(self).await?;
            if let Some(controller) = self.take_lease(session).await? {
                return Ok(controller);
            }
        }
    }

    /// `None` if another process changed the record first.
    pub(super) async fn take_lease(
        &self,
        mut session: Session,
    ) -> Result<Option<Controller>, Error> {
        session.run.lease.take(self.host.identity()?, self.clock.now());
        let epoch = session.run.lease.epoch();
        Ok(session.save(self).await?.map(|_| Controller::new(self, session, Some(epoch))))
    }

    async fn resumption(
        &self,
        session: &mut Session,
        how: &Resume,
        evidence: &Evidence,
    ) -> Result<Resumption, Error> {
        let mut resumption = Resumption {
            model: how.model.clone(),
            keep_model: how.keep_model,
            note: how.note.clone(),
            max_cost: how.max_cost,
            adopt_branch: how.adopt_current_branch,
            ..Resumption::default()
        };
        let run = &session.run;
        let (Some(answer), Some(users), Some(ours)) =
            (how.plan, run.users_copy(), run.working_copy())
        else {
            return Ok(resumption);
        };
        let by_user = evidence.plan_changed;
        resumption.plan = Some(match answer {
            PlanAnswer::Restore => {
                resumption.users_copy = if by_user { self.digest_of(&users).await } else { None };
                PlanChoice::Restore
            }
            PlanAnswer::Adopt => {
                let import = by_user && (run.config().import || run.book.set.is_some());
                let Draft { plan, file, .. } =
                    self.read_draft(if by_user { &users } else { &ours }, import).await?;
                run.config().can_run(&plan)?;
                resumption.users_copy = by_user.then_some(file);
                let inferred_checks = self.infer_checks(&run.place().source).await;
                PlanChoice::Adopt { plan: session.shelf.add(plan), by_user, inferred_checks }
            }
        });
        Ok(resumption)
    }
}
