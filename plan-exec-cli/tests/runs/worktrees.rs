//! A run's own worktree, and the user's checkout beside it.

use crate::project::{Project, checked, tasks};

#[test]
fn the_user_s_checkout_is_left_as_it_was_and_the_start_says_what_stays_there() {
    const STATE: &str = "git status --porcelain=v2 --branch --ignored; git diff; git stash list";
    let project = Project::reviewed(&tasks(2));
    project.sh("echo one >staged; git add staged; echo two >>README.md; echo three >untracked");
    let before = project.sh(STATE);
    project.run("").exits(0).says("staged").says("README.md").says("untracked");

    assert_eq!(project.sh(STATE), before);
    assert_eq!(project.committed_files(), ["task1.txt", "task2.txt"]);
    assert_eq!(project.committed("README.md"), "A project.");
}

#[test]
fn a_new_worktree_gets_the_named_ignored_files_and_is_set_up_once_before_the_checks() {
    let project = Project::new(&checked(&tasks(2)));
    project.commit(".gitignore", "*.local\n").sh("echo wanted >app.local; : >other.local");
    project.set("worktree.copy = ['app.local']");
    project.set("worktree.setup = 'mkdir modules; cat app.local >modules/ready'");
    project.check("test -e modules/ready").cast("worker", "on task2.1 task2.2 || work");
    project.run("").exits(1).never_says("already fails");
    project.exec("resume").exits(0);

    assert_eq!(project.in_worktree("ls *.local; cat modules/ready"), "app.local\nwanted");
    assert_eq!(project.committed_files(), [".gitignore", "task1.txt", "task2.txt"]);
}

#[test]
fn a_set_up_that_fails_stops_the_run_before_any_agent_and_is_tried_again() {
    let project = Project::new(&tasks(1));
    project.set("worktree.setup = 'check'").check("on check.2 || { echo 'no network'; exit 1; }");
    project.run("").exits(1).says("no network");
    assert_eq!(project.launches(), [""; 0]);
    project.take_advice().exits(0);
}

#[test]
fn a_new_worktree_has_the_submodules() {
    let project = Project::new(&tasks(1));
    project.sh(
        "git init -q ../library; cd ../library; echo code >lib; git add .; git commit -qm One
         cd ../repo; git -c protocol.file.allow=always submodule -q add ../library vendor
         git commit -qm 'Add the library'",
    );
    project.cast("worker", "cp vendor/lib copy && tick").run("").exits(0);
    assert_eq!(project.committed("copy"), "code");
}

#[test]
fn a_worker_that_cleans_resets_or_stashes_everything_stops_nothing() {
    for isolation in ["--worktree", "--in-place"] {
        let project = Project::new(&tasks(1));
        project.write("new/plan.md", tasks(3));
        project.cast(
            "worker",
            "case $task in 1) git clean -qffdx ;; 2) git reset -q --hard ;; 3) git stash -qa ;; esac
             work",
        );
        project.exec(&format!("run new/plan.md {isolation}")).exits(0);
        assert_eq!(project.launches(), ["task1", "task2", "task3"]);
    }
}

#[test]
fn a_worker_s_push_is_refused_and_its_fetch_is_not() {
    let project = Project::new(&tasks(1));
    project.sh(
        "git init -q --bare ../remote; git remote add origin $SANDBOX/remote; git push -q origin main",
    );
    project.cast("worker", "git push origin HEAD; git push -f --all; git fetch origin && work");
    project.run("").exits(0);

    assert_eq!(
        project.sh_in("../remote", "git for-each-ref --format='%(refname)'"),
        "refs/heads/main"
    );
    project.in_worktree("git push -q origin HEAD");
}

#[test]
fn a_deleted_worktree_is_rebuilt_from_the_last_commit() {
    for deletion in ["rm -rf", "git worktree remove --force"] {
        let project = Project::new(&tasks(2));
        project.set("worktree.setup = 'check'").check("true");
        project.cast("worker", "on task2.1 task2.2 || work").run("").exits(1);
        let worktree = project.report().worktree;
        project.sh(&format!("{deletion} {worktree}"));

        assert_eq!(project.report().advice(), "plan-exec resume RUN");
        assert!(!worktree.exists());
        project.take_advice().exits(0);
        assert_eq!(project.committed_tasks(), [1, 2]);
        assert_eq!((project.turns("task1"), project.turns("check")), (1, 2));
    }
}

#[test]
fn a_worktree_that_vanishes_under_its_worker_fails_the_run_and_is_not_made_again_by_the_log() {
    let project = Project::new(&tasks(2));
    project.cast("worker", r#"if on task2.1; then rm -rf "$PWD"; else work; fi"#);
    project.run("").exits(1).says("worktree");

    assert!(!project.report().worktree.exists());
    project.take_advice().exits(0);
    assert_eq!(project.launches(), ["task1", "task2", "task2"]);
}

#[test]
fn repositories_in_other_formats_work() {
    for conversion in [
        "git sparse-checkout set --sparse-index docs",
        "git update-index --split-index; git gc -q",
        "rm -rf .git; git init -q --object-format=sha256; git add .; git commit -qm First",
        // An older git has no such format, and runs this in the usual one.
        "rm -rf .git; GIT_DEFAULT_REF_FORMAT=reftable git init -q; git add .; git commit -qm First",
    ] {
        let project = Project::new(&tasks(2));
        project.sh(conversion);
        project.run("").exits(0);
        assert_eq!(project.committed_files(), ["task1.txt", "task2.txt"], "{conversion}");
    }
}
