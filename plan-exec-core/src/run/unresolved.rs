//! All that keeps a run from a clean result, as one list.

use serde::{Deserialize, Serialize};

use super::{Book, Check, CheckStanding};
use crate::review::Severity;

/// Something that a run leaves for the user.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unresolved {
    /// `F3` for a reviewer's finding, `M1` for a manual step, `C1` for a check, `N1` for a nested change.
    pub id: String,
    /// Where it comes from.
    pub kind: UnresolvedKind,
    /// How much it matters.
    pub severity: Severity,
    /// What it is, in a line.
    pub summary: String,
    /// The reviewer's evidence, the worker's reason, or the end of the check's output.
    pub evidence: Option<String>,
    /// What fixers said against it.
    pub objections: Vec<String>,
}

/// Where an [`Unresolved`] comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UnresolvedKind {
    /// A reviewer raised it and has not closed it.
    Review,
    /// A worker left the item to a person.
    ManualStep,
    /// The check does not pass on the final commit.
    Check,
    /// An agent left changes in a submodule or a nested repository.
    Nested,
}

impl Book {
    /// Only `final_checks` count as failing: until the end, a later task may cure one.
    pub(super) fn unresolved(&self, final_checks: &[Check]) -> Vec<Unresolved> {
        let findings = self.ledger.all().iter().filter(|finding| finding.is_open());
        let findings = findings.map(|finding| Unresolved {
            id: finding.id.to_string(),
            kind: UnresolvedKind::Review,
            severity: finding.severity,
            summary: finding.summary.clone(),
            evidence: finding.evidence.clone(),
            objections: finding.objections.clone(),
        });
        let steps = self.all_tasks().flat_map(|(wave, task)| {
            let wave = wave.map_or_default(|wave| format!(" of wave {wave}"));
            task.manual_steps.iter().map(move |step| (format!("{}{wave}", task.number), step))
        });
        let steps = steps.zip(1..).map(|((task, step), number)| Unresolved {
            id: format!("M{number}"),
            kind: UnresolvedKind::ManualStep,
            severity: Severity::Major,
            summary: format!("Task {task} leaves a step to you: {}", step.text),
            evidence: Some(step.reason.clone()),
            objections: Vec::new(),
        });
        let failing = final_checks
            .iter()
            .zip(1..)
            .filter(|(check, _)| check.standing() == CheckStanding::Failing);
        let failing = failing.map(|(check, number)| Unresolved {
            id: format!("C{number}"),
            kind: UnresolvedKind::Check,
            severity: Severity::Major,
            summary: format!("The check `{}` does not pass", check.label()),
            evidence: Some(check.output().to_owned()),
            objections: Vec::new(),
        });
        let stranded = self.stranded.iter().zip(1..).map(|(path, number)| Unresolved {
            id: format!("N{number}"),
            kind: UnresolvedKind::Nested,
            severity: Severity::Major,
            summary: format!(
                "Changes in {path} are not on the branch, because it is a repository of its own"
            ),
            evidence: None,
            objections: Vec::new(),
        });
        findings.chain(steps).chain(failing).chain(stranded).collect()
    }
}
