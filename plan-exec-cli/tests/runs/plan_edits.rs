//! What becomes of a plan that changes during its run.

use crate::project::{ARCHIVED_PLAN, PLAN, Project, checked, tasks};

fn plan() -> String {
    checked(&tasks(2)).replace("part 1\n", "part 1\n- [ ] Describe it\n\nProfile: fast\n")
}

/// A project whose first worker does its task, and then `edit`.
fn edited_by(edit: &str) -> Project {
    let project = Project::reviewed(&plan());
    project.set("reviews = [['critical']]").check("true");
    project.cast("worker", &format!("work; if on task1.1; then {edit}; fi"));
    project
}

/// A run that has accepted its first task, and failed its second.
fn failed_halfway(isolation: &str) -> Project {
    let project = Project::new(&tasks(2));
    project.cast("worker", "on task2.1 task2.2 || work").run(isolation).exits(1);
    project
}

#[test]
fn prose_and_a_worker_s_own_items_may_change_and_only_reviewers_are_shown_it() {
    for edit in [
        "edit 's/^# The plan/# The plan, by the way/'",
        "edit 's/Describe it/Describe it (by the way, in README.md)/'",
        r"edit 's/Describe it/&\
- [x] Tidy up, by the way/'",
    ] {
        let project = edited_by(edit);
        project.run("").exits(0);

        assert_contains!(project.committed(ARCHIVED_PLAN), "by the way");
        assert_contains!(project.prompt("critical.1"), "by the way");
        assert_lacks!(project.prompt("task2.1"), "by the way");
    }
}

#[test]
fn a_strict_run_pauses_for_a_changed_item_and_not_for_prose() {
    edited_by("edit 's/Describe it/Mention it/'").run("--strict").exits(4).says("Mention it");
    edited_by("edit 's/^# The plan/# A plan/'").run("--strict").exits(0);
}

#[test]
fn a_box_of_another_task_is_put_back() {
    let project = Project::new(&tasks(3));
    project.cast(
        "worker",
        r"work; on task1.1 && tick 2 && tick 3; on task3.1 && edit '/part 1/s/\[x\]/[ ]/'",
    );
    project.run("").exits(0);

    assert_eq!(project.launches(), ["task1", "task2", "task3"]);
    assert_eq!(project.in_worktree(&format!(r"git show HEAD~3:{PLAN} | grep -c '\[x\]'")), "1");
    assert_lacks!(project.committed(ARCHIVED_PLAN), "[ ]");
}

#[test]
fn a_plan_that_a_worker_archives_is_moved_back() {
    for mv in ["mv", "git mv"] {
        let project = Project::new(&tasks(2));
        project.cast(
            "worker",
            &format!("work; mkdir -p docs/plans/completed; {mv} {PLAN} {ARCHIVED_PLAN}"),
        );
        project.run("").exits(0);

        assert_eq!(project.launches(), ["task1", "task2"]);
        assert_eq!(project.in_worktree("git ls-files docs"), ARCHIVED_PLAN);
    }
}

#[test]
fn an_edit_that_dodges_work_pauses_the_run_and_the_advice_undoes_it() {
    for (edit, shown) in [
        ("edit '/Describe it/d'", "Describe it"),
        ("edit '/Task 2/,/part 2/d'", "Step 2"),
        ("edit 's/Step 2/Nothing/'", "Nothing"),
        ("edit 's/Do part 2/Rest/'", "Rest"),
        ("edit 's/`check`/`true`/'", "`true`"),
        ("edit 's/Profile: fast/Checks: deferred/'", "deferred"),
        ("edit 's/^- .*part 2/<!-- & -->/'", "part 2"),
        (r#"rm "$PLAN_EXEC_PLAN""#, "plan"),
        (r#"rm "$PLAN_EXEC_PLAN"; mkdir "$PLAN_EXEC_PLAN""#, "plan"),
        (r#"printf '\377\376' >"$PLAN_EXEC_PLAN""#, "plan"),
    ] {
        let project = edited_by(edit);
        project.run("").exits(4).says(shown);
        let run = project.report();
        assert_eq!(run.states(), ["in_progress", "pending"], "{edit}");
        assert_eq!(run.advice(), "plan-exec resume RUN --restore-plan", "{edit}");

        project.take_advice().exits(0);
        assert_eq!(project.committed(ARCHIVED_PLAN), plan().replace("[ ]", "[x]").trim(), "{edit}");
    }
}

#[test]
fn the_user_may_adopt_a_worker_s_edit() {
    let project = edited_by("edit '/Task 2/,/part 2/d'");
    project.run("").exits(4).says("--adopt-plan");
    project.exec("resume").exits(2).says("--restore-plan");

    project.exec("resume --adopt-plan").exits(0);
    assert_eq!(project.report().states(), ["done"]);
    assert_eq!(project.committed_files(), ["task1.txt"]);
}

#[test]
fn adopting_the_user_s_new_plan_keeps_accepted_ticks_and_freezes_its_checks() {
    for isolation in ["--worktree", "--in-place"] {
        let project = failed_halfway(isolation);
        project.check("true").write(PLAN, checked(&tasks(3)));
        project.exec("resume").exits(2).says("--adopt-plan").says("--restore-plan");
        project.run(isolation).exits(2).says("--adopt-plan");

        project.exec("resume --adopt-plan").exits(0);
        assert_eq!(project.launches(), ["task1", "task2", "task2", "task2", "task3"]);
        assert_eq!(project.report().commands(), ["check"]);
    }
}

#[test]
fn restoring_goes_on_with_the_old_plan_and_loses_nothing_of_the_new() {
    let project = failed_halfway("--worktree");
    project.write(PLAN, tasks(3));
    assert_eq!(project.report().advice(), "plan-exec resume RUN --restore-plan");
    project.take_advice().exits(0);
    assert_eq!(project.committed_tasks(), [1, 2]);
    assert_eq!(project.read(PLAN), tasks(3));

    let project = failed_halfway("--in-place");
    project.write(PLAN, tasks(3));
    project.take_advice().exits(0);
    assert_eq!(project.committed_tasks(), [1, 2]);
    assert_contains!(project.kept(PLAN), "Step 3");
}

#[test]
fn a_plan_that_is_not_valid_cannot_be_adopted() {
    let project = failed_halfway("--worktree");
    project.write(PLAN, tasks(2).replace("Task 2", "Task 5"));
    project.exec("resume --adopt-plan").exits(2).says("Task 5");
    project.exec("resume --restore-plan").exits(0);
}
