//! Reads a verdict out of a reviewer's reply. It fails closed: a reply is clean only if it says so
//! and holds nothing that even looks like a finding.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::FindingId;
use crate::text;

const MAX_FIELD_BYTES: usize = 1500;
const MAX_FINDINGS: usize = 200;

/// How much a finding matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Severity {
    /// Worth mending, but no reason to hold the branch.
    Minor,
    /// Wrong or missing behaviour.
    Major,
    /// Data loss, a security hole, or a broken main path.
    Critical,
}

impl Severity {
    fn as_str(self) -> &'static str {
        match self {
            Self::Minor => "MINOR",
            Self::Major => "MAJOR",
            Self::Critical => "CRITICAL",
        }
    }

    fn read(word: &str) -> Option<Self> {
        let word = word.trim_matches(|c: char| !c.is_alphanumeric());
        [Self::Minor, Self::Major, Self::Critical]
            .into_iter()
            .find(|severity| word.eq_ignore_ascii_case(severity.as_str()))
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A finding as a reviewer wrote it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Raised {
    /// The earlier finding that it says it repeats.
    pub cites: Option<FindingId>,
    /// How much it matters.
    pub severity: Severity,
    /// What is wrong, in a line.
    pub summary: String,
    /// Where that can be seen.
    pub evidence: Option<String>,
    /// What would cure it.
    pub fix: Option<String>,
}

/// Why a reply is not a verdict.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    /// It has neither form.
    #[error("its reply has neither a finding nor the line that says there is none")]
    NoVerdict,
    /// A line begins like a finding and is not one. Dropping it could hide a real one.
    #[error("this line is not in the form of a finding: {0}")]
    Malformed(String),
    /// It has more findings than any fixer could be given.
    #[error("its reply has more than {MAX_FINDINGS} findings")]
    TooMany,
}

/// The findings in a reviewer's reply. None means that it said `NO_FINDINGS`.
///
/// Bold, bullets, letter case, code fences and surrounding prose are read through.
pub fn read_verdict(reply: &str) -> Result<Vec<Raised>, Unreadable> {
    let mut findings: Vec<Raised> = Vec::new();
    let mut says_clean = false;
    for line in text::printable(reply).lines() {
        let line = undecorated(line);
        let last = findings.last_mut();
        if let Some(value) = labelled(line, "evidence") {
            last.map(|finding| finding.evidence.get_or_insert_with(|| field(value)));
        } else if let Some(value) = labelled(line, "fix") {
            last.map(|finding| finding.fix.get_or_insert_with(|| field(value)));
        } else if let Some(finding) = finding_in(line)? {
            findings.push(finding);
        } else {
            says_clean |= is_clean_token(line);
        }
        if findings.len() > MAX_FINDINGS {
            return Err(Unreadable::TooMany);
        }
    }
    if findings.is_empty() && !says_clean { Err(Unreadable::NoVerdict) } else { Ok(findings) }
}

/// A fixer's reason for leaving a finding as it is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Objection {
    /// The finding.
    pub finding: FindingId,
    /// The reason.
    pub reason: String,
}

/// The lines of a fixer's reply that read `OBJECTION: F3 | reason`.
pub fn read_objections(reply: &str) -> Vec<Objection> {
    let read = |line| {
        let (id, reason) = labelled(undecorated(line), "objection")?.split_once('|')?;
        Some(Objection { finding: FindingId::read(id)?, reason: field(reason) })
    };
    reply.lines().filter_map(read).take(MAX_FINDINGS).collect()
}

/// `line` from its first letter on, which drops bullets, numbers, quote marks, emphasis and emoji.
fn undecorated(line: &str) -> &str {
    line.trim_start_matches(|c: char| !c.is_alphabetic())
}

fn is_emphasis(c: char) -> bool {
    matches!(c, '*' | '_' | '`') || c.is_whitespace()
}

/// What follows `label:` at the start of `line`.
fn labelled<'a>(line: &'a str, label: &str) -> Option<&'a str> {
    let (word, rest) = line.split_at_checked(label.len())?;
    let value = rest.trim_start_matches(is_emphasis).strip_prefix([':', '：'])?;
    word.eq_ignore_ascii_case(label).then_some(value)
}

fn field(value: &str) -> String {
    text::one_line(value.trim_matches(|c: char| c == '*' || c.is_whitespace()), MAX_FIELD_BYTES)
}

/// Whether the token is a whole sentence of `line`. Within a sentence it may be denied or quoted.
fn is_clean_token(line: &str) -> bool {
    let line = ["verdict", "result"].iter().find_map(|label| labelled(line, label)).unwrap_or(line);
    line.split(". ").any(|sentence| {
        let token = sentence.trim_matches(|c: char| !c.is_alphanumeric() && c != '?');
        token.replace('\\', "").eq_ignore_ascii_case("NO_FINDINGS")
    })
}

/// The finding that `line` announces, wherever in the line it starts.
fn finding_in(line: &str) -> Result<Option<Raised>, Unreadable> {
    const WORD: &str = "finding";
    let lower = line.to_ascii_lowercase();
    for (at, _) in lower.match_indices(WORD) {
        let rest = &line[at + WORD.len()..];
        let rest = rest.trim_start_matches(|c: char| is_emphasis(c) || c.is_numeric() || c == '#');
        if let Some(finding) = header(rest) {
            return Ok(Some(finding));
        }
        let shouted = line[at..].starts_with("FINDING");
        let has_colon = rest.starts_with([':', '：']) && (at == 0 || shouted);
        let mut words = rest.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
        let has_severity = words.next().and_then(Severity::read).is_some() && (at == 0 || shouted);
        if has_colon || has_severity {
            return Err(Unreadable::Malformed(text::one_line(line, 200)));
        }
    }
    Ok(None)
}

/// Reads `: MAJOR | [F3] summary`.
fn header(rest: &str) -> Option<Raised> {
    let (severity, summary) = rest.split_once(['|', '｜'])?;
    let severity = Severity::read(severity)?;
    let summary = summary.trim_start_matches(|c: char| c == '*' || c.is_whitespace());
    let cited = summary
        .strip_prefix('[')
        .and_then(|summary| summary.split_once(']'))
        .and_then(|(id, summary)| Some((FindingId::read(id)?, summary)));
    let (cites, summary) = cited.map_or((None, summary), |(id, summary)| (Some(id), summary));
    let summary = field(summary);
    (cites.is_some() || !summary.is_empty()).then_some(Raised {
        cites,
        severity,
        summary,
        evidence: None,
        fix: None,
    })
}

#[cfg(test)]
mod tests;
