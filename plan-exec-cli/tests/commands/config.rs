//! Config files, and the flags that beat them.

use serde_json::{Value, json};

use crate::support::{Output, Sandbox};
use crate::{DILIGENT, PLAN, TWO_TASKS, assert_seen, last_run, project, transcript};

/// The settings that a run keeps when it is started with `flags`.
fn kept(sandbox: &Sandbox, flags: &[&str]) -> Value {
    sandbox.plan_exec(&[&["run", PLAN], flags].concat()).exits(0);
    let record = sandbox.read(sandbox.state.join(format!("runs/{}/run.json", last_run(sandbox))));
    config_in(&serde_json::from_str(&record).unwrap()).unwrap().clone()
}

fn config_in(value: &Value) -> Option<&Value> {
    value.get("config").or_else(|| value.as_object()?.values().find_map(config_in))
}

#[test]
fn a_fault_names_the_file_the_line_and_the_cure() {
    let sandbox = project(DILIGENT);
    let faults = [
        "agnet = 'claude'",
        "[limits]\r\n\r\ntask_atempts = 3",
        "[profiles.deep]\nmodle = 'big'",
        "[worktree]\nbanana = 1",
        "max_turns = 3",
        "[limits]\nchecks = ['make']",
        "checks = 'make test'",
        "reviews = true",
        "[limits]\nidle_timeout = 30",
        "[limits]\ntask_attempts = 0",
        "agent = claude",
        "agent = “claude”",
        "agent\u{a0}= 'claude'",
        "agent = 'mine'\nagent = 'mine'",
        "agent = 'mien'",
        "agents.mine.command = ['no-such-program']",
        "agents.mine.command = ['./README.md']",
    ];
    let shown = faults.map(|config| {
        sandbox.write(".plan-exec.toml", config);
        sandbox.plan_exec(&["run", PLAN]).exits(2).stderr
    });
    assert_seen!(sandbox, shown.join("\n"));
    assert!(!sandbox.state.exists());
}

#[test]
fn flags_beat_the_repository_which_beats_the_user_table_by_table() {
    let sandbox = project(DILIGENT);
    sandbox.configure(
        "agent = 'mine'\nmodel = 'user'\nchecks = ['false']\nreviews = 'none'\n\
         agents.mine.command = ['agent']\n[limits]\nmax_turns = 7\ntask_attempts = 7",
    );
    sandbox.write(
        ".plan-exec.toml",
        "\u{feff}model = 'repo'\r\nchecks = ['true']\r\n[limits]\r\ntask_attempts = 3\r\n",
    );
    let config = kept(&sandbox, &[]);
    assert_eq!((&config["model"], &config["checks"]), (&json!("repo"), &json!(["true"])));
    assert_eq!(config["limits"]["max_turns"], 7);
    assert_eq!(config["limits"]["task_attempts"], 3);
    assert_eq!(kept(&sandbox, &["--model", "flag"])["model"], "flag");

    sandbox.write("../other.toml", "checks = []");
    assert_eq!(kept(&sandbox, &["--config", "../other.toml"])["model"], "user");
    sandbox.plan_exec(&[PLAN, "--config", "no.toml"]).exits(2).says("no such file");
}

#[test]
fn the_config_is_that_of_the_plans_repository_wherever_the_command_is_typed() {
    let sandbox = project(DILIGENT);
    sandbox.write(".plan-exec.toml", "checks = ['echo from the repository']");
    let mut run = sandbox.command(&[sandbox.repo.join(PLAN).as_str()]);
    Output::of(run.current_dir(&sandbox.home)).exits(0).says("passing: echo from the repository");
}

#[test]
fn reviews_are_read_as_people_write_them() {
    let sandbox = project(DILIGENT);
    for (written, rounds) in [
        ("['none']", json!([])),
        ("['smells', 'critical']", json!([["smells", "critical"]])),
        ("'smells, critical'", json!([["smells", "critical"]])),
        ("[['smells'], ['critical']]", json!([["smells"], ["critical"]])),
    ] {
        sandbox.write(".plan-exec.toml", format!("reviews = {written}"));
        assert_eq!(kept(&sandbox, &[])["reviews"], rounds, "{written}");
    }
}

