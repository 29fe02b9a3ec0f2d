//! `kill -9` at chosen moments, commands that race, and a controller that loses its lease.

use std::fs::File;

use rustix::process::Signal;
use serde_json::Value;

use crate::project::{PLAN, Project, checked, tasks};

const ISOLATIONS: [&str; 2] = ["--worktree", "--in-place"];

/// Three tasks, of which the second holds in its first turn.
fn holding() -> Project {
    let project = Project::new(&tasks(3));
    project.cast("worker", "on task2.1 && echo half >half.txt && hold; work");
    project
}

#[test]
fn a_worker_outlives_its_controller_and_the_next_one_waits_for_it() {
    for (death, again) in [(Signal::KILL, "resume"), (Signal::HUP, &format!("run {PLAN}"))] {
        let project = holding();
        let (controller, _) = project.run_until_held("");
        controller.signal(death);
        controller.wait();
        assert!(project.is_busy());
        let run = project.report();
        assert_ne!(run.group, "live");
        assert_eq!(run.advice(), "plan-exec resume RUN");

        let mut controller = project.spawn(again);
        controller.expect("resumed");
        project.release();
        controller.wait().exits(0);
        assert_eq!(project.launches(), ["task1", "task2", "task3"]);
        assert_eq!(project.report().id, run.id);
    }
}

#[test]
fn a_worker_that_outlives_its_supervisor_too_is_stopped_before_any_launch() {
    for isolation in ISOLATIONS {
        let project = holding();
        let (controller, worker) = project.run_until_held(isolation);
        controller.kill();
        worker.kill_supervisor();
        assert!(project.is_busy());

        project.take_advice().exits(0);
        assert_eq!(project.launches(), ["task1", "task2", "task2", "task3"]);
        assert_eq!(project.report().attempts(), [1, 1, 1]);
        assert_eq!(project.committed("half.txt"), "half");
    }
}

#[test]
fn a_controller_carries_on_when_only_the_supervisor_or_the_worker_dies() {
    let project = Project::new(&tasks(1));
    project.cast("worker", "on task1.1 task1.2 && hold; work");
    let (controller, worker) = project.run_until_held("");
    worker.kill_supervisor();
    project.held().kill();

    controller.wait().exits(0);
    assert_eq!(project.report().attempts(), [1]);
}

#[test]
fn a_crash_during_a_check_or_a_hook_repeats_no_worker() {
    for (place, turn) in [("check", 2), ("pre-commit", 1), ("post-commit", 1), ("post-commit", 3)] {
        for isolation in ISOLATIONS {
            let project = Project::new(&checked(&tasks(2)));
            let script = format!("if on {place}.{turn}; then hold; fi");
            project.check(&script).hook(&format!(".git/hooks/{place}"), &script);
            let (controller, _) = project.run_until_held(isolation);
            controller.kill();
            project.release();

            project.take_advice().exits(0);
            assert_eq!(project.launches(), ["task1", "task2"], "{place}.{turn} {isolation}");
            assert_eq!(project.subjects().len(), 3, "{place}.{turn} {isolation}");
        }
    }
}

#[test]
fn a_crash_does_not_refill_a_task_s_attempts() {
    let project = Project::new(&tasks(1));
    project.cast("worker", "on task1.2 && hold; true");
    project.run_until_held("").0.kill();
    project.release();

    project.take_advice().exits(1);
    assert_eq!(project.turns("task1"), 2);
}

#[test]
fn reconciling_puts_an_abandoned_run_to_rest_and_launches_nothing() {
    let project = holding();
    let (controller, worker) = project.run_until_held("");
    controller.kill();
    worker.kill_supervisor();
    worker.kill();
    project.wait_until_idle();
    assert_eq!(project.report().group, "abandoned");

    project.exec("doctor --reconcile").exits(0);
    assert_eq!((&*project.report().status, project.turns("task2")), ("failed", 1));
    project.take_advice().exits(0);
}

#[test]
fn a_live_run_refuses_a_second_controller() {
    let project = holding();
    let (controller, _) = project.run_until_held("");
    assert_eq!(project.report().group, "live");
    project.exec("resume").exits(2);
    for isolation in ISOLATIONS {
        project.run(isolation).exits(2);
    }

    project.release();
    controller.wait().exits(0);
    assert_eq!(project.launches(), ["task1", "task2", "task3"]);
}

