//! The process that drives a run: its streams, its signals, and the background.

use std::io::{self, BufRead, BufReader};
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Output, Sandbox};
use crate::{BLOCKED_ONCE, DILIGENT, PLAN, last_run, project};

/// The first worker says when it has begun, and waits to be let go.
fn project_with_a_gate(preamble: &str) -> Sandbox {
    let sandbox = project(&format!(
        r#"{preamble}
        [ $PLAN_EXEC_TASK = 2 ] || {{ echo > "$SANDBOX/begun"; cat "$SANDBOX/gate"; }}; work"#
    ));
    sandbox.sh("mkfifo ../begun ../gate");
    sandbox
}

#[test]
fn a_detached_run_holds_its_lease_when_the_command_returns_and_can_be_followed() {
    let sandbox = project_with_a_gate("");
    let run = sandbox.plan_exec(&[PLAN, "--detach"]).exits(0).stdout.trim().to_owned();
    assert_eq!(sandbox.plan_exec(&["status", &run, "--json"]).json()["group"], "live");
    sandbox.read("../begun");
    sandbox.plan_exec(&["status", &run]).says("In flight  the worker of task 1");
    let refusal = sandbox.plan_exec(&[PLAN, "--detach", "--json"]).exits(2).json();
    assert_eq!(refusal["next_command"], format!("plan-exec status {run}"));

    let follower = sandbox
        .command(&["logs", "--follow"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn();
    sandbox.write("../gate", "");
    let followed = Output::from(follower.unwrap().wait_with_output().unwrap());
    followed.exits(0).says("Task 1 of 2").says("The run is completed");
    let log = format!("ls -l ../state/runs/{run}/controller.log");
    assert!(sandbox.sh(&log).starts_with("-rw-------"));
}

#[test]
fn a_resume_can_be_detached_too_and_json_gets_one_object() {
    let sandbox = project(BLOCKED_ONCE);
    sandbox.plan_exec(&[PLAN]).exits(4);
    let detached = sandbox.plan_exec(&["resume", "--retry-task", "--detach", "--json"]).exits(0);
    assert_eq!(detached.json()["id"], last_run(&sandbox));
    sandbox.plan_exec(&["logs", "--follow"]).exits(0).says("The run is completed");
}

#[test]
fn a_second_ctrl_c_does_not_abandon_the_stop() {
    // It outlasts SIGTERM, so the stop takes the whole grace.
    let sandbox = project_with_a_gate("trap '' TERM");
    let mut command = sandbox.command(&[PLAN]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
    sandbox.read("../begun");
    for answer in ["Stopping", "Still stopping"] {
        kill_process(Pid::from_child(&child), Signal::INT).unwrap();
        assert!(progress.any(|line| line.unwrap().starts_with(answer)));
    }
    Output::from(child.wait_with_output().unwrap()).exits(4).says("was interrupted");
    let status = sandbox.plan_exec(&["status", &last_run(&sandbox), "--json"]).json();
    assert!(status["operations"].as_array().unwrap().iter().all(|it| it["running"] == false));
}

#[test]
fn streams_that_nobody_reads_stop_no_run() {
    let sandbox = project(DILIGENT);
    for words in [&[PLAN][..], &[PLAN, "--json"], &["status"], &["logs"], &["--help"]] {
        let (reader, closed) = io::pipe().unwrap();
        drop(reader);
        let mut command = sandbox.command(words);
        Output::of(command.stdout(closed.try_clone().unwrap()).stderr(closed)).exits(0);
    }
}

#[test]
fn running_a_plan_again_continues_its_run_with_the_settings_that_it_has() {
    let sandbox = project(BLOCKED_ONCE);
    sandbox.plan_exec(&[PLAN]).exits(4);
    let run = last_run(&sandbox);
    sandbox.configure("broken");
    let again = sandbox.plan_exec(&[PLAN, "--in-place", "--agent", "nobody"]);
    again.exits(0).says("keeps the settings it started with").says(&format!("{run}  completed"));
}
