//! Pausing, cancelling, detaching, signals, and running a plan again.

use rustix::process::Signal;

use crate::project::{PLAN, Project, checked, tasks};

/// Two tasks, of which the first holds in its first turn.
fn holding() -> Project {
    let project = Project::new(&tasks(2));
    project.cast("worker", "on task1.1 && echo half >half.txt && hold; work");
    project
}

#[test]
fn a_pause_returns_at_once_lets_the_worker_finish_and_leaves_the_judging_to_resume() {
    let project = holding();
    let (controller, _) = project.run_until_held("");
    project.exec("pause").exits(0);
    assert!(project.is_busy());

    project.release();
    controller.wait().exits(4);
    project.wait_until_idle();
    assert_eq!(project.report().status, "paused");
    assert_eq!(project.committed_tasks(), [0; 0]);

    project.take_advice().exits(0);
    assert_eq!(project.launches(), ["task1", "task2"]);
}

#[test]
fn a_pause_with_a_note_leaves_a_handoff_for_the_next_worker_and_for_no_commit() {
    let project = Project::new(&tasks(3));
    project.cast("worker", "on task2.1 && hold; work");
    let (controller, _) = project.run_until_held("");
    project.plan_exec(&["pause", "--note", "Mind the gap."]).exits(0);
    project.release();
    controller.wait().exits(4);

    let handoff = project.in_worktree("cat HANDOFF.md");
    let (done, remaining) = handoff.split_once("Remaining").unwrap();
    assert_contains!(done, "Step 1");
    assert_contains!(remaining, "Step 3");
    assert_contains!(handoff, "Mind the gap.");

    project.take_advice().exits(0);
    assert_contains!(project.prompt("task3.1"), "Mind the gap.");
    assert_eq!(project.committed_files(), ["task1.txt", "task2.txt", "task3.txt"]);
}

#[test]
fn a_handoff_never_replaces_the_project_s_own_file_of_that_name() {
    let project = holding();
    project.commit("HANDOFF.md", "Ours.");
    let (controller, _) = project.run_until_held("--in-place");
    project.plan_exec(&["pause", "--note", "Mind the gap."]).exits(0);
    project.release();
    controller.wait().exits(4);

    project.take_advice().exits(0);
    assert_eq!(project.read("HANDOFF.md"), "Ours.");
    assert_contains!(project.prompt("task2.1"), "Mind the gap.");
}

#[test]
fn after_ctrl_c_or_sigterm_nothing_runs_and_no_attempt_is_spent() {
    for signal in [Signal::INT, Signal::TERM] {
        let project = Project::new(&tasks(1));
        project.set("limits.task_attempts = 1").cast(
            "worker",
            r#"if on task1.1; then echo half >half.txt; eval "$forever" & hold; fi; work"#,
        );
        let (controller, _) = project.run_until_held("");
        controller.signal(signal);
        controller.wait().exits(4);
        assert!(!project.is_busy());
        assert_eq!(project.report().status, "paused");

        project.take_advice().exits(0);
        assert_eq!(project.committed_files(), ["half.txt", "task1.txt"]);
    }
}

#[test]
fn ctrl_c_waits_even_for_a_worker_that_ignores_it() {
    let project = Project::new(&tasks(1));
    project.cast("worker", "trap '' INT TERM; hold");
    let (controller, _) = project.run_until_held("");
    controller.signal(Signal::INT);
    controller.wait().exits(4);
    assert!(!project.is_busy());
}

#[test]
fn ctrl_c_during_a_check_or_a_hook_is_no_failure_of_it() {
    for turn in ["check.1", "check.2", "pre-commit.1"] {
        let project = Project::new(&checked(&tasks(1)));
        let script = format!("if on {turn}; then hold; fi");
        project.check(&script).hook(".git/hooks/pre-commit", &script);
        let (controller, _) = project.run_until_held("");
        controller.signal(Signal::INT);
        controller.wait().exits(4);
        assert!(!project.is_busy());

        project.take_advice().exits(0).never_says("flaky");
        assert_eq!(project.launches(), ["task1"], "{turn}");
    }
}

