//! Keeps an agent from pushing by accident.
//!
//! Config in the environment reaches every repository that the agent's processes touch, including
//! those that a project's tests create. So the rules here name URLs, and not remotes.

use std::env;
use std::process::Command;

use camino::Utf8Path;

use super::Git;
use super::layout::Layout;
use super::process::Run;
use crate::error::Result;

/// Git reports this as `fatal: transport 'push-during-a-plan-exec-run' not allowed`.
const TRANSPORT: &str = "push-during-a-plan-exec-run";

/// Makes `git push` to the worktree's own remotes fail in `command` and its children.
///
/// It only adds to the command's environment, so call it after anything that clears that. Fetching
/// and other repositories work as before. This guards against accidents, and is no sandbox.
pub fn refuse_pushes(worktree: &Utf8Path, command: &mut Command) {
    // A config that cannot be read stops git from pushing, too.
    let remotes = remotes(worktree).unwrap_or_default();
    if remotes.is_empty() {
        return;
    }
    let rewrite = |rule: &str, url: &String| (format!("url.{TRANSPORT}://.{rule}"), url.clone());
    let fetch_urls = || remotes.iter().flat_map(|remote| &remote.urls);
    let is_fetched = |push_url: &String| fetch_urls().any(|url| url.starts_with(push_url));

    let mut settings = vec![(format!("protocol.{TRANSPORT}.allow"), "never".to_owned())];
    settings.extend(fetch_urls().map(|url| rewrite("pushInsteadOf", url)));
    for remote in &remotes {
        // A push URL obeys only `insteadOf`, which would also stop fetches from the same URL.
        let (shared, own): (Vec<_>, Vec<_>) =
            remote.push_urls.iter().partition(|url| is_fetched(url));
        settings.extend(own.into_iter().map(|url| rewrite("insteadOf", url)));
        if !shared.is_empty() && can_reset_push_urls(worktree) {
            settings.push((format!("remote.{}.pushurl", remote.name), String::new()));
        }
    }
    append_config(command, settings);
}

struct Remote {
    name: String,
    urls: Vec<String>,
    push_urls: Vec<String>,
}

fn remotes(worktree: &Utf8Path) -> Result<Vec<Remote>> {
    let repository = Layout::require(worktree)?.open_configured()?;
    let config = repository.config_snapshot();
    let remotes = repository.remote_names().into_iter().map(|name| {
        let values = |key: &str| {
            let values =
                config.strings(format!("remote.{name}.{key}").as_str()).unwrap_or_default();
            // An empty prefix would match every URL.
            values.iter().filter(|url| !url.is_empty()).map(ToString::to_string).collect()
        };
        Remote { name: name.to_string(), urls: values("url"), push_urls: values("pushurl") }
    });
    Ok(remotes.collect())
}

/// Before 2.46, git takes an empty `pushurl` for one more URL, in every repository.
fn can_reset_push_urls(worktree: &Utf8Path) -> bool {
    Git::new().query(worktree).arg("version").line().is_ok_and(|version| {
        version.split([' ', '.']).filter_map(|part| part.parse::<u32>().ok()).ge([2, 46])
    })
}

fn append_config(command: &mut Command, settings: Vec<(String, String)>) {
    const COUNT: &str = "GIT_CONFIG_COUNT";
    let given = match command.get_envs().find(|(name, _)| *name == COUNT) {
        Some((_, value)) => value.map(ToOwned::to_owned),
        None => env::var_os(COUNT),
    };
    let first: usize = given.and_then(|count| count.to_str()?.parse().ok()).unwrap_or(0);
    command.env(COUNT, (first + settings.len()).to_string());
    for (index, (key, value)) in (first..).zip(settings) {
        command.env(format!("GIT_CONFIG_KEY_{index}"), key);
        command.env(format!("GIT_CONFIG_VALUE_{index}"), value);
    }
}
