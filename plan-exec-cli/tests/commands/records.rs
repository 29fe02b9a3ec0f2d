//! `status`, `logs`, `cleanup`, and finding the run that is meant.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::support::{Output, Sandbox};
use crate::{BLOCKED_ONCE, DILIGENT, PLAN, TWO_TASKS, assert_seen, last_run, project, transcript};

/// Moves every time in the newest run's record this many days back.
fn age(sandbox: &Sandbox, days: i64) {
    fn shift(value: &mut Value, by: SignedDuration) {
        match value {
            Value::Object(fields) => fields.values_mut().for_each(|field| shift(field, by)),
            Value::String(text) => {
                text.parse::<Timestamp>().into_iter().for_each(|at| *text = (at - by).to_string());
            }
            _ => {}
        }
    }
    let path = sandbox.state.join(format!("runs/{}/run.json", last_run(sandbox)));
    let mut record = serde_json::from_str(&sandbox.read(&path)).unwrap();
    shift(&mut record, SignedDuration::from_hours(24 * days));
    sandbox.write(path, record.to_string());
}

#[test]
fn the_list_groups_runs_hides_old_ones_and_survives_a_damaged_record() {
    let sandbox = project(BLOCKED_ONCE);
    sandbox.write("other.md", TWO_TASKS);
    sandbox.plan_exec(&["other.md"]).exits(4);
    sandbox.plan_exec(&[PLAN]).exits(0);
    age(&sandbox, 2);
    sandbox.plan_exec(&[PLAN]).exits(0);
    sandbox.write(sandbox.state.join("runs/0123456789ab/run.json"), "{\"form");
    assert_seen!(sandbox, sandbox.plan_exec(&["status"]));

    let listed =
        |flags: &[&str]| sandbox.plan_exec(&[&["status", "--json"], flags].concat()).json();
    let (recent, all) = (listed(&[]), listed(&["--all"]));
    assert_eq!((recent["runs"].as_array().unwrap().len(), &recent["hidden"]), (2, &1.into()));
    assert_eq!(all["runs"].as_array().unwrap().len(), 3);
    assert_eq!(all["unreadable"][0]["id"], "0123456789ab");
}

#[test]
fn a_resting_run_shows_in_detail_and_names_the_flag_that_it_wants() {
    let sandbox = project(&format!("[ $PLAN_EXEC_TASK = 1 ] && work || {{ {BLOCKED_ONCE}; }}"));
    sandbox.plan_exec(&[PLAN]).exits(4);
    let run = last_run(&sandbox);
    let commands: &[&[&str]] = &[
        &["status", &run],
        &["resume"],
        &["stop"],
        &["steer", "Hurry"],
        &["cancel"],
        &["resume", &run],
    ];
    let refusal = sandbox.plan_exec(&["resume", &run[..5], "--json"]).exits(2).json();
    assert_eq!(refusal["next_command"], format!("plan-exec resume {run} --retry-task"));
    assert_seen!(sandbox, transcript(&sandbox, commands));
}

#[test]
fn among_several_runs_the_worktree_says_which_is_meant() {
    let sandbox = project("echo 'BLOCKED: no key'");
    sandbox.write("other.md", TWO_TASKS);
    let first = sandbox.plan_exec(&[PLAN, "--json"]).exits(4).events().pop().unwrap();
    sandbox.plan_exec(&["other.md"]).exits(4);
    sandbox.plan_exec(&["cancel"]).exits(2).says("several runs fit").says("other.md");

    let mut cancel = sandbox.command(&["cancel", "--json"]);
    let cancelled = Output::of(cancel.current_dir(first["worktree"].as_str().unwrap()));
    assert_eq!(cancelled.exits(0).json()["id"], first["id"]);
}

#[test]
fn the_history_leads_to_each_operations_own_output() {
    let sandbox = project("work; echo \"reply to task $PLAN_EXEC_TASK\"");
    sandbox.plan_exec(&[PLAN]).exits(0);
    let events = sandbox.plan_exec(&["logs", "--json"]).exits(0).events();
    let launch = events.iter().find(|event| event["purpose"]["task"] == 2).unwrap();
    let output = launch["output_log"].as_str().unwrap();
    assert_eq!(sandbox.read(output), "reply to task 2\n");
    sandbox.plan_exec(&["logs"]).exits(0).says(output).says("The run is completed");
}

#[test]
fn cleanup_previews_before_it_deletes() {
    let sandbox = project(DILIGENT);
    sandbox.plan_exec(&[PLAN]).exits(0);
    age(&sandbox, 8);
    sandbox.plan_exec(&[PLAN]).exits(0);
    let recent = last_run(&sandbox);
    sandbox.plan_exec(&["cleanup", &recent[..6], "--apply"]).exits(2).says("full id");
    let commands: &[&[&str]] = &[
        &["cleanup"],
        &["cleanup", "--apply"],
        &["cleanup"],
        &["cleanup", &recent, "--apply"],
        &["status"],
    ];
    assert_seen!(sandbox, transcript(&sandbox, commands));
}
