//! What a project has in the user's checkout and would lack in a new worktree.

use std::process::Command;

use camino::Utf8Path;
use plan_exec_providers::git::forget_repository_variables;

use crate::exit::{Failure, Result};
use crate::tools::Tool;

/// For each ecosystem, the files that tell how its dependencies are installed. The first one that is
/// there decides. Cargo, Go and the like fetch theirs when they build.
const INSTALLERS: [&[(&str, &str)]; 5] = [
    &[
        ("pnpm-lock.yaml", "pnpm install --frozen-lockfile"),
        (".yarnrc.yml", "yarn install --immutable"),
        ("yarn.lock", "yarn install --frozen-lockfile"),
        ("bun.lock", "bun install --frozen-lockfile"),
        ("package-lock.json", "npm ci"),
        ("package.json", "npm install --no-package-lock"),
    ],
    &[("uv.lock", "uv sync --locked"), ("poetry.lock", "poetry install")],
    &[("Gemfile.lock", "bundle install")],
    &[("composer.lock", "composer install")],
    &[("mix.exs", "mix deps.get")],
];

const LOCAL_SETTINGS: [&str; 4] = [".env", ".envrc", ".npmrc", "local.properties"];

pub(super) fn set_up_command(root: &Utf8Path) -> Option<String> {
    let used = |ways: &[(&str, &'static str)]| {
        ways.iter().find(|(file, _)| root.join(file).is_file()).map(|(_, command)| *command)
    };
    let commands: Vec<_> = INSTALLERS.into_iter().filter_map(used).collect();
    (!commands.is_empty()).then(|| commands.join(" && "))
}

/// The ignored files that hold this machine's settings, outside any ignored directory.
pub(super) fn local_settings(root: &Utf8Path) -> Result<Vec<String>> {
    let mut git = Command::new(Tool::git().require()?);
    forget_repository_variables(&mut git);
    git.current_dir(root).args(["-c", "core.fsmonitor=false", "ls-files", "-z"]);
    git.args(["--others", "--ignored", "--exclude-standard", "--directory"]);
    let cannot_list = |why: &dyn std::fmt::Display| {
        Failure::failed(format!("git cannot list the ignored files in {root}: {why}"))
    };
    let listed = git.output().map_err(|error| cannot_list(&error))?;
    if !listed.status.success() {
        return Err(cannot_list(&String::from_utf8_lossy(&listed.stderr).trim()));
    }
    let paths = listed.stdout.split(|&byte| byte == 0).filter_map(|it| str::from_utf8(it).ok());
    Ok(paths.filter(|path| is_local_setting(path)).map(str::to_owned).collect())
}

/// No agent or check should find the keys to production by default.
fn is_local_setting(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    LOCAL_SETTINGS.contains(&name) || (name.starts_with(".env.") && !name.contains("prod"))
}