#[test]
fn a_model_never_goes_to_an_agent_that_it_was_not_written_for() {
    let sandbox = project(&format!(
        r#"echo "$PLAN_EXEC_ROLE $1 ${{PLAN_EXEC_MODEL:--}}" >> "$SANDBOX/calls"; {DILIGENT}"#
    ));
    sandbox.configure(
        "agent = 'a'\nmodel = 'of-a'\nreviews = 'smells'\nagents.a.command = ['agent', 'a']\n\
         agents.b.command = ['agent', 'b']\nagents.c.command = ['agent', 'c']",
    );
    let calls = |config: &str, flags: &[&str]| {
        sandbox.write(".plan-exec.toml", config);
        sandbox.plan_exec(&[&[PLAN], flags].concat()).exits(0);
        sandbox.sh("sort -ru ../calls; rm ../calls").replace('\n', ", ")
    };
    let worker = "[profiles.worker]\nagent = 'b'\nmodel = 'of-b'";
    assert_eq!(calls("", &["--agent", "a"]), "worker a of-a, reviewer a of-a");
    assert_eq!(calls("", &["--agent", "b"]), "worker b -, reviewer b -");
    assert_eq!(calls("agent = 'b'", &[]), "worker b -, reviewer b -");
    assert_eq!(calls(worker, &["--model", "new"]), "worker b new, reviewer a of-a");
    assert_eq!(calls(worker, &["--agent", "b"]), "worker b of-b, reviewer b -");
    assert_eq!(calls(worker, &["--agent", "c", "--model", "new"]), "worker c new, reviewer c new");
}

#[test]
fn with_no_agent_at_all_the_way_to_one_is_shown() {
    let sandbox = Sandbox::new();
    sandbox.write(PLAN, TWO_TASKS);
    assert_seen!(sandbox, transcript(&sandbox, &[&[PLAN], &[PLAN, "--agent=claude"], &["status"]]));
}

#[test]
fn with_no_agent_named_the_first_on_the_path_is_taken_and_only_doctor_asks_its_version() {
    let sandbox = Sandbox::new();
    sandbox.write(PLAN, TWO_TASKS);
    sandbox.install("claude", r#"echo "$1" >> "$SANDBOX/calls"; echo 9.9.9"#);
    sandbox.plan_exec(&["status"]).exits(0).never_says("Before a new run");
    assert!(!sandbox.root.join("calls").exists());
    sandbox.plan_exec(&["doctor"]).exits(0).says("9.9.9, at ").says("git version");
    assert_eq!(sandbox.read("../calls"), "--version\n");
    sandbox.plan_exec(&[PLAN]).says("the worker of task 1 (claude)");
}

#[test]
fn a_key_that_would_move_billing_is_named_and_never_shown() {
    let sandbox = project(DILIGENT);
    sandbox.install("claude", "exit 1");
    let run = |agent| {
        let mut run = sandbox.command(&[PLAN, "--agent", agent]);
        Output::of(run.env("ANTHROPIC_API_KEY", "dummy-key"))
    };
    run("mine").exits(0).never_says("ANTHROPIC_API_KEY");
    run("claude").says("warning: ANTHROPIC_API_KEY is set").never_says("dummy-key");
}

#[test]
fn a_missing_git_is_named_with_its_cure() {
    let sandbox = project(DILIGENT);
    sandbox.sh("rm ../bin/git");
    sandbox.plan_exec(&[PLAN]).exits(2).says("git is not on PATH; install it");
    sandbox.plan_exec(&["status"]).exits(0).says("git is not on PATH; install it");
}

#[test]
fn commands_that_only_read_work_with_a_broken_config() {
    let sandbox = project(DILIGENT);
    sandbox.plan_exec(&[PLAN]).exits(0);
    sandbox.write(".plan-exec.toml", "agnet = 1");
    for command in [&["status"][..], &["doctor"], &["check", PLAN]] {
        sandbox.plan_exec(command).exits(0).says(".plan-exec.toml:1: unknown key `agnet`");
    }
    sandbox.plan_exec(&["logs"]).exits(0);
    sandbox.plan_exec(&["cleanup"]).exits(0);
}

#[test]
fn state_goes_where_xdg_says_and_is_private() {
    let sandbox = project(DILIGENT);
    let run = || sandbox.command(&[PLAN]);
    Output::of(run().env("PLAN_EXEC_HOME", "")).exits(0);
    assert!(sandbox.sh("ls -ld ~/.local/state/plan-exec").starts_with("drwx------"));
    let xdg = sandbox.root.join("xdg");
    Output::of(run().env_remove("PLAN_EXEC_HOME").env("XDG_STATE_HOME", &xdg)).exits(0);
    assert!(xdg.join("plan-exec/runs").is_dir());
}

#[test]
fn the_reference_names_every_key_and_its_example_is_valid() {
    use plan_exec_core::config::{AgentConfig, Config, Profile};

    let reference = include_str!("../../../docs/config.md");
    let mut tables =
        vec![json!(Config::default()), json!(AgentConfig::default()), json!(Profile::default())];
    while let Some(table) = tables.pop() {
        for (key, value) in table.as_object().unwrap() {
            match value.is_object() {
                true => tables.push(value.clone()),
                false => {
                    assert!(reference.contains(&format!("`{key}`")), "{key} is not documented")
                }
            }
        }
    }
    let sandbox = project(DILIGENT);
    let example = reference.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    sandbox.write(".plan-exec.toml", example);
    assert_eq!(sandbox.plan_exec(&["check", PLAN]).exits(0).stderr, "");
}
