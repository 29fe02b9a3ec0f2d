//! Removes the lock files of a git that was killed.
//!
//! Such a file does not name its owner. No operation of the run is alive during a write, but an
//! editor's git may be, so a lock is stale only once it has stood unchanged for a while.

use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant};
use std::{fs, thread};

use camino::{Utf8Path, Utf8PathBuf};

use super::Patience;
use super::layout::Layout;
use crate::disk::if_present;
use crate::error::{Doing, Result};

const PAUSE: Duration = Duration::from_millis(5);

const OWN: [&str; 8] = [
    "index.lock",
    "HEAD.lock",
    "ORIG_HEAD.lock",
    "AUTO_MERGE.lock",
    "CHERRY_PICK_HEAD.lock",
    "REVERT_HEAD.lock",
    "REBASE_HEAD.lock",
    "MERGE_RR.lock",
];
const REFTABLE: &str = "reftable/tables.list.lock";
const SHARED: [&str; 2] = ["packed-refs.lock", REFTABLE];

pub(super) fn clear_for_worktree(layout: &Layout, patience: Patience) -> Result<()> {
    let Layout { git_dir, common_dir } = layout;
    let own_reftable = (git_dir != common_dir).then_some(REFTABLE);
    clear(OWN.into_iter().chain(own_reftable).map(|name| git_dir.join(name)), patience.own_lock)?;
    clear_shared(layout, patience)
}

pub(super) fn clear_shared(layout: &Layout, patience: Patience) -> Result<()> {
    clear(SHARED.map(|name| layout.common_dir.join(name)), patience.shared_lock)
}

pub(super) fn clear_for_ref(layout: &Layout, name: &str, patience: Patience) -> Result<()> {
    gix::refs::FullName::try_from(name).doing(format_args!("use {name:?} as the name of a ref"))?;
    let directory = if name.starts_with("refs/") { &layout.common_dir } else { &layout.git_dir };
    clear([directory.join(format!("{name}.lock"))], patience.own_lock)
}

fn clear(locks: impl IntoIterator<Item = Utf8PathBuf>, grace: Duration) -> Result<()> {
    let mut standing: Vec<_> =
        locks.into_iter().filter_map(|lock| Some((version(&lock)?, lock))).collect();
    let began = Instant::now();
    while !standing.is_empty() && began.elapsed() < grace {
        thread::sleep(PAUSE);
        standing.retain(|(seen, lock)| version(lock) == Some(*seen));
    }
    for (_, lock) in standing {
        if_present(fs::remove_file(&lock)).doing(format_args!("remove the stale lock {lock}"))?;
    }
    Ok(())
}

/// Differs once the lock is written to or taken anew, either of which shows a live owner.
fn version(lock: &Utf8Path) -> Option<(u64, i64, i64)> {
    let metadata = lock.symlink_metadata().ok()?;
    Some((metadata.ino(), metadata.ctime(), metadata.ctime_nsec()))
}
