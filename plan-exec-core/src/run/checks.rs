//! The commands that a change must pass, and how each has fared.

use serde::{Deserialize, Serialize};

use super::EventKind;
use crate::id::{Digest, TreeId};
use crate::text;

/// A frozen check.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    /// The script, run with `sh -e`.
    pub command: String,
    /// Where it came from.
    pub source: CheckSource,
    /// Whether failing it rejects a change. It does from the moment it passes on accepted work, so
    /// that no task is trapped by a check that was failing before the run.
    pub gates: bool,
    /// Whether it has both failed and passed on the same files.
    pub flaky: bool,
    pub(super) last: LastRun,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum LastRun {
    Never,
    Passed { tree: TreeId, output: String },
    Failed { output: String },
}

/// Where a check came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckSource {
    /// The plan's Validation Commands.
    Plan,
    /// The config's `checks`.
    Config,
    /// The project's files, because nothing else named a check.
    Inferred,
}

/// How a check ended the last time it ran.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckStanding {
    /// It has not run.
    NotRun,
    /// It passed.
    Passing,
    /// It failed.
    Failing,
}

impl Check {
    /// The checks of a run. One that is in `earlier` too keeps its history.
    pub(crate) fn freeze(
        plan: &[String],
        config: &[String],
        inferred: &[String],
        earlier: &[Self],
    ) -> Vec<Self> {
        let inferred = if plan.is_empty() && config.is_empty() { inferred } else { &[] };
        let sources = [
            (plan, CheckSource::Plan),
            (config, CheckSource::Config),
            (inferred, CheckSource::Inferred),
        ];
        let mut checks: Vec<Self> = Vec::new();
        for (commands, source) in sources {
            for command in commands {
                if checks.iter().any(|check| check.command == *command) {
                    continue;
                }
                checks.push(match earlier.iter().find(|check| check.command == *command) {
                    Some(known) => Self { source, ..known.clone() },
                    None => Self {
                        command: command.clone(),
                        source,
                        gates: false,
                        flaky: false,
                        last: LastRun::Never,
                    },
                });
            }
        }
        checks
    }

    pub(super) fn frozen(checks: &[Self]) -> EventKind {
        EventKind::ChecksFrozen { commands: checks.iter().map(|it| it.command.clone()).collect() }
    }

    /// How it ended the last time it ran.
    pub fn standing(&self) -> CheckStanding {
        match self.last {
            LastRun::Never => CheckStanding::NotRun,
            LastRun::Passed { .. } => CheckStanding::Passing,
            LastRun::Failed { .. } => CheckStanding::Failing,
        }
    }

    /// The end of what it printed the last time it ran.
    pub fn output(&self) -> &str {
        match &self.last {
            LastRun::Never => "",
            LastRun::Passed { output, .. } | LastRun::Failed { output } => output,
        }
    }

    /// The command on one short line.
    pub fn label(&self) -> String {
        text::one_line(&self.command.trim().replace('\n', "; "), 120)
    }

    /// Names the check in a commit's trailer, whatever its command holds.
    pub(super) fn fingerprint(&self) -> String {
        format!("{:.8}", Digest::of(&self.command))
    }

    pub(super) fn passed_on(&self, candidate: &TreeId) -> bool {
        matches!(&self.last, LastRun::Passed { tree, .. } if tree == candidate)
    }

    /// From now on, the checks that passed on the `accepted` tree gate.
    pub(super) fn arm(checks: &mut [Self], accepted: &TreeId) {
        checks.iter_mut().for_each(|check| check.gates |= check.passed_on(accepted));
    }
}
