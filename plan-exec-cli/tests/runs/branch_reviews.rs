//! `review`: the same pipeline on a branch that was made elsewhere.

use crate::project::{Project, tasks};

/// On the branch `feature`, with a reviewer who wants `fix.txt`.
fn feature_branch() -> Project {
    let project = Project::reviewed(&tasks(1));
    project.sh("git switch -qc feature");
    project.commit("feature.txt", "by hand\n").set("reviews = [['critical']]");
    project.cast("reviewer", "if [ -e fix.txt ]; then pass; else finding MAJOR 'It leaks'; fi");
    project
}

#[test]
fn a_branch_is_reviewed_and_fixed_in_place() {
    let project = feature_branch();
    project.exec("review --base main").exits(0);

    assert_eq!(project.launches(), ["critical", "fixer", "critical"]);
    assert_contains!(project.prompt("critical.1"), "+by hand");
    assert_eq!(project.sh("git diff --name-only main; git status -s"), "feature.txt\nfix.txt");
}

#[test]
fn only_the_branch_s_own_work_is_reviewed_when_its_base_has_moved_on() {
    let project = feature_branch();
    project.sh("git switch -q main");
    project.commit("later.txt", "later\n").sh("git switch -q feature");
    project.exec("review --no-fix").exits(3);
    assert_lacks!(project.prompt("critical.1"), "later.txt");
}

#[test]
fn fixing_needs_a_clean_tree_and_something_to_review() {
    let project = feature_branch();
    project.exec("review --base feature").exits(2).says("nothing to review");
    project.write("feature.txt", "unsaved");
    project.exec("review --base main").exits(2).says("feature.txt");
    assert_eq!(project.launches(), [""; 0]);
}

#[test]
fn a_base_that_does_not_exist_is_named() {
    feature_branch().exec("review --base nowhere").exits(2).says("nowhere");
}

#[test]
fn no_fix_reports_with_exit_3_and_leaves_no_trace_in_the_repository() {
    const STATE: &str = "git status -s --ignored; git diff; git branch; git worktree list";
    let project = feature_branch();
    project.write("feature.txt", "unsaved");
    let before = project.sh(STATE);
    let output = project.exec("review --base main --no-fix").exits(3);

    assert_contains!(output.stdout, "It leaks");
    assert_eq!(project.launches(), ["critical"]);
    assert_eq!(project.sh(STATE), before);
}

#[test]
fn no_fix_serves_in_ci_with_a_detached_head_and_no_identity() {
    let project = feature_branch();
    project.sh(
        r#"git checkout -q --detach; printf '[user]\nuseConfigOnly = true\n' >"$HOME/.gitconfig""#,
    );
    project.cast("reviewer", "pass").exec("review --base main --no-fix").exits(0);
    project.cast("reviewer", "true").exec("review --base main --no-fix").exits(1);
}

#[test]
fn no_fix_needs_only_the_reviewer_to_be_installed() {
    let project = feature_branch();
    project.set("agents.absent.command = ['not-installed']").set("profiles.fixer.agent = 'absent'");

    project.exec("review --base main").exits(2).says("not-installed");
    project.exec("review --base main --no-fix").exits(3).says("It leaks");
}
