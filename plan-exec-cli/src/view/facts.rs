//! The fields that the closing summary and the detail view share. An empty one is left out.

use plan_exec_core::operation::Usd;
use plan_exec_core::report::{CheckReport, Report};
use plan_exec_core::run::{
    CheckStanding, DiffStat, ReviewState, SetState, TaskState, Unresolved, UnresolvedKind,
};
use plan_exec_core::text::{count, some_of, tail};

use super::run::{elapsed, number};
use super::{capped, field, hanging, short};
use crate::console::Text;

const MAX_OUTPUT_BYTES: usize = 600;

/// What was done, and how it was verified.
pub(super) fn work(text: &mut Text, run: &Report) {
    let attempts = match run.tasks.iter().map(|task| task.attempts as usize).sum() {
        0 => String::new(),
        attempts => format!(", {}", count(attempts, "attempt")),
    };
    field(text, "Set", run.set_state.map(set_state));
    field(text, "Tasks", done(run).map(|done| format!("{done} done{attempts}")));
    let sent_back = run.tasks.iter().filter(|task| !task.qa_failures.is_empty()).map(|task| {
        let loops = task.qa_failures.len() + usize::from(task.state == TaskState::Done);
        let reasons: String =
            task.qa_failures.iter().map(|it| format!("\n  {}", short(it))).collect();
        format!("task {} took {}{reasons}", number(task), count(loops, "loop"))
    });
    field(text, "QA", sent_back);
    if run.checks.is_empty() && !run.report_only {
        field(text, "Checks", ["none, so the work is unchecked"]);
    }
    field(text, "Checks", run.checks.iter().map(check));
    field(text, "Reviews", reviews(run));
    field(text, "Findings", findings(run));
}

/// What is left for the user to do or to know.
pub(super) fn leftovers(text: &mut Text, run: &Report) {
    for (label, kind) in [
        ("Open", UnresolvedKind::Review),
        ("Manual", UnresolvedKind::ManualStep),
        ("Failing", UnresolvedKind::Check),
        ("Stranded", UnresolvedKind::Nested),
    ] {
        let of_kind = run.unresolved_findings.iter().filter(|it| it.kind == kind);
        field(text, label, of_kind.map(|it| unresolved(run, it)));
    }
    let waivers = run.skipped_stages.iter();
    field(text, "Waived", waivers.map(|it| format!("{}: {}", it.stage, it.reason)));
    field(text, "Outside", capped(run.outside.iter().map(|it| format!("[ ] {}", short(it)))));
    field(text, "Left out", (!run.left_out.is_empty()).then(|| some_of(&run.left_out)));
    field(text, "Kept", run.kept.iter().map(|kept| format!("{}: {}", kept.name, kept.what)));
    field(text, "Warnings", capped(run.warnings.iter().map(|it| hanging(it, 2))));
    field(text, "Degraded", run.degraded.iter().map(|(name, why)| format!("{name}: {why}")));
}

/// How much it all came to, and where it is.
pub(super) fn totals(text: &mut Text, run: &Report) {
    let diff = run.diff.map(|DiffStat { files, insertions, deletions }| {
        format!("{}, +{insertions} -{deletions}", count(files, "file"))
    });
    field(text, "Diff", diff);
    let rested_at = run.error.as_ref().map(|_| run.updated_at);
    let end = run.finished_at.or(rested_at).unwrap_or(run.checked_at);
    field(text, "Time", [elapsed(run.created_at, end)]);
    let cost = match (run.cost, run.spending.priced) {
        (Some(cost), _) => cost.to_string(),
        (None, priced) if priced == Usd::default() => "unknown".to_owned(),
        (None, priced) => format!("unknown, and at least {priced}"),
    };
    field(text, "Cost", (run.spending.launches > 0).then_some(cost));
    if !run.report_only {
        field(text, "Branch", [&run.branch]);
        field(text, "Worktree", [&run.worktree]);
    }
}

/// `2 of 5 tasks`, unless the run has no plan.
pub(super) fn progress(run: &Report) -> Option<String> {
    let set = run.set_state.map_or_default(|state| format!(", {}", set_state(state)));
    done(run).map(|done| format!("{done} tasks{set}"))
}

fn done(run: &Report) -> Option<String> {
    let done = run.tasks.iter().filter(|task| task.state == TaskState::Done).count();
    (!run.tasks.is_empty()).then(|| format!("{done} of {}", run.tasks.len()))
}

fn set_state(state: SetState) -> &'static str {
    match state {
        SetState::Planned => "planned",
        SetState::Executed => "executed",
        SetState::Complete => "complete",
        SetState::Merged => "merged",
    }
}

fn check(check: &CheckReport) -> String {
    let standing = match check.state {
        CheckStanding::NotRun => "not run",
        CheckStanding::Passing => "passing",
        CheckStanding::Failing => "failing",
    };
    let flaky = if check.flaky { ", flaky" } else { "" };
    format!("{standing}{flaky}: {}", short(&check.command.trim().replace('\n', "; ")))
}

fn reviews(run: &Report) -> Vec<String> {
    if run.reviews.is_empty() {
        return vec!["none ran".to_owned()];
    }
    let states = [
        (ReviewState::Passed, "passed"),
        (ReviewState::Unresolved, "unresolved"),
        (ReviewState::NeedsFix, "awaiting a fix"),
        (ReviewState::Waived, "waived"),
        (ReviewState::Due, if run.status.is_final() { "not finished" } else { "to come" }),
    ];
    let line = |(state, words)| {
        let stages = run.reviews.iter().filter(|review| review.state == state);
        let stages: Vec<_> = stages.map(|review| review.stage.as_str()).collect();
        (!stages.is_empty()).then(|| format!("{words}: {}", stages.join(", ")))
    };
    states.into_iter().filter_map(line).collect()
}

fn findings(run: &Report) -> Option<String> {
    let (raised, open) =
        (run.findings.len(), run.findings.iter().filter(|it| it.is_open()).count());
    (raised > 0).then(|| format!("{raised} raised, {} fixed, {open} open", raised - open))
}

fn unresolved(run: &Report, it: &Unresolved) -> String {
    let finding = run.findings.iter().find(|finding| finding.id.to_string() == it.id);
    let mut lines = vec![match finding {
        Some(finding) => format!("{} {} ({}): {}", it.id, it.severity, finding.stage, it.summary),
        None => format!("{} {}", it.id, it.summary),
    }];
    lines.extend(it.evidence.iter().map(|evidence| match it.kind {
        UnresolvedKind::Check => tail(evidence, MAX_OUTPUT_BYTES),
        _ => evidence.clone(),
    }));
    lines.extend(finding.and_then(|finding| finding.fix.as_ref()).map(|it| format!("Fix: {it}")));
    lines.extend(it.objections.last().map(|objection| format!("The fixer objects: {objection}")));
    hanging(lines.join("\n"), 3)
}
