//! Every finding of a run, from the look that raised it to the look that closed it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Objection, Raised, Severity};
use crate::id::CommitId;

/// Names a finding for the whole run: `F1`, `F2` and so on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct FindingId(usize);

impl FindingId {
    /// Reads `F3`, whatever surrounds it.
    pub(super) fn read(text: &str) -> Option<Self> {
        let number = text.trim_matches(|c: char| !c.is_alphanumeric()).strip_prefix(['F', 'f'])?;
        number.parse().ok().map(Self)
    }
}

impl fmt::Display for FindingId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "F{}", self.0)
    }
}

impl From<FindingId> for String {
    fn from(id: FindingId) -> String {
        id.to_string()
    }
}

impl TryFrom<String> for FindingId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::read(&text).ok_or_else(|| format!("{text:?} is not a finding's id"))
    }
}

/// A reviewer's finding and its history.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// Its id.
    pub id: FindingId,
    /// The review stage that raised it. No other can close it.
    pub stage: String,
    /// How much it matters.
    pub severity: Severity,
    /// What is wrong.
    pub summary: String,
    /// Where that can be seen.
    pub evidence: Option<String>,
    /// What the reviewer suggests.
    pub fix: Option<String>,
    /// The commit in which it was found.
    pub commit: CommitId,
    /// Whether it first came up in a second look.
    pub late: bool,
    /// What fixers have said against it, oldest first.
    pub objections: Vec<String>,
    /// The look that no longer saw it, or `None` while it is open.
    pub closed: Option<Closure>,
}

/// Who closed a finding.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Closure {
    /// The review stage.
    pub by: String,
    /// The commit that it looked at.
    pub commit: CommitId,
}

impl Finding {
    /// Whether no reviewer has closed it.
    pub fn is_open(&self) -> bool {
        self.closed.is_none()
    }

    /// A reviewer can always find one more nit, so a late one never earns another fix.
    pub(crate) fn earns_a_fix(&self) -> bool {
        self.is_open() && !(self.late && self.severity == Severity::Minor)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Ledger(Vec<Finding>);

impl Ledger {
    pub(crate) fn all(&self) -> &[Finding] {
        &self.0
    }

    pub(crate) fn of_stage<'a>(&'a self, stage: &'a str) -> impl Iterator<Item = &'a Finding> {
        self.0.iter().filter(move |finding| finding.stage == stage)
    }

    /// Enters a stage's verdict on `commit`. Its open findings that the verdict does not repeat are
    /// closed, and their ids returned.
    pub(crate) fn enter(
        &mut self,
        stage: &str,
        commit: &CommitId,
        verdict: Vec<Raised>,
        second_look: bool,
    ) -> Vec<FindingId> {
        let earlier = self.0.len();
        let repeated = self.raise(stage, commit, verdict, second_look);
        self.0[..earlier]
            .iter_mut()
            .filter(|old| old.stage == stage && old.is_open() && !repeated.contains(&old.id))
            .map(|gone| {
                gone.closed = Some(Closure { by: stage.to_owned(), commit: commit.clone() });
                gone.id
            })
            .collect()
    }

    /// Enters what a stage found and closes nothing. Returns the earlier findings that it repeats.
    pub(crate) fn raise(
        &mut self,
        stage: &str,
        commit: &CommitId,
        found: Vec<Raised>,
        second_look: bool,
    ) -> Vec<FindingId> {
        let earlier = self.0.len();
        let mut repeated = Vec::new();
        for raised in found {
            match Self::repeated_by(&mut self.0[..earlier], stage, &raised) {
                Some(finding) => {
                    finding.closed = None;
                    finding.severity = finding.severity.max(raised.severity);
                    finding.evidence = raised.evidence.or(finding.evidence.take());
                    finding.fix = raised.fix.or(finding.fix.take());
                    repeated.push(finding.id);
                }
                None => self.0.push(Finding {
                    id: FindingId(self.0.len() + 1),
                    stage: stage.to_owned(),
                    severity: raised.severity,
                    summary: raised.summary,
                    evidence: raised.evidence,
                    fix: raised.fix,
                    commit: commit.clone(),
                    late: second_look,
                    objections: Vec::new(),
                    closed: None,
                }),
            }
        }
        repeated
    }

    pub(crate) fn object(&mut self, objection: Objection) {
        if let Some(finding) = self.0.iter_mut().find(|finding| finding.id == objection.finding) {
            finding.objections.push(objection.reason);
        }
    }

    /// The stage's own finding that `raised` cites or, failing that, has the words of.
    fn repeated_by<'a>(
        findings: &'a mut [Finding],
        stage: &str,
        raised: &Raised,
    ) -> Option<&'a mut Finding> {
        fn letters(summary: &str) -> impl Iterator<Item = char> {
            summary.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
        }

        let own = || findings.iter().enumerate().filter(|(_, finding)| finding.stage == stage);
        let (index, _) =
            own().find(|(_, finding)| Some(finding.id) == raised.cites).or_else(|| {
                own().find(|(_, old)| letters(&old.summary).eq(letters(&raised.summary)))
            })?;
        findings.get_mut(index)
    }
}

#[cfg(test)]
mod tests;
