//! The few lines at the foot of a terminal that show a run as it is now.

use std::time::Duration;

use anstyle::Style;
use plan_exec_core::Timestamp;
use plan_exec_core::report::{OperationReport, Report, TaskReport};
use plan_exec_core::run::{Purpose, ReviewState, TaskState};
use plan_exec_core::text;

use super::short;
use crate::console::{COMMAND, DOUBTFUL, FAINT, GOOD, PLAIN, STRONG, Text};

const BAR_CELLS: usize = 16;
const UPCOMING_TASKS: usize = 2;

/// One [`Text`] for each line, the most telling first, so that a short window can drop the last.
pub(crate) fn board(report: &Report) -> Vec<Text> {
    let mut lines = vec![headline(report)];
    lines.extend(report.wait.iter().map(|wait| {
        let cause = if wait.usage_limit { "a usage limit" } else { "a provider fault" };
        let left = clock(report.checked_at, wait.until);
        row(DOUBTFUL, '…', format!("Waiting out {cause}, {left} to go"), &short(&wait.reason))
    }));
    let tasks = |state| report.tasks.iter().filter(move |task| task.state == state);
    let at_work_in = |worktree| {
        let there = report.operations.iter().filter(move |it| Some(&it.worktree) == worktree);
        there.map(|it| operation(it, report.checked_at))
    };
    for task in tasks(TaskState::InProgress) {
        let attempt = (task.attempts > 0).then(|| format!("attempt {}", task.attempts + 1));
        lines.push(row(COMMAND, '▸', title(task), &attempt.unwrap_or_default()));
        lines.extend(at_work_in(task.worktree.as_ref()));
    }
    lines.extend(at_work_in(Some(&report.worktree)));
    lines.extend(
        tasks(TaskState::Pending).take(UPCOMING_TASKS).map(|it| row(FAINT, '·', title(it), "")),
    );
    lines.extend((!report.reviews.is_empty()).then(|| reviews(report)));
    lines
}

fn headline(report: &Report) -> Text {
    let mut line = Text::default();
    let done = report.tasks.iter().filter(|task| task.state == TaskState::Done).count();
    if let Some(filled) = (done * BAR_CELLS).checked_div(report.tasks.len()) {
        line.push(GOOD, "━".repeat(filled)).push(FAINT, "─".repeat(BAR_CELLS - filled));
        line.push(STRONG, format!(" {done}/{}", report.tasks.len())).push(PLAIN, "  ");
    }
    line.push(PLAIN, &report.stage)
        .push(FAINT, format!("  {}", clock(report.created_at, report.checked_at)));
    let spending = report.spending;
    if spending.launches > spending.unpriced {
        let more = if spending.unpriced > 0 { " or more" } else { "" };
        line.push(FAINT, format!("  {}{more}", spending.priced));
    }
    line
}

fn operation(operation: &OperationReport, now: Timestamp) -> Text {
    let who = match &operation.purpose {
        purpose @ Purpose::Agent { agent, .. } => format!("{purpose} ({agent})"),
        purpose => purpose.to_string(),
    };
    let doing = operation.activity.as_ref().and_then(|activity| activity.doing.as_deref());
    let aside =
        format!("{}  {}", clock(operation.launched_at, now), short(doing.unwrap_or_default()));
    row(PLAIN, ' ', format!("└ {}", who.trim_start_matches("the ")), aside.trim_end())
}

fn reviews(report: &Report) -> Text {
    let mut line = Text::default();
    line.push(FAINT, "  reviews");
    for review in &report.reviews {
        let is_reading = report.operations.iter().any(
            |operation| matches!(&operation.purpose, Purpose::Agent { stage, .. } if *stage == review.stage),
        );
        let (style, mark) = match review.state {
            ReviewState::Passed => (GOOD, '✓'),
            ReviewState::Due if is_reading => (COMMAND, '▸'),
            ReviewState::Due => (FAINT, '·'),
            ReviewState::NeedsFix | ReviewState::Unresolved | ReviewState::Waived => {
                (DOUBTFUL, '!')
            }
        };
        line.push(style, format!("  {mark} ")).push(PLAIN, &review.stage);
    }
    line
}

fn row(style: Style, mark: char, words: String, aside: &str) -> Text {
    let mut line = Text::default();
    line.push(style, format!("{mark} ")).push(if style == FAINT { FAINT } else { PLAIN }, words);
    if !aside.is_empty() {
        line.push(FAINT, format!("  {aside}"));
    }
    line
}

fn title(task: &TaskReport) -> String {
    let wave = task.wave.map_or_default(|wave| format!("Wave {wave}, "));
    format!("{wave}Task {}: {}", task.number, short(&task.title))
}

/// Whole seconds, since tenths would only flicker.
fn clock(from: Timestamp, to: Timestamp) -> String {
    match u64::try_from(to.duration_since(from).as_secs()).unwrap_or(0) {
        seconds @ 0..10 => format!("{seconds}s"),
        seconds => text::duration(Duration::from_secs(seconds)),
    }
}
