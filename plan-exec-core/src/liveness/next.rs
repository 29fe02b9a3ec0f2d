use std::fmt;

use serde::{Serialize, Serializer};

use crate::id::RunId;
use crate::operation::Usd;

/// The one safe thing to do with a run. It displays as a shell command.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NextCommand {
    /// Wait, and look again.
    Status(RunId),
    /// Carry on.
    Resume(RunId, ResumeFlags),
    /// Finish the cancellation.
    Cancel(RunId),
    /// End the run without the proof that nothing is left of it.
    ForceCancel(RunId),
}

/// The answers that a `resume` must bring.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ResumeFlags {
    /// The machine that the lease names is this one, under an earlier name.
    pub same_machine: bool,
    /// Go on with the branch that is now checked out.
    pub adopt_current_branch: bool,
    /// Go on with the plan as it was accepted. Adopting the new one is the other answer.
    pub restore_plan: bool,
    /// Whatever blocked the agent has been dealt with.
    pub retry_task: bool,
    /// A cap above what has been spent.
    pub max_cost: Option<Usd>,
}

impl fmt::Display for NextCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status(run) => write!(f, "plan-exec status {run}"),
            Self::Cancel(run) => write!(f, "plan-exec cancel {run}"),
            Self::ForceCancel(run) => write!(f, "plan-exec cancel {run} --force"),
            Self::Resume(run, flags) => {
                write!(f, "plan-exec resume {run}")?;
                let switches = [
                    (flags.same_machine, "--same-machine"),
                    (flags.adopt_current_branch, "--adopt-current-branch"),
                    (flags.restore_plan, "--restore-plan"),
                    (flags.retry_task, "--retry-task"),
                ];
                switches.iter().filter(|(on, _)| *on).try_for_each(|(_, it)| write!(f, " {it}"))?;
                flags.max_cost.map_or(Ok(()), |cap| write!(f, " --max-cost {}", f64::from(cap)))
            }
        }
    }
}

impl Serialize for NextCommand {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
