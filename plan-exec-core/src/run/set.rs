//! A set: a directory of waves, each a plan, that run in order on one branch.
//!
//! The current wave is the run's plan like any other. The set holds the rest.

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::step::Context;
use super::{Book, EventKind, PlanRecord, Run, Status, TaskRecord, TaskState, UsersCopy};
use crate::id::Digest;
use crate::review::Finding;

/// The review stage that reads a finished set against its objectives.
pub(crate) const VERIFIER: &str = "verifier";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Set {
    /// From the worktree's root.
    pub(crate) directory: Utf8PathBuf,
    /// The waves that have their marker.
    pub(crate) done: Vec<Wave>,
    /// The number of the wave that is the run's plan, while there is one.
    pub(crate) current: Option<u32>,
    /// The waves to come, last first.
    pub(crate) queued: Vec<Wave>,
    /// The set was merged before this run, which only closes its gaps.
    pub(crate) merged: bool,
    /// Whether the file of gaps says what the verifier last found.
    pub(crate) gaps_filed: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Wave {
    pub(crate) number: u32,
    pub(crate) plan: PlanRecord,
    pub(crate) accepted: Digest,
    pub(crate) tasks: Vec<TaskRecord>,
}

/// How far a set is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SetState {
    /// No task has begun.
    Planned,
    /// Its work has begun, and it has not passed its verifier.
    Executed,
    /// Every wave is done, and no objective is unmet.
    Complete,
    /// Its work is on the user's branch.
    Merged,
}

/// The number of the wave whose plan has this file name. `Some(None)` for a name that is meant as a
/// wave's and has no number.
pub(crate) fn wave_number(file_name: &str) -> Option<Option<u32>> {
    let name = file_name.to_ascii_lowercase();
    let number = name.strip_circumfix("wave", "plan.md")?;
    Some(number.trim_matches(['-', '_', '.', ' ']).parse().ok())
}

/// The commits that a marker vouches for, by their short hashes.
pub(crate) fn marked_commits(marker: &str) -> Vec<&str> {
    let lines = marker.lines().filter_map(|line| line.split_once("Executor commits"));
    let words = lines.flat_map(|(_, list)| list.split(|c: char| !c.is_ascii_alphanumeric()));
    words
        .filter(|word| word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit()))
        .collect()
}

impl Set {
    pub(crate) fn marker(directory: &Utf8Path, wave: u32) -> Utf8PathBuf {
        directory.join(format!("WAVE-{wave}-COMPLETE.md"))
    }

    pub(crate) fn gaps(directory: &Utf8Path) -> Utf8PathBuf {
        directory.join("GAPS.md")
    }

    pub(super) fn waves(&self) -> impl Iterator<Item = &Wave> {
        self.done.iter().chain(self.queued.iter().rev())
    }

    /// The waves other than the current one, the markers that are due, and the file of gaps.
    fn paths(&self) -> impl Iterator<Item = Utf8PathBuf> {
        let markers = self.done.iter().map(|wave| Self::marker(&self.directory, wave.number));
        self.waves()
            .map(|wave| wave.plan.path.clone())
            .chain(markers)
            .chain([Self::gaps(&self.directory)])
    }
}

impl Run {
    /// `is_merged`: the user's checkout contains the run's work.
    pub(crate) fn set_state(&self, is_merged: bool) -> Option<SetState> {
        let has_ended = matches!(self.status(), Status::Completed | Status::CompletedWithFindings);
        let is_complete = has_ended && self.book.open_gaps().next().is_none();
        Some(match self.book.set.as_ref()? {
            Set { merged: true, .. } => SetState::Merged,
            _ if is_complete && (is_merged || self.place().is_in_place()) => SetState::Merged,
            _ if is_complete => SetState::Complete,
            _ if self.book.all_tasks().all(|(_, task)| task.state == TaskState::Pending) => {
                SetState::Planned
            }
            _ => SetState::Executed,
        })
    }
}

impl Book {
    pub(super) fn wave(&self) -> Option<u32> {
        self.set.as_ref()?.current
    }

    /// The plan, and the set's own files, which the run's first commit records.
    pub(crate) fn opening_paths(&self) -> Vec<Utf8PathBuf> {
        let set = self.set.iter().flat_map(Set::paths);
        self.plan.iter().map(|plan| plan.path.clone()).chain(set).collect()
    }

