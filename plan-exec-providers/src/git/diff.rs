//! Reads a patch and its totals from one `git diff-tree`, which few of the user's settings reach.

use std::io::{self, BufRead, BufReader, Read};
use std::process::Stdio;

use camino::Utf8PathBuf;
use plan_exec_core::id::{CommitId, TreeId};
use plan_exec_core::ports::Diff;

use super::process::{not_started, succeeded};
use super::worktree::Worktree;
use crate::error::{Doing, Result};

pub(super) fn between(
    worktree: &Worktree,
    from: &CommitId,
    to: &TreeId,
    without: &[Utf8PathBuf],
    max_bytes: usize,
) -> Result<Diff> {
    let mut command = worktree.query();
    command
        .args(["-c", "core.quotePath=false", "-c", "core.attributesFile=/dev/null"])
        .args(["-c", "diff.suppressBlankEmpty=false"])
        .args(["diff-tree", "-r", "-z", "--numstat", "--patch", "--find-renames", "-l1000"])
        .args(["--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=none"])
        .args([from.as_str(), to.as_str(), "--"])
        .args(without.iter().map(|path| format!(":(exclude,literal){path}")));
    let (reader, writer) = io::pipe().doing("make a pipe")?;
    let child = command.stdout(writer).stderr(Stdio::piped()).spawn().map_err(not_started)?;
    // The command has a copy of the writing end, which would keep the end of file from coming.
    command.stdout(Stdio::null());

    let diff = read(BufReader::new(reader), max_bytes).doing("read git's diff");
    let ending = child.wait_with_output().doing("wait for git")?;
    let diff = diff?;
    // When the patch is cut, the closed pipe is what ends git.
    if !diff.cut {
        succeeded(&command, ending)?;
    }
    Ok(diff)
}

/// The totals come first, a record for each file. An empty record parts them from the patch.
fn read(mut output: impl BufRead, max_bytes: usize) -> io::Result<Diff> {
    let mut diff = Diff::default();
    while let Some(record) = next_record(&mut output)? {
        let mut fields = record.splitn(3, '\t');
        // A binary file has `-` for both.
        let mut count = || fields.next().and_then(|count| count.parse().ok()).unwrap_or(0);
        diff.insertions += count();
        diff.deletions += count();
        match fields.next() {
            // A rename: both of its paths follow.
            None | Some("") => {
                diff.files.extend(next_record(&mut output)?);
                diff.files.extend(next_record(&mut output)?);
            }
            Some(path) => diff.files.push(path.to_owned()),
        }
    }

    let mut patch = Vec::new();
    output.take((max_bytes as u64).saturating_add(1)).read_to_end(&mut patch)?;
    diff.patch = String::from_utf8_lossy_owned(patch);
    diff.cut = diff.patch.len() > max_bytes;
    if diff.cut {
        let last_break = diff.patch.as_bytes()[..max_bytes].iter().rposition(|&byte| byte == b'\n');
        diff.patch.truncate(last_break.map_or(0, |index| index + 1));
    }
    Ok(diff)
}

fn next_record(output: &mut impl BufRead) -> io::Result<Option<String>> {
    let record = output.split(0).next().transpose()?.filter(|record| !record.is_empty());
    Ok(record.map(String::from_utf8_lossy_owned))
}
