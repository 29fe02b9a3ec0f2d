//! A directory of waves, run in order on one branch.

use crate::project::{Project, Report, SET, checked, tasks};
use crate::support::Output;

/// A set whose waves have these numbers of tasks.
fn set_of(sizes: &[usize]) -> Project {
    let project = Project::reviewed(&tasks(1));
    project.set("reviews = [['critical']]");
    for (wave, &size) in (1..).zip(sizes) {
        project.add_wave(wave, &tasks(size));
    }
    project
}

fn run_set(project: &Project, flags: &str) -> Output {
    project.exec(&format!("run {SET} {flags}"))
}

fn workers(project: &Project) -> Vec<String> {
    project.launches().into_iter().filter(|who| who.starts_with("wave")).collect()
}

fn files_of_the_set(project: &Project, run: &Report) -> String {
    project.sh(&format!("git ls-tree --name-only {}:{SET}", run.branch)).replace('\n', " ")
}

fn other_run(project: &Project, first: &Report) -> Report {
    project.reports().into_iter().find(|run| run.id != first.id).unwrap()
}

#[test]
fn waves_run_in_order_each_gets_a_marker_and_reviews_and_the_verifier_come_once() {
    let project = set_of(&[2, 1]);
    run_set(&project, "").exits(0);

    let run = project.report();
    assert_eq!(
        project.launches(),
        ["wave1-task1", "wave1-task2", "wave2-task1", "critical", "verifier"]
    );
    assert_eq!(project.committed_tasks(), [1, 2, 1]);
    assert_eq!(
        files_of_the_set(&project, &run),
        "WAVE-1-COMPLETE.md WAVE-2-COMPLETE.md wave-1-PLAN.md wave-2-PLAN.md"
    );
    assert_eq!(run.set_state.as_deref(), Some("complete"));

    project.sh(&format!("git merge -q {}", run.branch));
    assert_eq!(project.report().set_state.as_deref(), Some("merged"));
}

#[test]
fn no_plan_in_a_set_is_passed_over_in_silence() {
    let project = set_of(&[1]);
    project.write(format!("{SET}/PLAN.md"), tasks(1));
    project.add_wave(2, &tasks(1)).sh(&format!("mv {SET}/wave-2-PLAN.md {SET}/Wave_2-plan.md"));

    run_set(&project, "").exits(0).says("PLAN.md is not run").says("2 of 2 done");
}

#[test]
fn gap_work_on_a_merged_set_is_still_to_be_merged() {
    let project = set_of(&[1]);
    run_set(&project, "").exits(0);
    project.sh(&format!("git merge -q {}", project.report().branch));

    run_set(project.add_wave(2, &tasks(1)), "--gaps").exits(0).says("To merge:");
}

#[test]
fn qa_shows_each_wave_before_it_asks() {
    run_set(&set_of(&[1, 2]), "--qa").exits(2).says("Wave 2").says("pass --yes");
}

#[test]
fn waves_are_ordered_by_number_and_imported_as_needed() {
    let project = set_of(&[1; 9]);
    project.add_wave(10, "# Last wave\n\n## Task 1: Finish\n\nThere is no box here.\n");
    run_set(&project, "").exits(0);
    assert_eq!(workers(&project), Vec::from_iter((1..=10).map(|wave| format!("wave{wave}-task1"))));
}

