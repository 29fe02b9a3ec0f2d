use std::io::{Write, read_to_string};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;

use serde_json::{Value, json};

use crate::world::World;

fn exchange(world: &World, line: &str) -> Value {
    let mut stream = UnixStream::connect(world.socket()).unwrap();
    writeln!(stream, "{line}").unwrap();
    serde_json::from_str(&read_to_string(stream).unwrap()).unwrap()
}

stories! {
    fn only_the_user_can_reach_the_socket() {
        let world = World::with("v2");
        let directory = world.socket().parent().unwrap().to_owned();
        std::fs::set_permissions(&directory, PermissionsExt::from_mode(0o755)).unwrap();
        world.restart_pi();
        assert_eq!(directory.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    }

    fn other_channels_and_broken_lines_are_refused_and_the_relay_goes_on() {
        let world = World::with("fusion");
        let ping = |channel| json!({ "channel": channel, "request": { "method": "ping" } });
        for line in [&ping("another:extension").to_string(), "{", "null", ""] {
            assert_eq!(exchange(&world, line)["error"]["code"], "invalid_request", "{line}");
        }
        assert_eq!(exchange(&world, &ping("fusion:rpc:v1").to_string())["data"]["pong"], true);
        assert_eq!(world.heard("ping").len(), 1);
    }
}
