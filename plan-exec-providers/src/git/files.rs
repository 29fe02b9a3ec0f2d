//! Reads and changes a worktree's files, never by way of a link that leads out of it.

use std::ffi::OsStr;
use std::fs::{self, File, FileType};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use plan_exec_core::ports::{PortError, RawPath};

use super::layout::{resolve, resolve_parent};
use crate::disk::{flush_parent, if_present};
use crate::error::{Doing, Result};

/// Where a file is written before it is renamed. The name is fixed so that the next write can remove
/// what a crash left, which would otherwise be committed as a task's work.
const DRAFT: &str = ".plan-exec-draft";

/// What git sees at a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum OnDisk {
    /// A regular file or a symbolic link.
    File,
    Directory,
    /// The root of a submodule or of a nested clone.
    Repository,
    /// Nothing, something that git cannot hold, or something that only a symbolic link leads to.
    Absent,
}

pub(super) fn absolute(root: &Utf8Path, path: &RawPath) -> PathBuf {
    root.as_std_path().join(OsStr::from_bytes(&path.0))
}

/// The directories that lead to `path`, outermost first.
pub(super) fn parents(path: &RawPath) -> impl Iterator<Item = RawPath> {
    let ends = (0..path.0.len()).filter(|&index| path.0[index] == b'/');
    ends.map(|end| RawPath(path.0[..end].to_vec()))
}

pub(super) fn on_disk(root: &Utf8Path, path: &RawPath) -> Result<OnDisk> {
    for parent in parents(path) {
        if !file_type(&absolute(root, &parent))?.is_some_and(|kind| kind.is_dir()) {
            return Ok(OnDisk::Absent);
        }
    }
    let path = absolute(root, path);
    Ok(match file_type(&path)? {
        Some(kind) if kind.is_file() || kind.is_symlink() => OnDisk::File,
        Some(kind) if kind.is_dir() && path.join(".git").exists() => OnDisk::Repository,
        Some(kind) if kind.is_dir() => OnDisk::Directory,
        _ => OnDisk::Absent,
    })
}

pub(super) fn write(root: &Utf8Path, path: &Utf8Path, text: &str) -> Result<()> {
    let target = confine(root, path)?;
    through_draft(root, target.as_ref(), |draft| {
        let mut file = File::create_new(draft)?;
        if let Some(old) = if_present(target.metadata())? {
            file.set_permissions(old.permissions())?;
        }
        file.write_all(text.as_bytes())?;
        file.sync_data()
    })
    .and_then(|()| flush_parent(&target))
    .doing(format_args!("write {target}"))
}

/// Writes the `.git` file of a worktree, whole or not at all.
pub(super) fn write_pointer(root: &Utf8Path, pointer: &str) -> io::Result<()> {
    through_draft(root, root.join(".git").as_ref(), |draft| fs::write(draft, pointer))
}

pub(super) fn delete(root: &Utf8Path, path: &Utf8Path) -> Result<()> {
    confine(root, path).and_then(|_| discard(&root.join(path)))
}

pub(super) fn rename(root: &Utf8Path, from: &Utf8Path, to: &Utf8Path) -> Result<()> {
    // A link moves as itself, so the last step is not followed.
    let locate = |path| confine(root, path).and_then(|_| resolve_parent(&root.join(path)));
    let (from, to) = (locate(from)?, locate(to)?);
    let moved = match (file_type(from.as_ref())?, file_type(to.as_ref())?) {
        (None, Some(_)) => Ok(()),
        (Some(_), None) => put(from.as_ref(), to.as_ref()).and_then(|()| flush_parent(&to)),
        (Some(_), Some(_)) => Err(io::Error::other("a file is already there")),
        (None, None) => Err(io::Error::other("there is no such file")),
    };
    moved.doing(format_args!("move {from} to {to}"))
}

/// Copies a file or a link from one checkout to another, unless something is in its way there.
pub(super) fn copy(source: &Utf8Path, root: &Utf8Path, path: &RawPath) -> Result<()> {
    let (from, to) = (absolute(source, path), absolute(root, path));
    if file_type(&to)?.is_some() || blocker(root, path)?.is_some() {
        return Ok(());
    }
    through_draft(root, &to, |draft| match fs::read_link(&from) {
        Ok(target) => symlink(target, draft),
        Err(_) => fs::copy(&from, draft).map(drop),
    })
    .doing(format_args!("copy {} to {root}", from.display()))
}

/// The file or link that stands where `path` needs a directory.
pub(super) fn blocker(root: &Utf8Path, path: &RawPath) -> Result<Option<RawPath>> {
    for parent in parents(path) {
        if file_type(&absolute(root, &parent))?.is_some_and(|kind| !kind.is_dir()) {
            return Ok(Some(parent));
        }
    }
    Ok(None)
}

/// Removes a file, and the directories that this leaves empty.
pub(super) fn remove(root: &Utf8Path, path: &RawPath) -> Result<()> {
    let file = absolute(root, path);
    fs::remove_file(&file).doing(format_args!("remove {}", file.display()))?;
    let mut directories = file.ancestors().skip(1).take_while(|directory| *directory != root);
    let _not_empty = directories.try_for_each(fs::remove_dir);
    Ok(())
}

pub(super) fn discard_draft(root: &Utf8Path) -> Result<()> {
    discard(&root.join(DRAFT))
}

/// Removes a file of our own, if it is there.
pub(super) fn discard(path: &Utf8Path) -> Result<()> {
    if_present(fs::remove_file(path)).map(drop).doing(format_args!("remove {path}"))
}

fn through_draft(
    root: &Utf8Path,
    target: &Path,
    make: impl FnOnce(&Path) -> io::Result<()>,
) -> io::Result<()> {
    let draft = root.as_std_path().join(DRAFT);
    make(&draft).and_then(|()| put(&draft, target)).inspect_err(|_| drop(fs::remove_file(&draft)))
}

fn put(from: &Path, to: &Path) -> io::Result<()> {
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::rename(from, to)
}

/// Where `path` really is, provided that is among the worktree's files.
fn confine(root: &Utf8Path, path: &Utf8Path) -> Result<Utf8PathBuf> {
    let (root, target) = (resolve(root)?, resolve(&root.join(path))?);
    let is_plain =
        |step| matches!(step, Utf8Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    let is_inside = target
        .strip_prefix(&root)
        .is_ok_and(|rest| rest.file_name().is_some() && rest.components().all(is_plain));
    // A link that is left after resolving leads to nothing yet, and could lead anywhere.
    if is_inside && !target.ancestors().any(Utf8Path::is_symlink) {
        Ok(target)
    } else {
        Err(PortError::new(format!(
            "{path} leads out of the worktree {root}; use a path with no symbolic link or `..` in it"
        )))
    }
}

fn file_type(path: &Path) -> Result<Option<FileType>> {
    let found =
        if_present(path.symlink_metadata()).doing(format_args!("read {}", path.display()))?;
    Ok(found.map(|metadata| metadata.file_type()))
}
