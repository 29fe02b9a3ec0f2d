//! `plan-exec report`.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use crate::{PLAN, each, eventful, project, report};

const TWO_TASKS: &str = "\
## Validation Commands
- `true`

### Task 1: One
- [ ] Work

### Task 2: Two
Depends on: none
- [ ] Work
";

#[test]
fn the_markdown_tells_all_that_a_reviewer_of_the_branch_must_know() {
    let markdown = eventful::run("too").plan_exec(&["report"]).exits(0).stdout;
    insta::with_settings!({
        omit_expression => true,
        filters => vec![
            (r"\b[0-9a-f]{12}\b", "RUN"),
            (r"\b[0-9a-f]{8}\b", "COMMIT"),
            (r"-[0-9a-f]{6}\b", "-RUN"),
            (r" (\d+m )?[\d.]+s\b", " WHILE"),
        ],
    }, { insta::assert_snapshot!(markdown) });
}

#[test]
fn the_json_has_every_operation_and_a_cost_that_is_not_known_is_null() {
    let sandbox = eventful::run("too");
    let (report, log) = (report(&sandbox), sandbox.plan_exec(&["logs", "--json"]).events());
    let launches: Value = log.into_iter().filter(|event| event["event"] == "launched").collect();
    assert_eq!(each(&report["timeline"], "id"), each(&launches, "operation"));
    assert_eq!(each(&report["tasks"], "cost"), json!([0.5, 1.0]));
    assert_eq!((&report["cost"], &report["spending"]["priced"]), (&Value::Null, &json!(1.5)));
    assert!(report["tasks"][0]["rejections"][0].as_str().unwrap().contains("sh check.sh"));
    assert!(report["plan_edits"].as_str().unwrap().contains("+A note. too"));
}

#[test]
fn words_from_plans_and_agents_add_no_markup_to_the_markdown() {
    let words =
        "<img src=x> [a](b) ![c](d) @team #1 | https://e.invalid **f** \x1b[2J ~~~ </table>";
    let shape = |words| {
        let markdown = eventful::run(words).plan_exec(&["report"]).never_says("\x1b").stdout;
        let mut is_fenced = false;
        let mut shape = Vec::new();
        for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
            match event {
                Event::Text(prose) => assert!(is_fenced || !prose.contains(['@', '#']), "{prose}"),
                Event::Code(_) => {}
                markup => {
                    is_fenced = matches!(markup, Event::Start(Tag::CodeBlock(_)));
                    shape.push(format!("{markup:?}"));
                }
            }
        }
        shape
    };
    assert_eq!(shape(words), shape("too"));
}

#[test]
fn a_task_beside_another_or_in_a_wave_has_its_own_checks_and_agents() {
    let sandbox = project(TWO_TASKS, "[ $PLAN_EXEC_ROLE = worker ] && work || echo NO_FINDINGS");
    sandbox.write("set/wave-1-PLAN.md", TWO_TASKS);
    sandbox.write("set/wave-2-PLAN.md", TWO_TASKS);
    sandbox.plan_exec(&["set", "--jobs", "2"]).exits(0);
    let tasks = &report(&sandbox)["tasks"];
    assert_eq!(each(&each(tasks, "spending"), "launches"), json!([1, 1, 1, 1]));
    let passed = json!([{ "command": "true", "state": "passed" }]);
    assert_eq!(each(tasks, "checks"), json!([passed, passed, passed, passed]));
    sandbox.plan_exec(&["report"]).says("| 2.1. One | done |");
}

#[test]
fn a_report_changes_nothing_and_outlives_the_worktree_and_the_history() {
    let sandbox = project(TWO_TASKS, "work");
    sandbox.plan_exec(&[PLAN]).exits(0);
    sandbox.sh("rm -rf ../state/worktrees ../state/runs/*/history.jsonl");
    let files = || sandbox.sh("find . ../state -type f -exec cksum {} + | sort");
    let before = files();
    sandbox.plan_exec(&["report"]).exits(0).says("2 of 2 done").says("| unknown |");
    sandbox.plan_exec(&["report", "--html", "../report.html"]).exits(0);
    assert!(sandbox.read("../report.html").contains("2. Two"));
    assert_eq!(files(), before);
}

#[test]
fn a_run_under_way_shows_what_is_running_and_a_failed_one_what_to_do() {
    let agent =
        r#"once look && plan-exec report --json --html "$SANDBOX/live.html" > "$SANDBOX/live""#;
    let sandbox = project(TWO_TASKS, &format!("{agent}; true"));
    sandbox.plan_exec(&[PLAN]).exits(1);
    let live: Value = serde_json::from_str(&sandbox.read("../live")).unwrap();
    assert_eq!(each(&live["timeline"], "state"), json!(["passed", "running"]));
    assert!(sandbox.read("../live.html").contains("It is running"));
    sandbox.plan_exec(&["report"]).exits(0).says(": failed").says("Next: `plan-exec resume ");
}

#[test]
fn a_review_with_no_plan_has_a_report_too() {
    let sandbox = project(TWO_TASKS, "echo 'FINDING: MINOR | No full stop'");
    sandbox.plan_exec(&["review", "--no-fix", "--base", "HEAD~", "--reviews", "smells"]).exits(3);
    sandbox.plan_exec(&["report"]).exits(0).says("## Review of").says("No full stop");
    sandbox.plan_exec(&["report", "--html", "../report.html"]).exits(0);
}

#[test]
fn a_slip_costs_no_file() {
    let sandbox = project(TWO_TASKS, "work");
    sandbox.plan_exec(&["report"]).exits(2).says("no run here");
    sandbox.plan_exec(&[PLAN]).exits(0);
    sandbox.plan_exec(&["report", "--html", PLAN]).exits(2).says("not an .html file");
    assert_eq!(sandbox.read(PLAN), TWO_TASKS);
    sandbox.plan_exec(&["report", "--html", "no/such.html"]).exits(2).says("cannot write");
}
