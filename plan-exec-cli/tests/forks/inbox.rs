use crate::world::{HOLD, World};

#[test]
fn a_message_comes_again_until_it_is_acknowledged() {
    let world = World::with_agent("echo Done.");
    let ids = [(); 2].map(|()| {
        let id = world.create(&[]);
        world.report(&id);
        id
    });
    let both = world.inbox(&[]);
    let senders: Vec<_> = both.iter().map(|message| message["fork"].as_str().unwrap()).collect();
    assert_eq!(senders, ids);
    assert_eq!(world.inbox(&[]), both);
    assert_eq!(world.inbox(&["--after", "1"]), both[1..]);

    world.fork(&["ack", "1"]).exits(0);
    assert_eq!(world.inbox(&[]), both[1..]);
    world.fork(&["ack", "3"]).exits(2).says("has not reached cursor 3");
    world.fork(&["ack", "2"]).exits(0);
    assert!(world.inbox(&[]).is_empty());
    assert_eq!(world.report(&ids[0]), "Done.");
}

#[test]
fn one_owner_neither_sees_nor_commands_the_forks_of_another() {
    let world = World::with_agent("echo Done.");
    let id = world.create(&["--owner", "../a b"]);
    world.fork(&["wait", &id, "--owner", "../a b"]).exits(0);
    assert_eq!(world.inbox(&["--owner", "../a b"]).len(), 1);

    assert!(world.inbox(&[]).is_empty());
    world.fork(&["list"]).exits(0).never_says(&id);
    for words in [&["status", &id][..], &["wait", &id], &["cancel", &id], &["steer", &id, "Stop."]]
    {
        world.fork(words).exits(2).says("has another owner");
    }
}

#[test]
fn a_follower_hears_of_forks_that_are_created_later_and_ends_with_its_reader() {
    let world = World::with_agent(&format!("{HOLD}; echo Done."));
    let mut follower = world.follow();
    for cursor in 1..=2 {
        let id = world.create(&[]);
        world.meet();
        world.release();
        let message = follower.next();
        assert!(message["cursor"] == cursor && message["wake"] == true, "{message}");
        let envelope = message["envelope"].as_str().unwrap();
        assert!(envelope.starts_with(&format!("Final report from fork {id}")), "{envelope}");
        assert!(envelope.ends_with("\n\nDone.") && !envelope.contains("Find the start"));
    }
    assert!(follower.hang_up());
}
