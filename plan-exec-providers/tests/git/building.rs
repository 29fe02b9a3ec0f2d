use std::fs;

use futures::executor::block_on;
use plan_exec_core::ports::{Checkout, Repository};

use crate::sandbox::{Sandbox, assert_refused};

#[test]
fn a_build_runs_no_hook_and_leaves_the_source_as_it_was() {
    let sandbox = Sandbox::new();
    sandbox.in_source("echo staged >a; git add a; echo changed >b; echo x >untracked");
    for hook in ["post-checkout", "reference-transaction", "post-index-change"] {
        sandbox.script(format!("source/.git/hooks/{hook}"), "touch ~/hook-ran");
    }
    let state = "git --no-optional-locks status --porcelain --branch; cksum .git/index";
    let before = sandbox.in_source(state);
    sandbox.build().unwrap();
    assert!(!sandbox.root.join("hook-ran").exists());
    assert_eq!(sandbox.in_source(state), before);
    sandbox.assert_pristine();
}

#[test]
fn a_finished_worktree_is_never_reset() {
    let sandbox = Sandbox::built();
    sandbox.in_worktree("git commit -q --allow-empty -m work; echo work >a; rm b");
    sandbox.build().unwrap();
    assert_eq!(sandbox.in_worktree("git log -1 --format=%s"), "work");
    assert_eq!(sandbox.changes(), ["a tracked unstaged", "b tracked unstaged"]);
}

#[test]
fn only_the_ignored_files_that_are_asked_for_are_copied() {
    let sandbox = Sandbox::new();
    sandbox.in_source(
        "echo key >src/env.ignored; chmod 700 src/env.ignored; ln -s a env-link.ignored
         echo x >other.ignored; echo x >env-untracked",
    );
    let copy = ["*env*".to_owned(), "matches-nothing".to_owned()];
    block_on(sandbox.git.build(&sandbox.writer, &sandbox.tip(), &copy)).unwrap();
    assert_eq!(sandbox.in_worktree("git ls-files -o"), "env-link.ignored\nsrc/env.ignored");
    sandbox.in_worktree("test -x src/env.ignored -a -L env-link.ignored");
}

#[test]
fn a_deleted_worktree_comes_back_and_the_users_others_are_not_pruned() {
    let sandbox = Sandbox::built();
    sandbox.in_worktree("echo work >a; git commit -qam work");
    sandbox.in_source("git worktree add -q ../unplugged; rm -r ../unplugged ../state");
    sandbox.build().unwrap();
    assert_eq!(sandbox.in_worktree("cat a; git status --porcelain"), "work");
    assert_eq!(sandbox.in_source("ls .git/worktrees"), "run\nunplugged");
}

#[test]
fn a_worktree_comes_back_when_its_branch_and_its_source_are_gone_too() {
    let mut sandbox = Sandbox::built();
    sandbox.in_source("rm -r ../state; git worktree prune; git branch -qD work");
    sandbox.writer.place.source = sandbox.root.join("removed");
    sandbox.build().unwrap();
    sandbox.assert_pristine();
}

#[test]
fn whatever_else_is_at_the_path_is_moved_aside() {
    let sandbox = Sandbox::built();
    for number in [1, 2] {
        sandbox.in_worktree(&format!("echo {number} >mine; rm .git"));
        sandbox.build().unwrap();
        sandbox.assert_pristine();
    }
    assert_eq!(sandbox.in_worktree("cat ../run.aside-1/mine ../run.aside-2/mine"), "1\n2");
}

#[test]
fn a_branch_that_the_user_has_checked_out_is_left_to_them() {
    let sandbox = Sandbox::new();
    sandbox.in_source("git switch -qc work");
    assert_refused(sandbox.build(), "is checked out at");
    assert_eq!(sandbox.checkout(), Checkout::Missing);
    sandbox.in_source("git switch -q main");
    sandbox.build().unwrap();
    sandbox.assert_pristine();
}

