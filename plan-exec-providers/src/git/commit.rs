use std::os::unix::process::CommandExt;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use gix::ObjectId;
use plan_exec_core::id::TreeId;
use plan_exec_core::ports::{DirectCommit, Lineage};

use super::fence::Turn;
use super::layout::Layout;
use super::process::Run;
use super::worktree::Worktree;
use super::{Git, process};
use crate::error::Result;

/// The hooks that a commit can run.
const HOOKS: [&str; 6] = [
    "pre-commit",
    "prepare-commit-msg",
    "commit-msg",
    "post-commit",
    "post-index-change",
    "reference-transaction",
];

/// The command that commits a worktree's index with the message in `message_file`, byte for byte.
///
/// It signs as configured and runs the hooks of the `source` checkout. It exits with
/// [`Work::HOOK_REFUSED`](plan_exec_core::operation::Work::HOOK_REFUSED) if one of them says no, and
/// with 128 if git itself fails, as when it cannot sign. `message_file` must be absolute.
pub fn commit_command(
    worktree: &Utf8Path,
    source: &Utf8Path,
    message_file: &Utf8Path,
) -> Result<Command> {
    // Without this, git would commit to any repository that lies above a deleted worktree.
    Layout::require(worktree)?;
    let hooks = if worktree == source { None } else { relative_hooks(source)? };
    Ok(Git::new().commit(worktree, hooks.as_deref(), message_file))
}

/// Commits in this process's turn, if git has nothing to run but itself.
///
/// The command is the same as an operation's, hooks and signing included. So a setting that is missed
/// here costs supervision, and never a hook.
pub(super) fn directly(
    turn: &Turn,
    worktree: &Worktree,
    tip: ObjectId,
    tree: &TreeId,
    message: &str,
) -> Result<DirectCommit> {
    let head = worktree.head_against(tip)?;
    if head.branch.as_ref() != Some(&turn.place.branch)
        || !matches!(head.lineage, Lineage::AtTip(_))
    {
        return Ok(DirectCommit::Moved);
    }
    if runs_other_programs(worktree, &turn.place.source)? {
        return Ok(DirectCommit::Declined);
    }
    let mut command = turn.git.commit(&worktree.root, None, "-".as_ref());
    // If it fails, the operation fails again, and reports why.
    let succeeded = command.process_group(0).stdin(turn.input(message.as_bytes())?).run().is_ok();
    Ok(match worktree.head_against(tip)?.lineage {
        Lineage::Ahead { first, .. } if succeeded && first.tree == *tree => {
            DirectCommit::Made(first)
        }
        Lineage::AtTip(_) => DirectCommit::Declined,
        _ => DirectCommit::Moved,
    })
}

fn runs_other_programs(worktree: &Worktree, source: &Utf8Path) -> Result<bool> {
    let repository = worktree.layout.open_configured()?;
    let config = repository.config_snapshot();
    let signs = config.try_boolean("commit.gpgSign").map_or(true, |signs| signs == Some(true));
    let has_configured_hooks =
        config.sections_by_name("hook").is_some_and(|mut it| it.next().is_some());
    let hooks = worktree.layout.common_dir.join("hooks");
    Ok(signs
        || has_configured_hooks
        || config.string("core.hooksPath").is_some()
        || HOOKS.iter().any(|hook| hooks.join(hook).symlink_metadata().is_ok())
        || (worktree.root != source && relative_hooks(source)?.is_some()))
}

impl Git {
    fn commit(
        &self,
        worktree: &Utf8Path,
        hooks: Option<&Utf8Path>,
        message_file: &Utf8Path,
    ) -> Command {
        let mut command = self.command(worktree);
        command.args(process::WRITING).args(["-c", "i18n.commitEncoding=UTF-8"]);
        if let Some(hooks) = hooks {
            command.arg("-c").arg(format!("core.hooksPath={hooks}"));
        }
        command.args(["commit", "--quiet", "--allow-empty", "--cleanup=verbatim", "--no-edit"]);
        command.arg("--file").arg(message_file);
        command
    }
}

/// The source's hooks, if git would look for them in each worktree. Tools such as husky generate
/// them in an ignored directory, which a new worktree lacks, and git then runs none in silence.
fn relative_hooks(source: &Utf8Path) -> Result<Option<Utf8PathBuf>> {
    let Some(layout) = Layout::of(source)? else { return Ok(None) };
    let repository = layout.open_configured()?;
    let hooks = repository.config_snapshot().string("core.hooksPath").map(|path| path.to_string());
    let is_relative = |path: &String| !path.is_empty() && !path.starts_with(['/', '~', '%']);
    Ok(hooks.filter(is_relative).map(|path| source.join(path)))
}
