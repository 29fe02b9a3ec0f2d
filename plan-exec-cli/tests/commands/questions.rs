//! What is asked at a terminal.

use crate::support::Sandbox;
use crate::terminal::{DOWN_AND_ENTER, ENTER, Terminal};
use crate::{BLOCKED_ONCE, DILIGENT, PLAN, TWO_TASKS, project, project_with};

fn typed(sandbox: &Sandbox, words: &[&str]) -> Terminal {
    Terminal::running(sandbox.command(words))
}

#[test]
fn with_no_arguments_it_asks_which_plan_and_where() {
    let sandbox = project(DILIGENT);
    sandbox.write("docs/plans/completed/archived.md", TWO_TASKS);
    sandbox.write("docs/plans/deep/first.md", TWO_TASKS);
    sandbox.sh("git add .; git commit -qm 'More plans'");
    let asked = typed(&sandbox, &[]).answer("Which plan?", DOWN_AND_ENTER);
    let shown = asked.answer("Where should the agents work?", DOWN_AND_ENTER).exits(0);
    assert!(shown.contains("docs/plans/deep/first.md") && !shown.contains("archived.md"));
    assert!(sandbox.repo.join("docs/plans/completed/greet.md").exists());
}

#[test]
fn the_default_is_a_worktree_and_a_flag_spares_the_question() {
    let sandbox = project(DILIGENT);
    typed(&sandbox, &[PLAN]).answer("Where should", ENTER).exits(0);
    for flag in ["--worktree", "--yes"] {
        assert!(typed(&sandbox, &[PLAN, flag]).exits(0).contains("To merge"));
    }
    assert_eq!(sandbox.read(PLAN), TWO_TASKS);
}

#[test]
fn qa_shows_the_tasks_and_takes_no_for_an_answer() {
    let sandbox = project(DILIGENT);
    let shown = typed(&sandbox, &[PLAN, "--qa"]).answer("with QA after each?", "n\r").exits(2);
    assert!(shown.contains("2. Say goodbye"));
    assert!(!sandbox.state.exists());
}

#[test]
fn a_plan_that_an_import_would_cure_is_offered_one() {
    let sandbox = project_with("### Task 2: Start late\n- [ ] Work\n", DILIGENT);
    typed(&sandbox, &[PLAN, "--worktree"]).answer("with these changes?", ENTER).exits(0);
    assert!(typed(&sandbox, &["README.md"]).exits(2).contains("has 1 fault"));
}

#[test]
fn resume_asks_what_the_verdict_wants_to_know() {
    let sandbox = project(BLOCKED_ONCE);
    sandbox.plan_exec(&[PLAN]).exits(4);
    sandbox.write(PLAN, format!("{TWO_TASKS}\n### Task 3: Wave\n- [ ] Wave\n"));
    let resume = || typed(&sandbox, &["resume"]).answer("Which version", DOWN_AND_ENTER);
    resume().answer("dealt with?", ENTER).exits(2);
    assert!(resume().answer("dealt with?", "y\r").exits(0).contains("3 of 3 done"));
}

#[test]
fn stop_asks_whether_to_pause_or_to_cancel() {
    let sandbox = project(BLOCKED_ONCE);
    sandbox.plan_exec(&[PLAN]).exits(4);
    assert!(typed(&sandbox, &["stop"]).answer("stop?", ENTER).exits(0).contains("Next: "));
    let shown = typed(&sandbox, &["stop"]).answer("stop?", DOWN_AND_ENTER).exits(0);
    assert!(shown.contains("The run was cancelled."));
}
