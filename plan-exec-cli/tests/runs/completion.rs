//! Boxes and files finish a task. Words and exit codes do not.

use crate::project::{ARCHIVED_PLAN, PLAN, Project, checked, tasks};

const FIVE_BOXES: &str = "### Task 1: Count\n\n- [ ] a\n- [ ] b\n- [ ] c\n- [ ] d\n- [ ] e\n";

#[test]
fn a_plan_becomes_a_branch_with_one_commit_for_each_task_and_the_plan_archived() {
    let project = Project::new(&checked(&tasks(3)));
    project.check("true");
    project.run("").exits(0);

    let run = project.report();
    assert_eq!((&*run.status, &*run.group, run.advice()), ("completed", "finished", "".into()));
    assert_eq!(run.attempts(), [1, 1, 1]);
    assert_eq!(project.launches(), ["task1", "task2", "task3"]);
    assert_eq!(project.subjects()[..3], ["Step 1", "Step 2", "Step 3"]);
    assert_eq!(project.committed_files(), ["task1.txt", "task2.txt", "task3.txt"]);
    assert_eq!(project.committed(ARCHIVED_PLAN), checked(&tasks(3)).replace("[ ]", "[x]").trim());
    assert_eq!(
        project.in_worktree("git show --name-status --format=; git status --porcelain"),
        format!("R100\t{PLAN}\t{ARCHIVED_PLAN}")
    );
}

#[test]
fn a_worker_that_only_talks_fails_its_task_after_two_attempts() {
    for (worker, last_reply) in [
        ("echo All done in turn $turn", "All done in turn 2"),
        ("cat $prompt", "Must not do"),
        ("true", "Do part 1"),
        ("echo work >task1.txt; echo '- [x] Do part 1'", "- [x] Do part 1"),
    ] {
        let project = Project::new(&tasks(2));
        project.cast("worker", worker);
        project.run("").exits(1).says(last_reply);

        let run = project.report();
        assert_eq!((&*run.status, run.advice()), ("failed", "plan-exec resume RUN".into()));
        assert_eq!(run.states(), ["in_progress", "pending"]);
        assert_eq!(project.launches(), ["task1", "task1"]);
        assert_eq!(project.subjects(), [""; 0]);
    }
}

#[test]
fn the_next_attempt_finds_the_files_of_the_last_and_is_told_which_boxes_are_open() {
    let project = Project::new("### Task 1: Two\n\n- [ ] Lay the table\n- [ ] Light the lamp\n");
    project.cast(
        "worker",
        r"if on task1.1; then echo half >half.txt; edit '/table/s/\[ \]/[x]/'
          else test -e half.txt && work; fi",
    );
    project.run("").exits(0);

    let prompt = project.prompt("task1.2");
    assert!(prompt.matches("Light the lamp").count() > prompt.matches("Lay the table").count());
    assert_eq!(project.committed_files(), ["half.txt", "task1.txt"]);
    assert_eq!(project.committed_tasks(), [1]);
}

#[test]
fn one_box_in_each_attempt_is_progress_to_the_end() {
    let project = Project::new(FIVE_BOXES);
    project.cast("worker", r#"edit "$((turn + 2))s/\[ \]/[x]/""#);
    project.run("").exits(0);
    assert_eq!(project.report().attempts(), [5]);
}

#[test]
fn what_only_looks_like_progress_ends_the_task() {
    for (worker, launches) in [
        (r#"echo "- [x] extra $turn" >>"$PLAN_EXEC_PLAN""#, 2),
        // Another box each time, and never more than one.
        (r#"edit -e 's/\[x\]/[ ]/' -e "$((turn + 2))s/\[ \]/[x]/""#, 3),
    ] {
        let project = Project::new(FIVE_BOXES);
        project.cast("worker", worker);
        project.run("").exits(1);
        assert_eq!(project.turns("task1"), launches, "{worker}");
    }
}

#[test]
fn work_that_is_done_counts_however_the_worker_ends() {
    let project = Project::new(&tasks(4));
    project.cast(
        "worker",
        "case $task in
             1) work; exit 1 ;;
             2) work; echo 'I failed.'; exit 127 ;;
             3) tick ;;
             4) work; echo 'BLOCKED: for a moment'; echo 'But then it worked.' ;;
         esac",
    );
    project.run("").exits(0);
    assert_eq!(project.launches(), ["task1", "task2", "task3", "task4"]);
    assert_eq!(project.committed_tasks(), [1, 2, 3, 4]);
}

