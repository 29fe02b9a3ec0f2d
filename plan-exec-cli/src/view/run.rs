//! One run, at three lengths: in brief, as a closing summary, and in detail.

use anstyle::Style;
use camino::Utf8Path;
use plan_exec_core::Timestamp;
use plan_exec_core::report::{OperationReport, Report, TaskReport};
use plan_exec_core::run::{Status, TaskState};
use plan_exec_core::text::{count, duration};
use plan_exec_providers::projection::ProgressLog;

use super::{facts, field, hanging, next, quoted, short};
use crate::console::{BAD, DOUBTFUL, FAINT, GOOD, PLAIN, STRONG, Text};

/// A run among others: its id, its plan and its status.
pub(crate) fn label(run: &Report) -> String {
    format!("{} ({}, {})", run.id, subject(run), run.status)
}

/// Where a run stands, with the output or the difference behind that.
pub(crate) fn situation(run: &Report) -> Text {
    let mut text = heading(run);
    if run.status != Status::Completed {
        text.line(PLAIN, hanging(&run.verdict.summary, 2));
    }
    // The error begins with the sentence, of one line or more, that the verdict has just said.
    let (error, mut said) =
        (run.error.as_deref().unwrap_or_default(), run.verdict.summary.lines().skip(1));
    let is_said = |line: &&str| said.next().is_some_and(|said| said.starts_with(line));
    for line in error.lines().skip(1).skip_while(is_said) {
        text.push(FAINT, "  | ").line(PLAIN, line);
    }
    text
}

/// What a request came to.
pub(crate) fn brief(run: &Report) -> Text {
    let mut text = situation(run);
    if let Some(command) = &run.verdict.next {
        next(&mut text, "Next", command);
    }
    text
}

/// What a run came to, once it rests.
pub(crate) fn summary(run: &Report) -> Text {
    let mut text = situation(run);
    text.gap();
    facts::work(&mut text, run);
    facts::leftovers(&mut text, run);
    facts::totals(&mut text, run);
    ending(&mut text, run);
    text
}

/// All that there is to know.
pub(crate) fn detail(run: &Report) -> Text {
    let mut text = situation(run);
    text.gap();
    if !run.status.is_final() {
        field(&mut text, "Stage", [&run.stage]);
    }
    field(&mut text, "In flight", run.operations.iter().map(|it| operation(it, run.checked_at)));
    facts::work(&mut text, run);
    facts::leftovers(&mut text, run);
    facts::totals(&mut text, run);
    field(&mut text, "Source", [&run.source]);
    field(&mut text, "Plan", run.archived_plan.as_ref().or(run.plan.as_ref()));
    if !run.report_only {
        field(&mut text, "Progress", [ProgressLog::path(&run.worktree, run.plan.as_deref())]);
    }
    if !run.tasks.is_empty() {
        text.gap();
    }
    run.tasks.iter().for_each(|it| task(&mut text, it));
    ending(&mut text, run);
    text
}

pub(super) fn heading(run: &Report) -> Text {
    let mut text = Text::default();
    text.push(STRONG, &run.id).push(PLAIN, "  ").push(style_of(run.status), run.status);
    text.line(PLAIN, format!("  {}", subject(run)));
    text
}

/// The clock may have been set back in between.
pub(super) fn elapsed(start: Timestamp, end: Timestamp) -> String {
    duration(end.duration_since(start).try_into().unwrap_or_default())
}

/// `3`, or `2.3` in the second wave of a set.
pub(super) fn number(task: &TaskReport) -> String {
    task.wave.map_or_else(|| task.number.to_string(), |wave| format!("{wave}.{}", task.number))
}

fn subject(run: &Report) -> String {
    let plan = run.plan.as_deref().map(|plan| plan.strip_prefix(&run.worktree).unwrap_or(plan));
    short(plan.map_or("review", Utf8Path::as_str))
}

fn style_of(status: Status) -> Style {
    match status {
        Status::Completed => GOOD,
        Status::Failed => BAD,
        Status::Starting | Status::Running | Status::Cancelled => STRONG,
        _ => DOUBTFUL,
    }
}

fn operation(operation: &OperationReport, now: Timestamp) -> String {
    let OperationReport { purpose, launched_at, running, activity, .. } = operation;
    let seen = match activity {
        Some(activity) => {
            let doing = activity.doing.as_deref().unwrap_or("output");
            format!("; {} {} ago", short(doing), elapsed(activity.at, now))
        }
        None if *running => String::new(),
        None => "; not seen running".to_owned(),
    };
    format!("{purpose}, launched {} ago{seen}", elapsed(*launched_at, now))
}

fn task(text: &mut Text, task: &TaskReport) {
    let (style, mark) = match task.state {
        TaskState::Done => (GOOD, "[x]"),
        TaskState::InProgress => (DOUBTFUL, "[>]"),
        TaskState::Pending => (FAINT, "[ ]"),
    };
    let notes = [
        task.commit.as_ref().map(|commit| commit.short().to_owned()),
        (task.attempts > 1).then(|| count(task.attempts as usize, "attempt")),
        task.worktree.as_ref().map(ToString::to_string),
        task.cost.filter(|cost| *cost != Default::default()).map(|cost| cost.to_string()),
    ];
    text.push(PLAIN, "  ").push(style, mark);
    text.push(PLAIN, format!(" {}. {}", number(task), short(&task.title)));
    text.line(FAINT, notes.iter().flatten().map(|note| format!("  {note}")).collect::<String>());
}

/// The one thing to do now, if there is one.
fn ending(text: &mut Text, run: &Report) {
    let has_own_branch = run.worktree != run.source && !run.report_only;
    if let Some(command) = &run.verdict.next {
        next(text, "Next", command);
    } else if run.status.is_complete() && has_own_branch && !run.branch_is_merged {
        let (source, branch) = (quoted(run.source.as_str()), quoted(run.branch.as_str()));
        next(text, "To merge", format!("git -C {source} merge {branch}"));
    }
}
