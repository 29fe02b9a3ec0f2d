//! The one commit of a task: its message, its files, hooks and signing.

use crate::project::{PLAN, Project, checked, tasks};

const PRE_COMMIT: &str = ".git/hooks/pre-commit";

#[test]
fn a_commit_names_its_run_its_plan_and_its_task() {
    let project = Project::new(&tasks(2));
    project.cast("worker", "work; on task2.1 && echo 'COMMIT: feat: add $(the) `second` part'");
    project.run("").exits(0);

    let run = project.report();
    let commit = run.tasks[1].commit.as_ref().unwrap();
    assert_eq!(
        project.sh(&format!("git show -s --format='%an%n%s%n%(trailers)' {commit}")),
        format!(
            "Test\nfeat: add $(the) `second` part\n\
             Plan-Exec-Run: {}\nPlan-Exec-Plan: {PLAN}\nPlan-Exec-Task: 2",
            run.id
        )
    );
}

#[test]
fn a_new_or_changed_plan_is_the_first_commit_and_holds_no_tick() {
    let project = Project::new(&tasks(1));
    project.write(PLAN, tasks(2));
    project.run("").exits(0);

    let first = "git rev-list --reverse main..HEAD | head -n 1";
    assert_eq!(project.in_worktree(&format!("git show --name-only --format= $({first})")), PLAN);
    assert_eq!(project.in_worktree(&format!("git show $({first}):{PLAN}")), tasks(2).trim());
}

#[test]
fn a_worker_s_own_commits_are_kept_under_a_ref_and_folded_into_ours() {
    let project = Project::new(&tasks(2));
    project.cast(
        "worker",
        "echo a >a$task; git add .; git commit -qm 'Mine'
         work; on task1.1 && git add . && git commit -qm 'Mine too'",
    );
    project.run("").exits(0);

    assert_eq!(project.subjects()[..2], ["Step 1", "Step 2"]);
    assert_eq!(project.committed_files(), ["a1", "a2", "task1.txt", "task2.txt"]);
    let kept = &project.report().kept[0].name;
    assert_contains!(project.sh(&format!("git log --format=%s {kept}")), "Mine too");
}

#[test]
fn a_worker_cannot_commit_its_way_past_a_check() {
    let project = Project::new(&checked(&tasks(1)));
    project.check("test ! -e task1.txt").cast(
        "worker",
        r#"work; git add .
           git commit -qm 'Step 1' -m "Plan-Exec-Run: $PLAN_EXEC_RUN
Plan-Exec-Plan: docs/plans/plan.md
Plan-Exec-Task: 1""#,
    );
    project.run("").exits(1);
    assert_eq!(project.report().states(), ["in_progress"]);
    assert_eq!(project.committed_tasks(), [0; 0]);
}

#[test]
fn secrets_notes_and_the_progress_log_stay_out_of_commits() {
    let project = Project::reviewed(&tasks(2));
    project.cast(
        "worker",
        "work; mkdir -p api; echo KEY=1 >.env; echo KEY=2 >api/.env; echo KEY= >.env.example
         echo notes >HANDOFF.md
         on task2.1 && git add -f . && git commit -qm Everything",
    );
    project.run("").exits(0);

    assert_eq!(project.committed_files(), [".env.example", "task1.txt", "task2.txt"]);
    assert_eq!(project.in_worktree("cat .env"), "KEY=1");
    assert_contains!(project.in_worktree("cat .ralphex/progress/progress-plan.txt"), "Step 2");
}

#[test]
fn a_change_to_an_env_file_that_the_project_tracks_is_committed() {
    let project = Project::new(&tasks(1));
    project.commit(".env", "PORT=1\n").cast("worker", "tick; echo PORT=2 >.env");
    project.run("").exits(0);
    assert_eq!(project.committed(".env"), "PORT=2");
}

#[test]
fn every_kind_of_change_to_a_file_is_committed() {
    let project = Project::new(&tasks(1));
    project.commit("old", "old").commit("tool", "tool").commit("becomes-directory", "file").cast(
        "worker",
        r#"tick; rm old becomes-directory; chmod +x tool; ln -s tool link
           mkdir becomes-directory; : >becomes-directory/inner; : >'-n *"é'"#,
    );
    project.run("").exits(0);

    assert_eq!(
        project.in_worktree("git ls-files -s | grep -v -e README -e docs/ | cut -c1-6,50-"),
        "100644\t\"-n *\\\"\\303\\251\"\n100644\tbecomes-directory/inner\n120000\tlink\n100755\ttool"
    );
}

