//! Commands that are told of a run.

use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::{Value, json};

use crate::support::{Output, Sandbox};
use crate::{PLAN, each, project, report};

const ONE_TASK: &str = "### Task 1: One\n- [ ] Work\n";
const PATIENCE: Duration = Duration::from_secs(2);

const RECORDER: &str = r#"
[hooks.recorder]
run = 'event=$(cat); printf "%s\n" "$event" >> "$SANDBOX/told"'
"#;

fn project_with_hooks(agent: &str, hooks: &str) -> Sandbox {
    let sandbox = project(ONE_TASK, agent);
    sandbox.write(".plan-exec.toml", hooks);
    sandbox.write("../told", "");
    sandbox
}

/// A hook can outlast the command, and nothing announces its end.
#[track_caller]
fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    for _ in 0..3000 {
        match look() {
            Some(seen) => return seen,
            None => thread::park_timeout(Duration::from_millis(20)),
        }
    }
    panic!("it never happened");
}

/// The lines in `$SANDBOX/told`, once there are at least `count`.
#[track_caller]
fn told(sandbox: &Sandbox, count: usize) -> Vec<String> {
    let lines = || sandbox.read("../told").lines().map(str::to_owned).collect::<Vec<_>>();
    eventually(|| Some(lines()).filter(|lines| lines.len() >= count))
}

#[track_caller]
fn events(sandbox: &Sandbox, count: usize) -> Value {
    told(sandbox, count).iter().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect()
}

#[track_caller]
fn failure(sandbox: &Sandbox) -> String {
    eventually(|| report(sandbox)["degraded"]["hooks"].as_str().map(str::to_owned))
}

#[test]
fn a_hook_hears_of_each_rest_once_under_the_config_that_the_run_began_with() {
    let agent =
        r#"if once block; then echo 'BLOCKED: no key'; elif [ -e "$SANDBOX/go" ]; then work; fi"#;
    let sandbox = project_with_hooks(agent, RECORDER);
    sandbox.plan_exec(&[PLAN]).exits(4);
    let paused = &events(&sandbox, 1)[0];
    assert!(paused["message"].as_str().unwrap().contains("no key"));
    assert_eq!(paused["next_command"], report(&sandbox)["next_command"]);

    sandbox.write(".plan-exec.toml", "");
    sandbox.plan_exec(&["resume", "--retry-task"]).exits(1);
    events(&sandbox, 2);
    sandbox.write("../go", "");
    sandbox.plan_exec(&["resume"]).exits(0);
    assert_eq!(each(&events(&sandbox, 3), "event"), json!(["paused", "failed", "completed"]));
}

#[test]
fn a_quick_hook_has_finished_when_the_command_returns_and_hears_only_what_it_asked_for() {
    let sandbox = project_with_hooks("", &format!("{RECORDER}on = ['cancelled']"));
    sandbox.plan_exec(&[PLAN]).exits(1);
    let began = Instant::now();
    sandbox.plan_exec(&["cancel"]).exits(0);
    // On a busy machine no hook is quick.
    assert!(!sandbox.read("../told").is_empty() || began.elapsed() >= PATIENCE);
    assert_eq!(each(&events(&sandbox, 1), "event"), json!(["cancelled"]));
}

#[test]
fn a_long_wait_is_news_and_a_short_one_is_not() {
    let short = project_with_hooks("once fault && exit 75; work", RECORDER);
    short.write(".plan-exec.toml", format!("limits.backoff = '1ms'{RECORDER}"));
    short.plan_exec(&[PLAN]).exits(0);
    assert_eq!(each(&events(&short, 1), "event"), json!(["completed"]));

    let agent = "[ $PLAN_EXEC_ROLE = worker ] && work || exit 75";
    let long = project_with_hooks(agent, &format!("limits.backoff = '1h'{RECORDER}"));
    long.plan_exec(&[PLAN, "--reviews", "smells,critical", "--detach"]).exits(0);
    let waits = || long.plan_exec(&["logs"]).stdout.matches("Waiting 1h").count();
    eventually(|| (waits() == 2).then_some(()));
    events(&long, 1);
    long.plan_exec(&["cancel"]).exits(0);
    assert_eq!(each(&events(&long, 2), "event"), json!(["waiting", "cancelled"]));
}

