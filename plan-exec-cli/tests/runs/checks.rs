//! Which checks a run has, and what each may hold back.

use crate::project::{PLAN, Project, checked, tasks};

const NOT_BROKEN: &str = "if [ -e broken ]; then echo \"it broke: $(cat broken)\"; exit 1; fi";

#[test]
fn a_failing_check_sends_the_work_back_with_its_output_and_without_its_ticks() {
    let project = Project::new(&checked(&tasks(1)));
    project.check(NOT_BROKEN).cast(
        "worker",
        r#"cp "$PLAN_EXEC_PLAN" "$SANDBOX/found"
           work; if on task1.1; then echo badly >broken; else rm broken; fi"#,
    );
    project.run("").exits(0);

    assert_contains!(project.prompt("task1.2"), "it broke: badly");
    assert_contains!(project.read("../found"), "- [ ] Do part 1");
    assert_eq!(project.report().attempts(), [2]);
    assert_eq!(project.committed_files(), ["task1.txt"]);
}

#[test]
fn a_task_that_keeps_failing_its_check_stays_open_with_its_files_uncommitted() {
    let project = Project::new(&checked(&tasks(2)));
    project.check(NOT_BROKEN).cast("worker", "work; echo again >broken");
    project.run("").exits(1).says("it broke: again");

    assert_eq!(project.report().states(), ["in_progress", "pending"]);
    assert_eq!(project.committed_tasks(), [0; 0]);
    assert_eq!(project.in_worktree("cat task1.txt"), "work 1");
    assert_lacks!(project.in_worktree(&format!("cat {PLAN}")), "[x]");
    assert!(project.turns("task1") <= 3);
}

#[test]
fn a_check_that_always_failed_traps_no_task_gets_one_repair_and_is_left_as_a_finding() {
    let project = Project::new(&checked(&tasks(2)));
    project.check("echo 'no such service'; exit 1");
    let events = project.run("--json").exits(3).events();

    let first = |kind| events.iter().position(|event| event["event"] == kind).unwrap();
    assert!(first("failing_at_start") < first("task_started"));
    assert_eq!(project.launches(), ["task1", "task2", "finalizer"]);
    assert_contains!(project.prompt("finalizer.1"), "no such service");
    assert_contains!(project.report().unresolved().concat(), "check");
}

#[test]
fn a_failing_check_that_the_plan_does_not_name_gets_no_repair() {
    let project = Project::new(&tasks(1));
    project.set("checks = ['exit 1']").run("").exits(3);
    assert_eq!(project.launches(), ["task1"]);
}

#[test]
fn the_repair_is_committed_and_the_last_round_looks_at_it_once() {
    let project = Project::reviewed(&checked(&tasks(1)));
    project.set("reviews = [['smells'], ['critical']]");
    project.check("test -e repair.txt").cast("finalizer", "echo mended >repair.txt");
    project.run("").exits(0);

    assert_eq!(project.launches(), ["task1", "smells", "critical", "finalizer", "critical"]);
    assert_contains!(project.prompt("critical.2"), "+mended");
    assert_eq!(project.committed_files(), ["repair.txt", "task1.txt"]);
}

#[test]
fn a_repair_that_breaks_another_check_is_set_aside() {
    let project = Project::new(&checked(&tasks(1)));
    project.set("checks = ['test ! -e repair.txt']");
    project.check("test -e repair.txt").cast("finalizer", "echo mended >repair.txt");
    project.run("").exits(3);

    assert_eq!(project.turns("finalizer"), 1);
    assert_eq!(project.committed_files(), ["task1.txt"]);
    assert_eq!(project.kept("repair.txt"), "mended");
}

#[test]
fn a_check_gates_from_the_moment_it_first_passes() {
    let project = Project::new(&checked(&tasks(3)));
    project.check("test -e task2.txt").cast("worker", "work; on task3.* && rm -f task2.txt");
    project.run("").exits(1);
    assert_eq!(project.report().states(), ["done", "done", "in_progress"]);
}

