//! `--import`: a plan in another tool's dialect.

use crate::project::{ARCHIVED_PLAN, PLAN, Project};

const FOREIGN: &str =
    "# Search\n\n## Task 1: Index\n\n- [ ] Build it\n\n## Task 3: Query\n\n- [ ] Ask it\n";

#[test]
fn a_foreign_plan_is_refused_with_the_cure_and_the_cure_converts_only_the_run_s_copy() {
    let project = Project::new(FOREIGN);
    project.run("").exits(2).says("--import");
    project.run("--import").exits(0);

    assert_eq!(project.committed_tasks(), [1, 2]);
    assert_contains!(project.committed(ARCHIVED_PLAN), "- [x] Ask it");
    assert_eq!(project.read(PLAN), FOREIGN);
}

#[test]
fn an_imported_run_goes_on_after_a_failure_with_or_without_its_registry() {
    for isolation in ["--worktree", "--in-place"] {
        for loss in ["true", r#"rm -rf "$PLAN_EXEC_HOME""#] {
            let project = Project::new(FOREIGN);
            project.cast("worker", "on task2.1 task2.2 || work");
            let flags = format!("--import {isolation}");
            project.run(&flags).exits(1);
            assert_eq!(project.report().advice(), "plan-exec resume RUN");

            project.sh(loss);
            project.run(&flags).exits(0);
            assert_eq!(project.turns("task1"), 1, "{isolation} {loss}");
        }
    }
}

#[test]
fn the_user_s_next_version_of_a_foreign_plan_is_imported_as_it_is_adopted() {
    let project = Project::new(FOREIGN);
    project.cast("worker", "on task2.1 task2.2 || work").run("--import").exits(1);
    project.write(PLAN, format!("{FOREIGN}\n## Task 7: Rank\n\n- [ ] Sort it\n"));

    project.exec("resume --adopt-plan").exits(0);
    assert_eq!(project.committed_tasks(), [1, 2, 3]);
}

#[test]
fn a_file_with_no_work_in_it_cannot_be_imported() {
    let project = Project::new("Only prose.\n");
    project.run("--import").exits(2).says("plan.md");
    assert_eq!(project.reports(), []);
}