#[test]
fn resuming_a_failed_task_gives_it_its_attempts_again() {
    let project = Project::new(&tasks(1));
    project.set("limits.task_attempts = 3").cast("worker", "on task1.6 && work");
    project.run("").exits(1);
    assert_eq!(project.turns("task1"), 3);
    project.take_advice().exits(0);
}

#[test]
fn a_step_for_a_person_is_listed_and_the_run_goes_on() {
    for worker in [
        r"edit '/part 1/s/$/ MANUAL: needs a phone/'",
        r"tick; edit '/part 1/s/$/ (skipped - needs a phone)/'",
    ] {
        let project = Project::reviewed(&tasks(2));
        project.set("reviews = [['critical']]");
        project.cast("worker", &format!("if on task1.*; then {worker}; else work; fi"));
        project.run("").exits(3).says("Do part 1");

        let run = project.report();
        assert_eq!(run.status, "completed_with_findings");
        assert_contains!(run.unresolved().concat(), "Do part 1");
        assert_eq!(project.launches(), ["task1", "task2", "critical"]);
        assert_contains!(project.prompt("critical.1"), "needs a phone");
    }
}

#[test]
fn a_strict_run_allows_no_manual_step() {
    let project = Project::new(&tasks(1));
    project.cast("worker", r"edit '/part 1$/s/$/ MANUAL: needs a phone/'");
    project.run("--strict").exits(4);
    assert_eq!(project.committed_tasks(), [0; 0]);
}

#[test]
fn a_blocked_worker_pauses_the_run_until_the_user_says_to_try_again() {
    let project = Project::new(&tasks(2));
    project.cast(
        "worker",
        "if on task1.1; then echo half >half.txt; echo 'BLOCKED: no database'; else work; fi",
    );
    project.run("").exits(4).says("no database");
    assert_eq!(project.report().advice(), "plan-exec resume RUN --retry-task");

    project.exec("resume").exits(2).says("--retry-task");
    assert_eq!(project.launches(), ["task1"]);

    project.plan_exec(&["resume", "--retry-task", "--note", "It is up now."]).exits(0);
    assert_contains!(project.prompt("task1.2"), "It is up now.");
    assert_eq!(project.committed_files(), ["half.txt", "task1.txt", "task2.txt"]);
}

#[test]
fn tasks_that_are_ticked_already_get_no_worker() {
    let project = Project::new(&tasks(3).replace("[ ] Do part 2", "[X] Do part 2"));
    project.run("").exits(0);
    assert_eq!(project.launches(), ["task1", "task3"]);

    let project = Project::new(&tasks(2).replace("[ ]", "[x]"));
    project.run("").exits(0);
    assert_eq!(project.launches(), [""; 0]);
}

#[test]
fn boxes_outside_the_tasks_are_listed_and_are_no_work() {
    let project = Project::new(&format!("{}\n## Afterwards\n\n- [ ] Tell the team\n", tasks(1)));
    project.run("").exits(0).says("Tell the team");
    assert_contains!(project.committed(ARCHIVED_PLAN), "- [ ] Tell the team");
}

#[test]
fn a_plan_saved_on_windows_runs_and_keeps_every_other_byte() {
    let plan = format!("\u{feff}{}", checked(&tasks(2)).replace('\n', "\r\n"));
    for autocrlf in ["false", "input", "true"] {
        let project = Project::new(&plan);
        project.check("true").sh(&format!("git config core.autocrlf {autocrlf}"));
        project.run("").exits(0);
        let archived = project.read(project.report().worktree.join(ARCHIVED_PLAN));
        assert_eq!(archived, plan.replace("[ ]", "[x]"), "core.autocrlf = {autocrlf}");
    }
}

#[test]
fn a_plan_of_two_hundred_tasks_finishes() {
    let project = Project::new(&tasks(200));
    project.run("").exits(0);
    assert_eq!(project.committed_tasks(), Vec::from_iter(1..=200));
}
