//! The marks by which a commit is known as ours, with or without the registry.

use std::fmt;

use camino::Utf8Path;

use super::{Book, Check, wave_number};
use crate::id::{CommitId, RunId, TreeId};
use crate::plan::TaskNumber;
use crate::ports::Commit;
use crate::text;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Trailers {
    pub(super) run: RunId,
    pub(super) plan: Option<String>,
    pub(super) task: Option<TaskNumber>,
    /// For a commit that is no task's.
    pub(super) stage: Option<String>,
    /// The [fingerprints](Check::fingerprint) of the checks that gate from this commit on.
    gates: Vec<String>,
}

impl Trailers {
    pub(super) const PLAN_STAGE: &str = "plan";
    pub(super) const ARCHIVE_STAGE: &str = "archive";

    pub(super) fn of_task(book: &Book, task: TaskNumber) -> Self {
        Self { task: Some(task), stage: None, ..Self::of_stage(book, "") }
    }

    pub(super) fn of_stage(book: &Book, stage: &str) -> Self {
        Self {
            run: book.id.clone(),
            plan: book.current_plan().map(ToString::to_string),
            task: None,
            stage: Some(stage.to_owned()),
            gates: Vec::new(),
        }
    }

    /// For a commit of `tree`, on which `checks` have just run.
    pub(super) fn checked(self, checks: &[Check], tree: &TreeId) -> Self {
        let gating = checks.iter().filter(|check| check.gates || check.passed_on(tree));
        Self { gates: gating.map(Check::fingerprint).collect(), ..self }
    }

    /// Hooks add paragraphs of their own, so the trailers may be anywhere below the subject. A squash
    /// merge quotes them indented, which does not count.
    pub(super) fn read(message: &str) -> Option<Self> {
        let value = |key: &str| {
            message.lines().skip(1).filter_map(|line| line.strip_prefix(key)).last().map(str::trim)
        };
        Some(Self {
            run: value("Plan-Exec-Run:")?.parse().ok()?,
            plan: value("Plan-Exec-Plan:").map(str::to_owned),
            task: value("Plan-Exec-Task:").and_then(|task| TaskNumber::new(task.parse().ok()?)),
            stage: value("Plan-Exec-Stage:").map(str::to_owned),
            gates: value("Plan-Exec-Gates:")
                .unwrap_or_default()
                .split_whitespace()
                .map(str::to_owned)
                .collect(),
        })
    }

    /// A whole commit message. `subject` may come from a plan or an agent.
    pub(super) fn below(&self, subject: &str, body: &str) -> String {
        let body = if body.is_empty() { String::new() } else { format!("{body}\n\n") };
        format!("{}\n\n{body}{self}", text::one_line(subject, 200))
    }
}

impl fmt::Display for Trailers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Plan-Exec-Run: {}", self.run)?;
        self.plan.iter().try_for_each(|plan| writeln!(f, "Plan-Exec-Plan: {plan}"))?;
        self.task.iter().try_for_each(|task| writeln!(f, "Plan-Exec-Task: {task}"))?;
        self.stage.iter().try_for_each(|stage| writeln!(f, "Plan-Exec-Stage: {stage}"))?;
        match self.gates.as_slice() {
            [] => Ok(()),
            gates => writeln!(f, "Plan-Exec-Gates: {}", gates.join(" ")),
        }
    }
}

/// What a branch's history says of an unfinished run of one plan.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Footprints {
    /// The commit that it started from.
    pub(crate) base: CommitId,
    /// Where it last recorded a new version of the plan.
    pub(crate) plan_commit: Option<CommitId>,
    /// The run that made its last commit.
    pub(crate) run: Option<RunId>,
    /// In a set, the last wave that it worked on.
    pub(crate) wave: Option<u32>,
    /// The fingerprints of the checks that gated its work.
    pub(crate) gates: Vec<String>,
    /// Its last commit, or `base` if it made none.
    pub(crate) tip: Commit,
}

impl Footprints {
    /// Reads `log`, newest first. `claimed_start` is the base according to a claim on the worktree.
    ///
    /// Commits of a run that `is_over`, and all before an archive, are history.
    pub(crate) fn read(
        log: &[Commit],
        is_ours: impl Fn(&Utf8Path) -> bool,
        claimed_start: Option<&CommitId>,
        is_over: impl Fn(&RunId) -> bool,
    ) -> Option<Self> {
        let start = log.iter().position(|commit| Some(&commit.id) == claimed_start);
        let marked = log.iter().take(start.unwrap_or(log.len())).enumerate();
        let marked: Vec<_> = marked
            .filter_map(|(index, commit)| Some((index, Trailers::read(&commit.message)?)))
            .filter(|(_, trailers)| {
                trailers.plan.as_deref().is_some_and(|plan| is_ours(plan.as_ref()))
            })
            .collect();
        let is = |trailers: &Trailers, stage| trailers.stage.as_deref() == Some(stage);
        let is_history = |it: &Trailers| is(it, Trailers::ARCHIVE_STAGE) || is_over(&it.run);
        let ours = &marked[..marked.iter().take_while(|(_, it)| !is_history(it)).count()];

        let (tip, base) = match (ours.first(), ours.last()) {
            (Some((newest, _)), Some((oldest, _))) => (*newest, start.unwrap_or(oldest + 1)),
            _ => start.filter(|_| marked.is_empty()).map(|start| (start, start))?,
        };
        let plan_commit = ours.iter().find(|(_, trailers)| is(trailers, Trailers::PLAN_STAGE));
        Some(Self {
            base: log.get(base).or(log.last())?.id.clone(),
            plan_commit: plan_commit.map(|(index, _)| log[*index].id.clone()),
            run: ours.first().map(|(_, trailers)| trailers.run.clone()),
            wave: ours
                .iter()
                .find_map(|(_, it)| wave_number(Utf8Path::new(it.plan.as_ref()?).file_name()?)?),
            gates: ours
                .iter()
                .map(|(_, it)| &it.gates)
                .find(|it| !it.is_empty())
                .cloned()
                .unwrap_or_default(),
            tip: log[tip].clone(),
        })
    }
}
