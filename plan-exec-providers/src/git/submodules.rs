//! Gives a new worktree its submodules, cloned from the source checkout's copies with no network.

use std::fs;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use gix::ObjectId;
use plan_exec_core::ports::{PortError, RawPath};

use super::build;
use super::fence::Turn;
use super::files::{self, OnDisk};
use super::layout::Layout;
use super::process::Run;
use super::tree::{Entry, Paths};
use super::worktree::Worktree;
use crate::disk::if_present;
use crate::error::{Doing, Result};

/// A section of `.gitmodules`.
pub(super) struct Submodule {
    name: Utf8PathBuf,
    path: Utf8PathBuf,
}

impl Submodule {
    pub(super) fn is_at(&self, path: &RawPath) -> bool {
        self.path.as_str().as_bytes() == path.0
    }
}

/// The submodules that a worktree names. A file that git could not use either names none.
pub(super) fn declared(root: &Utf8Path) -> Vec<Submodule> {
    let text = fs::read(root.join(".gitmodules")).unwrap_or_default();
    let Ok(file) = String::from_utf8_lossy(&text).parse::<gix::config::File>() else {
        return Vec::new();
    };
    // Both become parts of paths, and come from the repository.
    let stays_inside =
        |path: &Utf8PathBuf| path.components().all(|step| matches!(step, Utf8Component::Normal(_)));
    let sections = file.sections_by_name("submodule").into_iter().flatten();
    let submodules = sections.filter_map(|section| {
        let name = section.header().subsection_name()?.to_string().into();
        Some(Submodule { name, path: section.value("path")?.to_string().into() })
    });
    submodules.filter(|it| stays_inside(&it.name) && stays_inside(&it.path)).collect()
}

/// Checks out each submodule that `source` has initialised, and theirs in turn.
pub(super) fn populate(turn: &Turn, source: &Worktree, worktree: &Worktree) -> Result<()> {
    for submodule in declared(&worktree.root) {
        let path = RawPath::from(submodule.path.as_path());
        // A sparse checkout may leave it out.
        let has_room = matches!(
            files::on_disk(&worktree.root, &path)?,
            OnDisk::Directory | OnDisk::Repository
        );
        let recorded = worktree.entries_at(worktree.head_tree()?, &Paths::from([path]))?;
        if has_room
            && let Some(entry) = recorded.into_values().find(Entry::is_submodule)
            && let Some(original) = Worktree::find(&turn.git, &source.root.join(&submodule.path))?
        {
            let copy = check_out(turn, &original, worktree, &submodule, entry.id)?;
            populate(turn, &original, &copy)?;
        }
    }
    Ok(())
}

fn check_out(
    turn: &Turn,
    original: &Worktree,
    parent: &Worktree,
    submodule: &Submodule,
    commit: ObjectId,
) -> Result<Worktree> {
    let root = parent.root.join(&submodule.path);
    let git_dir = parent.layout.git_dir.join("modules").join(&submodule.name);
    if !git_dir.exists() {
        if !original.has_commit(commit)? {
            return Err(PortError::new(format!(
                "the submodule at {} lacks commit {commit}; run `git submodule update --recursive` \
                 in {}, then try again",
                original.root, turn.place.source
            )));
        }
        clone(turn, original, &git_dir)?;
    }
    if Layout::of(&root)?.is_none() {
        build::link(&root, &git_dir)?;
    }
    let copy = Worktree::open(&turn.git, &root)?;
    turn.tidy(&copy)?;
    if !build::is_filled(&copy.layout.git_dir) {
        turn.set_ref(&copy, "HEAD", commit)?;
        build::fill(turn, &copy)?;
    }
    Ok(copy)
}

/// Makes `git_dir` a clone of `original` that has its remote, all at once.
fn clone(turn: &Turn, original: &Worktree, git_dir: &Utf8Path) -> Result<()> {
    let draft = git_dir.with_added_extension("plan-exec-draft");
    let cloning = format_args!("clone the submodule at {}", original.root);
    if_present(fs::remove_dir_all(&draft))
        .and_then(|_| fs::create_dir_all(&draft))
        .doing(cloning)?;
    let arguments = ["clone", "--quiet", "--no-checkout", "--no-reject-shallow", "--origin=origin"];
    turn.command(&draft)?.args(arguments).args(["--", original.root.as_str(), "."]).run()?;

    let configure =
        |key: &str, value: &str| turn.command(&draft)?.args(["config", "--", key, value]).run();
    let config = original.repository.config_snapshot();
    let remotes = original.repository.remote_names().into_iter().map(|name| name.to_string());
    let mut urls = ["origin".to_owned()].into_iter().chain(remotes).filter_map(|name| {
        config.string(format!("remote.{name}.url").as_str()).map(|url| url.to_string())
    });
    if let Some(url) = urls.next() {
        configure("remote.origin.url", &url)?;
    }
    // Git counts an inner submodule as initialised once its URL is here.
    for inner in declared(&original.root) {
        let key = format!("submodule.{}.url", inner.name);
        if let Some(url) = config.string(key.as_str()) {
            configure(&key, &url.to_string())?;
        }
    }
    fs::rename(draft.join(".git"), git_dir).and_then(|()| fs::remove_dir(&draft)).doing(cloning)
}
