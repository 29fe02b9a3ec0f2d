//! Which changed files are work, and which stay out of commits and of clean-tree tests.
//!
//! A wrong call one way puts junk in a commit. The other way it leaves work out of a commit whose
//! checks passed with that work on disk, which is worse. So a whole directory is left out only when
//! it says of itself that it is generated, and otherwise each file stands alone.

use std::collections::BTreeSet;
use std::sync::Arc;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use crate::Timestamp;
use crate::plan::TaskNumber;
use crate::ports::{FileChange, Origin, RawPath};

/// Files that mark the directory they are in as a cache or a virtual environment.
const MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];
/// Directories that are generated as a whole, once a check or set-up command has written in them.
const GENERATED: [&str; 6] = ["node_modules", ".gradle", ".next", ".nyc_output", ".tox", ".turbo"];
const PROGRESS_LOGS: &str = ".ralphex/progress/";

/// Which files a write is about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Scope {
    /// All work.
    Work,
    /// All work, and whatever else this task names.
    Task(TaskNumber),
    /// These files and no others.
    Only(Vec<Utf8PathBuf>),
}

/// The untracked files, and directories (ending in `/`), that checks, hooks and set-up have made.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Litter(Arc<BTreeSet<String>>);

impl Litter {
    pub(super) fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// Everything was staged before the command ran, so what is untracked now is of its making. What
    /// is no longer there is forgotten, which frees the name.
    pub(super) fn gather(&mut self, changes: &[FileChange], quiet_since: Option<Timestamp>) {
        let caches = caches(changes);
        let mut litter = BTreeSet::new();
        for change in changes.iter().filter(|change| !change.staged) {
            let path = change.path.text();
            let made_in_time = match change.origin {
                Origin::Tracked => continue,
                Origin::New { changed_at } => changed_at <= quiet_since,
                Origin::Nested => true,
            };
            let entry = directories(&path)
                .find(|directory| caches.contains(*directory) || is_named(directory, &GENERATED))
                .unwrap_or(&path);
            if (made_in_time || self.0.contains(entry)) && !is_never_work(&path) {
                litter.insert(entry.to_owned());
            }
        }
        self.0 = Arc::new(litter);
    }

    /// Returns whether `path` is new to it.
    pub(super) fn add(&mut self, path: &str) -> bool {
        !self.holds(path) && Arc::make_mut(&mut self.0).insert(path.to_owned())
    }

    fn holds(&self, path: &str) -> bool {
        self.0.contains(path) || directories(path).any(|directory| self.0.contains(directory))
    }
}

/// A [`Scope`], ready to be applied to a worktree's changes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Sieve {
    litter: Litter,
    /// Files that no agent may change.
    sealed: Vec<Utf8PathBuf>,
    /// Text in which a path is asked for by name, which makes it work whatever else is known of it.
    brief: String,
    /// Files that are in, even if git ignores them.
    forced: Vec<RawPath>,
    /// Whether the forced files are the only ones.
    exclusive: bool,
}

pub(crate) struct Sorted<'a> {
    pub(crate) work: Vec<&'a FileChange>,
    pub(crate) left_out: Vec<&'a FileChange>,
}

impl Sieve {
    pub(super) fn new(litter: Litter, sealed: Vec<Utf8PathBuf>) -> Self {
        Self { litter, sealed, brief: String::new(), forced: Vec::new(), exclusive: false }
    }

    /// The sieve of a run that has not begun.
    pub(crate) fn fresh() -> Self {
        Self::new(Litter::default(), Vec::new())
    }

    pub(in crate::run) fn asked_for_in(self, brief: &str) -> Self {
        Self { brief: brief.to_owned(), ..self }
    }

    pub(in crate::run) fn only(self, paths: &[Utf8PathBuf]) -> Self {
        let forced = paths.iter().map(|path| path.as_path().into()).collect();
        Self { forced, exclusive: true, ..self }
    }

    pub(crate) fn sort<'a>(&self, changes: &'a [FileChange]) -> Sorted<'a> {
        let caches = caches(changes);
        let (work, left_out) = changes.iter().partition(|change| {
            if self.exclusive {
                return self.forced.contains(&change.path);
            }
            let path = change.path.text();
            match change.origin {
                _ if self.sealed.iter().any(|sealed| sealed.as_str() == path) => false,
                Origin::Tracked => !path.starts_with(PROGRESS_LOGS),
                Origin::Nested => false,
                Origin::New { .. } => {
                    !is_never_work(&path)
                        && !directories(&path).any(|directory| caches.contains(directory))
                        && (!self.litter.holds(&path) || self.is_asked_for(&path))
                }
            }
        });
        Sorted { work, left_out }
    }

    /// The paths to put into the index, and those to take out of it.
    pub(crate) fn to_stage(&self, changes: &[FileChange]) -> (Vec<RawPath>, Vec<RawPath>) {
        let Sorted { work, left_out } = self.sort(changes);
        let include = self.with_forced(work.into_iter().filter(|change| change.unstaged));
        let exclude = left_out.into_iter().filter(|change| change.staged);
        (include, exclude.map(|change| change.path.clone()).collect())
    }

    /// The changes that are work, for people.
    pub(crate) fn paths_of_work(&self, changes: &[FileChange]) -> Vec<String> {
        self.sort(changes).work.iter().map(|change| change.path.text().into_owned()).collect()
    }

    /// The paths to set aside.
    pub(crate) fn to_set_aside(&self, changes: &[FileChange]) -> Vec<RawPath> {
        self.with_forced(self.sort(changes).work.into_iter())
    }

    fn with_forced<'a>(&self, changes: impl Iterator<Item = &'a FileChange>) -> Vec<RawPath> {
        if self.exclusive {
            return self.forced.clone();
        }
        changes.map(|change| change.path.clone()).collect()
    }

    fn is_asked_for(&self, path: &str) -> bool {
        let is_in_a_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '/');
        self.brief.match_indices(path).any(|(at, _)| {
            let (before, after) = (&self.brief[..at], &self.brief[at + path.len()..]);
            !before.trim_end_matches("./").ends_with(is_in_a_name)
                && !after.starts_with(is_in_a_name)
        })
    }
}

/// `a/` and `a/b/` for `a/b/c`.
fn directories(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..=at])
}

fn is_named(path: &str, names: &[&str]) -> bool {
    path.trim_end_matches('/').rsplit('/').next().is_some_and(|name| names.contains(&name))
}

/// The new directories that say of themselves that they are generated.
fn caches(changes: &[FileChange]) -> BTreeSet<String> {
    let new = changes.iter().filter(|change| matches!(change.origin, Origin::New { .. }));
    new.filter_map(|change| {
        let path = change.path.text();
        let cache = directories(&path).find(|directory| is_named(directory, &["__pycache__"]));
        let marked = directories(&path).last().filter(|_| is_named(&path, &MARKERS));
        cache.or(marked).map(str::to_owned)
    })
    .collect()
}

/// The run's own files, and secrets.
fn is_never_work(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_env = name == ".env" || name.starts_with(".env.");
    let is_a_model =
        [".example", ".sample", ".template", ".dist"].iter().any(|s| name.ends_with(s));
    path.starts_with(PROGRESS_LOGS) || path == "HANDOFF.md" || (is_env && !is_a_model)
}

#[cfg(test)]
mod tests;
