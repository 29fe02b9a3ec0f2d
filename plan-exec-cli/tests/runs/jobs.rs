//! `--jobs`: independent tasks side by side, each in a worktree of its own.

use rustix::process::Signal;

use crate::project::{ARCHIVED_PLAN, Controller, Held, PLAN, Project, checked, independent_tasks};

/// Two independent tasks, and a third that needs `needs`.
fn plan(needs: &str) -> String {
    let third = format!("\n### Task 3: Step 3\n\nDepends on: {needs}\n\n- [ ] Do part 3\n");
    checked(&(independent_tasks(2) + &third))
}

/// A run whose first two workers both hold, with a file half written.
fn two_at_work(project: &Project) -> (Controller, [Held; 2]) {
    project.check("true").cast("worker", "on task[12].1 && echo half >half$task && hold; work");
    let (controller, first) = project.run_until_held("--jobs 2");
    (controller, [first, project.held()])
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items
}

#[test]
fn independent_tasks_run_at_once_and_join_as_one_checked_commit_each() {
    for isolation in ["--worktree", "--in-place"] {
        let project = Project::new(&plan("1, 2"));
        project.check(r#"git write-tree >>"$SANDBOX/checked""#);
        project
            .cast("worker", "if on task3.*; then cat task1.txt task2.txt; else hold; fi && work");
        let controller = project.spawn(&format!("run {PLAN} --jobs 4 {isolation}"));
        assert_eq!(project.release_together(2), ["task1", "task2"]);
        controller.wait().exits(0);

        assert_eq!(project.report().attempts(), [1, 1, 1]);
        assert_eq!(sorted(project.committed_tasks()), [1, 2, 3]);
        assert_lacks!(project.committed(ARCHIVED_PLAN), "[ ]");
        for tree in project.in_worktree("git log -3 --format=%T HEAD~").lines() {
            assert_contains!(project.read("../checked"), tree);
        }
        assert_eq!(project.in_worktree("git rev-list --merges HEAD; git status --porcelain"), "");
        assert!(project.sh("git worktree list").lines().count() <= 2);
    }
}

#[test]
fn no_more_run_at_once_than_were_allowed_and_by_default_one() {
    for (flags, at_once) in [("", 1), ("--jobs 2", 2)] {
        let project = Project::new(&independent_tasks(4));
        let events = project.run(&format!("{flags} --json")).exits(0).events();
        let begun = events.iter().scan(0, |begun, event| {
            *begun += i32::from(event["event"] == "task_started");
            *begun -= i32::from(event["event"] == "task_accepted");
            Some(*begun)
        });
        assert_eq!(begun.max(), Some(at_once));
    }
}

#[test]
fn a_task_that_conflicts_is_redone_on_the_new_tip_and_its_first_try_is_kept() {
    let project = Project::new(&independent_tasks(2));
    project.cast("worker", "echo $who >>README.md; work").run("--jobs 2").exits(0);

    assert_eq!(sorted(project.report().attempts()), [1, 2]);
    let readme = project.committed("README.md");
    assert_eq!(sorted(readme.lines().collect()), ["A project.", "task1", "task2"]);
    assert_contains!(project.kept("README.md"), "task");
}

#[test]
fn tasks_that_pass_alone_and_fail_together_never_both_join() {
    let project = Project::new(&checked(&independent_tasks(2)));
    project.check("! [ -e task1.txt ] || ! [ -e task2.txt ]").run("--jobs 2").exits(1);
    assert_eq!(project.committed_files().len(), 1);
    assert_eq!(sorted(project.report().states()), ["done", "in_progress"]);
}

#[test]
fn a_task_that_is_blocked_or_failed_holds_back_only_what_needs_it() {
    for (trouble, code) in [("echo 'BLOCKED: no database'", 4), ("true", 1)] {
        for (needs, third) in [("1", "pending"), ("2", "done")] {
            let project = Project::new(&plan(needs));
            project.check("true");
            project
                .cast("worker", &format!("if on task1.*; then : >half; {trouble}; else work; fi"));
            project.run("--jobs 2").exits(code);
            assert_eq!(project.report().states(), ["in_progress", "done", third]);

            project.cast("worker", "work").take_advice().exits(0);
            assert_eq!(project.committed_files(), ["half", "task1.txt", "task2.txt", "task3.txt"]);
            assert_eq!(project.turns("task2"), 1);
        }
    }
}

#[test]
fn a_worker_s_ticks_and_commits_outside_its_task_do_not_join() {
    let project = Project::new(&plan("1"));
    project.check("true").cast("worker", "work; tick 2; tick 3; git add .; git commit -qm Mine");
    project.run("--jobs 2").exits(0);
    assert_eq!(sorted(project.launches()), ["task1", "task2", "task3"]);
    assert_eq!(project.subjects().len(), 4);
}

#[test]
fn each_task_s_worktree_is_set_up() {
    let project = Project::new(&independent_tasks(2));
    project.commit(".gitignore", "*.local\n").write("app.local", "wanted");
    project.set("worktree.copy = ['app.local']\nworktree.setup = 'cp app.local ready'");
    project.cast("worker", "test -e ready && work").run("--jobs 2").exits(0);
    assert_eq!(project.committed_files(), [".gitignore", "task1.txt", "task2.txt"]);
}

#[test]
fn after_a_crash_one_worker_is_waited_for_and_one_that_lost_its_supervisor_is_replaced() {
    let project = Project::new(&plan("1, 2"));
    let (controller, [orphan, survivor]) = two_at_work(&project);
    controller.kill();
    orphan.kill_supervisor();

    let mut controller = project.spawn("resume");
    controller.expect("task_accepted");
    project.release();
    controller.wait().exits(0);
    assert_eq!([project.turns(&orphan.who), project.turns(&survivor.who)], [2, 1]);
    assert_eq!(project.committed_files()[..2], ["half1", "half2"]);
}

#[test]
fn ctrl_c_stops_every_worker_and_a_pause_lets_every_one_finish() {
    let project = Project::new(&plan("1, 2"));
    let (controller, _) = two_at_work(&project);
    controller.signal(Signal::INT);
    controller.wait().exits(4);
    assert!(!project.is_busy());
    project.take_advice().exits(0);
    assert_eq!(project.committed_files()[..2], ["half1", "half2"]);

    let project = Project::new(&plan("1, 2"));
    let (controller, workers) = two_at_work(&project);
    project.exec("pause").exits(0);
    workers.iter().for_each(|_| project.release());
    controller.wait().exits(4);
    project.take_advice().exits(0);
    assert_eq!(sorted(project.launches()), ["task1", "task2", "task3"]);
}

#[test]
fn a_cancel_stops_every_worker_and_keeps_their_files() {
    let project = Project::new(&plan("1, 2"));
    let (controller, _) = two_at_work(&project);
    project.exec("cancel").exits(0);
    controller.wait().exits(5);

    assert!(!project.is_busy());
    assert_eq!(project.sh(r#"find "$PLAN_EXEC_HOME" -name 'half?' -exec cat {} +"#), "half\nhalf");
}

#[test]
fn with_the_registry_gone_workers_in_their_own_worktrees_are_not_left_running() {
    let project = Project::new(&plan("1, 2"));
    two_at_work(&project).0.kill();
    project.sh(r#"rm -rf "$PLAN_EXEC_HOME/runs""#);

    let mut controller = project.spawn(&format!("run {PLAN} --jobs 2"));
    controller.next_line();
    project.release();
    project.release();
    controller.wait().exits(0);
    assert_eq!(sorted(project.committed_tasks()), [1, 2, 3]);
    assert!(!project.is_busy());
}
