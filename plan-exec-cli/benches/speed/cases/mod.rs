//! What is measured.

mod commands;
mod footprint;
mod overhead;
mod recovery;
mod waiting;

use crate::Result;
use crate::options::Options;
use crate::table::Row;

type Case = fn(&Options) -> Result<Vec<Row>>;

const CASES: [(&str, Case); 9] = [
    ("waiting", waiting::slow_agents),
    ("overhead", overhead::each_task),
    ("long-plan", overhead::long_plan),
    ("large-repository", overhead::large_repository),
    ("memory", footprint::memory),
    ("commands", commands::short_commands),
    ("idle", footprint::idle),
    ("resume", recovery::resume),
    ("library", overhead::library),
];

/// The case with this name, or all of them.
pub(crate) fn select(only: Option<&str>) -> Result<Vec<(&'static str, Case)>> {
    let wanted = |(name, _): &(&str, Case)| only.is_none_or(|only| only == *name);
    let cases: Vec<_> = CASES.into_iter().filter(wanted).collect();
    if cases.is_empty() {
        return Err(format!("--only takes one of {}", CASES.map(|it| it.0).join(", ")).into());
    }
    Ok(cases)
}
