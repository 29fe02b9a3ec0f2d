use std::fs::File;

use serde_json::json;

use crate::support::Output;
use crate::world::{AGENT, HOLD, World};

#[test]
fn a_fork_outlives_its_caller_and_is_no_run() {
    let world = World::with_agent(&format!(r#"{HOLD}; echo "I am a $PLAN_EXEC_ROLE.""#));
    let id = world.create(&[]);
    assert!(id.strip_prefix("look-").is_some_and(|digits| digits.len() == 7), "{id}");
    world.meet();
    let status = world.fork(&["status", &id]).exits(0).json();
    assert_eq!((&status["state"], &status["report"]), (&json!("working"), &json!(null)));
    assert_eq!(world.plan_exec(&["status", "--all", "--json"]).json()["runs"], json!([]));

    world.release();
    assert_eq!(world.plan_exec(&["fork", "wait", &id]).exits(0).stdout, "I am a fork.\n");
    assert!(world.prompt(&id, 1).contains("# Task\n\nFind the entry point.\n"));
    assert_eq!(world.fork(&["list"]).json()["forks"][0]["state"], "completed");
}

#[test]
fn bad_input_is_refused_with_its_rule_and_starts_nothing() {
    let world = World::with_agent("echo Done.");
    for (name, task, description, rule) in [
        ("Look", "Do it.", "Find the start", "one or two words of a-z"),
        ("look", "Do it.", "Too short", "3 to 6 words"),
        ("look", " \n", "Find the start", "the task is empty"),
    ] {
        world.fork(&["create", name, task, "--description", description]).exits(2).says(rule);
    }
    world.try_create(&["--effort", "max"]).exits(2).says("`fast`, `balanced` or `deep`");
    world.fork(&["status", "look-0000001"]).exits(2).says("there is no fork look-0000001");
    world.fork(&["status", "../runs"]).exits(2).says("its name and seven digits");
    world.configure("agent = \"shell\"");
    world.try_create(&[]).exits(2).says("the shell agent only runs plans");
    world.configure("");
    world.try_create(&[]).exits(2).says("no coding agent is on PATH");
    assert!(!world.state.exists());
}

#[test]
fn a_task_can_come_on_standard_input_up_to_its_limit() {
    let world = World::with_agent("echo Done.");
    let create = |task: &str| {
        world.write("task.txt", task);
        let words = ["fork", "create", "look", "-", "--description", "Find the start"];
        Output::of(world.command(&words).stdin(File::open(world.repo.join("task.txt")).unwrap()))
    };
    create(&"x".repeat(256 * 1024 + 1)).exits(2).says("at most 262144 bytes");
    let id = create("- {{ one }}\n- $(two)").exits(0).stdout;
    world.report(id.trim());
    assert!(world.prompt(id.trim(), 1).contains("\n- {{ one }}\n- $(two)\n"));
}

#[test]
fn each_effort_has_its_profile_and_falls_back_on_that_of_forks() {
    let world = World::with_agent("echo $PLAN_EXEC_MODEL");
    world.configure(&format!(
        "{AGENT}[profiles]\nfast.model = \"small\"\nbalanced.model = \"medium\"\nfork.model = \"any\""
    ));
    let model = |flags: &[&str]| world.report(&world.create(flags));
    assert_eq!(model(&[]), "medium");
    assert_eq!(model(&["--effort", "fast"]), "small");
    assert_eq!(model(&["--effort", "deep"]), "any");
}

#[test]
fn a_project_s_overlay_merges_by_key_with_the_user_s() {
    let world = World::with_agent(r#"echo "${A-unset} ${B-unset}.""#);
    world.configure(&format!("{AGENT}[forks.env]\nA = \"a\"\nB = \"b\""));
    for (project, seen) in [
        ("env = {}", "a b."),
        ("env.A = \"mine\"", "mine b."),
        ("env.A = false", "unset b."),
        ("env.B = \"\"", "a ."),
        ("env = false", "unset unset."),
    ] {
        world.write(".plan-exec.toml", format!("[forks]\n{project}"));
        assert_eq!(world.report(&world.create(&[])), seen, "{project}");
    }
    for (project, rule) in [
        ("PATH = \"/bin\"", "is reserved"),
        ("PLAN_EXEC_ROLE = \"worker\"", "is reserved"),
        ("\"A=B\" = \"c\"", "cannot name a variable"),
        ("A = \"\\u0000\"", "has a null byte"),
        ("A = 1", "in quotes"),
    ] {
        world.write(".plan-exec.toml", format!("[forks.env]\n{project}"));
        world.try_create(&[]).exits(2).says(rule).says(".plan-exec.toml");
    }
}

#[test]
fn a_fork_cannot_fork() {
    let world = World::with_agent(
        "plan-exec fork create again More. --description 'Fork once more' 2>&1; echo exit $?",
    );
    let report = world.report(&world.create(&[]));
    assert!(report.contains("do this part of the task yourself") && report.ends_with("exit 2"));
}

#[test]
fn outside_a_repository_a_fork_can_only_read() {
    let world = World::with_agent("ls");
    world.sh("rm -rf .git");
    world.try_create(&["--write"]).exits(2).says("is not in a git repository");
    assert_eq!(world.report(&world.create(&[])), "README.md");
}

#[test]
fn from_a_subdirectory_the_agent_starts_at_the_top_and_is_told_where_its_owner_is() {
    let world = World::with_agent("pwd");
    world.write("src/app/main.c", "");
    let script = "id=$(plan-exec fork create look Look. --description 'Find the start')
                  echo $id; plan-exec fork wait $id";
    let said = world.sh_in("src/app", script);
    let (id, directory) = said.split_once('\n').unwrap();
    assert_eq!(directory, world.repo);
    assert!(world.prompt(id, 1).contains("Your owner works in `src/app`"));
}

#[test]
fn a_writer_keeps_out_other_writers_and_runs_but_no_reader() {
    let world = World::with_agent(&format!(
        r#"case "$prompt" in *"You may change"*) {HOLD}; touch made;; esac; echo Done."#
    ));
    world.write("plan.md", "### Task 1: One\n- [ ] Do it\n");
    let writer = world.create(&["--write"]);
    world.meet();
    world.try_create(&["--write"]).exits(2).says(&format!("fork {writer} is at work"));
    world.plan_exec(&["run", "plan.md", "--in-place", "--reviews", "none"]).exits(2).says(&writer);
    assert_eq!(world.report(&world.create(&[])), "Done.");

    world.release();
    world.report(&writer);
    assert!(world.repo.join("made").exists());
}

#[test]
fn a_reader_keeps_no_writer_out() {
    let world = World::with_agent(&format!(
        r#"case "$prompt" in *"change nothing"*) {HOLD};; esac; echo Done."#
    ));
    let reader = world.create(&[]);
    world.meet();
    assert_eq!(world.report(&world.create(&["--write"])), "Done.");
    world.release();
    assert_eq!(world.report(&reader), "Done.");
}
