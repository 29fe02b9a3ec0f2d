use futures::executor::block_on;
use plan_exec_core::id::RefName;
use plan_exec_core::ports::Repository;

use crate::sandbox::{KEEP, Sandbox, assert_refused, paths};

fn kept(sandbox: &Sandbox, path: &str) -> String {
    sandbox.in_source(&format!("git show {KEEP}:{path}"))
}

fn kept_subjects(sandbox: &Sandbox) -> Vec<String> {
    let log = sandbox.in_source(&format!("git log --format=%s main..{KEEP} | sort"));
    log.lines().map(Into::into).collect()
}

#[test]
fn folding_keeps_the_commits_and_leaves_their_work_staged() {
    let sandbox = Sandbox::built();
    let fold = || block_on(sandbox.git.fold(&sandbox.writer, &sandbox.tip(), &RefName::new(KEEP)));
    sandbox.in_worktree("echo work >a; git commit -qam one; echo more >b");
    let commit = sandbox.commit("work");
    fold().unwrap();
    fold().unwrap();
    assert_eq!((sandbox.commit(KEEP), sandbox.commit("work")), (commit, sandbox.tip()));
    assert_eq!(sandbox.changes(), ["a tracked staged", "b tracked unstaged"]);

    sandbox.in_worktree("git commit -qam two");
    fold().unwrap();
    assert_eq!(kept_subjects(&sandbox), ["Join what was set aside", "one", "two"]);
}

#[test]
fn named_changes_are_set_aside_with_no_identity_or_key_and_others_stay() {
    let mut sandbox = Sandbox::built();
    sandbox.in_worktree(
        "echo work >a; rm src/lib; mkdir -p new/deep; echo new >new/deep/file
         echo mine >b; echo mine >mine
         git config commit.gpgSign true; git config gpg.program false",
    );
    sandbox.git =
        sandbox.git.clone().with_variables([("GIT_AUTHOR_NAME", ""), ("GIT_COMMITTER_NAME", "")]);
    let named = paths(&["a", "src/lib", "new/deep/file", "never-there"]);
    sandbox.set_aside(&named).unwrap();
    assert_eq!(sandbox.changes(), ["b tracked unstaged", "mine new unstaged"]);
    assert!(!sandbox.worktree.join("new").exists());
    let held = sandbox.in_source(&format!("git diff --name-status main {KEEP}"));
    assert_eq!(held, "M\ta\nA\tnew/deep/file\nD\tsrc/lib");

    let first = sandbox.commit(KEEP);
    sandbox.set_aside(&named).unwrap();
    assert_eq!(sandbox.commit(KEEP), first);
}

#[test]
fn a_second_change_joins_the_first_under_the_ref() {
    let sandbox = Sandbox::built();
    for text in ["earlier", "later"] {
        sandbox.in_worktree(&format!("echo {text} >a"));
        sandbox.set_aside(&paths(&["a"])).unwrap();
    }
    assert_eq!(sandbox.in_source(&format!("git show {KEEP}:a {KEEP}^2:a")), "later\nearlier");
}

#[test]
fn a_clean_worktree_adds_no_snapshot_to_the_ref() {
    let sandbox = Sandbox::built();
    for text in ["earlier", "later"] {
        sandbox.in_worktree(&format!("echo {text} >a; git commit -qam {text}"));
        sandbox.set_aside(&[]).unwrap();
    }
    assert_eq!(kept_subjects(&sandbox), ["Join what was set aside", "earlier", "later"]);
}

#[test]
fn a_version_that_only_the_index_has_is_kept_too() {
    let sandbox = Sandbox::built();
    sandbox.in_worktree("echo staged >a; git add a; echo later >a");
    sandbox.set_aside(&paths(&["a"])).unwrap();
    sandbox.assert_pristine();
    assert_eq!(sandbox.in_source(&format!("git show {KEEP}:a {KEEP}^:a")), "later\nstaged");
}

#[test]
fn commits_on_the_branch_and_on_a_detached_head_are_both_kept() {
    let sandbox = Sandbox::built();
    sandbox.in_worktree(
        "git commit -q --allow-empty -m branch; git checkout -q --detach main
         git rm -q a; echo x >added; git add added; git commit -qm detached",
    );
    sandbox.set_aside(&[]).unwrap();
    sandbox.assert_pristine();
    assert_eq!(kept_subjects(&sandbox), ["Join what was set aside", "branch", "detached"]);
}

