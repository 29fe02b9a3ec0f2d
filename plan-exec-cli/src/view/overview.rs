//! Every run at once, grouped by what it needs.

use plan_exec_core::engine::UnreadableRun;
use plan_exec_core::id::RunId;
use plan_exec_core::liveness::Group;
use plan_exec_core::report::Report;
use plan_exec_core::text::{count, one_line};
use serde::Serialize;

use super::run::{elapsed, heading};
use super::{facts, hanging};
use crate::console::{BAD, COMMAND, DOUBTFUL, FAINT, PLAIN, STRONG, Text};

const MAX_SENTENCE_BYTES: usize = 400;

/// What `status` has to say.
#[derive(Debug, Serialize)]
pub(crate) struct Overview {
    pub(crate) runs: Vec<Report>,
    pub(crate) unreadable: Vec<Unreadable>,
    /// How many runs are left out as old news.
    pub(crate) hidden: usize,
    /// What would keep a new run from starting here, each with its cure.
    pub(crate) problems: Vec<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Unreadable {
    id: RunId,
    error: String,
}

impl From<&UnreadableRun> for Unreadable {
    fn from(run: &UnreadableRun) -> Self {
        Self { id: run.id.clone(), error: run.to_string() }
    }
}

impl Overview {
    pub(crate) fn render(&self) -> Text {
        let mut text = Text::default();
        let mut runs: Vec<_> = self.runs.iter().collect();
        runs.sort_by_key(|run| run.verdict.group);
        for group in runs.chunk_by(|a, b| a.verdict.group == b.verdict.group) {
            text.gap().line(STRONG, title(group[0].verdict.group));
            group.iter().for_each(|run| row(&mut text, run));
        }
        if !self.unreadable.is_empty() {
            text.gap().line(BAD, "Unreadable");
        }
        for Unreadable { error, .. } in &self.unreadable {
            text.line(PLAIN, format!("  {}", hanging(error, 4)));
        }
        if self.hidden > 0 {
            let hidden = count(self.hidden, "run");
            text.gap().line(PLAIN, format!("Hidden: {hidden} that ended more than a day ago."));
            text.line(
                PLAIN,
                "`plan-exec status --all` shows them; `plan-exec cleanup --help` says how to remove them.",
            );
        } else if self.runs.is_empty() && self.unreadable.is_empty() {
            text.line(PLAIN, "No runs. Start one with `plan-exec run PLAN`.");
        }
        for problem in &self.problems {
            text.gap().push(DOUBTFUL, "Before a new run: ").line(PLAIN, problem);
        }
        text
    }
}

fn title(group: Group) -> &'static str {
    match group {
        Group::Abandoned => "Abandoned",
        Group::Ambiguous => "Ambiguous",
        Group::Live => "Live",
        Group::Waiting => "Waiting for you",
        Group::Finished => "Finished",
    }
}

fn row(text: &mut Text, run: &Report) {
    text.push(PLAIN, "  ").append(heading(run));
    let moved = format!("{} ago", elapsed(run.updated_at, run.checked_at));
    let stage = run.verdict.next.as_ref().map(|_| run.stage.clone());
    let facts = [Some(run.source.to_string()), facts::progress(run), stage, Some(moved)];
    let facts: Vec<_> = facts.into_iter().flatten().collect();
    text.line(FAINT, format!("    {}", hanging(facts.join(" · "), 4)));
    if let Some(next) = &run.verdict.next {
        text.line(PLAIN, format!("    {}", one_line(&run.verdict.summary, MAX_SENTENCE_BYTES)));
        text.push(PLAIN, "    Next: ").line(COMMAND, next);
    }
}
