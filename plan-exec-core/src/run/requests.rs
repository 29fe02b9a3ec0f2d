//! What a user can ask of a run. Any process may apply these to the record; a live controller
//! learns of them when the record changes.

use super::operations::Stop;
use super::{Event, EventKind, Halt, ModelOverride, Permit, PlanChoice, Run, Standing, UsersCopy};
use crate::id::Digest;
use crate::operation::Usd;
use crate::refusal::Refusal;
use crate::{Timestamp, text};

const MAX_NOTE_BYTES: usize = 16 * 1024;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Command {
    /// Start nothing more, and let what runs finish.
    Pause {
        note: Option<String>,
    },
    /// Stop what runs, and pause.
    Interrupt,
    /// Stop what runs, and end for good once it is proven gone.
    Cancel,
    /// End for good now. The operations stay on record, and their claims on the worktree.
    ForceCancel,
    /// Pass this on to the next agent that writes.
    Note(String),
    /// Put a run whose controller and operations are gone to rest.
    Abandon,
    Skip {
        reason: String,
    },
    Resume(Resumption),
}

/// A `resume` that the [verdict](crate::liveness::Verdict) has allowed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Resumption {
    pub(crate) model: Option<ModelOverride>,
    pub(crate) keep_model: bool,
    pub(crate) note: Option<String>,
    pub(crate) max_cost: Option<Usd>,
    pub(crate) adopt_branch: bool,
    pub(crate) plan: Option<PlanChoice>,
    /// The version of the user's copy of the plan that `plan` answers.
    pub(crate) users_copy: Option<Digest>,
    pub(crate) end_waits: bool,
}

impl Run {
    /// A refused command changes nothing.
    pub(crate) fn command(
        &mut self,
        now: Timestamp,
        command: Command,
        events: &mut Vec<Event>,
    ) -> Result<(), Refusal> {
        self.admits(&command)?;
        self.updated_at = now;
        match command {
            Command::Pause { note } => {
                if let Some(note) = note {
                    let (path, text) = self.handoff(&note);
                    self.book.notes.push(text.clone());
                    self.tell(now, EventKind::Handoff { path, text }, events);
                }
                self.halt_with(Halt::Requested, now, events);
            }
            Command::Interrupt => {
                self.stop_all();
                self.halt_with(Halt::Interrupted, now, events);
            }
            Command::Cancel => {
                self.standing = Standing::Cancelling;
                self.desks_mut().for_each(|desk| desk.operations.watch_again());
                self.stop_all();
            }
            Command::ForceCancel => self.finish(Standing::Cancelled { at: now }, now, events),
            Command::Note(note) => self.book.notes.push(note),
            Command::Abandon => self.halt_with(Halt::Abandoned, now, events),
            Command::Skip { reason } => {
                self.resume(Resumption::default())?;
                self.standing = Standing::Skipping { reason: text::one_line(&reason, 1000) };
                self.stop_all();
            }
            Command::Resume(resumption) => {
                self.resume(resumption)?;
                self.tell(now, EventKind::Resumed, events);
            }
        }
        Ok(())
    }

    pub(crate) fn admits(&self, command: &Command) -> Result<(), Refusal> {
        let (run, status) = (self.id().clone(), self.status());
        let note = match command {
            Command::Pause { note } | Command::Resume(Resumption { note, .. }) => note.as_ref(),
            Command::Note(note) => Some(note),
            _ => None,
        };
        let is_cancelling = self.standing == Standing::Cancelling;
        let is_skipping = matches!(self.standing, Standing::Skipping { .. });
        let is_resting = is_skipping || self.halt().is_some();
        match command {
            _ if status.is_final() => Err(Refusal::Ended { run, status }),
            _ if note.is_some_and(|note| note.len() > MAX_NOTE_BYTES) => {
                Err(Refusal::NoteTooLong { max_bytes: MAX_NOTE_BYTES })
            }
            Command::Pause { .. } | Command::Note(_) | Command::Skip { .. } if is_cancelling => {
                Err(Refusal::Ended { run, status })
            }
            Command::Pause { .. } if is_skipping => Err(Refusal::WaiverPending(run)),
            Command::Skip { reason } if reason.trim().is_empty() => Err(Refusal::NoReason),
            Command::Skip { .. } if !self.main.stage.can_be_waived(&self.book) => {
                Err(Refusal::CannotBeWaived { run, stage: self.stage().to_owned() })
            }
            Command::Skip { .. } if !is_resting => Err(Refusal::NotAtRest { run }),
            _ => Ok(()),
        }
    }

    fn resume(&mut self, resumption: Resumption) -> Result<(), Refusal> {
        let Resumption {
            model,
            keep_model,
            note,
            max_cost,
            adopt_branch,
            plan,
            users_copy,
            end_waits,
        } = resumption;
        if max_cost.is_some() {
            self.book.config.can_cap_cost()?;
            self.book.config.max_cost = max_cost;
        }
        let answers_lanes = self.halt().is_some_and(Halt::concerns_one_task);
        if let Standing::Halted(halt) = &self.standing {
            if halt.refills() {
                self.book.interruptions = 0;
                self.main.stage.refill();
            }
            self.standing = Standing::Running;
        }
        for desk in self.desks_mut() {
            desk.operations.watch_again();
            if end_waits {
                desk.stage.end_waits();
            }
        }
        self.book.notes.extend(note);
        if let Some(model) = model {
            self.book.models.use_next(model, keep_model);
        }
        if let (Some(record), Some(digest)) = (&mut self.book.plan, users_copy) {
            record.users_copy = UsersCopy::Known(digest);
        }
        self.crew.resume(answers_lanes, plan.as_ref());
        self.main.site.allow(Permit { adopt_branch, plan, mends: 0 });
        Ok(())
    }

    /// Whether an interruption would add nothing: nothing starts, and all that runs is being stopped.
    pub(crate) fn is_stopping(&self) -> bool {
        !matches!(self.standing, Standing::Running | Standing::Skipping { .. })
            && self.operations().all(|operation| operation.stop != Stop::NotWanted)
    }

    fn stop_all(&mut self) {
        self.desks_mut().for_each(|desk| desk.operations.stop_all());
    }
}
