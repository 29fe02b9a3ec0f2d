use futures::executor::block_on;
use plan_exec_core::ports::{DirectCommit, Repository};
use std::fs;

use plan_exec_core::operation::Work;
use plan_exec_providers::git::commit_command;

use crate::sandbox::{Sandbox, assert_refused};

fn commit(sandbox: &Sandbox, message: &str) -> Option<i32> {
    let file = sandbox.root.join("message");
    fs::write(&file, message).unwrap();
    let mut command = commit_command(&sandbox.worktree, &sandbox.source, &file).unwrap();
    sandbox.seal(&mut command).output().unwrap().status.code()
}

#[test]
fn an_empty_commit_keeps_its_message_as_written() {
    let sandbox = Sandbox::built();
    sandbox.in_source("git config commit.cleanup strip; git config i18n.commitEncoding latin1");
    let message = "#12 café  \n\n\n# not a comment\n\nKey: value\n";
    assert_eq!(commit(&sandbox, message), Some(0));
    let object = sandbox.in_worktree("git cat-file commit HEAD; echo end");
    assert!(
        object.ends_with(&format!("\n\n{message}end")) && !object.contains("encoding"),
        "{object}"
    );
}

#[test]
fn a_hook_that_refuses_is_told_from_a_failure_to_sign() {
    let sandbox = Sandbox::built();
    for name in ["pre-commit", "prepare-commit-msg", "commit-msg"] {
        let hook = sandbox.script(format!("source/.git/hooks/{name}"), "exit 128");
        assert_eq!(commit(&sandbox, "x"), Some(Work::HOOK_REFUSED), "{name}");
        fs::remove_file(hook).unwrap();
    }
    sandbox.in_source("git config commit.gpgSign true; git config gpg.program false");
    assert_eq!(commit(&sandbox, "x"), Some(128));
    sandbox.in_source("git config gpg.format ssh; git config user.signingKey ~/no-key");
    assert_eq!(commit(&sandbox, "x"), Some(128));
    sandbox.assert_pristine();
}

#[test]
fn hooks_that_only_the_source_has_run_in_the_worktree() {
    let sandbox = Sandbox::built();
    sandbox.script("source/hooks.ignored/pre-commit", "pwd -P >~/ran-in; exit 1");
    sandbox.in_source("git config core.hooksPath hooks.ignored");
    assert_eq!(commit(&sandbox, "x"), Some(Work::HOOK_REFUSED));
    assert_eq!(sandbox.in_source("cat ~/ran-in"), sandbox.worktree);
}

#[test]
fn nothing_is_committed_to_a_repository_above_a_lost_worktree() {
    let sandbox = Sandbox::new();
    let inside = sandbox.source.join("src");
    assert_refused(commit_command(&inside, &sandbox.source, &sandbox.root), "no git worktree");
}

fn commit_directly(sandbox: &Sandbox) -> DirectCommit {
    let tree = sandbox.stage(&["a"], &[]).unwrap();
    block_on(sandbox.git.commit_directly(&sandbox.writer, &sandbox.tip(), &tree, "# Subject\n"))
        .unwrap()
}

#[test]
fn a_direct_commit_is_made_once() {
    let sandbox = Sandbox::built();
    sandbox.in_worktree("echo changed >a");
    let DirectCommit::Made(commit) = commit_directly(&sandbox) else { panic!("it was not made") };
    assert_eq!(commit.message, "# Subject\n");
    assert_eq!(commit_directly(&sandbox), DirectCommit::Moved);
    assert_eq!(sandbox.in_worktree("git rev-parse HEAD"), commit.id.as_str());
}

#[test]
fn a_hook_or_signing_takes_an_operation() {
    for setting in [
        "mkdir -p .git/hooks; touch .git/hooks/commit-msg",
        "git config core.hooksPath .husky",
        "git config commit.gpgSign true; git config gpg.program true",
    ] {
        let sandbox = Sandbox::built();
        sandbox.in_source(setting);
        assert_eq!(commit_directly(&sandbox), DirectCommit::Declined, "{setting}");
    }
}
