//! What users see of each command: help, diagnostics, refusals, questions, summaries and lists.

#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
mod support;

mod arguments;
mod board;
mod check;
mod config;
mod demo;
mod driving;
mod import;
mod planning;
mod questions;
mod records;
mod summary;
mod terminal;

use std::fmt::Display;

use self::support::Sandbox;

const PLAN: &str = "docs/plans/greet.md";

const TWO_TASKS: &str = "\
# Greet

## Validation Commands
- `test -f README.md`

### Task 1: Say hello
- [ ] Write hello.txt

### Task 2: Say goodbye
- [ ] Write goodbye.txt
";

/// Shell functions for agents. `work` does the current task, and ticks its boxes.
const PRELUDE: &str = r#"
cat > /dev/null
work() {
    echo done > "task-$PLAN_EXEC_TASK.txt"
    ticked=$(sed "/^### Task $PLAN_EXEC_TASK:/,/^##/s/\[ \]/[x]/" "$PLAN_EXEC_PLAN")
    printf '%s\n' "$ticked" > "$PLAN_EXEC_PLAN"
}
"#;

const DILIGENT: &str = r#"[ "$PLAN_EXEC_ROLE" = worker ] && work || echo NO_FINDINGS"#;
const BLOCKED_ONCE: &str =
    r#"[ -e "$SANDBOX/asked" ] && work || { touch "$SANDBOX/asked"; echo "BLOCKED: no key"; }"#;

/// A committed plan, and an agent that runs `script`. No review runs unless a flag asks for one.
fn project(script: &str) -> Sandbox {
    project_with(TWO_TASKS, script)
}

fn project_with(plan: &str, script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(PLAN, plan);
    sandbox.sh("git add .; git commit -qm 'Add the plan'");
    sandbox.install("agent", &format!("{PRELUDE}{script}"));
    sandbox.configure("agent = 'mine'\nreviews = 'none'\nagents.mine.command = ['agent']\n");
    sandbox
}

/// The id of the newest run.
fn last_run(sandbox: &Sandbox) -> String {
    let status = sandbox.plan_exec(&["status", "--all", "--json"]).exits(0).json();
    status["runs"].as_array().unwrap().last().unwrap()["id"].as_str().unwrap().to_owned()
}

/// `shown`, with a name for the sandbox's path.
fn seen(sandbox: &Sandbox, shown: impl Display) -> String {
    shown.to_string().replace(sandbox.root.as_str(), "$SANDBOX")
}

/// A snapshot in which ids, hashes and times have fixed names.
macro_rules! assert_seen {
    ($sandbox:expr, $shown:expr) => {
        insta::with_settings!({
            omit_expression => true,
            filters => vec![
                (r"\b[0-9a-f]{12}\b", "RUN"),
                (r"\b[0-9a-f]{8}\b", "COMMIT"),
                (r"-[0-9a-f]{6}\b", "-RUN"),
                (r"(\d{4}-\d\d-\d\d )?\d\d:\d\d:\d\d", "TIME"),
                (r" (\d+[dhm] )?[\d.]+[hms]\b", " WHILE"),
                (r"(?m)^  npm install .*\n(  npm install .*\n)*", "  npm install ...\n"),
            ],
        }, { insta::assert_snapshot!(crate::seen(&$sandbox, $shown)) })
    };
}
use assert_seen;

/// Each command as typed, and what it printed.
fn transcript(sandbox: &Sandbox, commands: &[&[&str]]) -> String {
    let each = |words: &&[&str]| {
        format!("$ plan-exec {}\n{}\n", words.join(" "), sandbox.plan_exec(words))
    };
    commands.iter().map(each).collect::<Vec<_>>().join("\n")
}