#[test]
fn files_that_nobody_named_are_kept_if_they_are_in_the_way() {
    let sandbox = Sandbox::built();
    sandbox.in_worktree(
        "git rm -qr a b src; git commit -qm removed
         echo untracked >a; mkdir b; echo ignored >b/x.ignored
         mkdir ~/outside; echo outside >~/outside/lib; ln -s ~/outside src",
    );
    sandbox.set_aside(&[]).unwrap();
    sandbox.assert_pristine();
    assert_eq!([kept(&sandbox, "a"), kept(&sandbox, "b/x.ignored")], ["untracked", "ignored"]);
    assert!(kept(&sandbox, "src").ends_with("/outside"));
    assert_eq!(sandbox.in_worktree("cat ~/outside/lib"), "outside");
}

#[test]
fn whatever_stopped_at_a_conflict_is_named_and_then_ended() {
    let cases = [
        ("merge", "git merge theirs"),
        ("rebase", "git rebase theirs"),
        ("rebase", "git rebase --apply theirs"),
        ("rebase", "git format-patch -1 --stdout theirs | git am -3"),
        ("cherry-pick", "git cherry-pick theirs theirs"),
        ("revert", "git revert --no-edit theirs"),
    ];
    for (word, command) in cases {
        let sandbox = Sandbox::built();
        sandbox.in_worktree(&format!(
            "git switch -qc theirs; echo theirs >a; git commit -qam theirs
             git switch -q work; echo ours >a; git commit -qam ours; ! {command}"
        ));
        assert_eq!(sandbox.head().unfinished.as_deref(), Some(word), "{command}");
        assert_eq!(sandbox.changes(), ["a tracked staged unstaged"], "{command}");
        sandbox.set_aside(&[]).unwrap();
        sandbox.assert_pristine();
        assert!(kept(&sandbox, "a").starts_with("<<<<<<<"), "{command}");
        assert!(kept_subjects(&sandbox).contains(&"ours".into()), "{command}");
    }
}

#[test]
fn a_repeat_after_a_kill_finishes_and_the_ref_still_shows_the_whole_change() {
    let sandbox = Sandbox::built();
    let filter = sandbox.script("filter", "if mkdir ~/once; then kill -9 $PPID; fi; cat");
    sandbox.in_source(&format!(
        "echo 'b filter=kill' >.git/info/attributes; git config filter.kill.smudge {filter}"
    ));
    sandbox.in_worktree("echo work >a; git commit -qam work; echo work >b; echo work >new");
    let named = sandbox.changed_paths();
    assert_refused(sandbox.set_aside(&named), "SIGKILL");
    sandbox.set_aside(&named).unwrap();
    sandbox.assert_pristine();
    assert_eq!(["a", "b", "new"].map(|path| kept(&sandbox, path)), ["work"; 3]);
}

#[test]
fn a_submodule_keeps_its_own_changes_and_a_nested_clone_stays() {
    let sandbox = Sandbox::new();
    sandbox.add_submodules();
    sandbox.build().unwrap();
    sandbox.in_worktree(
        "git init -q clone; cd vendor/library; git commit -q --allow-empty -m moved; echo work >file",
    );
    sandbox.set_aside(&sandbox.changed_paths()).unwrap();
    assert_eq!(sandbox.changes(), ["clone nested unstaged"]);
    let inside = format!("cd vendor/library; git show {KEEP}:file; git log -1 --format=%s {KEEP}^");
    assert_eq!(sandbox.in_worktree(&inside), "work\nmoved");
}

#[test]
fn a_clone_is_not_deleted_to_make_room_for_a_file() {
    let sandbox = Sandbox::built();
    sandbox.in_worktree("rm a; git init -q a/clone");
    assert_refused(sandbox.set_aside(&paths(&["a"])), "is in the way");
    assert!(sandbox.worktree.join("a/clone/.git").exists());
}

#[test]
fn the_branch_is_not_moved_under_another_checkout() {
    let sandbox = Sandbox::built();
    sandbox.in_worktree("git checkout -q --detach; git worktree add -q ~/other work");
    assert_refused(sandbox.set_aside(&[]), "is checked out at");
}
