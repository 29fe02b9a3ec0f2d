//! Makes a run's worktree, in steps that each can tell whether they are done.
//!
//! A marker stands from before the first step until after the last. With it the worktree counts as
//! missing, so no work starts there. Without it the worktree's files are never touched.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use gix::ObjectId;
use plan_exec_core::ports::{PortError, RawPath};

use super::fence::Turn;
use super::layout::{Layout, resolve, resolve_parent};
use super::process::{Run, records};
use super::worktree::Worktree;
use super::{files, stale_locks, submodules};
use crate::disk::{Flush, create_private_dir, flush_parent, if_present, write_atomic};
use crate::error::{Doing, Result};

pub(super) fn build(turn: &Turn, tip: ObjectId, copy: &[String]) -> Result<()> {
    let Turn { git, place, .. } = turn;
    // The user's own checkout is not ours to make.
    if place.is_in_place() || Worktree::finished(git, place)?.is_some() {
        return restore_branch(turn, &Worktree::require(git, place)?, tip);
    }
    let marker = turn.sidecar.building();
    let marking = format_args!("write {marker}");
    write_atomic(&marker, place.worktree.as_str(), Flush::Yes).doing(marking)?;

    let source = Layout::within(place, &place.source)?;
    let source =
        source.map(|layout| Worktree::with_layout(git, &place.source, layout)).transpose()?;
    let shared = Worktree::shared(git, &resolve(&place.repository)?)?;
    // A new worktree takes its sparse patterns from the one that it is added from.
    register(turn, source.as_ref().unwrap_or(&shared), tip)?;

    let worktree = Worktree::open(git, &place.worktree)?;
    turn.tidy(&worktree)?;
    if !is_filled(&worktree.layout.git_dir) {
        if worktree.branch()?.as_ref() != Some(&place.branch) {
            shared.require_free(&place.branch)?;
            turn.attach_head(&worktree.root)?;
        }
        restore_branch(turn, &worktree, tip)?;
        fill(turn, &worktree)?;
    }
    if let Some(source) = &source {
        submodules::populate(turn, source, &worktree)?;
        copy_ignored(source, &worktree, copy)?;
    }
    fs::remove_file(&marker).and_then(|()| flush_parent(&marker)).doing(marking)
}

/// Undoes [`build`]. The directory goes before git's record of it, so a repeat still finds the record.
pub(super) fn remove(turn: &Turn) -> Result<()> {
    let Turn { git, place, .. } = turn;
    if place.is_in_place() {
        return Err(PortError::new(format!("{} is not ours to remove", place.worktree)));
    }
    let root = resolve_parent(&place.worktree)?;
    let shared = Worktree::shared(git, &resolve(&place.repository)?)?;
    for directory in [Some(root.clone()), registration(&shared.layout, &root)?].iter().flatten() {
        if_present(fs::remove_dir_all(directory)).doing(format_args!("remove {directory}"))?;
    }
    turn.delete_ref(&shared, &turn.branch())
}

/// Git writes the index after the last file of a checkout.
pub(super) fn is_filled(git_dir: &Utf8Path) -> bool {
    git_dir.join("index").exists()
}

/// Writes the files of HEAD.
pub(super) fn fill(turn: &Turn, worktree: &Worktree) -> Result<()> {
    let arguments = ["reset", "--hard", "--quiet", "--no-recurse-submodules"];
    turn.command(&worktree.root)?.args(arguments).run()
}

/// Makes the empty directory `root` a worktree of `git_dir`, still to be filled.
pub(super) fn link(root: &Utf8Path, git_dir: &Utf8Path) -> Result<()> {
    files::discard(&git_dir.join("index"))?;
    let pointer = format!("gitdir: {git_dir}\n");
    files::write_pointer(root, &pointer).doing(format_args!("make a worktree at {root}"))
}

/// Makes the branch if it is missing, and checks it out if that changes no file.
fn restore_branch(turn: &Turn, worktree: &Worktree, tip: ObjectId) -> Result<()> {
    if worktree.reference(&turn.branch())?.is_some() {
        return Ok(());
    }
    turn.tidy(worktree)?;
    if worktree.head()? == Some(tip) {
        turn.attach_head(&worktree.root)?;
    }
    turn.set_ref(worktree, &turn.branch(), tip)
}

/// Makes the path a worktree that git has on record.
fn register(turn: &Turn, from: &Worktree, tip: ObjectId) -> Result<()> {
    let root = resolve_parent(&turn.place.worktree)?;
    let git_dir = registration(&from.layout, &root)?;
    if git_dir.is_some() && Layout::of(&root)?.map(|layout| layout.git_dir) == git_dir {
        return Ok(());
    }
    make_room(&root)?;
    create_private_dir(&root, Flush::No).doing(format_args!("make {root}"))?;
    match git_dir {
        // The record of a deleted worktree holds its claims, and commits that only its submodules have.
        Some(git_dir) => link(&root, &git_dir),
        None => {
            stale_locks::clear_shared(&from.layout, turn.git.patience)?;
            turn.command(&from.root)?
                // Git would translate the reason for its lock, which is how we know that lock.
                .env("LC_ALL", "C")
                .args(["worktree", "add", "--quiet", "--no-checkout", "--detach", "--"])
                .args([root.as_str(), &tip.to_string()])
                .run()
        }
    }
}

/// The git directory that is on record for `root`. One that git did not finish is removed.
fn registration(layout: &Layout, root: &Utf8Path) -> Result<Option<Utf8PathBuf>> {
    let Some(found) = layout.registrations()?.into_iter().find(|linked| linked.root == root) else {
        return Ok(None);
    };
    let git_dir = found.git_dir;
    // `git worktree add` holds this lock from its first step to its last.
    let is_half_made =
        fs::read(git_dir.join("locked")).is_ok_and(|reason| reason == b"initializing\n");
    if !is_half_made && git_dir.join("HEAD").exists() {
        return Ok(Some(git_dir));
    }
    // Without these two, whatever a crash leaves of the rest is harmless.
    for name in ["HEAD", "commondir"] {
        files::discard(&git_dir.join(name))?;
    }
    fs::remove_dir_all(&git_dir).map(|()| None).doing(format_args!("remove {git_dir}"))
}

/// Frees the path. Whatever is there goes to `<path>.aside-N`, unless a killed build left it.
fn make_room(root: &Utf8Path) -> Result<()> {
    let moving = format_args!("move {root} out of the way");
    let Some(found) = if_present(root.symlink_metadata()).doing(moving)? else { return Ok(()) };
    if found.is_dir() {
        files::discard_draft(root)?;
        let is_bare_link = fs::read_dir(root).doing(moving)?.count() == 1
            && root.join(".git").is_file()
            && Layout::of(root)?.is_none();
        if is_bare_link {
            files::discard(&root.join(".git"))?;
        }
        if fs::remove_dir(root).is_ok() {
            return Ok(());
        }
    }
    let mut number = 1;
    let aside = |number| root.with_added_extension(format!("aside-{number}"));
    while aside(number).symlink_metadata().is_ok() {
        number += 1;
    }
    fs::rename(root, aside(number)).doing(moving)
}

fn copy_ignored(source: &Worktree, worktree: &Worktree, pathspecs: &[String]) -> Result<()> {
    if pathspecs.is_empty() {
        return Ok(());
    }
    let arguments = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"];
    let ignored = source.query().args(arguments).args(pathspecs).bytes()?;
    // A name that ends with a slash is another repository.
    records(&ignored)
        .filter(|path| !path.ends_with(b"/"))
        .try_for_each(|path| files::copy(&source.root, &worktree.root, &RawPath(path.to_vec())))
}