/// Starts all `commands` at once. One must get to a worker that holds, and the others be refused.
#[track_caller]
fn race(project: &Project, commands: &[&str]) {
    let mut racers: Vec<_> = commands.iter().map(|command| project.spawn(command)).collect();
    // A loser ends, and the winner gets as far as a launch.
    let winners = racers.iter_mut().filter_map(|racer| racer.find("launched")).count();
    assert_eq!(winners, 1);
    project.held();
    project.release();

    let mut codes: Vec<_> = racers.into_iter().map(|racer| racer.wait().code.unwrap()).collect();
    codes.sort_unstable();
    assert_eq!((codes[0], &codes[1..]), (0, &vec![2; commands.len() - 1][..]));
}

#[test]
fn of_commands_that_race_to_start_a_plan_one_wins() {
    for isolation in ISOLATIONS {
        let project = Project::new(&tasks(1));
        race(project.cast("worker", "hold; work"), &[&*format!("run {PLAN} {isolation}"); 4]);
        assert_eq!((project.reports().len(), project.turns("task1")), (1, 1));
    }
}

#[test]
fn of_commands_that_race_to_resume_a_run_one_wins() {
    let project = Project::new(&tasks(1));
    project.cast("worker", "true").run("").exits(1);
    race(project.cast("worker", "hold; work"), &["resume", "resume", &format!("run {PLAN}")]);
    assert_eq!(project.turns("task1"), 3);
}

#[test]
fn of_two_plans_that_race_for_one_checkout_one_wins() {
    let project = Project::new(&tasks(1));
    project.commit("other.md", &tasks(1)).cast("worker", "hold; work");
    race(&project, &[&format!("run {PLAN} --in-place"), "run other.md --in-place"]);
    assert_eq!(project.turns("task1"), 1);
}

#[test]
fn a_checkout_with_an_unattended_worker_refuses_another_plan_by_any_path_and_from_any_registry() {
    let project = Project::new(&tasks(1));
    project.commit("other.md", &tasks(1)).cast("worker", "hold; work").sh("ln -s repo ../link");
    project.run_until_held("--in-place").0.kill();

    project.exec("run ../link/other.md --in-place").exits(2);
    project.sh("PLAN_EXEC_HOME=$SANDBOX/second plan-exec run other.md --in-place || test $? = 2");
    assert_eq!(project.turns("task1"), 1);
}

#[test]
fn two_plans_run_side_by_side_in_worktrees() {
    let project = Project::new(&tasks(1));
    project.commit("other.md", &tasks(1)).cast("worker", "hold; work");
    let controllers = [PLAN, "other.md"].map(|plan| {
        let controller = project.spawn(&format!("run {plan}"));
        project.held();
        controller
    });
    project.exec("pause").exits(2).says("several");

    project.release();
    project.release();
    for controller in controllers {
        controller.wait().exits(0);
    }
}

#[test]
fn a_suspended_controller_that_has_lost_its_lease_writes_nothing_more() {
    let project = holding();
    let (sleeper, _) = project.run_until_held("");
    let record = project.record(&project.report());

    // With the record's lock held, it is not suspended halfway through a save.
    let lock = File::open(record.with_file_name("lock")).unwrap();
    lock.lock().unwrap();
    sleeper.suspend();
    let mut aged: Value = serde_json::from_str(&project.read(&record)).unwrap();
    *aged.pointer_mut("/run/lease/holder/heartbeat").unwrap() = "2020-01-01T00:00:00Z".into();
    project.write(&record, aged.to_string());
    lock.unlock().unwrap();

    assert_ne!(project.report().group, "live");
    project.release();
    project.take_advice().exits(0);
    let state = || (project.read(&record), project.in_worktree("git for-each-ref; git status -s"));
    let before = state();

    sleeper.signal(Signal::CONT);
    sleeper.wait().exits(1);
    assert_eq!(state(), before);
    assert_eq!(project.launches(), ["task1", "task2", "task3"]);
}
