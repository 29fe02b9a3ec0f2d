//! Brings a change that was made on one commit onto HEAD, uncommitted.

use gix::ObjectId;
use plan_exec_core::ports::RawPath;

use super::fence::Turn;
use super::process::{Run, not_started, records, succeeded};
use super::worktree::{Worktree, object_id};
use crate::error::Result;

/// The merge is made among the objects and only then written out, so a repeat finds the same result.
pub(super) fn apply(
    turn: &Turn,
    worktree: &Worktree,
    from: ObjectId,
    tree: ObjectId,
) -> Result<Vec<RawPath>> {
    let (merged, conflicts) = if worktree.head_tree()? == worktree.tree_of(from)? {
        (tree, Vec::new())
    } else {
        merge(turn, worktree, turn.commit_tree(worktree, tree, &[from], "The change to apply")?)?
    };
    turn.command(&worktree.root)?
        .args(["read-tree", "--reset", "-u", &merged.to_string()])
        .run()?;
    Ok(conflicts)
}

fn merge(turn: &Turn, worktree: &Worktree, change: ObjectId) -> Result<(ObjectId, Vec<RawPath>)> {
    const CONFLICTED: i32 = 1;
    let mut command = turn.command(&worktree.root)?;
    command.args(["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", "HEAD"]);
    let output = command.arg(change.to_string()).output().map_err(not_started)?;
    let printed = match output.status.code() {
        Some(CONFLICTED) if !output.stdout.is_empty() => output.stdout,
        _ => succeeded(&command, output)?,
    };
    let mut records = records(&printed);
    let tree = object_id(records.next().unwrap_or_default())?;
    Ok((tree, records.map(|path| RawPath(path.to_vec())).collect()))
}
