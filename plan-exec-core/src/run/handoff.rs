//! The text of `HANDOFF.md`, which a pause with a note leaves.

use camino::Utf8PathBuf;

use super::{Run, TaskState};

impl Run {
    /// Where the run stands and what the user said on leaving it, as a file in the worktree.
    pub(super) fn handoff(&self, note: &str) -> (Utf8PathBuf, String) {
        const LISTED: usize = 50;
        let list = |done: bool| {
            let tasks =
                self.book.all_tasks().filter(|(_, it)| (it.state == TaskState::Done) == done);
            let mut lines: Vec<_> = tasks
                .map(|(wave, task)| {
                    let wave = wave.map_or_default(|wave| format!("Wave {wave}, "));
                    format!("- {wave}Task {}: {}", task.number, task.title)
                })
                .collect();
            if let Some(more @ 1..) = lines.len().checked_sub(LISTED) {
                lines.splice(LISTED.., [format!("- and {more} more")]);
            }
            if lines.is_empty() { "Nothing.".to_owned() } else { lines.join("\n") }
        };
        let text = format!(
            "# Handoff of run {}\n\n## Completed Work\n\n{}\n\n## Remaining Work\n\n{}\n\n\
             ## Resume Instructions\n\n{note}\n",
            self.id(),
            list(true),
            list(false),
        );
        let directory = self.book.set.as_ref().map_or_default(|set| set.directory.clone());
        (directory.join("HANDOFF.md"), text)
    }
}