#[test]
fn a_check_that_fails_once_in_three_is_called_flaky_and_costs_nothing() {
    let project = Project::new(&checked(&tasks(4)));
    project.check("[ $((turn % 3)) != 0 ]").run("").exits(0).says("flaky");

    let run = project.report();
    assert_eq!(run.attempts(), [1, 1, 1, 1]);
    assert!(run.checks[0].flaky);
}

#[test]
fn what_a_check_leaves_behind_is_in_no_commit_and_in_nobody_s_way() {
    for isolation in ["--worktree", "--in-place"] {
        let project = Project::reviewed(&checked(&tasks(2)));
        project
            .check("mkdir -p out; echo $turn >out/app; echo $turn >out/$turn.o; : >run-$turn.log");
        project.run(isolation).exits(0);
        assert_eq!(project.committed_files(), ["task1.txt", "task2.txt"]);
    }
}

#[test]
fn a_check_that_rewrites_files_is_run_once_more_on_what_is_committed() {
    let project = Project::new(&checked(&tasks(1)));
    project.check("if grep -qs work task1.txt; then echo WORK >task1.txt; fi");
    project.run("").exits(0);

    assert_eq!(project.committed("task1.txt"), "WORK");
    assert_eq!((project.turns("task1"), project.turns("check")), (1, 3));
}

#[test]
fn a_check_that_rewrites_a_file_every_time_does_not_loop() {
    let project = Project::new(&checked(&tasks(2)));
    project.commit("stamp", "0").check("echo $turn >stamp").run("").exits(0);
    assert_eq!(project.launches(), ["task1", "task2"]);
}

#[test]
fn a_check_that_hangs_is_stopped_and_has_failed() {
    let project = Project::new(&tasks(1));
    project.set("checks = ['check']\nlimits.check_timeout = '1s'");
    project.check(r#"eval "$forever""#).cast("worker", "echo 'BLOCKED: enough'");
    project.run("").exits(4);

    assert_eq!(project.report().checks[0].state, "failing");
    assert!(!project.is_busy());
}

#[test]
fn a_deferred_task_may_end_red_and_the_next_one_may_not() {
    let plan = checked(&tasks(2)).replace("Step 1\n", "Step 1\n\nChecks: deferred\n");
    let project = Project::new(&plan);
    project.check(NOT_BROKEN);
    project.cast("worker", "work; on task1.1 && echo red >broken; on task2.2 && rm broken");
    project.run("").exits(0);
    assert_eq!(project.report().attempts(), [1, 2]);
}

#[test]
fn checks_come_from_the_plan_and_the_config_and_only_failing_both_from_the_project() {
    let commands = |plan: &str, setting: &str| {
        let project = Project::new(plan);
        project.commit("Cargo.toml", "[package]\n").check("true").set(setting);
        project.install("cargo", r#"test "$1" = test"#);
        project.run("").exits(0);
        project.report().commands().join(", ")
    };
    assert_eq!(commands(&checked(&tasks(1)), "checks = ['true']"), "check, true");
    assert_eq!(commands(&tasks(1), "checks = ['true']"), "true");
    assert_eq!(commands(&tasks(1), ""), "cargo test");
}

#[test]
fn a_run_with_no_check_says_that_it_is_unchecked() {
    let project = Project::new(&tasks(1));
    let output = project.run("").exits(0);
    assert_contains!(output.stdout.to_lowercase(), "unchecked");
    assert_eq!(project.report().commands(), [""; 0]);
}

#[test]
fn a_fence_is_one_script_that_stops_at_its_first_failure_and_later_commands_never_run() {
    let section = "## Validation Commands\n\n```sh\ntest ! -e task1.txt\ntrue\n```\n\n\
                   Not on a laptop:\n\n- `touch \"$SANDBOX/deployed\"`\n";
    let project = Project::new(&format!("{}\n{section}", tasks(1)));
    project.run("").exits(1);
    assert!(!project.root.join("deployed").exists());
}

#[test]
fn the_checks_are_frozen_against_later_edits_of_the_config() {
    let project = Project::new(&tasks(1));
    project.commit(".plan-exec.toml", "checks = ['check']\n").check(NOT_BROKEN);
    project.cast("worker", "work; echo yes >broken; echo 'checks = []' >.plan-exec.toml");
    project.run("--in-place").exits(1);
    project.exec("resume").exits(1).says("it broke");
}
