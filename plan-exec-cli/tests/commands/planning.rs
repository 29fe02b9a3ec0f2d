//! `plan`.

use crate::support::{Output, Sandbox};
use crate::terminal::{ENTER, Terminal};
use crate::{PLAN, TWO_TASKS};

/// An agent that keeps its prompts, plans with `planner`, and does any task that it is given.
fn project(planner: &str) -> Sandbox {
    let sandbox = crate::project("work");
    sandbox.install(
        "planner",
        &format!(
            r#"cat > "$SANDBOX/prompt"; echo >> "$SANDBOX/calls"
               draft() {{ printf '# Say hi\n\n### Task 1: %s\n- [ ] Do it\n' "$1"; }}
               {planner}"#
        ),
    );
    sandbox
        .write(".plan-exec.toml", "agents.p.command = ['planner']\nprofiles.planner.agent = 'p'");
    sandbox.sh("git add .; git commit -qm Config");
    sandbox
}

fn calls(sandbox: &Sandbox) -> usize {
    sandbox.read(sandbox.root.join("calls")).len()
}

#[test]
fn with_no_terminal_it_writes_the_plan_and_leaves_nothing_else() {
    let sandbox = project(r#"draft Greet > "$PLAN_EXEC_PLAN"; echo junk > junk; rm README.md"#);
    sandbox.plan_exec(&["plan", "Greet the user"]).exits(0).says("-say-hi.md").says("1. Greet");
    assert!(sandbox.read(sandbox.root.join("prompt")).contains("Greet the user"));
    assert_eq!(
        sandbox.sh("git status --short | wc -l; git branch | wc -l").replace(' ', ""),
        "1\n1"
    );
    assert_eq!(
        sandbox.plan_exec(&["status", "--all", "--json"]).json()["runs"],
        serde_json::json!([])
    );
}

#[test]
fn the_parsers_faults_go_back_to_the_planner_and_yes_runs_the_result() {
    let sandbox = project(
        r#"if grep -q 'Mend each' "$SANDBOX/prompt"; then draft Greet; else draft Greet | sed 's/Task 1/Task 2/'; fi"#,
    );
    sandbox.plan_exec(&["plan", "Greet", "--yes"]).exits(0).says("1 of 1 done");
    assert_eq!(calls(&sandbox), 2);
}

#[test]
fn a_planner_that_only_echoes_gets_three_attempts_and_no_file_is_written() {
    let sandbox = project(r#"cat "$SANDBOX/prompt""#);
    sandbox.plan_exec(&["plan", "Greet", "--output", PLAN]).exits(2).says("--force");
    sandbox
        .plan_exec(&["plan", "Greet", "--output", PLAN, "--force"])
        .exits(1)
        .says("no valid plan");
    assert_eq!((calls(&sandbox), sandbox.read(PLAN).as_str()), (3, TWO_TASKS));
    assert_eq!(sandbox.sh("git worktree list | wc -l").trim(), "1");
}

#[test]
fn the_requirement_can_come_as_lines() {
    let sandbox = project("draft Greet");
    let piped = |lines: &str| {
        Output::of(sandbox.program("sh").args(["-c", r#"printf "$0" | plan-exec plan"#, lines]))
    };
    piped("One\\n/cancel\\n").exits(2).says("cancelled");
    piped("\\n").exits(2).says("what the plan should achieve");
    piped("One\\nTwo\\n/end\\nIgnored\\n").exits(0);
    let prompt = sandbox.read(sandbox.root.join("prompt"));
    assert!(prompt.contains("One\nTwo") && !prompt.contains("Ignored"));
}

#[test]
fn at_a_terminal_a_draft_is_revised_and_then_run() {
    let sandbox = project(
        r#"if grep -q 'in French' "$SANDBOX/prompt"; then draft Saluer; else draft Greet; fi"#,
    );
    Terminal::running(sandbox.command(&["plan", "--output", "hi.md"]))
        .answer("What should be done?", "Greet the user\n/end\n")
        .answer("Run this plan?", "n\n")
        .answer("What should change?", "Do it in French\n")
        .answer("Task 1: Saluer", "y\n")
        .answer("Where should the agents work?", ENTER)
        .exits(0);
    assert!(sandbox.read(sandbox.root.join("prompt")).contains("Task 1: Greet"));
    assert!(sandbox.sh("git log --all --format=%s").contains("Saluer"));
}

#[test]
fn an_edited_draft_stays_after_quitting() {
    let sandbox = project("draft Greet");
    let mut command = sandbox.command(&["plan", "Greet", "--output", "my plan.md"]);
    command.env("EDITOR", "echo '- [ ] By hand' >>");
    Terminal::running(command)
        .answer("Run this plan?", "e\n")
        .answer("By hand", "/quit\n")
        .exits(2);
    assert!(sandbox.read("my plan.md").ends_with("- [ ] By hand\n"));
}
