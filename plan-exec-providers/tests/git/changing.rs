use std::fs;

use futures::executor::block_on;
use plan_exec_core::ports::{RawPath, Repository};

use crate::sandbox::{Sandbox, assert_refused};

#[test]
fn every_kind_of_change_is_listed_once_whatever_the_user_has_configured() {
    let sandbox = Sandbox::built();
    sandbox.in_worktree(
        "git config status.showUntrackedFiles no; git config status.branch true
         git mv a moved; git rm -q --cached b; echo more >>src/lib; echo x >x.ignored
         mkdir -p new/deep; echo x >'new/deep/with space'; echo x >brief; git add brief; rm brief
         git init -q clone; git init -q added; git -C added commit -q --allow-empty -m x; git add added",
    );
    let expected = [
        "a tracked staged",
        "added nested staged",
        "b tracked staged unstaged",
        "brief new gone staged unstaged",
        "clone nested unstaged",
        "moved new staged",
        "new/deep/with space new unstaged",
        "src/lib tracked unstaged",
    ];
    assert_eq!(sandbox.changes(), expected);
}

#[test]
fn listing_changes_does_not_write_the_index() {
    let sandbox = Sandbox::new();
    sandbox.in_source("touch -t 200001010000 a");
    let index = || fs::read(sandbox.source.join(".git/index")).unwrap();
    let before = index();
    assert_eq!(block_on(sandbox.git.changes(&sandbox.source)), Ok(vec![]));
    assert_eq!(index(), before);
}

#[test]
fn a_submodule_is_staged_by_its_commit_and_its_files_are_nested() {
    let sandbox = Sandbox::new();
    sandbox.add_submodules();
    sandbox.build().unwrap();
    sandbox.in_worktree("echo more >>vendor/library/file");
    assert_eq!(sandbox.changes(), ["vendor/library nested unstaged"]);
    sandbox.in_worktree("cd vendor/library; git commit -qam more; touch stray");
    sandbox.stage(&["vendor/library"], &[]).unwrap();
    assert_eq!(
        sandbox.changes(),
        ["vendor/library tracked staged", "vendor/library nested unstaged"]
    );
}

#[test]
fn staging_takes_paths_literally_be_they_ignored_deleted_or_never_there() {
    let sandbox = Sandbox::built();
    sandbox.in_worktree(
        "rm a; for name in '*' ':(top)x' -n other x.ignored; do echo x >./$name; done; echo x >'./*'
         echo staged >b; echo x >secret; git add b secret",
    );
    let include = ["a", "*", ":(top)x", "-n", "x.ignored", "never/there", "secret"];
    let tree = sandbox.stage(&include, &["b", "secret", "nor/here"]).unwrap();
    let changed = sandbox.in_worktree(&format!("git diff --name-status HEAD {tree}"));
    assert_eq!(changed, "A\t*\nA\t-n\nA\t:(top)x\nD\ta\nA\tx.ignored");
    assert_eq!(sandbox.in_worktree("cat b secret"), "staged\nx");
    assert_eq!(sandbox.stage(&[], &[]), Ok(tree));
}

#[test]
fn files_and_directories_may_trade_places() {
    let sandbox = Sandbox::built();
    sandbox.in_worktree("rm a; mkdir a; echo x >a/inner; mv src real; ln -s real src");
    let changed = sandbox.changed_paths();
    let stage = || block_on(sandbox.git.stage(&sandbox.writer, &changed, &[])).unwrap();
    let tree = stage();
    assert_eq!(stage(), tree);
    assert_eq!(sandbox.in_worktree("git add -A; git write-tree"), tree.as_str());
}

#[test]
fn more_paths_than_a_command_line_holds_are_staged_with_any_bytes_in_them() {
    let sandbox = Sandbox::built();
    // The file systems of macOS take only UTF-8.
    let odd = if cfg!(target_os = "linux") { r"line\nbreak\377" } else { r"line\nbreak" };
    sandbox.in_worktree(&format!("echo x >\"$(printf '{odd}')\""));
    let mut include = sandbox.changed_paths();
    include.extend((0..50_000).map(|number| RawPath(format!("absent/{number:060}").into())));
    let tree = block_on(sandbox.git.stage(&sandbox.writer, &include, &[])).unwrap();
    assert_ne!(sandbox.in_worktree("git rev-parse HEAD:"), tree.as_str());
    assert_eq!(sandbox.in_worktree("git add -A; git write-tree"), tree.as_str());
}

#[test]
fn a_written_file_keeps_its_mode_and_leaves_nothing_else_behind() {
    let sandbox = Sandbox::built();
    sandbox.in_worktree("chmod +x a; ln -s a link; echo torn >.plan-exec-draft");
    for path in ["link", "docs/plans/x.md"] {
        block_on(sandbox.git.write_file(&sandbox.writer, path.into(), "text")).unwrap();
    }
    assert_eq!(sandbox.in_worktree("test -x a -a -L link; cat a docs/plans/x.md"), "texttext");
    assert_eq!(sandbox.changes().len(), 3);
}

#[test]
fn no_write_leaves_the_worktree_or_brings_it_back() {
    let sandbox = Sandbox::built();
    sandbox.in_worktree("mkdir ~/outside; ln -s ~/outside out; ln -s ~/outside/new dangling");
    let write = |path: &str| block_on(sandbox.git.write_file(&sandbox.writer, path.into(), "x"));
    let outside = sandbox.root.join("outside/x");
    for path in ["out/x", "dangling", "../x", "new/../../x", ".git", outside.as_str()] {
        assert_refused(write(path), "leads out of the worktree");
        let moved = block_on(sandbox.git.move_file(&sandbox.writer, "a".into(), path.into()));
        assert_refused(moved, "leads out of the worktree");
    }
    assert_eq!(sandbox.in_source("ls ~/outside"), "");

    fs::remove_dir_all(&sandbox.worktree).unwrap();
    assert_refused(write("a"), "no worktree");
    assert!(!sandbox.worktree.exists());
}

#[test]
fn a_move_can_be_repeated_and_never_overwrites() {
    let sandbox = Sandbox::built();
    let rename = |from: &str, to: &str| {
        block_on(sandbox.git.move_file(&sandbox.writer, from.into(), to.into()))
    };
    rename("a", "completed/a").unwrap();
    rename("a", "completed/a").unwrap();
    assert_refused(rename("b", "completed/a"), "already there");
    assert_refused(rename("a", "c"), "no such file");
    assert_eq!(sandbox.in_worktree("cat completed/a b"), "one\ntwo");
}
