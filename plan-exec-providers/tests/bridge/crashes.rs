//! The controller, the supervisor or their files go away in the middle of the work.

use std::{fs, io};

use plan_exec_core::id::{Handle, OperationId};
use plan_exec_core::operation::{Ending, Request};
use plan_exec_core::ports::{Observation, Tracked};
use rustix::process::{Pid, Signal, kill_process_group};

use crate::world::{HOLD, Started, World, agent, new_run, script};

#[track_caller]
fn assert_survivors_are_found_and_stopped(world: &World, started: &Started) {
    assert_eq!(world.observe(&started.operation), Observation::Running(None));
    assert_ne!(started.survivors(), 0);
    assert_eq!(world.wait(&started.operation).ending, Ending::Lost);
    assert_eq!(started.survivors(), 0);
}

stories! {
    fn the_work_outlives_its_controller_and_holds_none_of_its_pipes(world) {
        let request = world.request(agent(&format!("{HOLD}; echo done")));
        let mut controller = world.controller("exec 7>&1", &request);
        let started = world.started(Tracked::from(&request));
        kill_process_group(Pid::from_child(&controller), Signal::KILL).unwrap();
        controller.wait().unwrap();
        assert_eq!(io::read_to_string(controller.stdout.unwrap()).unwrap(), "");

        assert_eq!(world.observe(&started.operation), Observation::Running(None));
        world.release();
        assert_eq!(world.wait(&started.operation).reply, "done\n");
    }

    fn survivors_of_a_dead_supervisor_are_stopped_before_the_operation_is_lost(world) {
        let bystander = World::new();
        let innocent = bystander.start(agent(HOLD));
        let started =
            world.start(agent(&format!(r#""$STORYTELLER" --in-new-session sleep 200 & {HOLD}"#)));
        started.kill_supervisor();
        assert_survivors_are_found_and_stopped(world, &started);
        assert_eq!(
            world.wait(&started.operation).head.unwrap().as_str(),
            world.sh("git rev-parse HEAD")
        );
        assert!(world.claims()[0].ended);

        bystander.release();
        assert_eq!(bystander.wait(&innocent.operation).ending, Ending::Exited(0));
    }

    #[cfg(target_os = "linux")]
    fn a_survivor_with_no_parent_and_no_environment_is_found(world) {
        let started = world.start(agent(
            r#"pid=$("$STORYTELLER" --in-new-session env -i PATH="$PATH" sh -c 'sleep 200 > /dev/null & echo $!')
               echo $PPID $pid > ../said; read word < ../go"#,
        ));
        started.kill_supervisor();
        assert_survivors_are_found_and_stopped(world, &started);
    }

    #[cfg(target_os = "linux")]
    fn a_survivor_that_keeps_forking_and_exiting_is_never_taken_for_gone(world) {
        use futures::executor::block_on;
        use plan_exec_core::ports::Bridge;

        world.executable("hop", "if [ -e ../go ]; then ./hop & fi");
        let started = world.start(agent(&format!("{HOLD}; ./hop")));
        started.kill_supervisor();
        world.release();
        for _ in 0..50 {
            let observation = block_on(world.bridge.observe(&started.operation));
            assert!(!matches!(observation, Ok(Observation::Ended(_))));
        }
        fs::remove_file(world.root.join("go")).unwrap();
        assert_eq!(world.wait(&started.operation).ending, Ending::Lost);
    }

    fn a_run_inside_a_check_belongs_to_the_check(world) {
        let inner_world = World::new();
        let run = new_run();
        let request = inner_world.request(agent(HOLD));
        let request = Request { operation: OperationId::new(&run, 1), run, ..request };
        let outer =
            world.start(script(&format!("{}; {HOLD}", inner_world.launch_command(&request))));
        let inner = inner_world.started(Tracked::from(&request));
        outer.kill_supervisor();
        inner.kill_supervisor();

        assert_survivors_are_found_and_stopped(world, &outer);
        assert_eq!(inner.survivors(), 0);
    }

    fn after_a_restart_nothing_survives_whatever_now_has_the_same_pids(world) {
        let started = world.start(agent(HOLD));
        started.kill_supervisor();
        let handle = started.operation.handle.as_ref().unwrap().as_str();
        let earlier = handle.replace(r#""boot":""#, r#""boot":"earlier-"#);
        let renamed = earlier.replace(r#""host":""#, r#""host":"old-"#);
        let before = Tracked { handle: Some(Handle::new(renamed)), ..started.operation.clone() };

        assert_eq!(world.wait(&before).ending, Ending::Lost);
        assert_eq!(started.survivors(), 1);
        world.release();
    }

    fn a_deleted_directory_is_no_proof_and_its_supervisor_still_finishes(world) {
        let request = world.request(agent(&format!("sleep 200 & {HOLD}; echo ran >> runs")));
        let started = world.started(world.launch_request(&request));
        fs::remove_dir_all(&world.home).unwrap();
        for operation in [&started.operation, &Tracked::from(&request)] {
            assert_eq!(world.observe(operation), Observation::Running(None));
        }
        assert_eq!(world.launch_request(&request), started.operation);

        world.release();
        assert_eq!(world.wait(&Tracked::from(&request)).ending, Ending::Lost);
        assert_eq!(started.survivors(), 0);
        assert_eq!(world.sh("cat runs"), "ran");
        assert!(world.claims()[0].ended);
        assert!(!world.home.exists());
    }

    fn with_every_file_and_the_handle_gone_the_process_table_still_tells(world) {
        let mut started = world.start(agent(HOLD));
        started.kill_supervisor();
        fs::remove_dir_all(&world.home).unwrap();
        fs::remove_dir_all(&world.worktree).unwrap();
        started.operation.handle = None;
        assert_survivors_are_found_and_stopped(world, &started);
    }

    fn a_deleted_worktree_does_not_get_in_the_way_of_a_stop(world) {
        let started = world.start(agent(HOLD));
        fs::remove_dir_all(&world.worktree).unwrap();
        assert_eq!(world.claims(), []);
        world.stop(&started.operation);
        let outcome = world.wait(&started.operation);
        assert_eq!((outcome.ending, outcome.head), (Ending::Stopped, None));
        assert!(!world.worktree.exists());
    }

    fn a_disk_with_no_room_costs_the_log_or_the_result_but_never_the_proof(world) {
        let flood = "dd if=/dev/zero bs=1000 count=900 | tr '\\0' x";
        for (work, ending) in [(script(flood), Ending::Exited(0)), (agent(flood), Ending::Lost)] {
            let request = world.request(work);
            assert!(world.controller("ulimit -f 100", &request).wait().unwrap().success());
            let outcome = world.wait(&Tracked::from(&request));
            assert_eq!(outcome.ending, ending);
            assert_eq!(outcome.log.contains("File too large"), ending == Ending::Lost);
            assert!(world.claims()[0].ended);
        }
    }
}
