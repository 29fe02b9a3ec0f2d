//! A task's setting lines: `Depends on:`, `Profile:` and `Checks:`.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::block::{Block, Kind};
use crate::plan::text::{EMPHASIS, strip_colon, strip_word, undecorated};
use crate::plan::{Dependencies, Diagnostic, MAX_TASKS, Task, TaskNumber};

/// A line that begins with the name of a setting.
pub(in crate::plan) struct SettingLine {
    key: Key,
    /// `None` if the rest of the line is prose, or a mistake.
    pub(super) value: Option<Setting>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Key {
    DependsOn,
    Profile,
    Checks,
}

#[derive(PartialEq, Eq)]
pub(super) enum Setting {
    DependsOnAll,
    DependsOn(Vec<RangeInclusive<u32>>),
    Profile(String),
    ChecksDeferred,
}

impl Key {
    fn name(self) -> &'static str {
        match self {
            Self::DependsOn => "Depends on",
            Self::Profile => "Profile",
            Self::Checks => "Checks",
        }
    }

    fn form(self) -> &'static str {
        match self {
            Self::DependsOn => "`Depends on: 1, 3` or `Depends on: none`",
            Self::Profile => "`Profile: NAME`",
            Self::Checks => "`Checks: deferred`",
        }
    }
}

impl SettingLine {
    /// Whether the line sets something, and is not prose.
    pub(in crate::plan) fn has_effect(&self) -> bool {
        self.value.is_some()
    }

    pub(super) fn read(text: &str) -> Option<Self> {
        let text = text.trim_start_matches(EMPHASIS);
        let (key, value) = [Key::DependsOn, Key::Profile, Key::Checks]
            .into_iter()
            .find_map(|key| Some((key, strip_colon(strip_word(text, key.name())?)?)))?;
        let value = undecorated(undecorated(value).trim_end_matches('.')).trim_matches('`');
        let is_name = !value.is_empty()
            && value.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | '.'));
        let value = match key {
            Key::DependsOn => dependencies(&value.to_lowercase()),
            Key::Profile => is_name.then(|| Setting::Profile(value.to_owned())),
            Key::Checks => {
                value.eq_ignore_ascii_case("deferred").then_some(Setting::ChecksDeferred)
            }
        };
        Some(Self { key, value })
    }
}

/// Reads "none", "all", and lists such as "1, 3" or "tasks 1-3 and 5".
fn dependencies(value: &str) -> Option<Setting> {
    match value {
        "none" | "nothing" => return Some(Setting::DependsOn(Vec::new())),
        "all" => return Some(Setting::DependsOnAll),
        // The list goes on in the next line.
        _ if value.ends_with(',') || value.ends_with("and") => return None,
        _ => {}
    }
    let ranges = value
        .split(|c: char| c.is_whitespace() || ",;&#，、".contains(c))
        .filter(|word| !["", "and", "task", "tasks", "iteration", "iterations"].contains(word))
        .map(|word| {
            let (first, last) = word.split_once(['-', '–']).unwrap_or((word, word));
            Some(first.parse().ok()?..=last.parse().ok()?).filter(|range| !range.is_empty())
        })
        .collect::<Option<Vec<_>>>()?;
    (!ranges.is_empty()).then_some(Setting::DependsOn(ranges))
}

/// Applies the setting lines among `blocks`, the section of `task`.
pub(super) fn apply(
    task: &mut Task,
    blocks: &[Block<'_>],
    is_last: bool,
    found: &mut Vec<Diagnostic>,
) {
    let mut seen: Vec<(Key, &Setting)> = Vec::new();
    // Under a heading such as "## Phase 2", a line no longer speaks of this task.
    for block in blocks.iter().take_while(|block| !block.is_major_heading()) {
        let Kind::Setting(SettingLine { key, value }) = &block.kind else { continue };
        // Prose after a setting of the same name only comments on it.
        if value.is_none() && seen.iter().any(|(seen, _)| seen == key) {
            continue;
        }
        let (line, name) = (block.line, key.name());
        let Some(setting) = value else {
            let message = format!("this `{name}:` line is read as prose, and sets nothing");
            found.push(line.warning(message, format!("to make it count, write {}", key.form())));
            continue;
        };
        if let Some((_, earlier)) = seen.iter().find(|(seen, _)| seen == key) {
            let message = format!("the task already has a different `{name}:` line");
            found.extend((*earlier != setting).then(|| line.error(message, "keep one of them")));
            continue;
        }
        seen.push((*key, setting));
        match setting {
            Setting::DependsOnAll => {}
            Setting::DependsOn(ranges) => match earlier_tasks(ranges, task.number) {
                Some(tasks) => task.depends_on = Dependencies::Only(tasks),
                None => found.push(line.error(
                    format!("task {} can depend only on tasks before it", task.number),
                    "name earlier tasks or `none`, or reorder the tasks",
                )),
            },
            Setting::Profile(name) => task.profile = Some(name.clone()),
            Setting::ChecksDeferred if is_last => found.push(line.error(
                "the last task cannot defer its checks, because no later task would run them",
                "delete this line, or add a task that makes the checks pass",
            )),
            Setting::ChecksDeferred => task.checks_deferred = true,
        }
    }
}

/// The tasks in `ranges`, if all of them come before `own`.
fn earlier_tasks(ranges: &[RangeInclusive<u32>], own: TaskNumber) -> Option<Vec<TaskNumber>> {
    let is_earlier = |task: &TaskNumber| *task < own && task.index() < MAX_TASKS;
    let distinct: BTreeSet<_> = ranges.iter().map(|range| (*range.start(), *range.end())).collect();
    let mut tasks = Vec::new();
    for (first, last) in distinct {
        let unlisted = tasks.last().map_or(0, |task: &TaskNumber| task.next().get());
        for number in first.max(unlisted)..=last {
            tasks.push(TaskNumber::new(number).filter(is_earlier)?);
        }
    }
    Some(tasks)
}
