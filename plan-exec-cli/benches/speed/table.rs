//! The Markdown table of results.

use std::time::Duration;

use crate::trial::Runner;

pub(crate) struct Row {
    work: String,
    target: &'static str,
    cells: Vec<(Runner, String)>,
}

impl Row {
    pub(crate) fn new(work: impl Into<String>, target: &'static str) -> Self {
        Self { work: work.into(), target, cells: Vec::new() }
    }

    pub(crate) fn set(&mut self, column: Runner, figure: String) {
        self.cells.push((column, figure));
    }

    pub(crate) fn with(mut self, column: Runner, figure: String) -> Self {
        self.set(column, figure);
        self
    }

    pub(crate) fn print(&self, peers: &[Runner]) {
        print!("| {} |", self.work);
        for column in [Runner::Ours, Runner::Loop].iter().chain(peers) {
            let cell = self.cells.iter().find(|(runner, _)| runner == column);
            print!(" {} |", cell.map_or("", |(_, figure)| figure));
        }
        println!(" {} |", self.target);
    }
}

pub(crate) fn print_head(peers: &[Runner]) {
    let names: String = peers.iter().map(|peer| format!(" {} |", peer.name())).collect();
    println!("| Work | plan-exec | Bare loop or critical path |{names} Target |");
    println!("|{}", "---|".repeat(peers.len() + 4));
}

pub(crate) fn duration(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ 1.0.. => format!("{seconds:.2} s"),
        seconds => format!("{:.1} ms", seconds * 1e3),
    }
}

/// A time, and by how much it exceeds the baseline.
pub(crate) fn beside(time: Duration, baseline: Duration) -> String {
    let sign = if time < baseline { '-' } else { '+' };
    format!("{} ({sign}{})", duration(time), duration(time.abs_diff(baseline)))
}
