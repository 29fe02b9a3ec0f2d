//! `plan-review-v1`. Unlike an agent's reply it is exact: no decoration, no prose, no other case.

use serde::Deserialize;

pub(super) const NAME: &str = "plan-review-v1";

/// The only part of Fusion's result that is ever read as a verdict.
#[derive(Deserialize)]
pub(super) struct CallerOutput {
    contract: String,
    output: String,
}

impl CallerOutput {
    /// The verdict, if it keeps the contract.
    pub(super) fn verdict(&self) -> Option<&str> {
        let output = self.output.trim();
        (self.contract == NAME && (output == "NO_FINDINGS" || is_findings(output)))
            .then_some(output)
    }
}

fn is_findings(output: &str) -> bool {
    let lines: Vec<&str> = output.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let (blocks, rest) = lines.as_chunks();
    let is_finding = |[header, evidence, fix]: &[&str; 3]| {
        is_header(header) && text_after("Evidence:", evidence) && text_after("Fix:", fix)
    };
    !blocks.is_empty() && rest.is_empty() && blocks.iter().all(is_finding)
}

fn is_header(line: &str) -> bool {
    let parts = line.strip_prefix("FINDING:").and_then(|rest| rest.split_once('|'));
    parts.is_some_and(|(severity, summary)| {
        matches!(severity.trim(), "CRITICAL" | "MAJOR" | "MINOR") && !summary.is_empty()
    })
}

fn text_after(label: &str, line: &str) -> bool {
    line.strip_prefix(label).is_some_and(|text| !text.is_empty())
}
