use std::fs::File;
use std::process::Stdio;

use futures::executor::block_on;
use plan_exec_core::fork::Owner;

use crate::support::Output;
use crate::world::{HOLD, World};

/// The file that a fork's keeper keeps locked.
fn keeper_s_lock(world: &World, id: &str) -> File {
    File::create(world.state.join(format!("forks/runs/{id}/keeper.lock"))).unwrap()
}

/// Kills this very fork's keeper, and takes its lock so that no other can begin.
fn kill_keeper(world: &World, id: &str) -> File {
    world.sh(&format!(
        "kill -9 $(ps -A -ww -o pid= -o args= | awk '$3 == \"fork\" && $4 == \"keep\" && $NF == \"{id}\" \
         {{ print $1 }}')"
    ));
    let lock = keeper_s_lock(world, id);
    lock.lock().unwrap();
    lock
}

#[test]
fn with_no_keeper_any_number_of_callers_take_each_turn_once() {
    let world = World::with_agent(&format!(
        r#"echo $PLAN_EXEC_OPERATION >> "$SANDBOX/turns"
           case "$prompt" in *More.*) echo Second.;; *) {HOLD}; echo First.;; esac"#
    ));
    let id = world.create(&[]);
    world.meet();
    let _idle_keeper = kill_keeper(&world, &id);
    world.fork(&["steer", &id, "More."]).exits(0);

    let wait = || world.command(&["fork", "wait", &id]).stdout(Stdio::piped()).spawn().unwrap();
    let waiters = [(); 4].map(|()| wait());
    world.release();
    for waiter in waiters {
        assert_eq!(Output::from(waiter.wait_with_output().unwrap()).exits(0).stdout, "Second.\n");
    }
    assert_eq!(world.read("../turns"), format!("{id}-1\n{id}-2\n"));
    assert_eq!(world.inbox(&[]).len(), 2);
}

#[test]
fn with_no_keeper_a_follower_still_gets_the_report() {
    let world = World::with_agent(&format!("{HOLD}; echo Done."));
    let id = world.create(&[]);
    world.meet();
    let _idle_keeper = kill_keeper(&world, &id);
    world.release();
    assert_eq!(world.follow().next()["text"], "Done.");
}

#[test]
fn a_killed_supervisor_s_agent_is_stopped_and_the_owner_is_told() {
    let world = World::with_agent(&format!(r#"echo $$ > "$SANDBOX/pid"; {HOLD}"#));
    let id = world.create(&[]);
    world.sh(&format!("kill -9 {}", world.meet()));
    world.fork(&["wait", &id]).exits(1).says("is gone and left no result");
    let state = world.sh(r#"ps -o stat= -p $(cat "$SANDBOX/pid") || :"#);
    assert!(state.is_empty() || state.starts_with('Z'), "{state}");
}

#[test]
fn a_damaged_record_becomes_a_notice_and_hides_no_other_fork() {
    let world = World::with_agent("echo Done.");
    let [damaged, whole] = [(); 2].map(|()| world.create(&[]));
    world.report(&damaged);
    world.report(&whole);
    world.write(world.state.join(format!("forks/runs/{damaged}/run.json")), "{\"format_ver");

    world.fork(&["status", &damaged]).exits(1).says("cannot be read");
    world.fork(&["list"]).exits(0).says(&whole);
    let inbox = world.inbox(&[]);
    let kind_of = |id: &str| inbox.iter().find(|it| it["fork"] == id).unwrap()["kind"].clone();
    assert_eq!([kind_of(&damaged), kind_of(&whole)], ["notice", "final"]);
}

#[test]
fn a_fork_is_pruned_with_its_messages_a_month_after_its_end() {
    let world = World::with_agent("echo Done.");
    let [old, new] = [(); 2].map(|()| world.create(&[]));
    world.report(&old);
    world.report(&new);
    keeper_s_lock(&world, &old).lock().unwrap();
    let path = world.state.join(format!("forks/runs/{old}/run.json"));
    let mut record: serde_json::Value = serde_json::from_str(&world.read(&path)).unwrap();
    record["record"]["phase"]["ended"]["at"] = "2001-01-01T00:00:00Z".into();
    world.write(&path, record.to_string());

    let mut forks = plan_exec_providers::local_forks(&world.state);
    forks.is_inside_fork = false;
    block_on(forks.prune()).unwrap();
    let owner: Owner = world.repo.as_str().parse().unwrap();
    let left: Vec<_> =
        block_on(forks.list(&owner)).unwrap().iter().map(|it| it.id.to_string()).collect();
    assert_eq!(left, [new]);
    assert_eq!(world.inbox(&[]).len(), 1);
}
