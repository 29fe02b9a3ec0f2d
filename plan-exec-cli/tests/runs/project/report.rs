use camino::Utf8PathBuf;
use serde::Deserialize;

/// A run as `status --json` shows it. It is written out again here, so that a renamed field fails.
#[derive(Debug, PartialEq, Deserialize)]
pub(crate) struct Report {
    pub id: String,
    pub status: String,
    pub set_state: Option<String>,
    pub group: String,
    pub situation: String,
    pub next_command: Option<String>,
    pub error: Option<String>,
    pub worktree: Utf8PathBuf,
    pub branch: String,
    pub base: String,
    pub tasks: Vec<Task>,
    pub checks: Vec<Check>,
    pub unresolved_findings: Vec<Unresolved>,
    pub skipped_stages: Vec<Waiver>,
    pub kept: Vec<Kept>,
}

#[derive(Debug, PartialEq, Deserialize)]
pub(crate) struct Task {
    pub wave: Option<u32>,
    pub number: u32,
    pub state: String,
    pub attempts: u32,
    pub commit: Option<String>,
}

#[derive(Debug, PartialEq, Deserialize)]
pub(crate) struct Check {
    pub command: String,
    pub state: String,
    #[serde(default)]
    pub flaky: bool,
}

#[derive(Debug, PartialEq, Deserialize)]
pub(crate) struct Unresolved {
    pub severity: String,
    pub summary: String,
    pub objections: Vec<String>,
}

#[derive(Debug, PartialEq, Deserialize)]
pub(crate) struct Waiver {
    pub stage: String,
    pub reason: String,
}

#[derive(Debug, PartialEq, Deserialize)]
pub(crate) struct Kept {
    #[serde(rename = "ref")]
    pub name: String,
}

impl Task {
    /// Its worker's name among the launches.
    pub(crate) fn worker(&self) -> String {
        let wave = self.wave.map_or_default(|wave| format!("wave{wave}-"));
        format!("{wave}task{}", self.number)
    }
}

impl Report {
    pub(crate) fn states(&self) -> Vec<&str> {
        self.tasks.iter().map(|task| &*task.state).collect()
    }

    pub(crate) fn attempts(&self) -> Vec<u32> {
        self.tasks.iter().map(|task| task.attempts).collect()
    }

    pub(crate) fn commands(&self) -> Vec<&str> {
        self.checks.iter().map(|check| &*check.command).collect()
    }

    pub(crate) fn unresolved(&self) -> Vec<&str> {
        self.unresolved_findings.iter().map(|finding| &*finding.summary).collect()
    }

    /// The next command, with `RUN` for the run's id.
    pub(crate) fn advice(&self) -> String {
        self.next_command.as_deref().unwrap_or_default().replace(&self.id, "RUN")
    }
}
