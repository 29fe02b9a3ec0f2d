//! What a run says on its way, and once it rests.

use crate::{DILIGENT, PLAN, TWO_TASKS, assert_seen, last_run, project, project_with};

#[test]
fn a_clean_run_tells_its_story_and_how_to_merge() {
    let sandbox = project(DILIGENT);
    assert_seen!(sandbox, sandbox.plan_exec(&[PLAN, "--reviews", "smells"]));
}

#[test]
fn the_merge_command_works_as_printed_wherever_the_repository_is() {
    let sandbox = project(DILIGENT);
    sandbox.sh(r#"git clone -q . "../it's \$HOME; here""#);
    let summary = sandbox.plan_exec(&[&format!("../it's $HOME; here/{PLAN}")]).exits(0).stdout;
    sandbox.sh(summary.rsplit_once("To merge: ").unwrap().1);
    assert_eq!(sandbox.read("../it's $HOME; here/task-2.txt"), "done\n");
}

#[test]
fn all_that_is_left_for_the_user_is_listed() {
    let plan =
        format!("{TWO_TASKS}- [ ] Sign it. MANUAL: needs a pen\n\n## Later\n- [ ] Tell the team\n");
    let sandbox = project_with(
        &plan,
        r#"case "$PLAN_EXEC_ROLE $PLAN_EXEC_TASK" in
        "worker 1") work ;;
        "worker 2") plan=$(sed '/goodbye.txt/s/\[ \]/[x]/' "$PLAN_EXEC_PLAN"); echo "$plan" > "$PLAN_EXEC_PLAN" ;;
        "qa 1") [ -e "$SANDBOX/strict" ] && echo NO_FINDINGS || { touch "$SANDBOX/strict"; echo "FINDING: MAJOR | Too curt"; } ;;
        qa*) echo NO_FINDINGS ;;
        reviewer*) printf 'FINDING: CRITICAL | It \033[31mshouts\nEvidence: task-1.txt:1\nFix: Whisper.\n' ;;
        esac"#,
    );
    sandbox.write(".plan-exec.toml", "checks = ['touch built; echo no luck; false']");
    let run = sandbox.plan_exec(&[PLAN, "--qa", "--yes", "--reviews", "critical"]).exits(3);
    assert_seen!(sandbox, run.never_says("\x1b").stdout);
}

#[test]
fn a_failed_run_gives_the_sentence_the_evidence_and_one_command() {
    let sandbox = project("echo All done, trust me.");
    assert_seen!(sandbox, sandbox.plan_exec(&[PLAN]).exits(1).stdout);
}

#[test]
fn a_waiver_needs_the_full_id_and_a_yes_and_stays_on_show() {
    let sandbox = project(r#"[ "$PLAN_EXEC_ROLE" = worker ] && work || echo Looks fine"#);
    sandbox.plan_exec(&[PLAN, "--in-place", "--reviews", "smells"]).exits(1);
    let run = last_run(&sandbox);
    sandbox.plan_exec(&["skip", &run[..6], "--reason", "x", "--yes"]).exits(2).says("full id");
    sandbox.plan_exec(&["skip", &run, "--reason", "x"]).exits(2).says("--yes");
    let waived = sandbox.plan_exec(&["skip", &run, "--reason", "It rambles", "--yes"]).exits(3);
    assert_seen!(sandbox, waived.stdout);
}

#[test]
fn a_review_that_only_reports_prints_its_findings_even_on_a_detached_head() {
    let sandbox =
        project(r"printf 'FINDING: MINOR | No full stop\nEvidence: new.txt:1\nFix: Add one.\n'");
    sandbox.sh("git checkout -q --detach; echo new > new.txt; git add .; git commit -qm New");
    let review =
        sandbox.plan_exec(&["review", "--no-fix", "--base", "main", "--reviews", "smells"]);
    assert_seen!(sandbox, review.exits(3).stdout);
    assert_eq!(sandbox.sh("git status --short; git worktree list | wc -l").trim(), "1");
}

#[test]
fn a_task_that_runs_beside_others_shows_its_own_worktree() {
    let plan = TWO_TASKS.replace("goodbye\n", "goodbye\nDepends on: none\n");
    let sandbox = project_with(&plan, "[ $PLAN_EXEC_TASK = 2 ] && work || echo 'BLOCKED: no key'");
    sandbox.plan_exec(&[PLAN, "--jobs", "2"]).exits(4).says("1 of 2 done");
    let detail = sandbox.plan_exec(&["status", &last_run(&sandbox)]).exits(0);
    detail.says(&format!("[>] 1. Say hello  {}/worktrees/", sandbox.state));
}

#[test]
fn a_set_shows_its_state_and_each_tasks_wave() {
    let sandbox = project(DILIGENT);
    for wave in [1, 2] {
        sandbox.write(format!("set/wave-{wave}-PLAN.md"), "### Task 1: Work\n- [ ] Work\n");
    }
    sandbox.plan_exec(&["set"]).exits(0).says("Set        complete");
    sandbox.plan_exec(&["status", &last_run(&sandbox)]).exits(0).says("[x] 2.1. Work");
}
