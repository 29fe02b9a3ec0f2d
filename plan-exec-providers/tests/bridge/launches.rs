//! One id, at most one process.

use std::os::unix::fs::PermissionsExt;
use std::{fs, thread};

use futures::executor::block_on;
use plan_exec_core::operation::{Ending, Request};
use plan_exec_core::ports::{Bridge, Observation, Tracked};

use crate::world::{HOLD, agent, refusal, script};

stories! {
    fn launches_that_race_with_one_request_start_one_process_and_get_one_handle(world) {
        let request = world.request(script("echo ran >> runs"));
        let launch = || block_on(world.bridge.launch(&request)).unwrap();
        let handles = thread::scope(|scope| {
            [(); 4].map(|()| scope.spawn(launch)).map(|launch| launch.join().unwrap())
        });
        assert_eq!(world.wait(&Tracked::from(&request)).ending, Ending::Exited(0));
        assert!(handles.iter().all(|handle| *handle == launch()));
        assert_eq!(world.sh("cat runs"), "ran");
    }

    fn an_id_is_not_reused_for_another_request(world) {
        let request = world.request(script("true"));
        world.wait(&world.launch_request(&request));
        let other = Request { work: script("touch ran"), ..request };
        let error = block_on(world.bridge.launch(&other)).unwrap_err();
        assert!(error.to_string().ends_with("its id was already used for another request"));
    }

    fn looking_at_an_unlaunched_id_writes_nothing_and_waiting_for_it_fences_it(world) {
        let request = world.request(script("touch ran"));
        assert_eq!(world.observe(&Tracked::from(&request)), Observation::Unlaunched);
        assert_eq!(world.claims(), []);
        assert!(!world.home.exists());

        assert_eq!(world.wait(&Tracked::from(&request)).ending, Ending::NeverStarted);
        let error = block_on(world.bridge.launch(&request)).unwrap_err();
        assert!(error.to_string().contains("fenced"));
    }

    fn a_stop_is_never_lost_whether_it_comes_before_the_launch_or_after(world) {
        let overtaken = world.request(agent("sleep 200"));
        world.stop(&Tracked::from(&overtaken));
        assert!(block_on(world.bridge.launch(&overtaken)).is_err());

        for _ in 0..20 {
            let request = world.request(agent("exec sleep 200"));
            let operation = Tracked::from(&request);
            let launched = thread::scope(|scope| {
                let launch = scope.spawn(|| block_on(world.bridge.launch(&request)));
                thread::yield_now();
                world.stop(&operation);
                launch.join().unwrap().is_ok()
            });
            let expected = if launched { Ending::Stopped } else { Ending::NeverStarted };
            assert_eq!(world.wait(&operation).ending, expected);
        }
    }

    fn a_wait_that_is_given_up_can_be_taken_up_again(world) {
        let started = world.start(agent(&format!("{HOLD}; echo done")));
        for _ in 0..50 {
            let moment = async_io::Timer::after(std::time::Duration::from_millis(1));
            let wait = futures::future::select(world.bridge.wait(&started.operation), moment);
            assert!(matches!(block_on(wait), futures::future::Either::Right(_)));
        }
        world.release();
        let outcome = world.wait(&started.operation);
        assert_eq!(outcome.reply, "done\n");
        assert_eq!(world.observe(&started.operation), Observation::Ended(Box::new(outcome)));
    }

    fn prompts_and_output_are_private(world) {
        let operation = world.launch(agent("cat; echo log >&2"));
        world.wait(&operation);
        let directory = world.directory(&operation);
        let files = directory.read_dir_utf8().unwrap().map(|file| file.unwrap().into_path());
        for path in files.chain([directory, world.home.clone()]) {
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path}");
        }
    }

    fn nothing_runs_in_a_worktree_that_is_gone(world) {
        fs::remove_dir_all(&world.worktree).unwrap();
        assert!(refusal(world.perform(agent("true"))).contains("is not a git worktree"));
    }

    fn a_helper_that_is_no_supervisor_is_named_as_the_cause(world) {
        let perform = |helper: &str| {
            let bridge = world.bridge.clone().with_helper(helper).unwrap();
            let request = world.request(script("true"));
            block_on(bridge.launch(&request)).unwrap();
            world.wait(&Tracked::from(&request))
        };
        let not_a_program = world.worktree.join(".git/HEAD");
        assert!(refusal(perform(not_a_program.as_str())).contains("supervisor did not start"));

        let another_program = perform("/bin/cat");
        assert_eq!(another_program.ending, Ending::Lost);
        assert!(another_program.log.contains("option"), "{another_program:?}");
    }

    #[cfg(target_os = "linux")]
    fn a_helper_still_serves_once_its_file_is_replaced(world) {
        use crate::world::{call_of, work};
        use plan_exec_core::config::AgentKind;

        world.sh(r#"cat "$STORYTELLER" > ../helper"#);
        let helper = world.root.join("helper");
        fs::set_permissions(&helper, fs::Permissions::from_mode(0o755)).unwrap();
        let bridge = world.bridge.clone().with_helper(&helper).unwrap();
        world.sh("echo broken > ../new; mv ../new ../helper");

        let plan = "### Task 1: Work\n- [ ] Run\n  ```sh\n  true\n  ```\n";
        fs::write(world.worktree.join("plan.md"), plan).unwrap();
        let request = world.request(work(call_of(AgentKind::Shell)));
        block_on(bridge.launch(&request)).unwrap();
        assert_eq!(world.wait(&Tracked::from(&request)).reply, "Done: Run\n");
    }
}
