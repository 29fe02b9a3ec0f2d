//! Programs that misbehave under a supervisor that lives.

use std::fs;
use std::time::Duration;

use plan_exec_core::config::AgentKind;
use plan_exec_core::operation::{AgentCall, Ending, Fault, Limit, Outcome, Work};
use plan_exec_core::ports::Observation;
use rustix::process::{Signal, kill_process};

use crate::world::{HOLD, agent, call, call_of, pids, runs, script, words, work};

const BRIEF: Duration = Duration::from_millis(50);

/// A stand-in for Claude Code: the script is its wrapper, and never runs the program itself.
fn claude(script: &str) -> Work {
    let mut call = call_of(AgentKind::Claude);
    call.agent.wrapper = words(["sh", "-c", script]);
    work(call)
}

fn replay(recording: &str) -> String {
    format!("cat '{}/tests/fixtures/claude/{recording}.jsonl'", env!("CARGO_MANIFEST_DIR"))
}

#[track_caller]
fn assert_all_gone(outcome: &Outcome, count: usize) {
    let left = pids(&outcome.reply);
    assert_eq!(left.len(), count, "{outcome:?}");
    assert!(!left.into_iter().any(runs));
}

stories! {
    fn children_that_detach_or_hold_the_output_open_are_gone_before_the_proof(world) {
        let outcome = world.perform(agent(
            r#"sleep 200 & echo $!
               nohup sleep 200 > /dev/null 2>&1 & echo $!
               (sh -c 'sleep 200 & echo $!' &) | (read pid; echo $pid)
               "$STORYTELLER" --in-new-session sh -c 'sleep 200 & echo $!'"#,
        ));
        assert_eq!(outcome.ending, Ending::Exited(0));
        assert_all_gone(&outcome, 4);
    }

    #[cfg(target_os = "linux")]
    fn a_child_that_sheds_its_session_its_parent_and_its_environment_is_gone_too(world) {
        let escape =
            r#""$STORYTELLER" --in-new-session env -i PATH="$PATH" sh -c 'sleep 200 & echo $!'"#;
        assert_all_gone(&world.perform(agent(escape)), 1);
    }

    fn a_child_that_ignores_the_warning_is_killed(world) {
        assert_all_gone(&world.perform(agent("trap '' TERM; sleep 200 & echo $!")), 1);
    }

    fn a_stopped_agent_may_tidy_up_and_is_gone_when_the_wait_returns(world) {
        let started = world.start(agent(
            "trap 'touch tidy; echo bye; exit 1' TERM
             sh -c 'echo $0 $PPID $$ > ../said; exec sleep 200' $PPID &
             wait; read word < ../go",
        ));
        world.stop(&started.operation);
        world.stop(&started.operation);
        let outcome = world.wait(&started.operation);
        assert_eq!((outcome.ending, &*outcome.reply), (Ending::Stopped, "bye\n"));
        assert_eq!(started.survivors(), 0);
        assert_eq!(world.sh("echo *"), "tidy");
    }

    fn a_signal_from_outside_is_told_from_a_stop(world) {
        assert_eq!(world.perform(agent("kill -9 $$")).ending, Ending::Signalled(9));
        assert_eq!(world.perform(script("kill 0")).ending, Ending::Signalled(15));

        let started = world.start(agent(HOLD));
        kill_process(started.supervisor, Signal::TERM).unwrap();
        assert_eq!(world.wait(&started.operation).ending, Ending::Signalled(15));
        assert_eq!(started.survivors(), 0);
    }

    fn an_agent_that_gives_its_result_and_never_exits_counts_as_exited(world) {
        let outcome = world.perform(claude(&format!("{}; sleep 200", replay("success-with-edit"))));
        assert_eq!((outcome.ending, &*outcome.reply), (Ending::Exited(0), "Done."));
    }

    fn a_bad_key_is_not_retried_for_minutes(world) {
        let retries = format!("{} | grep api_retry; sleep 200", replay("auth-error"));
        let message = "authentication_failed (HTTP 401)".into();
        assert_eq!(
            world.perform(claude(&retries)).ending,
            Ending::Fault(Fault::Unusable { message })
        );
    }

    fn a_silent_agent_that_never_reads_its_prompt_is_stopped_at_the_idle_limit(world) {
        let prompt = "x".repeat(1_000_000);
        let silent = AgentCall { idle_timeout: BRIEF, prompt, ..call("sleep 200") };
        assert_eq!(world.perform(work(silent)).ending, Ending::Limit(Limit::Idle));
    }

    fn a_script_is_stopped_at_its_time_limit_however_much_it_prints(world) {
        let endless = Work::Script { script: "while :; do echo busy; done".into(), timeout: BRIEF };
        assert_eq!(world.perform(endless).ending, Ending::Limit(Limit::Time));
    }

    fn the_longest_limit_is_no_limit(world) {
        let unlimited = AgentCall { idle_timeout: Duration::MAX, ..call("cat") };
        assert_eq!(world.perform(work(unlimited)).ending, Ending::Exited(0));
    }

    fn nothing_waits_for_input_or_for_a_terminal(world) {
        let outcome = world.perform(script("cat; if (: < /dev/tty) 2> /dev/null; then exit 9; fi"));
        assert_eq!(outcome.ending, Ending::Exited(0));
    }

    fn what_an_agent_is_doing_shows_while_it_runs(world) {
        let started =
            world.start(claude(&format!("{} | grep -v tool_result; {HOLD}", replay("sigterm"))));
        // Nothing announces activity: it is there for whoever asks.
        let activity = loop {
            match world.observe(&started.operation) {
                Observation::Running(Some(activity)) => break activity,
                other => assert_eq!(other, Observation::Running(None)),
            }
        };
        assert_eq!(activity.doing.as_deref(), Some("tool Bash"));
        world.release();
        world.wait(&started.operation);
    }

    fn invalid_text_is_replaced_and_no_character_is_split_by_the_cut(world) {
        assert_eq!(world.perform(agent(r"printf 'a\377b'")).reply, "a\u{fffd}b");

        fs::write(world.worktree.join("long"), "€".repeat(300_000)).unwrap();
        let outcome = world.perform(agent("cat long; cat long >&2"));
        assert!(outcome.reply_cut);
        assert_eq!(outcome.reply, "€".repeat(Outcome::MAX_REPLY_BYTES / 3));
        assert_eq!(outcome.log, "€".repeat(Outcome::MAX_LOG_BYTES / 3));
    }

    #[cfg(target_os = "linux")]
    fn a_seventy_megabyte_line_takes_flat_memory_and_the_result_after_it_is_read(world) {
        let flood = format!(
            "dd if=/dev/zero bs=1000000 count=70 2> /dev/null; echo; {}
             grep VmHWM /proc/$PPID/status >&2",
            replay("success-with-edit"),
        );
        for work in [claude(&flood), agent(&flood)] {
            let operation = world.launch(work);
            let outcome = world.wait(&operation);
            assert!(outcome.reply.contains("Done."));
            let peak_kib: u64 = outcome.log.split_whitespace().nth(1).unwrap().parse().unwrap();
            assert!(peak_kib < 20 * 1024, "{peak_kib} KiB");
            let log = world.directory(&operation).join("output.log");
            assert!(log.metadata().unwrap().len() < 40_000_000);
        }
    }
}
