use crate::world::{HOLD, World};

#[test]
fn a_note_that_the_agent_cannot_take_gets_a_turn_of_its_own_with_nobody_waiting() {
    let world =
        World::with_agent(&format!(r#"{HOLD}; echo "Report ${{PLAN_EXEC_OPERATION##*-}}.""#));
    let id = world.create(&[]);
    world.meet();
    let steered = world.fork(&["steer", &id, "--also the tests"]).exits(0).json();
    assert_eq!(steered["delivery"], "next_prompt");
    world.release();

    world.meet();
    let prompt = world.prompt(&id, 2);
    for part in ["Find the entry point.", "Report 1.", "--also the tests"] {
        assert!(prompt.contains(part), "{prompt}");
    }
    world.release();
    assert_eq!(world.report(&id), "Report 2.");
    let inbox = world.inbox(&[]);
    let seen: Vec<_> = inbox.iter().map(|it| (it["text"].as_str(), it["wake"].as_bool())).collect();
    assert_eq!(seen, [(Some("Report 1."), Some(false)), (Some("Report 2."), Some(true))]);
}

#[test]
fn a_fork_that_fails_names_the_note_that_it_never_got() {
    let world = World::with_agent(&format!("{HOLD}; exit 69"));
    let id = world.create(&[]);
    world.meet();
    world.fork(&["steer", &id, "Skip the tests."]).exits(0);
    world.release();
    world.fork(&["wait", &id]).exits(1).says(r"It never got this note:\nSkip the tests.");
}

#[test]
fn a_note_that_comes_too_late_is_refused() {
    let world = World::with_agent("echo Done.");
    let id = world.create(&[]);
    world.report(&id);
    world.fork(&["steer", &id, "More."]).exits(2).says("is completed, so the note was not sent");
}
