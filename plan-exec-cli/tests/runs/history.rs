//! Branches and commits that move when plan-exec did not move them.

use crate::project::{Project, tasks};

/// A run whose second worker does `mischief` once, and then its task.
fn stopped_by(mischief: &str) -> Project {
    let project = Project::new(&tasks(2));
    project.cast("worker", &format!("if on task2.1; then {mischief}; fi; work"));
    project
}

/// A run that has accepted its first task, and is blocked in its second.
fn resting(isolation: &str) -> Project {
    let project = stopped_by("echo 'BLOCKED: help'; exit");
    project.run(isolation).exits(4);
    project
}

#[test]
fn a_worker_on_another_branch_is_not_accepted_until_the_user_adopts_it() {
    let project = stopped_by("git switch -qc elsewhere");
    project.run("").exits(1).says("elsewhere");
    assert_eq!(project.report().states(), ["done", "in_progress"]);
    project.exec("resume").exits(2).says("--adopt-current-branch");

    project.take_advice().exits(0);
    assert_eq!(project.report().branch, "elsewhere");
    assert_eq!(project.committed_tasks(), [1, 2]);
}

#[test]
fn whatever_a_worker_does_to_history_the_run_stops_says_what_moved_and_can_be_led_on() {
    for (mischief, what_moved) in [
        ("git checkout -q --detach", "detached"),
        ("git switch -qc elsewhere HEAD~", "elsewhere"),
        ("git commit -q --amend -m Reworded", "rewritten"),
        ("git reset -q --hard HEAD~", "rewritten"),
        ("git branch -m renamed", "renamed"),
    ] {
        let project = stopped_by(mischief);
        project.run("").exits(1).says(what_moved);
        let accepted = project.report().tasks.remove(0).commit.unwrap();

        project.take_advice().exits(0);
        assert_eq!(project.committed_tasks(), [1, 2], "{mischief}");
        assert_eq!(project.in_worktree("git rev-parse HEAD~2"), accepted, "{mischief}");
        assert_eq!(project.turns("task1"), 1, "{mischief}");
    }
}

#[test]
fn a_merge_that_a_worker_leaves_half_done_is_never_committed() {
    let project = stopped_by("git merge -q --no-commit --no-ff side");
    project
        .sh("git switch -qc side; : >theirs; git add .; git commit -qm Theirs; git switch -q main");
    project.run("").exits(1).says("merge");

    project.take_advice().exits(0);
    assert_eq!(project.in_worktree("git rev-list --merges HEAD"), "");
}

#[test]
fn the_user_s_commits_on_a_resting_run_stay_as_they_are() {
    for isolation in ["--worktree", "--in-place"] {
        let project = resting(isolation);
        let mine =
            project.in_worktree(": >mine; git add mine; git commit -qm Mine; git rev-parse HEAD");
        project.take_advice().exits(0);

        assert_eq!(project.subjects()[..3], ["Step 1", "Mine", "Step 2"]);
        assert_eq!(project.in_worktree("git rev-parse HEAD~2"), mine);
    }
}

#[test]
fn history_that_the_user_rewrote_is_kept_under_a_ref_and_the_run_rebuilt() {
    let project = resting("--worktree");
    project.in_worktree(
        "git reset -q --hard HEAD~; echo one >mine; git add mine; git commit -qm Mine
         echo two >unsaved",
    );
    project.take_advice().exits(0).says("refs/");

    assert_eq!(project.committed_files(), ["task1.txt", "task2.txt"]);
    assert_eq!([project.kept("mine"), project.kept("unsaved")], ["one", "two"]);
}

#[test]
fn a_deleted_branch_is_made_again() {
    let project = resting("--worktree");
    let run = project.report();
    project.sh(&format!(
        "git worktree remove --force {}; git branch -qD {}",
        run.worktree, run.branch
    ));
    project.take_advice().exits(0);
    assert_eq!(project.committed_tasks(), [1, 2]);
}

#[test]
fn a_run_in_place_never_commits_to_a_branch_that_the_user_has_switched_to() {
    let project = resting("--in-place");
    let other = project.sh("git switch -qc other HEAD~; git rev-parse HEAD");
    project.exec("resume --retry-task");
    assert_eq!(project.sh("git rev-parse other"), other);
    assert_eq!(project.turns("task1"), 1);
}
