//! Notes and long prompts, on their way through a real supervisor.

use futures::executor::block_on;
use plan_exec_core::config::AgentKind;
use plan_exec_core::operation::{AgentCall, Work};
use plan_exec_core::ports::{Bridge, Tracked};

use crate::world::{HOLD, World, agent, call_of, script, words, work};

/// Claude Code's adapter, with a script in the place of the program.
fn claude(script: &str) -> AgentCall {
    let mut call = call_of(AgentKind::Claude);
    call.agent.wrapper = words(["sh", "-c", script]);
    call
}

fn steer(world: &World, operation: &Tracked) -> bool {
    block_on(world.bridge.steer(operation, "Use \"tabs\".")).unwrap()
}

fn reads_a_note_and(then: &str) -> Work {
    work(claude(&format!(r#"read -r prompt; read -r note; printf %s "$note" > note; {then}"#)))
}

stories! {
    fn a_note_is_taken_once_the_agent_has_acknowledged_it(world) {
        let operation = world.launch(reads_a_note_and("cat note; echo"));
        assert!(steer(world, &operation));
        world.wait(&operation);
        assert!(world.sh("cat note").contains(r#"Use \"tabs\"."#));
    }

    fn a_note_that_the_agent_ends_without_acknowledging_is_not_taken(world) {
        let operation = world.launch(reads_a_note_and("exit"));
        assert!(!steer(world, &operation));
        world.wait(&operation);
    }

    fn work_that_takes_no_notes_declines_one_and_goes_on(world) {
        for work in [agent(HOLD), script(HOLD)] {
            let started = world.start(work);
            assert!(!steer(world, &started.operation));
            assert_eq!(started.survivors(), 1);
            world.release();
            world.wait(&started.operation);
        }
    }

    fn a_long_prompt_is_a_file_outside_the_worktree(world) {
        let prompt = "x".repeat(65_537);
        let call = AgentCall { prompt: prompt.clone(), ..claude(r#"read -r it; echo "$it" >&2"#) };
        let operation = world.launch(work(call));
        let file = world.directory(&operation).join("handouts/prompt.md");
        assert!(world.wait(&operation).log.contains(file.as_str()));
        assert_eq!(std::fs::read_to_string(file).unwrap(), prompt);
        assert_eq!(world.sh("git status --porcelain"), "");
    }
}
