//! From a run's events to its operations, each with its start, its end and what came of it.

use std::time::Duration;

use plan_exec_core::Timestamp;
use plan_exec_core::id::OperationId;
use plan_exec_core::operation::{Ending, Usage, Usd};
use plan_exec_core::plan::TaskNumber;
use plan_exec_core::report::Report;
use plan_exec_core::run::{Event, EventKind, Purpose};
use serde::Serialize;

/// One operation.
#[derive(Debug, Serialize)]
pub(super) struct Span {
    id: OperationId,
    pub(super) purpose: Purpose,
    pub(super) task: Option<u32>,
    pub(super) wave: Option<u32>,
    started_at: Timestamp,
    /// When it began, on a clock that stands still while nothing runs.
    busy_offset: f64,
    /// `None` if nobody saw its end.
    pub(super) seconds: Option<f64>,
    pub(super) state: Standing,
    /// How it ended, in words.
    ending: Option<String>,
    /// Whether it is an agent that ran, and so has a cost, known or not.
    pub(super) is_charged: bool,
    pub(super) cost: Option<Usd>,
    pub(super) input_tokens: u64,
    pub(super) output_tokens: u64,
    /// Why the change was sent back after it.
    pub(super) rejection: Option<String>,
    /// What else followed it, such as a wait or a pause.
    notes: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Standing {
    Passed,
    Failed,
    /// It was stopped, lost or never started, which says nothing about the work.
    Interrupted,
    Running,
    Unknown,
}

/// Every operation in `events`, in the order of their launches.
pub(super) fn of(events: &[Event], report: &Report) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    // An event is about the operation that last began or ended.
    let mut latest = 0;
    for Event { at, kind, .. } in events {
        match kind {
            EventKind::Launched { operation, purpose, task, wave } => {
                let (task, wave) = (task.map(TaskNumber::get), *wave);
                latest = spans.len();
                spans.push(Span { task, wave, ..Span::begun(operation, purpose, *at) });
            }
            EventKind::Ended { operation, purpose, ending, took, usage } => {
                // What an earlier run left behind has no launch in this history.
                latest =
                    spans.iter().rposition(|span| span.id == *operation).unwrap_or_else(|| {
                        let start = at.checked_sub(*took).unwrap_or(*at);
                        spans.push(Span::begun(operation, purpose, start));
                        spans.len() - 1
                    });
                spans[latest].end(ending, *took, usage.unwrap_or_default());
            }
            EventKind::Rejected { task, reason } => {
                let task = task.map(TaskNumber::get);
                if let Some(span) = spans.iter_mut().rfind(|span| span.task == task) {
                    span.rejection = Some(reason.clone());
                }
            }
            EventKind::Flaky { .. }
            | EventKind::Waiting(_)
            | EventKind::FellBack { .. }
            | EventKind::TaskHeld { .. }
            | EventKind::Halted { .. }
            | EventKind::Resumed
            | EventKind::Waived { .. } => {
                if let Some(span) = spans.get_mut(latest) {
                    span.notes.push(kind.to_string());
                }
            }
            _ => {}
        }
    }
    for running in report.operations.iter().filter(|operation| operation.running) {
        if let Some(span) = spans.iter_mut().rfind(|it| it.id == running.id && it.ending.is_none())
        {
            span.state = Standing::Running;
            span.seconds = Some(seconds_between(span.started_at, report.checked_at));
        }
    }
    spans
}

/// Puts `spans` on a clock that skips every idle stretch, so that a night's pause does not shrink
/// the work to slivers. Returns that clock's last reading.
pub(super) fn lay_out(spans: &mut [Span]) -> f64 {
    spans.sort_by_key(|span| span.started_at);
    let Some(origin) = spans.first().map(|span| span.started_at) else { return 0.0 };
    let (mut busy_until, mut idle) = (0.0_f64, 0.0);
    for span in spans {
        let start = seconds_between(origin, span.started_at);
        idle += (start - busy_until).max(0.0);
        span.busy_offset = start - idle;
        busy_until = busy_until.max(start + span.seconds.unwrap_or_default());
    }
    busy_until - idle
}

/// The clock may have been set back in between.
pub(super) fn seconds_between(start: Timestamp, end: Timestamp) -> f64 {
    end.duration_since(start).as_secs_f64().max(0.0)
}

impl Span {
    fn begun(id: &OperationId, purpose: &Purpose, started_at: Timestamp) -> Self {
        Self {
            id: id.clone(),
            purpose: purpose.clone(),
            task: None,
            wave: None,
            started_at,
            busy_offset: 0.0,
            seconds: None,
            state: Standing::Unknown,
            ending: None,
            is_charged: matches!(purpose, Purpose::Agent { .. }),
            cost: None,
            input_tokens: 0,
            output_tokens: 0,
            rejection: None,
            notes: Vec::new(),
        }
    }

    fn end(&mut self, ending: &Ending, took: Duration, usage: Usage) {
        self.seconds = Some(took.as_secs_f64());
        self.ending = Some(ending.to_string());
        self.state = match ending {
            Ending::Exited(0) => Standing::Passed,
            Ending::Stopped | Ending::Lost | Ending::NeverStarted => Standing::Interrupted,
            _ => Standing::Failed,
        };
        self.is_charged &= !matches!(ending, Ending::NeverStarted | Ending::Refused(_));
        Usage {
            cost: self.cost,
            input_tokens: self.input_tokens,
            output_tokens: self.output_tokens,
        } = usage;
    }
}