#[test]
fn a_set_that_is_killed_in_its_second_wave_and_loses_its_registry_repeats_no_accepted_task() {
    for (lost, isolation) in [("runs", "--worktree"), ("", "--worktree"), ("", "--in-place")] {
        let project = set_of(&[1, 2, 1]);
        project.cast("worker", "on wave2-task2.1 && hold; work");
        let controller = project.spawn(&format!("run {SET} {isolation}"));
        let worker = project.held();
        controller.kill();
        worker.kill_supervisor();
        project.sh(&format!(r#"until rm -rf "$PLAN_EXEC_HOME/{lost}"; do :; done"#));

        run_set(&project, isolation).exits(0);
        assert_eq!(
            workers(&project),
            ["wave1-task1", "wave2-task1", "wave2-task2", "wave2-task2", "wave3-task1"]
        );
        assert_eq!(project.committed_tasks(), [1, 1, 2, 1]);
        assert_contains!(project.prompt("critical.1"), "wave1-task1.txt");
        assert!(!project.is_busy());
    }
}

#[test]
fn unmet_objectives_go_to_a_file_and_a_later_wave_closes_them_and_repeats_nothing() {
    for merge in [None, Some("git merge -q"), Some("git merge -q --squash")] {
        let project = set_of(&[1]);
        project.cast("verifier", "test -e wave2-task1.txt && pass || finding MAJOR 'No refunds'");
        run_set(&project, "").exits(3).says("No refunds");
        let first = project.report();
        assert_contains!(project.committed(&format!("{SET}/GAPS.md")), "No refunds");
        assert_eq!(first.set_state.as_deref(), Some("executed"));

        if let Some(merge) = merge {
            project.sh(&format!("{merge} {}; git commit -q --allow-empty -m Merge", first.branch));
        }
        project.add_wave(2, &tasks(1));
        run_set(&project, "").exits(2).says("--gaps");
        run_set(&project, "--gaps").exits(0);

        let second = other_run(&project, &first);
        assert_eq!(workers(&project), ["wave1-task1", "wave2-task1"], "{merge:?}");
        assert_eq!(second.branch == first.branch, merge.is_none());
        assert_lacks!(files_of_the_set(&project, &second), "GAPS.md");
    }
}

#[test]
fn a_marker_whose_commits_are_missing_is_believed_only_on_the_default_branch() {
    for (branch, turns) in [("main", 1), ("aside", 2)] {
        let project = set_of(&[1]);
        run_set(&project, "").exits(0);
        let run = project.report();
        project.sh(&format!(
            r#"git switch -qC {branch}; git checkout -q {1} -- {SET}/WAVE-1-COMPLETE.md; git commit -qm Squash
            git worktree remove --force {0}; git branch -qD {1}; rm -rf "$PLAN_EXEC_HOME""#,
            run.worktree, run.branch
        ));

        run_set(&project, "").exits(0);
        assert_eq!(project.turns("wave1-task1"), turns, "{branch}");
    }
}

#[test]
fn a_worker_can_finish_no_other_wave_by_ticks_or_a_marker() {
    let project = set_of(&[1, 1]);
    project.cast(
        "worker",
        &format!(
            r"work; on wave1-* || exit
              echo Done >{SET}/WAVE-2-COMPLETE.md; PLAN_EXEC_PLAN={SET}/wave-2-PLAN.md; tick"
        ),
    );
    run_set(&project, "").exits(0);
    assert_eq!(workers(&project), ["wave1-task1", "wave2-task1"]);
}

#[test]
fn a_check_of_one_wave_gates_the_others() {
    let project = set_of(&[]);
    project.add_wave(1, &checked(&tasks(1))).add_wave(2, &tasks(1));
    project.check("test ! -e wave2-task1.txt");
    run_set(&project, "").exits(1);
    assert_eq!(
        files_of_the_set(&project, &project.report()),
        "WAVE-1-COMPLETE.md wave-1-PLAN.md wave-2-PLAN.md"
    );
}

#[test]
fn the_verifier_runs_without_reviews_fails_closed_and_cannot_be_waived() {
    let project = set_of(&[1]);
    project.cast("verifier", "on verifier.3 && pass");
    run_set(&project, "--reviews none").exits(1);
    project.exec(&format!("skip {} --reason down --yes", project.report().id)).exits(2);
    project.take_advice().exits(0);
}

#[test]
fn a_set_in_place_is_reviewed_from_its_start_and_ends_as_merged() {
    let project = set_of(&[1, 1]);
    let start = project.sh("git rev-parse HEAD");
    run_set(&project, "--in-place").exits(0);

    let run = project.report();
    assert_eq!((run.base, run.set_state.as_deref()), (start, Some("merged")));
    assert_contains!(project.prompt("critical.1"), "wave1-task1.txt");
    assert_eq!(project.sh("git status --porcelain"), "");

    run_set(&project, "--in-place").exits(0);
    assert_eq!(project.launches()[4..], ["verifier"]);
}

#[test]
fn a_wave_that_cannot_run_is_refused_before_the_first_one_starts() {
    let project = set_of(&[1]);
    project.add_wave(2, "Only prose.\n");
    run_set(&project, "").exits(2).says("wave-2-PLAN.md");
    assert_eq!(project.launches(), [""; 0]);
}