#[test]
fn a_hook_s_refusal_goes_to_the_worker() {
    let project = Project::new(&tasks(1));
    project
        .hook(PRE_COMMIT, "if [ -e debug.txt ]; then echo 'debug.txt may not go in'; exit 1; fi");
    project.cast("worker", "work; if on task1.1; then : >debug.txt; else rm debug.txt; fi");
    project.run("").exits(0);

    assert_contains!(project.prompt("task1.2"), "debug.txt may not go in");
    assert_eq!(project.committed_files(), ["task1.txt"]);
}

#[test]
fn a_worker_can_meet_a_hook_s_rule_for_subjects() {
    let project = Project::new(&tasks(1));
    project.hook(
        ".git/hooks/commit-msg",
        r#"grep -q '^feat: ' "$1" || { echo 'use feat:'; exit 1; }"#,
    );
    project.cast("worker", "work; grep -q 'use feat:' $prompt && echo 'COMMIT: feat: part one'");
    project.run("").exits(0);
    assert_eq!(project.subjects()[0], "feat: part one");
    assert_eq!(project.in_worktree("git status --porcelain"), "");
}

#[test]
fn a_hook_that_reformats_files_costs_no_attempt() {
    for ending in ["exit 1", "exit 0", "git add task1.txt"] {
        let project = Project::new(&checked(&tasks(1)));
        project.check(r#"cat task1.txt >>"$SANDBOX/checked" || true"#).hook(
            PRE_COMMIT,
            &format!("if grep -q work task1.txt; then echo WORK >task1.txt; {ending}; fi"),
        );
        project.run("").exits(0);

        assert_eq!(project.launches(), ["task1"], "{ending}");
        assert_eq!(project.committed("task1.txt"), "WORK", "{ending}");
        assert_eq!(project.committed_tasks(), [1], "{ending}");
        assert_contains!(project.read("../checked"), "WORK");
    }
}

#[test]
fn a_hook_cannot_slip_in_a_change_that_fails_the_checks() {
    let project = Project::new(&checked(&tasks(1)));
    project.check("! grep -qs spoilt task1.txt");
    project.hook(PRE_COMMIT, "echo spoilt >task1.txt; git add task1.txt");
    project.run("").exits(1);
    assert_eq!(project.committed_tasks(), [0; 0]);
}

#[test]
fn hooks_in_an_ignored_directory_run_in_a_worktree_too() {
    let project = Project::new(&tasks(1));
    project.write(".husky/_/.gitignore", "*");
    project.hook(".husky/_/pre-commit", r#"sh -e "$(dirname "$0")/../pre-commit""#);
    project.commit(".husky/pre-commit", "echo \"refused in $PWD\"; exit 1\n");
    project.sh("git config core.hooksPath .husky/_");

    let output = project.run("").exits(1);
    output.says(&format!("refused in {}", project.report().worktree));
}

#[test]
fn signing_that_fails_or_hangs_pauses_the_run_and_costs_no_attempt() {
    const SIGNS: &str = r"cat >/dev/null; printf '\n[GNUPG:] SIG_CREATED \n' >&2
        printf -- '-----BEGIN PGP SIGNATURE-----\n\nscribble\n-----END PGP SIGNATURE-----\n'";
    for signer in ["echo 'no secret key' >&2; exit 2", r#"read -r _ <"$SANDBOX/lifeline""#] {
        let project = Project::new(&tasks(1));
        project.set("limits.check_timeout = '3s'").install("signer", signer);
        project.sh("git config commit.gpgSign true; git config gpg.program signer");
        project.run("").exits(4);

        project.install("signer", SIGNS);
        project.take_advice().exits(0);
        assert_eq!((project.turns("task1"), project.report().attempts()), (1, vec![1]));
        assert_contains!(project.in_worktree("git cat-file commit HEAD~"), "scribble");
    }
}

#[test]
fn a_failure_to_archive_is_reported_and_fails_nothing() {
    let project = Project::new(&tasks(1));
    project.hook(
        PRE_COMMIT,
        "if [ -e docs/plans/completed/plan.md ]; then echo 'not there'; exit 1; fi",
    );
    project.run("").exits(0).says("not there");

    assert_contains!(project.committed(PLAN), "[x]");
    assert_eq!(project.in_worktree("git status --porcelain"), "");
}

#[test]
fn work_in_a_nested_repository_is_not_on_the_branch_and_the_result_says_so() {
    let project = Project::new(&tasks(1));
    project.cast("worker", "git init -q app; echo code > app/main.c; work");
    project.run("").exits(3).says("Changes in app are not on the branch");
}
