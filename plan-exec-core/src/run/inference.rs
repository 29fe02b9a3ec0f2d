//! The checks of a project that names none.

use std::collections::BTreeMap;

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
