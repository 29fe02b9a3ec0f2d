use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};

use super::layout::Layout;
use super::{Git, process};
use crate::error::Result;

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
    let mut command = Git::new().command(worktree);
    command.args(process::WRITING).args(["-c", "i18n.commitEncoding=UTF-8"]);
    if worktree != source
        && let Some(hooks) = relative_hooks(source)?
    {
        command.arg("-c").arg(format!("core.hooksPath={hooks}"));
    }
    command.args(["commit", "--quiet", "--allow-empty", "--cleanup=verbatim", "--no-edit"]);
    command.arg("--file").arg(message_file);
    Ok(command)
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
