//! What a run starts from, and what it refuses to start from.

use crate::project::{ARCHIVED_PLAN, PLAN, Project, tasks};
use crate::support::{Output, Sandbox};

#[track_caller]
fn assert_nothing_started(project: &Project) {
    assert_eq!(project.launches(), [""; 0]);
    assert_eq!(project.reports(), []);
}

#[test]
fn with_no_agent_on_the_path_nothing_starts() {
    let sandbox = Sandbox::new();
    sandbox.write(PLAN, tasks(1));
    sandbox.plan_exec(&["run", PLAN]).exits(2).says("agent");
}

#[test]
fn a_plan_with_prose_tasks_and_iterations_runs() {
    let project = Project::new(
        "# Say farewell\n\nProse may stand anywhere.\n\n\
         ### Task 1: Write the farewell\n\n\
         - [ ] Make `farewell.txt` hold just `goodbye`.\n\
         - [ ] Confirm that with `test \"$(cat farewell.txt)\" = \"goodbye\"`.\n\n\
         Here too.\n\n\
         ### Iteration 2: Explain it\n\n- [ ] Tell users about it.\n- [X] Proofread.\n",
    );
    project.cast("worker", "tick; echo goodbye >farewell.txt").exec(PLAN).exits(0);
    assert_eq!(project.subjects()[..2], ["Write the farewell", "Explain it"]);
}

#[test]
fn an_invalid_plan_is_refused_with_its_line() {
    for plan in [
        "# Plan\n\n## Task 1: A heading of the wrong level\n\n- [ ] Work\n",
        "# Plan\n\n### Task 2: No first task\n\n- [ ] Work\n",
        "# Plan\n\n### Task 1: No box\n\nJust do it.\n",
    ] {
        let project = Project::new(plan);
        project.run("").exits(2).says("plan.md:3");
        assert_nothing_started(&project);
    }
}

#[test]
fn the_shell_agent_runs_the_blocks_of_a_plan_with_no_model_and_no_review() {
    let project =
        Project::reviewed("### Task 1: Greet\n\n- [ ] Do it\n  ```sh\n  echo hi >hi.txt\n  ```\n");
    project.run("--agent shell").exits(0);
    assert_eq!(project.committed("hi.txt"), "hi");
    assert_eq!(project.launches(), [""; 0]);
}

#[test]
fn a_repository_that_cannot_take_a_run_is_refused_before_any_launch() {
    for (damage, cause) in [
        (r#"printf '[user]\nuseConfigOnly = true\n' >"$HOME/.gitconfig""#, "user.name"),
        ("rm -rf .git; git init -q", "no commit"),
        ("git checkout -q --detach", "detached"),
        ("rm -rf .git", "git repository"),
        ("rm docs/plans/plan.md", "no plan"),
    ] {
        let project = Project::new(&tasks(1));
        project.sh(damage);
        for isolation in ["--worktree", "--in-place"] {
            project.run(isolation).exits(2).says(cause);
        }
        assert_nothing_started(&project);
    }
}

#[test]
fn a_plan_beside_the_repository_is_not_in_it() {
    let project = Project::new(&tasks(1));
    project.write("../repo-old/plan.md", tasks(1));
    project.sh("ln -s ../repo-old/plan.md link.md");
    for path in ["../repo-old/plan.md", "link.md"] {
        project.exec(&format!("run {path}")).exits(2).says("git repository");
    }
    assert_nothing_started(&project);
}

#[test]
fn git_s_own_variables_are_ignored() {
    let project = Project::new(&tasks(1));
    project.sh("git init -q ../other");
    project.cast("worker", r#"work; git add .; git rev-parse --show-toplevel >"$SANDBOX/top""#);
    let other = project.root.join("other");
    let mut command = project.command(&["run", PLAN]);
    command.env("GIT_DIR", other.join(".git")).env("GIT_WORK_TREE", &other);
    Output::of(command.env("GIT_INDEX_FILE", other.join("index"))).exits(0);

    assert_eq!(project.committed_files(), ["task1.txt"]);
    assert_eq!(project.read("../top").trim(), project.report().worktree);
    assert_eq!(project.sh_in(other, "ls; git for-each-ref"), "");
}

#[test]
fn an_untracked_plan_runs_whatever_its_name() {
    for (name, isolation) in [
        ("план *.md", "--worktree"),
        ("план *.md", "--in-place"),
        (":(top) $HOME 'x'", "--worktree"),
    ] {
        let project = Project::new(&tasks(1));
        project.write(format!("new/{name}"), tasks(2));
        project.plan_exec(&["run", &format!("new/{name}"), isolation]).exits(0);

        assert_eq!(
            project.committed_files(),
            [&format!("new/completed/{name}"), "task1.txt", "task2.txt"]
        );
    }
}

#[test]
fn a_plan_that_git_ignores_runs() {
    let project = Project::new(&tasks(1));
    project.commit(".gitignore", "private/\n").write("private/plan.md", tasks(2));
    project.exec("run private/plan.md").exits(0);
    assert_eq!(project.committed_tasks(), [1, 2]);
}

#[test]
fn a_run_starts_from_a_subdirectory_of_a_linked_worktree() {
    let project = Project::new(&tasks(1));
    project.sh("git worktree add -q -b side ../side");
    project
        .sh_in("../side/docs", "git commit -qm Aside --allow-empty; plan-exec run plans/plan.md");
    assert_eq!(project.report().base, project.sh("git rev-parse side"));
}

#[test]
fn a_name_that_was_run_and_archived_before_overwrites_nothing() {
    let project = Project::new(&tasks(1));
    project.run("").exits(0);
    let first = project.report();
    project.sh(&format!("git merge -q {}", first.branch));

    project.write(PLAN, tasks(2));
    project.run("").exits(0);
    let second = project.reports().into_iter().find(|run| run.id != first.id).unwrap();
    assert_ne!(second.branch, first.branch);
    assert_eq!(project.launches(), ["task1", "task1", "task2"]);
    assert_eq!(project.read(second.worktree.join(ARCHIVED_PLAN)), project.read(ARCHIVED_PLAN));
    assert_eq!(project.sh_in(second.worktree, "git ls-files docs").lines().count(), 2);
}

#[test]
fn a_run_in_place_commits_on_the_current_branch() {
    let project = Project::new(&tasks(2));
    project.run("--in-place").exits(0);

    let run = project.report();
    assert_eq!((&*run.branch, &run.worktree), ("main", &project.repo));
    assert_eq!(project.committed_tasks(), [1, 2]);
    assert_eq!(project.sh("git status --porcelain"), "");
}

#[test]
fn a_run_in_place_refuses_changes_other_than_the_plan() {
    for (change, path) in [
        ("echo more >>README.md", "README.md"),
        (": >docs/plans/notes.txt", "notes.txt"),
        (": >staged; git add staged", "staged"),
    ] {
        let project = Project::new(&tasks(1));
        project.sh(change);
        project.run("--in-place").exits(2).says(path);
        assert_nothing_started(&project);
    }
}
