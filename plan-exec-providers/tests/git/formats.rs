//! One task's round trip in each kind of repository.

use std::fs;

use futures::executor::block_on;
use plan_exec_core::id::RefName;
use plan_exec_core::ports::{Lineage, Repository};
use plan_exec_providers::git::{commit_command, head};

use crate::sandbox::{KEEP, Sandbox, paths};

fn round_trip(sandbox: &Sandbox) {
    let Sandbox { git, writer, worktree, .. } = sandbox;
    let (source, tip) = (&writer.place.source, sandbox.tip());
    let found = block_on(git.locate(source)).unwrap().unwrap();
    assert_eq!((&found.repository, found.head.as_ref()), (&writer.place.repository, Some(&tip)));
    sandbox.build().unwrap();
    sandbox.assert_pristine();

    block_on(git.write_file(writer, "docs/plan.md".into(), "plan\n")).unwrap();
    sandbox.in_worktree("echo work >a");
    assert_eq!(sandbox.changes(), ["a tracked unstaged", "docs/plan.md new unstaged"]);
    let tree = sandbox.stage(&["a", "docs/plan.md", "src/lib"], &["b"]).unwrap();
    let diff = block_on(git.diff(worktree, &tip, &tree, &[], 1000)).unwrap();
    assert_eq!(diff.files, ["a", "docs/plan.md"]);

    let message = sandbox.root.join("message");
    fs::write(&message, "task\n").unwrap();
    let mut commit = commit_command(worktree, source, &message).unwrap();
    assert!(sandbox.seal(&mut commit).status().unwrap().success());
    let Lineage::Ahead { head: task, .. } = sandbox.head().lineage else { panic!("not ahead") };
    assert_eq!((&task.tree, head(worktree).as_ref()), (&tree, Some(&task.id)));
    assert_eq!(block_on(git.log(source, &task.id, 1)).unwrap(), std::slice::from_ref(&task));
    assert_eq!(block_on(git.fork_point(worktree, None)), Ok(Some(tip.clone())));
    assert_eq!(block_on(git.fork_point(worktree, Some("HEAD~"))), Ok(Some(tip.clone())));
    let plan = block_on(git.file_at(source, &task.id, "docs/plan.md".into()));
    assert_eq!(plan, Ok(Some("plan\n".into())));
    let branches = block_on(git.branches(source, "work")).unwrap();
    assert_eq!((&branches[0].head, branches[0].worktree.as_ref()), (&task.id, Some(worktree)));

    block_on(git.fold(writer, &tip, &RefName::new(KEEP))).unwrap();
    sandbox
        .in_worktree("echo more >a; git commit -qam more; ! git cherry-pick refs/plan-exec/kept");
    assert_eq!(sandbox.head().unfinished.as_deref(), Some("cherry-pick"));
    sandbox.set_aside(&paths(&["a"])).unwrap();
    sandbox.assert_pristine();

    fs::remove_dir_all(worktree).unwrap();
    sandbox.build().unwrap();
    sandbox.assert_pristine();
}

#[test]
fn sha256() {
    round_trip(&Sandbox::init("--object-format=sha256").unwrap());
}

#[test]
fn reftable() {
    match Sandbox::init("--ref-format=reftable") {
        Some(sandbox) => round_trip(&sandbox),
        None => eprintln!("skipped: this git is older than 2.45 and has no reftable"),
    }
}

#[test]
fn sparse_index() {
    let sandbox = Sandbox::new();
    sandbox.in_source("git sparse-checkout set --cone --sparse-index elsewhere");
    round_trip(&sandbox);
    assert!(!sandbox.worktree.join("src").exists());
}

#[test]
fn split_index() {
    let sandbox = Sandbox::new();
    sandbox.in_source("git config core.splitIndex true");
    round_trip(&sandbox);
}

#[test]
fn linked_worktree_of_a_bare_repository() {
    let mut sandbox = Sandbox::new();
    sandbox.sh(
        &sandbox.root,
        "git clone -q --bare source bare.git; rm -rf source; git -C bare.git worktree add -q ../source main",
    );
    sandbox.writer.place.repository = sandbox.root.join("bare.git");
    round_trip(&sandbox);
}

#[test]
fn separate_git_directory() {
    let mut sandbox = Sandbox::init("--separate-git-dir=elsewhere").unwrap();
    sandbox.writer.place.repository = sandbox.root.join("elsewhere");
    round_trip(&sandbox);
}