    /// Files that say what is done or still to do, and are not the current plan. No agent's change to
    /// them is ever committed.
    pub(super) fn sealed_paths(&self) -> Vec<Utf8PathBuf> {
        let Some(set) = &self.set else { return Vec::new() };
        let open = set.current.into_iter().chain(set.queued.iter().map(|wave| wave.number));
        let markers = open.map(|wave| Set::marker(&set.directory, wave));
        set.paths().chain(markers).chain([set.directory.join("HANDOFF.md")]).collect()
    }

    /// Every task of the run, with its wave.
    pub(crate) fn all_tasks(&self) -> impl Iterator<Item = (Option<u32>, &TaskRecord)> {
        fn of(wave: &Wave) -> impl Iterator<Item = (Option<u32>, &TaskRecord)> {
            wave.tasks.iter().map(|task| (Some(wave.number), task))
        }

        let done = self.set.iter().flat_map(|set| &set.done).flat_map(of);
        let queued = self.set.iter().flat_map(|set| set.queued.iter().rev()).flat_map(of);
        done.chain(self.tasks.iter().map(|task| (self.wave(), task))).chain(queued)
    }

    pub(crate) fn open_gaps(&self) -> impl Iterator<Item = &Finding> {
        self.ledger.of_stage(VERIFIER).filter(|finding| finding.is_open())
    }

    /// Makes the next wave the run's plan, or leaves the run without one. Returns that plan's version.
    pub(crate) fn next_wave(&mut self) -> Option<Digest> {
        let set = self.set.as_mut()?;
        let wave = set.queued.pop();
        set.current = wave.as_ref().map(|wave| wave.number);
        let Wave { plan, accepted, tasks, .. } = wave?;
        (self.plan, self.tasks) = (Some(plan), tasks);
        Some(accepted)
    }
}

impl Context<'_> {
    /// The path and text of the current wave's marker.
    pub(super) fn marker(&self) -> Option<(Utf8PathBuf, String)> {
        let (set, wave) = (self.book.set.as_ref()?, self.book.wave()?);
        let mut commits: Vec<_> =
            self.book.tasks.iter().filter_map(|it| it.commit.as_ref()).collect();
        if commits.is_empty() {
            commits.push(&self.site.tip);
        }
        let fields = [
            ("Set", set.directory.file_name().unwrap_or_default().to_owned()),
            ("Wave", wave.to_string()),
            ("Completed", format!("{:.0}", self.now)),
            (
                "Executor commits",
                commits.iter().map(|it| it.short()).collect::<Vec<_>>().join(", "),
            ),
            ("Branch", self.site.place.branch.to_string()),
            ("Reconciliation", "basic-pass".to_owned()),
        ];
        let fields: String =
            fields.iter().map(|(name, value)| format!("**{name}:** {value}\n")).collect();
        Some((Set::marker(&set.directory, wave), format!("# Wave {wave} Complete\n\n{fields}")))
    }

    /// The text of the file of gaps, or `None` if there are none.
    pub(super) fn gaps(&self) -> Option<String> {
        let gap = |finding: &Finding| {
            let field = |name, value: &Option<String>| {
                value.iter().map(|value| format!("\n{name}: {value}\n")).collect::<String>()
            };
            let (evidence, fix) =
                (field("Evidence", &finding.evidence), field("To close it", &finding.fix));
            format!("\n## {}: {}\n{evidence}{fix}", finding.severity, finding.summary)
        };
        let gaps: String = self.book.open_gaps().map(gap).collect();
        let preface = "These objectives are not met. Add a wave that meets them, and run the set with `--gaps`.";
        (!gaps.is_empty()).then(|| format!("# Gaps\n\n{preface}\n{gaps}"))
    }

    /// Puts the current wave, whose marker is committed, with those that are done.
    pub(super) fn close_wave(&mut self) {
        let book = &mut *self.book;
        let wave = book.wave().zip(book.plan.take()).zip(self.site.plan.take());
        let (Some(set), Some(((number, plan), accepted))) = (&mut book.set, wave) else { return };
        set.done.push(Wave { number, plan, accepted, tasks: std::mem::take(&mut book.tasks) });
        self.site.plan = book.next_wave();
        if let Some(plan) = book.plan.as_mut().filter(|_| self.site.place.is_in_place()) {
            plan.users_copy = UsersCopy::InUse;
        }
        self.tell(EventKind::WaveDone { wave: number });
    }
}