#[test]
fn a_cancel_stops_the_worker_keeps_its_files_and_is_final() {
    let project = holding();
    let (controller, _) = project.run_until_held("");
    project.exec("cancel").exits(0);
    controller.wait().exits(5);
    assert!(!project.is_busy());

    let run = project.report();
    assert_eq!((&*run.status, run.advice()), ("cancelled", "".into()));
    assert_eq!(project.in_worktree("cat half.txt"), "half");
    for revival in ["resume", "pause", "skip --yes --reason late"] {
        project.exec(&format!("{revival} {}", run.id)).exits(2).says("cancelled");
    }
}

#[test]
fn a_worker_that_finishes_as_it_is_stopped_does_not_revive_the_run() {
    let project = Project::new(&tasks(2));
    project.cast("worker", "trap 'work; exit 0' TERM; hold");
    let (controller, _) = project.run_until_held("");
    project.exec("cancel").exits(0);
    controller.wait().exits(5);

    assert_eq!(project.committed_tasks(), [0; 0]);
    assert_eq!(project.launches(), ["task1"]);
}

#[test]
fn a_cancel_needs_no_controller_and_no_supervisor() {
    for (command, supervised) in [("cancel", true), ("cancel", false), ("cancel --force", false)] {
        let project = holding();
        let (controller, worker) = project.run_until_held("");
        controller.kill();
        if !supervised {
            worker.kill_supervisor();
        }
        project.exec(command).exits(0);
        assert_eq!(project.report().status, "cancelled", "{command}");
        assert!(!project.is_busy(), "{command}");
    }
}

#[test]
fn a_forced_cancel_ends_a_live_run_too() {
    let project = holding();
    let (controller, _) = project.run_until_held("");
    project.exec("cancel --force").exits(0);
    assert_eq!(project.report().status, "cancelled");
    controller.wait().exits(5);
    project.wait_until_idle();
}

#[test]
fn stop_has_a_question_so_with_no_terminal_it_names_both_answers() {
    let project = holding();
    let (controller, _) = project.run_until_held("");
    project.exec("stop").exits(2).says("pause").says("cancel");
    project.release();
    controller.wait().exits(0);
}

#[test]
fn a_detached_run_returns_at_once_and_goes_on_to_its_end() {
    let project = holding();
    let output = project.run("--detach").exits(0);
    project.held();
    let run = project.report();
    output.says(&run.id);
    assert_eq!(run.group, "live");

    let follower = project.spawn("logs --follow");
    project.release();
    follower.wait();
    assert_eq!(project.report().status, "completed");
}

#[test]
fn a_detached_start_still_reports_a_refusal() {
    let project = holding();
    project.sh("git checkout -q --detach");
    project.run("--detach").exits(2).says("detached");
}

#[test]
fn a_run_goes_on_when_nobody_reads_its_output() {
    let project = Project::new(&tasks(3));
    project.sh(&format!("plan-exec run {PLAN} --json 2>&1 | head -n 1"));
    assert_eq!(project.report().status, "completed");
}

#[test]
fn running_a_plan_again_continues_its_failed_run() {
    for isolation in ["--worktree", "--in-place"] {
        let project = Project::new(&tasks(2));
        project.cast("worker", "if on task2.1 task2.2; then echo half >half.txt; else work; fi");
        project.run(isolation).exits(1);
        let id = project.report().id;

        project.run("").exits(0);
        assert_eq!(project.report().id, id);
        assert_eq!(project.turns("task1"), 1);
    }
}

#[test]
fn running_a_plan_again_after_a_cancel_starts_afresh() {
    let project = Project::new(&tasks(2));
    project.cast("worker", "on task2.1 task2.2 || work").run("").exits(1);
    project.exec("cancel").exits(0);

    project.run("").exits(0);
    let mut statuses: Vec<_> = project.reports().into_iter().map(|run| run.status).collect();
    statuses.sort();
    assert_eq!(statuses, ["cancelled", "completed"]);
}

#[test]
fn cleanup_removes_only_the_record_and_only_of_a_run_that_is_over() {
    let project = holding();
    let (controller, _) = project.run_until_held("");
    let run = project.report();
    project.exec(&format!("cleanup {} --apply", run.id)).exits(2);
    project.release();
    controller.wait().exits(0);

    project.exec("cleanup --apply").exits(0);
    assert_eq!(project.report().id, run.id);
    project.exec(&format!("cleanup {} --apply", run.id)).exits(0);
    assert_eq!(project.reports(), []);
    project.sh_in(run.worktree, "git cat-file -e HEAD:task2.txt; ls .ralphex/progress/*");
}
