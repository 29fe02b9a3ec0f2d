//! Each kind of work, when nothing goes wrong around it.

use std::assert_matches;
use std::fs;

use plan_exec_core::config::AgentKind;
use plan_exec_core::operation::{AgentCall, Ending, Fault, Role, Work};

use crate::world::{LONG, World, agent, call, call_of, script, words, work};

fn commit(world: &World) -> Work {
    Work::Commit {
        message: "# Add a\n\nKey: $(b)\n".into(),
        source: world.worktree.clone(),
        timeout: LONG,
    }
}

stories! {
    fn a_script_stops_at_its_first_failure_and_logs_both_streams_in_order(world) {
        let outcome =
            world.perform(script("echo one; echo two >&2; echo three; (exit 7); echo four"));
        assert_eq!(outcome.ending, Ending::Exited(7));
        assert_eq!(outcome.log, "one\ntwo\nthree\n");
        assert_eq!(outcome.reply, "");
    }

    fn a_script_runs_in_the_worktree_whatever_the_controller_was_told(world) {
        let operation = world.launch(script(
            "echo $PLAN_EXEC_RUN $PLAN_EXEC_OPERATION; git rev-parse --show-toplevel",
        ));
        let expected = format!("{} {}\n{}\n", world.run, operation.id, world.worktree);
        assert_eq!(world.wait(&operation).log, expected);
    }

    fn a_commit_keeps_its_message_and_reports_the_new_head(world) {
        world.sh("touch a; git add a");
        let outcome = world.perform(commit(world));
        assert_eq!(outcome.ending, Ending::Exited(0));
        assert_eq!(outcome.head.unwrap().as_str(), world.sh("git rev-parse HEAD"));
        assert_eq!(world.sh("git log -1 --format=%B"), "# Add a\n\nKey: $(b)");
    }

    fn a_hook_that_refuses_a_commit_is_heard(world) {
        world.executable(".git/hooks/pre-commit", "echo no from $PLAN_EXEC_RUN; exit 5");
        let outcome = world.perform(commit(world));
        assert_eq!(outcome.ending, Ending::Exited(Work::HOOK_REFUSED));
        assert_eq!(outcome.log, format!("no from {}\n", world.run));
    }

    fn an_agent_reads_its_prompt_to_the_end_and_replies(world) {
        let outcome = world.perform(agent("tr a-z A-Z; echo aside >&2"));
        assert_eq!(outcome.ending, Ending::Exited(0));
        assert_eq!((&*outcome.reply, outcome.reply_cut), ("DO THE TASK.", false));
        assert_eq!(outcome.log, "aside\n");
    }

    fn an_agent_gets_its_own_variables_and_none_of_an_outer_run(world) {
        let operation = world.launch(work(AgentCall {
            role: Role::Reviewer,
            stage: "smells".into(),
            task: None,
            effort: Some("low".into()),
            environment: [("PLAN_EXEC_ADDED".into(), "yes".into())].into(),
            ..call_of(AgentKind::Command(words(["env"])))
        }));
        let reply = world.wait(&operation).reply;
        let ours =
            |line: &&str| ["PLAN_EXEC", "PWD", "GIT_DIR"].iter().any(|name| line.starts_with(name));
        let mut variables: Vec<&str> = reply.lines().filter(ours).collect();
        variables.sort_unstable();
        assert_eq!(
            variables,
            [
                "PLAN_EXEC_ADDED=yes",
                "PLAN_EXEC_EFFORT=low",
                &format!("PLAN_EXEC_OPERATION={}", operation.id),
                &format!("PLAN_EXEC_PLAN={}/plan.md", world.worktree),
                "PLAN_EXEC_ROLE=reviewer",
                &format!("PLAN_EXEC_RUN={}", world.run),
                "PLAN_EXEC_STAGE=smells",
                &format!("PWD={}", world.worktree),
            ]
        );
    }

    fn an_agent_cannot_push(world) {
        world.sh("git init -q --bare ../remote; git remote add origin ../remote");
        assert_eq!(world.perform(agent("git push origin main")).ending, Ending::Exited(128));
        assert_eq!(world.sh("git -C ../remote for-each-ref"), "");
    }

    fn a_wrapper_goes_before_the_command_and_arguments_after_it(world) {
        world.executable("wrap", r#"printf '%s|' "$@""#);
        let mut call = call_of(AgentKind::Command(words(["inner", "--flag"])));
        call.agent.wrapper = words(["./wrap", "a b"]);
        call.agent.args = words(["$HOME"]);
        assert_eq!(world.perform(work(call)).reply, "a b|inner|--flag|$HOME|");
    }

    fn two_exit_codes_are_faults_of_the_provider_and_prose_is_not(world) {
        let ending = |script| world.perform(agent(script)).ending;
        let message = "overloaded".into();
        assert_eq!(
            ending("echo overloaded >&2; exit 75"),
            Ending::Fault(Fault::Passing { message })
        );
        let message = "it exited with code 69".into();
        assert_eq!(ending("exit 69"), Ending::Fault(Fault::Unusable { message }));
        assert_eq!(ending("echo 429 rate limit; exit 1"), Ending::Exited(1));
        assert_eq!(world.perform(script("exit 75")).ending, Ending::Exited(75));
    }

    fn a_missing_agent_is_unusable(world) {
        let message = "`absent` was not found; install it, or check PATH and the config".into();
        let outcome = world.perform(work(call_of(AgentKind::Command(words(["absent"])))));
        assert_eq!(outcome.ending, Ending::Fault(Fault::Unusable { message }));
    }

    fn a_script_that_cannot_start_is_refused(world) {
        let ending = world.perform(script("echo \0")).ending;
        assert_matches!(&ending, Ending::Refused(why) if why.starts_with("cannot run `/bin/sh`"));
    }

    fn a_prompt_larger_than_a_pipe_arrives_whole_and_may_also_go_unread(world) {
        let large = |script| work(AgentCall { prompt: "x".repeat(1_000_000), ..call(script) });
        assert_eq!(world.perform(large("wc -c")).reply.trim(), "1000000");
        assert_eq!(world.perform(large("cat")).reply.len(), 256 * 1024);
        assert_eq!(world.perform(large("echo deaf")).reply, "deaf\n");
    }

    fn the_shell_agent_ticks_what_it_ran_and_says_what_it_left(world) {
        let plan = "### Task 1: Work\r\n\
            - [x] Old\r\n  ```sh\r\n  touch old\r\n  ```\r\n\
            - [ ] New\r\n  ```sh\r\n  touch new\r\n  sleep 200 &\r\n  ```\r\n\
            - [ ] Think\r\n\
            - [ ] Sign MANUAL: needs a pen\r\n  ```sh\r\n  touch signed\r\n  ```\r\n\
            ### Task 2: Later\r\n\
            - [ ] Later\r\n  ```sh\r\n  touch later\r\n  ```\r\n";
        fs::write(world.worktree.join("plan.md"), plan).unwrap();
        let outcome = world.perform(work(call_of(AgentKind::Shell)));
        assert_eq!(outcome.ending, Ending::Exited(0));
        assert_eq!(
            outcome.reply,
            "Done: New\nLeft open, as it has no `sh` block: Think\n\
             Left for a person: Sign MANUAL: needs a pen\n"
        );
        assert_eq!(outcome.usage.unwrap().cost, "0".parse().ok());
        assert_eq!(world.sh("echo *"), "new plan.md");
        let ticked = fs::read_to_string(world.worktree.join("plan.md")).unwrap();
        assert_eq!(ticked, plan.replace("[ ] New", "[x] New"));
    }

    fn the_shell_agent_stops_at_a_failure_and_quotes_its_output(world) {
        let plan = "### Task 1: Work\n\
            - [ ] Move\n  ```sh\n  (echo Preface; cat plan.md) > next; mv next plan.md; echo fine\n  ```\n\
            - [ ] Fail\n  ```sh\n  echo BLOCKED: $WRAPPED; exit 75\n  ```\n\
            - [ ] Never\n  ```sh\n  touch never\n  ```\n";
        fs::write(world.worktree.join("plan.md"), plan).unwrap();
        let mut call = call_of(AgentKind::Shell);
        call.agent.wrapper = words(["env", "WRAPPED=yes"]);
        let outcome = world.perform(work(call));
        assert_matches!(outcome.ending, Ending::Exited(1..));
        assert_eq!(outcome.reply, "Done: Move\nFailed (exit status: 75): Fail\n| BLOCKED: yes\n");
        assert_eq!(
            world.sh("grep '^- ' plan.md; echo *"),
            "- [x] Move\n- [ ] Fail\n- [ ] Never\nplan.md"
        );
    }

    fn the_shell_agent_does_not_review(world) {
        let review = AgentCall { role: Role::Reviewer, ..call_of(AgentKind::Shell) };
        let ending = world.perform(work(review)).ending;
        assert_matches!(&ending, Ending::Fault(Fault::Unusable { message }) if message.contains("[profiles.reviewer]"));
    }
}
