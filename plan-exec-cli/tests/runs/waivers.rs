//! `skip`: a waiver is recorded, and is never a pass.

use crate::project::{Project, checked, tasks};
use crate::support::Output;

fn skip(project: &Project) -> Output {
    project.plan_exec(&["skip", &project.report().id, "--reason", "It is down.", "--yes"])
}

#[test]
fn a_waiver_covers_the_round_s_unpassed_stages_and_later_rounds_still_run() {
    let project = Project::reviewed(&tasks(1));
    project.cast("reviewer", "on smells.* || pass").run("").exits(1);
    skip(&project).exits(3).says("It is down.");

    let run = project.report();
    let waivers: Vec<_> = run.skipped_stages.iter().map(|it| (&*it.stage, &*it.reason)).collect();
    assert_eq!(
        (&*run.status, waivers),
        ("completed_with_findings", vec![("smells", "It is down.")])
    );
    assert_eq!(project.turns("critical"), 1);
}

#[test]
fn a_waiver_needs_the_whole_id_a_reason_and_a_yes() {
    let project = Project::reviewed(&tasks(1));
    project.cast("reviewer", "true").run("--reviews smells").exits(1);
    let id = project.report().id;

    project.exec(&format!("skip {} --reason down --yes", &id[..6])).exits(2);
    project.plan_exec(&["skip", &id, "--reason", " ", "--yes"]).exits(2).says("--reason");
    project.exec(&format!("skip {id} --reason down")).exits(2).says("--yes");
    assert_eq!(project.report().status, "failed");
}

#[test]
fn a_task_cannot_be_waived() {
    let project = Project::reviewed(&tasks(1));
    project.cast("worker", "true").run("").exits(1);
    skip(&project).exits(2);
    assert_eq!(project.report().status, "failed");
}

#[test]
fn a_waiver_stops_the_fixer_sets_its_change_aside_and_leaves_the_findings_open() {
    let project = Project::reviewed(&tasks(1));
    project.set("reviews = [['smells'], ['critical']]");
    project.cast("reviewer", "on smells.* && finding MAJOR 'It leaks' || pass");
    project.cast("fixer", "echo half >fix.txt; hold");
    let (controller, _) = project.run_until_held("");
    skip(&project).exits(2).says("pause");

    project.exec("pause").exits(0);
    controller.kill();
    skip(&project).exits(3);
    assert!(!project.is_busy());
    assert_eq!(project.report().unresolved(), ["It leaks"]);
    assert_eq!(project.committed_files(), ["task1.txt"]);
    assert_eq!(project.kept("fix.txt"), "half");
}

#[test]
fn the_final_repair_can_be_waived() {
    let project = Project::new(&checked(&tasks(1)));
    project.check("false").cast("finalizer", "exit 69").run("").exits(1);
    skip(&project).exits(3);
    assert_eq!(project.report().skipped_stages[0].stage, "finalize");
}