#[test]
fn a_failing_hook_harms_nothing_and_shows_as_degraded_until_it_works() {
    let hooks = r#"hooks."../odd name".run = 'echo oops; [ $PLAN_EXEC_EVENT = completed ]'"#;
    let sandbox = project_with_hooks("once block && echo 'BLOCKED: no key' || work", hooks);
    sandbox.plan_exec(&[PLAN]).exits(4).never_says("oops");
    let failure = failure(&sandbox);
    let log = failure.strip_prefix("`../odd name` exited with code 1; see ").unwrap();
    assert_eq!(sandbox.read(log), "oops\n");
    sandbox.plan_exec(&["resume", "--retry-task"]).exits(0);
    eventually(|| (report(&sandbox)["degraded"] == json!({})).then_some(()));
}

#[test]
fn a_hook_that_hangs_holds_no_stream_and_can_fail_after_the_run_is_over() {
    let sandbox = project_with_hooks("work", r#"hooks.slow.run = 'cat "$SANDBOX/gate"; exit 7'"#);
    sandbox.sh("mkfifo ../gate");
    // This returns only once every copy of the two streams is closed, the spare one too.
    let script = format!("plan-exec {PLAN} 9>&1");
    Output::of(sandbox.program("sh").args(["-c", &script])).exits(0).never_says("Degraded");
    sandbox.write("../gate", "");
    assert!(failure(&sandbox).contains("exited with code 7"));
}

#[test]
fn a_hook_and_its_children_are_killed_at_the_timeout_even_after_the_command_has_returned() {
    let hooks = r#"[hooks.stuck]
        run = 'trap "" TERM; exec 3> "$SANDBOX/alive"; sleep 600 & wait'
        timeout = "4s""#;
    let sandbox = project_with_hooks("work", hooks);
    sandbox.sh("mkfifo ../alive");
    let alive = sandbox.root.join("alive");
    let all_gone = thread::spawn(|| fs::read(alive).unwrap());
    sandbox.plan_exec(&[PLAN]).exits(0);
    all_gone.join().unwrap();
    assert!(failure(&sandbox).contains("was killed after 4.0s"));
}

#[test]
fn a_slip_in_a_hook_is_refused_before_the_run() {
    for (hooks, cure) in [
        ("[hooks.a]\nrun = 'true'\non = ['done']", "completed_with_findings"),
        ("[hooks.a]\ntimeout = '1s'", "`run`"),
        ("[hooks.a]\ncommand = 'true'", "run, on, timeout"),
    ] {
        project_with_hooks("work", hooks).plan_exec(&[PLAN]).exits(2).says(cure);
    }
}

/// A project with the manual's recipe that holds `program`, which is a script that notes its
/// arguments and its input.
fn following_recipe(program: &str, agent: &str) -> Sandbox {
    let blocks = include_str!("../../../docs/hooks.md").split("```toml\n").skip(1);
    let mut recipes = blocks.filter_map(|block| block.split("```").next());
    let sandbox = project_with_hooks(agent, recipes.find(|it| it.contains(program)).unwrap());
    let notes = r#"notes=$(printf '%s\n' "$@"; cat); printf '%s\n' "$notes" >> "$SANDBOX/told""#;
    sandbox.install(program, notes);
    sandbox
}

#[test]
fn in_the_recipes_for_notices_an_agents_words_stay_text() {
    let words = "$(touch ../ran) `touch ../ran` '; touch ../ran";
    for program in ["notify-send", "osascript", "curl"] {
        let sandbox = following_recipe(program, r#"cat "$SANDBOX/reply""#);
        sandbox.write("../reply", format!("BLOCKED: {words}"));
        let mut command = sandbox.command(&[PLAN]);
        Output::of(command.env("WEBHOOK_URL", "https://hooks.invalid")).exits(4);
        assert!(told(&sandbox, 1).iter().any(|line| line.contains(words)), "{program}");
        assert!(!sandbox.root.join("ran").exists());
    }
}

#[test]
fn the_recipe_for_a_pull_request_pushes_the_branch_and_sends_the_report() {
    let sandbox = following_recipe("gh", "work");
    sandbox.sh("git init -q --bare ../origin; git remote add origin ../origin");
    sandbox.plan_exec(&[PLAN]).exits(0);
    assert!(told(&sandbox, 1).contains(&"- **Tasks:** 1 of 1 done".to_owned()));
    assert_eq!(sandbox.sh("git -C ../origin rev-parse --branches"), report(&sandbox)["tip"]);
}
