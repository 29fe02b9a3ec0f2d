//! The commands that a change must pass, and how each has fared.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::EventKind;
use crate::id::{Digest, TreeId};
use crate::text;

/// A frozen check.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    /// The script, run with `sh -e`.
    pub command: String,
    /// Where it came from.
    pub source: CheckSource,
    /// Whether failing it rejects a change. It does from the moment it passes on accepted work, so
    /// that no task is trapped by a check that was failing before the run.
    pub gates: bool,
    /// Whether it has both failed and passed on the same files.
    pub flaky: bool,
    pub(super) last: LastRun,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum LastRun {
    Never,
    Passed { tree: TreeId, output: String },
    Failed { output: String },
}

/// Where a check came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckSource {
    /// The plan's Validation Commands.
    Plan,
    /// The config's `checks`.
    Config,
    /// The project's files, because nothing else named a check.
    Inferred,
}

/// How a check ended the last time it ran.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckStanding {
    /// It has not run.
    NotRun,
    /// It passed.
    Passing,
    /// It failed.
    Failing,
}

impl Check {
    /// The checks of a run. One that is in `earlier` too keeps its history.
    pub(crate) fn freeze(
        plan: &[String],
        config: &[String],
        inferred: &[String],
        earlier: &[Self],
    ) -> Vec<Self> {
        let inferred = if plan.is_empty() && config.is_empty() { inferred } else { &[] };
        let sources = [
            (plan, CheckSource::Plan),
            (config, CheckSource::Config),
            (inferred, CheckSource::Inferred),
        ];
        let mut checks: Vec<Self> = Vec::new();
        for (commands, source) in sources {
            for command in commands {
                if checks.iter().any(|check| check.command == *command) {
                    continue;
                }
                checks.push(match earlier.iter().find(|check| check.command == *command) {
                    Some(known) => Self { source, ..known.clone() },
                    None => Self {
                        command: command.clone(),
                        source,
                        gates: false,
                        flaky: false,
                        last: LastRun::Never,
                    },
                });
            }
        }
        checks
    }

    pub(super) fn frozen(checks: &[Self]) -> EventKind {
        EventKind::ChecksFrozen { commands: checks.iter().map(|it| it.command.clone()).collect() }
    }

    /// How it ended the last time it ran.
    pub fn standing(&self) -> CheckStanding {
        match self.last {
            LastRun::Never => CheckStanding::NotRun,
            LastRun::Passed { .. } => CheckStanding::Passing,
            LastRun::Failed { .. } => CheckStanding::Failing,
        }
    }

    /// The end of what it printed the last time it ran.
    pub fn output(&self) -> &str {
        match &self.last {
            LastRun::Never => "",
            LastRun::Passed { output, .. } | LastRun::Failed { output } => output,
        }
    }

    /// The command on one short line.
    pub fn label(&self) -> String {
        text::one_line(&self.command.trim().replace('\n', "; "), 120)
    }

    /// Names the check in a commit's trailer, whatever its command holds.
    pub(super) fn fingerprint(&self) -> String {
        format!("{:.8}", Digest::of(&self.command))
    }

    pub(super) fn passed_on(&self, candidate: &TreeId) -> bool {
        matches!(&self.last, LastRun::Passed { tree, .. } if tree == candidate)
    }

    /// From now on, the checks that passed on the `accepted` tree gate.
    pub(super) fn arm(checks: &mut [Self], accepted: &TreeId) {
        checks.iter_mut().for_each(|check| check.gates |= check.passed_on(accepted));
    }
}

/// The files at a project's root from which its checks are inferred.
pub(crate) const PROJECT_FILES: [&str; 14] = [
    "Cargo.toml",
    "go.mod",
    "package.json",
    "pnpm-lock.yaml",
    "yarn.lock",
    "bun.lock",
    "pyproject.toml",
    "pytest.ini",
    "uv.lock",
    "poetry.lock",
    "pom.xml",
    "gradlew",
    "mix.exs",
    "Makefile",
];

/// The test commands of a project that has these of the [`PROJECT_FILES`], with their texts.
pub(crate) fn infer_checks(files: &BTreeMap<&str, String>) -> Vec<String> {
    let has = |name: &str| files.contains_key(name);
    let text = |name: &str| files.get(name).map_or("", String::as_str);
    let by_lockfile = |choices: &[(&str, &'static str)], default| {
        choices.iter().find(|(lockfile, _)| has(lockfile)).map_or(default, |(_, command)| *command)
    };

    let node =
        [("pnpm-lock.yaml", "pnpm test"), ("yarn.lock", "yarn test"), ("bun.lock", "bun run test")];
    let python = [("uv.lock", "uv run pytest"), ("poetry.lock", "poetry run pytest")];
    let uses_pytest = has("pytest.ini") || text("pyproject.toml").contains("pytest");
    let mut checks: Vec<_> = [
        (has("Cargo.toml"), "cargo test"),
        (has("go.mod"), "go test ./..."),
        (has_test_script(text("package.json")), by_lockfile(&node, "npm test")),
        (uses_pytest, by_lockfile(&python, "python3 -m pytest")),
        (has("pom.xml"), "mvn -B test"),
        (has("gradlew"), "./gradlew test"),
        (has("mix.exs"), "mix test"),
    ]
    .into_iter()
    .filter(|(applies, _)| *applies)
    .map(|(_, command)| command.to_owned())
    .collect();
    // A Makefile's target most often wraps one of the above.
    if checks.is_empty() && text("Makefile").lines().any(|line| line.starts_with("test:")) {
        checks.push("make test".to_owned());
    }
    checks
}

/// The script that `npm init` writes only prints that there are no tests, and fails.
fn has_test_script(package: &str) -> bool {
    let package: serde_json::Value =
        serde_json::from_str(package.trim_start_matches('\u{feff}')).unwrap_or_default();
    package["scripts"]["test"].as_str().is_some_and(|script| !script.contains("no test specified"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn inferred(files: &[(&'static str, &str)]) -> Vec<String> {
        infer_checks(&files.iter().map(|&(name, text)| (name, text.to_owned())).collect())
    }

    #[test]
    fn each_ecosystem_gets_its_own_test_command() {
        let package = r#"{"scripts": {"test": "vitest run"}}"#;
        assert_eq!(
            inferred(&[("Cargo.toml", ""), ("package.json", package), ("yarn.lock", "")]),
            ["cargo test", "yarn test"]
        );
        assert_eq!(inferred(&[("Cargo.toml", ""), ("Makefile", "test:\n")]), ["cargo test"]);
        assert_eq!(inferred(&[("Makefile", "all:\ntest: all\n")]), ["make test"]);
    }

    #[test]
    fn a_project_without_tests_gets_no_check() {
        let package = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
        assert!(inferred(&[("package.json", package), ("pyproject.toml", "[project]")]).is_empty());
    }
}
