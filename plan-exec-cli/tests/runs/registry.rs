//! A registry that is deleted, damaged or full.

use std::assert_matches;

use crate::project::{PLAN, Project, checked, tasks};
use crate::support::Output;

/// What is deleted, and how the run was started.
const LOSSES: [(&str, &str); 3] = [
    (r#"rm -rf "$PLAN_EXEC_HOME/runs""#, "--worktree"),
    (r#"rm -rf "$PLAN_EXEC_HOME""#, "--worktree"),
    (r#"rm -rf "$PLAN_EXEC_HOME""#, "--in-place"),
];

#[test]
fn with_the_registry_gone_a_run_goes_on_from_its_commits() {
    for (loss, isolation) in LOSSES {
        let project = Project::new(&tasks(3));
        project.cast("worker", "if on task2.1; then echo 'BLOCKED: wait'; else work; fi");
        project.run(isolation).exits(4);
        let lost = project.report();
        project.sh(loss);

        project.run(isolation).exits(0);
        let found = project.report();
        assert_eq!((found.branch, found.base), (lost.branch, lost.base), "{loss}");
        assert_eq!(project.launches(), ["task1", "task2", "task2", "task3"], "{loss}");
        assert_eq!(project.committed_tasks(), [1, 2, 3], "{loss}");
    }
}

#[test]
fn with_the_registry_gone_work_that_was_never_accepted_must_still_pass_the_checks() {
    for (loss, isolation) in [LOSSES[0], LOSSES[2]] {
        for ending in ["true", "git add .; git commit -qm 'All done'"] {
            let project = Project::new(&checked(&tasks(3)));
            project.check("test ! -e broken").cast(
                "worker",
                &format!(
                    "work; rm -f broken; if on task2.1; then tick 3; : >broken; {ending}; hold; fi"
                ),
            );
            project.run_until_held(isolation).0.kill();
            project.release();
            project.wait_until_idle();
            // The supervisor outlives its worker, and its last write can make the removal fail.
            project.sh(&format!("until {loss}; do :; done"));

            project.run(isolation).exits(0);
            let launches = project.launches();
            assert_eq!(launches, ["task1", "task2", "task2", "task3"], "{isolation} {ending}");
        }
    }
}

#[test]
fn with_the_registry_gone_a_worker_that_still_lives_is_never_joined_by_a_second() {
    for (loss, isolation) in LOSSES {
        for held in ["task1", "task2"] {
            let project = Project::new(&tasks(2));
            project.cast("worker", &format!("on {held}.1 && hold; work"));
            project.run_until_held(isolation).0.kill();
            project.sh(loss);

            let mut controller = project.spawn(&format!("run {PLAN} {isolation}"));
            controller.next_line();
            project.release();
            controller.wait().exits(0);
            assert_eq!(project.committed_tasks(), [1, 2], "{loss} {isolation} {held}");
            assert!(held == "task1" || project.turns("task1") == 1, "{loss} {isolation}");
        }
    }
}

#[test]
fn a_controller_whose_record_is_deleted_stops_and_the_plan_can_be_run_again() {
    let project = Project::new(&tasks(2));
    project.cast("worker", r#"work; on task2.1 && rm -rf "$PLAN_EXEC_HOME/runs""#);
    project.run("").exits(1);
    assert_eq!(project.reports(), []);

    project.run("").exits(0);
    assert_eq!((project.turns("task1"), project.committed_tasks()), (1, vec![1, 2]));
}

#[test]
fn with_the_registry_gone_a_finished_branch_is_not_taken_up_again() {
    let project = Project::new(&tasks(1));
    project.run("").exits(0);
    let first = project.report().branch;
    project.sh(LOSSES[0].0);

    project.run("").exits(0);
    assert_ne!(project.report().branch, first);
}

#[test]
fn a_record_that_is_cut_short_is_named_and_hides_no_other_run() {
    let project = Project::new(&tasks(2));
    project.commit("other.md", &tasks(1)).cast("worker", "on task2.1 task2.2 || work");
    project.run("").exits(1);
    let damaged = project.report();
    project.exec("run other.md").exits(0);
    let record = project.record(&damaged);
    let half = project.read(&record)[..300].to_owned();
    project.write(&record, &half);

    project.exec("status").exits(0).says("other.md").says(&damaged.id);
    assert_eq!(project.report().status, "completed");
    let refusal = project.exec(&format!("resume {}", damaged.id)).says(&damaged.id);
    assert_matches!(refusal.code, Some(1 | 2), "{refusal}");
    assert_eq!(project.read(&record), half);

    project.run("").exits(0);
    assert_eq!(project.launches(), ["task1", "task2", "task2", "task1", "task2"]);
}

#[test]
fn wherever_writes_begin_to_fail_the_error_is_clear_and_the_run_can_be_finished() {
    let mut failures = 0;
    for blocks in [0, 1, 2, 3, 4, 5, 6, 8, 12] {
        let project = Project::new(&checked(&tasks(2)));
        project.check("true");
        let limited = format!("trap '' XFSZ; ulimit -f {blocks}; exec plan-exec run {PLAN}");
        let output = Output::of(project.program("sh").args(["-c", &limited]));
        if output.code != Some(0) {
            failures += 1;
            output.says("too large").never_says("panicked");
            project.run("").exits(0);
        }
        assert_eq!(project.committed_tasks(), [1, 2], "{blocks} blocks");
    }
    assert!(failures > 2);
}

#[test]
fn a_progress_log_that_cannot_be_written_stops_nothing() {
    let project = Project::new(&tasks(2));
    project.commit(".ralphex", "A file where the log's directory belongs.").run("").exits(0);
    let detail = project.exec(&format!("status {} --json", project.report().id)).json();
    assert_eq!(detail["degraded"].as_object().unwrap().len(), 1);
}

#[test]
fn the_registry_is_private_to_the_user() {
    let project = Project::new(&tasks(1));
    project.sh(&format!("umask 0; plan-exec run {PLAN}"));
    assert!(project.sh(r#"ls -ld "$PLAN_EXEC_HOME""#).starts_with("drwx------"));
}
