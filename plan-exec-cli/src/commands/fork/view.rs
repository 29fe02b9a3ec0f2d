//! Forks as people see them.

use jiff::tz::TimeZone;
use plan_exec_core::fork::{Kind, Message, State, Status};

use crate::console::{BAD, DOUBTFUL, FAINT, GOOD, PLAIN, STRONG, Text};
use crate::view::{field, next};

pub(super) fn list(forks: &[Status]) -> Text {
    let mut text =
        if forks.is_empty() { Text::of("This owner has no forks.") } else { Text::default() };
    for fork in forks {
        text.append(headline(fork));
    }
    text
}

pub(super) fn detail(fork: &Status) -> Text {
    let mut text = headline(fork);
    field(&mut text, "Effort", [fork.effort]);
    field(&mut text, "Access", [if fork.write { "may change files" } else { "read-only" }]);
    field(&mut text, "Cost", fork.cost);
    field(&mut text, "Warnings", &fork.warnings);
    let steps = fork.activity.iter().flatten().map(|step| {
        format!("{}  {}", TimeZone::system().to_datetime(step.at).strftime("%T"), step.action)
    });
    field(&mut text, "Activity", steps);
    for report in &fork.progress {
        field(&mut text, "Progress", [report]);
    }
    field(&mut text, "Report", &fork.report);
    field(&mut text, "Notice", &fork.notice);
    text
}

/// A final report alone, so that it can go into a file or a pipe.
pub(super) fn result(fork: &Status) -> Text {
    fork.report.as_ref().map_or_else(|| detail(fork), Text::of)
}

pub(super) fn inbox(messages: &[Message]) -> Text {
    let Some(last) = messages.last() else { return Text::of("There are no new messages.") };
    let mut text = Text::default();
    for each in messages {
        text.append(message(each));
    }
    next(&mut text, "Once read", format_args!("plan-exec fork ack {}", last.cursor));
    text
}

pub(super) fn message(message: &Message) -> Text {
    let (style, label) = match message.kind {
        Kind::Progress => (PLAIN, "progress"),
        Kind::Final => (GOOD, "final report"),
        Kind::Notice => (BAD, "notice"),
    };
    let mut text = Text::default();
    text.push(FAINT, format!("{}  ", message.cursor)).push(STRONG, &message.fork);
    if let Some(description) = &message.description {
        text.push(PLAIN, format!(" · {description}"));
    }
    text.push(PLAIN, ": ").line(style, label);
    // Set in, an agent's words cannot pass for another message.
    for line in message.text.lines() {
        text.line(PLAIN, format!("    {line}").trim_end());
    }
    text
}

fn headline(fork: &Status) -> Text {
    let style = match fork.state {
        State::Starting | State::Working => PLAIN,
        State::Completed => GOOD,
        State::Failed => BAD,
        State::Cancelled => DOUBTFUL,
    };
    let mut text = Text::default();
    text.push(STRONG, &fork.id).push(PLAIN, format!(" · {}: ", fork.description));
    text.line(style, fork.state);
    text
}
