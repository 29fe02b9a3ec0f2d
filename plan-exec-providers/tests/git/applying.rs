use futures::executor::block_on;
use plan_exec_core::ports::{Checkout, RawPath, Repository};

use crate::sandbox::{Sandbox, paths};

/// Applies a change that `script` makes in the source checkout, twice, as after a crash.
fn apply(sandbox: &Sandbox, script: &str) -> Vec<RawPath> {
    let tree = sandbox.in_source(&format!("{script}; git add -A; git write-tree")).parse().unwrap();
    let apply = || block_on(sandbox.git.apply(&sandbox.writer, &sandbox.tip(), &tree)).unwrap();
    let conflicts = apply();
    assert_eq!(apply(), conflicts);
    conflicts
}

#[test]
fn a_change_is_merged_onto_a_head_that_has_moved_on() {
    let sandbox = Sandbox::built();
    sandbox.in_worktree("echo ours >a; git commit -qam ours");
    assert_eq!(apply(&sandbox, "rm b; echo new >c"), []);
    assert_eq!(sandbox.changes(), ["b tracked staged", "c new staged"]);
    assert_eq!(sandbox.in_worktree("cat a c"), "ours\nnew");
}

#[test]
fn a_conflict_leaves_both_sides_in_the_file_and_no_merge_under_way() {
    let sandbox = Sandbox::built();
    sandbox.in_worktree("echo ours >a; git commit -qam ours");
    assert_eq!(apply(&sandbox, "echo theirs >a"), paths(&["a"]));
    assert_eq!(sandbox.in_worktree("grep -c -e ours -e theirs -e '^=======' a"), "3");
    assert_eq!(sandbox.head().unfinished, None);
}

#[test]
fn a_removed_worktree_leaves_neither_a_branch_nor_a_record() {
    let sandbox = Sandbox::built();
    for _ in 0..2 {
        block_on(sandbox.git.remove(&sandbox.writer)).unwrap();
    }
    assert_eq!(sandbox.checkout(), Checkout::Missing);
    assert!(!sandbox.worktree.exists());
    assert_eq!(sandbox.in_source("git worktree list | wc -l; git branch").trim(), "1\n* main");
}
