use crate::world::{AGENT, HOLD, World};

#[test]
fn every_end_without_a_report_is_a_notice_that_says_why_and_wakes() {
    for (script, why) in [
        ("echo 'bad key' >&2; exit 69", "could not use its model: bad key."),
        ("echo overloaded; exit 75", "could not use its model: overloaded."),
        ("echo 'Half way.'; exit 3", "exited with code 3.\n\nIts last words:\nHalf way."),
        ("true", "ended without a word."),
    ] {
        let world = World::with_agent(script);
        let status = world.fork(&["wait", &world.create(&[])]).exits(1).json();
        assert_eq!((status["state"].as_str(), status["report"].as_str()), (Some("failed"), None));
        assert_eq!(status["notice"], format!("Its agent {why}"));
        let [notice] = &world.inbox(&[])[..] else { panic!("one message was due") };
        assert_eq!(
            (notice["kind"].as_str(), notice["wake"].as_bool()),
            (Some("notice"), Some(true))
        );
    }
}

#[test]
fn a_silent_agent_is_stopped_at_the_idle_limit() {
    let world = World::with_agent("sleep 200");
    world.configure(&format!("{AGENT}[limits]\nidle_timeout = \"100ms\""));
    world.fork(&["wait", &world.create(&[])]).exits(1).says("idle_timeout");
}

#[test]
fn a_fault_passes_the_task_to_the_profile_s_fallback() {
    let world = World::with_agent(r#"[ "$PLAN_EXEC_MODEL" ] || exit 69; echo $PLAN_EXEC_MODEL"#);
    world.configure(&format!(
        "{AGENT}[profiles]\nbalanced.fallback = [\"spare\"]\nspare.model = \"other\""
    ));
    assert_eq!(world.report(&world.create(&[])), "other");
}

#[test]
fn cancel_returns_once_the_agent_is_gone_and_may_be_repeated() {
    let world = World::with_agent(&format!(r#"echo $$ > "$SANDBOX/pid"; {HOLD}"#));
    let id = world.create(&[]);
    world.meet();
    for _ in 0..2 {
        assert_eq!(world.fork(&["cancel", &id]).exits(0).json()["state"], "cancelled");
        world.sh(r#"! kill -0 $(cat "$SANDBOX/pid")"#);
    }
    world.fork(&["wait", &id]).exits(5);
    assert_eq!(world.inbox(&[]).len(), 1);
}

#[test]
fn the_task_the_overlay_and_the_logs_are_gone_after_the_end() {
    let world = World::with_agent("echo private-noise >&2; echo Done.");
    world.configure(&format!("{AGENT}[forks.env]\nA = \"private-value\""));
    let id = world.create(&[]);
    world.report(&id);
    let search = r#"find "$PLAN_EXEC_HOME" -type f -exec grep -l -e private-value -e 'entry point' {} + || :
                    find "$PLAN_EXEC_HOME" -name output.log -o -name errors.log || :"#;
    assert_eq!(world.sh(search), "");
    let status = world.fork(&["status", &id]).json();
    assert!(status["report"] == "Done." && status.get("activity").is_none(), "{status}");
}

#[test]
fn a_report_cannot_command_the_terminal() {
    let world = World::with_agent(r"printf 'a\033]0;title\007b'");
    let id = world.create(&[]);
    for words in [&["fork", "wait", &id][..], &["fork", "status", &id], &["fork", "inbox"]] {
        world.plan_exec(words).exits(0).says("a]0;titleb").never_says("\x1b");
    }
}
