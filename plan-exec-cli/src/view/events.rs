//! A run's story, line by line.

use camino::Utf8Path;
use jiff::tz::TimeZone;
use plan_exec_core::run::{Event, EventKind};

use super::hanging;
use crate::console::{DOUBTFUL, FAINT, GOOD, PLAIN, STRONG, Text};

/// An event as it happens.
pub(crate) fn event(event: &Event) -> Text {
    stamped(event, "%H:%M:%S", None)
}

/// An event in the history, which may span days, with the file that holds an operation's output.
pub(crate) fn logged(event: &Event, output: Option<&Utf8Path>) -> Text {
    stamped(event, "%Y-%m-%d %H:%M:%S", output)
}

fn stamped(event: &Event, time_format: &str, output: Option<&Utf8Path>) -> Text {
    let style = match event.kind {
        EventKind::TaskStarted { .. } => STRONG,
        EventKind::TaskAccepted { .. } | EventKind::FixAccepted { .. } => GOOD,
        EventKind::Rejected { .. }
        | EventKind::FailingAtStart { .. }
        | EventKind::Flaky { .. }
        | EventKind::Waiting(_)
        | EventKind::Warning { .. }
        | EventKind::Halted { .. } => DOUBTFUL,
        _ => PLAIN,
    };
    let stamp = format!("{} ", TimeZone::system().to_datetime(event.at).strftime(time_format));
    let indent = stamp.len() + 2;
    let words = match event.kind {
        EventKind::Started { .. } | EventKind::Resumed => format!("[{}] {}", event.run, event.kind),
        _ => event.kind.to_string(),
    };
    let words = hanging(words, indent);
    let (first, rest) = words.split_at(words.find('\n').unwrap_or(words.len()));
    let mut text = Text::default();
    text.push(FAINT, stamp).push(style, first).line(PLAIN, rest);
    if let Some(output) = output {
        text.line(FAINT, format!("{:indent$}{output}", ""));
    }
    text
}