#[test]
fn the_users_own_checkout_is_never_rebuilt() {
    let mut sandbox = Sandbox::new();
    let place = &mut sandbox.writer.place;
    place.source = sandbox.source.join("src");
    place.worktree = place.source.clone();
    assert_refused(sandbox.build(), "no worktree");
    assert_eq!(sandbox.in_source("ls -A src"), "lib");
}

#[test]
fn a_checkout_that_was_killed_counts_as_missing_until_a_repeat_finishes_it() {
    let sandbox = Sandbox::new();
    let filter = sandbox.script("filter", "if mkdir ~/once; then kill -9 $PPID; fi; cat");
    sandbox.in_source(&format!(
        "echo 'b filter=kill' >.git/info/attributes; git config filter.kill.smudge {filter}"
    ));
    assert_refused(sandbox.build(), "SIGKILL");
    assert!(sandbox.worktree.join("a").exists());
    assert_eq!(sandbox.checkout(), Checkout::Missing);
    sandbox.build().unwrap();
    sandbox.assert_pristine();
    assert_eq!(sandbox.in_worktree("ls .."), "run");
}

#[test]
fn a_registration_that_git_did_not_finish_is_made_again() {
    let sandbox = Sandbox::new();
    let unknown = "1".repeat(40).parse().unwrap();
    block_on(sandbox.git.build(&sandbox.writer, &unknown, &[])).unwrap_err();
    sandbox.in_source(&format!(
        "git worktree add -q --no-checkout --detach {}
         cd .git/worktrees/run; echo initializing >locked; : >commondir",
        sandbox.worktree
    ));
    sandbox.build().unwrap();
    sandbox.assert_pristine();
    assert!(!sandbox.in_source("git worktree list").contains("locked"));
    assert_eq!(sandbox.in_worktree("ls .."), "run");
}

#[test]
fn submodules_come_from_the_source_and_keep_their_real_urls() {
    let sandbox = Sandbox::new();
    sandbox.add_submodules();
    sandbox.sh(&sandbox.root, "rm -rf library inner");
    sandbox.build().unwrap();
    sandbox.assert_pristine();
    let report = "git submodule status --recursive
                  git submodule -q foreach --recursive 'cat file; git remote get-url origin'";
    let without_names = |text: String| {
        Vec::from_iter(text.lines().map(|line| line.split(" (").next().unwrap().to_owned()))
    };
    assert_eq!(
        without_names(sandbox.in_worktree(report)),
        without_names(sandbox.in_source(report))
    );
}

#[test]
fn a_commit_that_only_the_worktrees_submodule_has_outlives_the_worktree() {
    let sandbox = Sandbox::new();
    sandbox.add_submodules();
    sandbox.build().unwrap();
    sandbox.in_worktree(
        "echo work >vendor/library/file; git -C vendor/library commit -qam work; git commit -qam work",
    );
    fs::remove_dir_all(&sandbox.worktree).unwrap();
    sandbox.build().unwrap();
    let files = "cat vendor/library/file vendor/library/inner/file; git status --porcelain";
    assert_eq!(sandbox.in_worktree(files), "work\ninner");
}

#[test]
fn a_submodule_that_the_source_has_not_initialised_stays_empty() {
    let sandbox = Sandbox::new();
    sandbox.add_submodules();
    sandbox.in_source("git submodule -q deinit --all");
    sandbox.build().unwrap();
    sandbox.stage(&["vendor/library"], &[]).unwrap();
    sandbox.assert_pristine();
    assert_eq!(sandbox.in_worktree("ls -A vendor/library"), "");
}

#[test]
fn a_submodule_that_is_behind_in_the_source_is_named_with_the_cure() {
    let sandbox = Sandbox::new();
    sandbox.add_submodules();
    sandbox.in_source(
        "git -C ../library commit -q --allow-empty -m newer
         git update-index --cacheinfo 160000,$(git -C ../library rev-parse HEAD),vendor/library
         git commit -qm newer",
    );
    assert_refused(sandbox.build(), "git submodule update");
    sandbox.in_source("git -c protocol.file.allow=always submodule -q update --recursive");
    sandbox.build().unwrap();
    sandbox.assert_pristine();
}
