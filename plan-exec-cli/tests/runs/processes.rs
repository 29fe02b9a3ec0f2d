//! Workers that misbehave as processes. The project's lock fails a story in which one outlives its turn.

use crate::project::{Project, checked, tasks};
use crate::support::Output;

#[test]
fn whatever_a_worker_leaves_running_is_gone_before_the_checks() {
    let project = Project::new(&checked(&tasks(5)));
    project.check("true").cast(
        "worker",
        r#"work
           case $task in
               1) nohup sh -c "$forever" >/dev/null 2>&1 & ;;
               2) perl -MPOSIX -e 'fork and exit; setsid; exec @ARGV' sh -c "$forever" >/dev/null 2>&1 ;;
               3) ( (eval "$forever" &) & ) >/dev/null 2>&1 ;;
               4) eval "$forever" & ;;
               5) trap '' TERM HUP; eval "$forever" & ;;
           esac"#,
    );
    project.run("").exits(0);
    assert!(!project.is_busy());
}

#[test]
#[cfg(target_os = "linux")]
fn a_daemon_with_no_environment_is_found_too() {
    let project = Project::new(&tasks(2));
    project.cast(
        "worker",
        r#"work; env -i "$PATH/perl" -MPOSIX -e 'fork and exit; setsid; exec @ARGV' /bin/sh -c "$forever""#,
    );
    project.run("").exits(0);
    assert!(!project.is_busy());
}

#[test]
fn what_checks_hooks_and_reviewers_leave_running_is_stopped_too() {
    const LINGERS: &str = r#"eval "$forever" &"#;
    let project = Project::reviewed(&checked(&tasks(2)));
    project.check(LINGERS).hook(".git/hooks/post-commit", LINGERS);
    project.cast("reviewer", &format!("pass; {LINGERS}")).run("").exits(0);
    assert!(!project.is_busy());
}

#[test]
fn a_worker_that_goes_silent_is_stopped_and_its_work_is_judged() {
    let project = Project::new(&tasks(1));
    project.set("limits.idle_timeout = '1s'\nlimits.task_attempts = 30");
    project.cast("worker", r#"work; echo Done; eval "$forever""#);
    project.run("").exits(0);
    assert!(!project.is_busy());
}

#[test]
fn a_worker_that_only_hangs_runs_out_of_attempts() {
    let project = Project::new(&tasks(1));
    project.set("limits.idle_timeout = '200ms'").cast("worker", r#"eval "$forever""#);
    project.run("").exits(1);
    assert_eq!(project.report().attempts(), [2]);
}

#[test]
fn a_worker_need_not_read_its_prompt_however_long() {
    let project = Project::new(&format!("{}\n{}", "Background. ".repeat(30_000), tasks(1)));
    project.set(r#"agents.deaf.command = ['sh', '-c', '. "$SANDBOX/prelude.sh"; yes | head -n 99999; task=1 work']"#);
    project.run("--agent deaf").exits(0);
}

#[test]
fn no_worker_or_check_can_wait_on_the_user_s_terminal() {
    const PROBE: &str =
        r#"if (: </dev/tty) 2>/dev/null; then echo "${who:-user}" >>"$SANDBOX/terminals"; fi"#;
    let project = Project::new(&checked(&tasks(1)));
    project.check(&format!("cat; {PROBE}")).cast("worker", &format!("cat; {PROBE}; work"));
    project.install(
        "session",
        &format!("{PROBE}; exec plan-exec run docs/plans/plan.md --worktree --yes"),
    );

    let in_a_terminal = match cfg!(target_os = "linux") {
        true => ["-qec", "session", "/dev/null"],
        false => ["-q", "/dev/null", "session"],
    };
    Output::of(project.program("script").args(in_a_terminal)).exits(0);
    assert_eq!(project.read("../terminals"), "user\n");
}

#[test]
fn a_flood_of_output_takes_no_memory_and_its_last_line_is_read() {
    let project = Project::new(&tasks(1));
    project.cast(
        "worker",
        r#"perl -e 'print "x" x 1e6 for 1 .. 70; print "\n", "a line\n" x 1e6, "\377\376\0\n"'
           perl -e 'print STDERR "y" x 1e6 for 1 .. 70'
           ps -o rss= -p $PPID >"$SANDBOX/kilobytes"
           echo 'BLOCKED: the last word'"#,
    );
    let output = project.run("").exits(4).says("the last word");

    assert!(output.stdout.len() + output.stderr.len() < 100_000);
    assert!(project.read("../kilobytes").trim().parse::<u32>().unwrap() < 60_000);
}

#[test]
fn terminal_escapes_reach_no_terminal_from_any_source() {
    const NOISE: &str = r"\033]0;title\007\033[2J\302\2331m\377noise";
    let project = Project::reviewed(&checked(&tasks(1)).replace("Step 1", "Step \u{1b}[31m1"));
    project.set("reviews = [['critical']]").check(&format!("printf '{NOISE}'; exit 1"));
    project.cast("reviewer", &format!(r#"finding MAJOR "$(printf '{NOISE}')""#));
    project.cast("fixer", &format!("printf 'OBJECTION: F1 | {NOISE}'"));
    project.cast(
        "worker",
        &format!(
            r": >$(printf 'a\033[5mb'); printf '{NOISE}' >&2
              on task1.1 && printf 'BLOCKED: {NOISE}' || {{ work; printf 'COMMIT: {NOISE}'; }}"
        ),
    );

    let mut outputs = vec![project.run("").exits(4).says("noise")];
    let detail = format!("status {}", project.report().id);
    outputs.extend(["status", &detail].map(|read| project.exec(read).exits(0)));
    outputs.push(project.take_advice().exits(3).says("noise"));
    outputs.extend(
        [&detail, "logs", "check docs/plans/plan.md"].map(|read| project.exec(read).exits(0)),
    );
    let log = project.in_worktree("cat .ralphex/progress/*; git log --format=%s");

    for text in outputs.iter().map(ToString::to_string).chain([log]) {
        assert!(!text.contains(['\u{1b}', '\u{7}', '\u{9b}']), "{text:?}");
    }
}

#[test]
fn a_lock_that_a_killed_worker_left_in_git_stops_nothing() {
    for lock in ["index.lock", "HEAD.lock", "$(git symbolic-ref HEAD).lock"] {
        let project = Project::new(&tasks(2));
        project.cast(
            "worker",
            &format!(r#"work; if on task1.1; then : >"$(git rev-parse --git-path {lock})"; kill -9 $$; fi"#),
        );
        project.run("").exits(0);
        assert_eq!(project.committed_tasks(), [1, 2]);
    }
}

#[test]
fn a_worker_that_is_killed_every_time_does_not_loop_for_ever() {
    for death in ["kill -9 $$", "kill -9 $PPID", "kill 0"] {
        let project = Project::new(&tasks(1));
        project.cast("worker", death).run("").exits(1);
        project.cast("worker", "work").take_advice().exits(0);
    }
}
