//! Faults of the model's provider, as a `command` agent reports them.

use std::assert_matches;

use rustix::process::Signal;

use crate::project::{PLAN, Project, tasks};

#[test]
fn a_passing_fault_is_waited_out_for_longer_each_time_and_costs_no_attempt() {
    let project = Project::new(&tasks(1));
    project.set("limits.backoff = '10ms'");
    project.cast("worker", "if [ $turn -le 4 ]; then echo '529 overloaded'; exit 75; fi; work");
    let events = project.run("--json").exits(0).says("529 overloaded").events();

    let time =
        |value: &serde_json::Value| value.as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    let waits = events.iter().filter(|event| event["event"] == "waiting");
    let waits: Vec<_> =
        waits.map(|it| time(&it["until"]).duration_since(time(&it["since"])).as_millis()).collect();
    assert_eq!(waits, [10, 20, 40, 80]);
    assert_eq!(project.report().attempts(), [1]);
}

#[test]
fn an_outage_that_lasts_fails_the_run_and_costs_no_attempt() {
    let project = Project::new(&tasks(1));
    project.set("limits.backoff = '10ms'\nlimits.outage_timeout = '100ms'");
    project.cast("worker", "echo 'no route' >&2; exit 75").run("").exits(1).says("no route");
    assert_eq!(project.report().attempts(), [0]);

    project.cast("worker", "work").take_advice().exits(0);
}

#[test]
fn a_long_wait_shows_in_status_and_yields_to_the_user() {
    for (request, code) in [("pause", 4), ("cancel", 5), ("", 4)] {
        let project = Project::new(&tasks(1));
        project.set("limits.backoff = '1h'").cast("worker", "exit 75");
        let mut controller = project.spawn(&format!("run {PLAN}"));
        controller.expect("waiting");
        assert_eq!(project.report().situation, "waiting_for_provider");

        match request {
            "" => controller.signal(Signal::INT),
            request => drop(project.exec(request).exits(0)),
        }
        controller.wait().exits(code);
        assert_eq!(project.turns("task1"), 1);
    }
}

#[test]
fn an_unusable_model_fails_at_once_and_another_can_be_named_for_one_launch() {
    let project = Project::new(&tasks(2));
    project.cast(
        "worker",
        r#"echo "$PLAN_EXEC_MODEL" >>"$SANDBOX/models"
           if on task1.1; then echo '401 bad key' >&2; exit 69; fi; work"#,
    );
    project.run("--model usual").exits(1).says("401 bad key");
    assert_eq!(project.report().attempts(), [0, 0]);

    project.exec("resume --model spare").exits(0);
    assert_eq!(project.read("../models"), "usual\nspare\nusual\n");
}

#[test]
fn an_agent_that_is_not_installed_costs_no_attempt_and_is_named() {
    let project = Project::new(&tasks(1));
    project.set("agents.absent.command = ['not-installed']");
    let output = project.run("--agent absent").says("not-installed");
    assert_matches!(output.code, Some(1 | 2), "{output}");
    assert!(project.reports().iter().all(|run| run.attempts() == [0]));
}

#[test]
fn fallbacks_take_over_in_order_for_workers_and_reviewers() {
    let project = Project::reviewed(&tasks(1));
    project.add_agent("second").add_agent("third").set("reviews = [['critical']]");
    project.set("profiles.worker.fallback = ['second', 'third']");
    project.set("profiles.reviewer.fallback = ['third']");
    project
        .cast("worker", "on third-* || exit 69; work")
        .cast("reviewer", "on third-* || exit 69; pass");
    project.run("").exits(0);

    assert_eq!(
        project.launches(),
        ["task1", "second-task1", "third-task1", "critical", "third-critical"]
    );
    assert_eq!(project.report().attempts(), [1]);
}

#[test]
fn a_reviewer_s_or_fixer_s_passing_faults_use_up_none_of_its_tries() {
    let project = Project::reviewed(&tasks(1));
    project.set("reviews = [['critical']]\nlimits.backoff = '1ms'");
    project.cast(
        "reviewer",
        "[ $turn -le 3 ] && exit 75; test -e fix.txt && pass || finding MAJOR Wrong",
    );
    project.cast("fixer", "[ $turn -le 3 ] && exit 75; : >fix.txt").run("").exits(0);
}

#[test]
fn talk_of_rate_limits_is_only_talk() {
    const TALK: &str = "echo 'Error: 429 rate limit exceeded; authentication failed (401)'";
    let project = Project::reviewed(&tasks(1));
    project.cast("worker", &format!("{TALK}; {TALK} >&2; on task1.1 && exit 1; work"));
    project.cast("reviewer", &format!("{TALK}; pass"));
    let events = project.run("--json").exits(0).events();

    assert!(events.iter().all(|event| event["event"] != "waiting"));
    assert_eq!(project.report().attempts(), [2]);
}

#[test]
fn a_check_that_exits_like_a_provider_fault_has_simply_failed() {
    let project = Project::new(&tasks(1));
    project.set("checks = ['test ! -e task1.txt || exit 75']").run("").exits(1);
    assert_eq!(project.report().situation, "task_failed");
}
