use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use camino::Utf8PathBuf;
use futures::executor::block_on;
use plan_exec_core::ports::{Repository, Writer};
use plan_exec_providers::git::Patience;
use rustix::process::{Pid, Signal, kill_process_group};

use crate::sandbox::{Sandbox, assert_refused, git_in, paths, writer_in};

#[test]
fn an_earlier_epoch_is_fenced_out_even_before_the_worktree_exists() {
    let sandbox = Sandbox::new();
    let successor = Writer { epoch: 2, ..sandbox.writer.clone() };
    block_on(sandbox.git.fence(&successor)).unwrap();
    assert_refused(sandbox.build(), "has taken over run");
    assert!(!sandbox.worktree.exists());
    block_on(sandbox.git.build(&successor, &sandbox.tip(), &[])).unwrap();

    let stranger = Writer { run: "other".parse().unwrap(), epoch: 0, ..successor };
    block_on(sandbox.git.stage(&stranger, &[], &[])).unwrap();
    assert_refused(sandbox.stage(&[], &[]), "has taken over run");
}

#[test]
fn a_fence_needs_no_repository_and_makes_none() {
    let sandbox = Sandbox::new();
    fs::remove_dir_all(&sandbox.source).unwrap();
    block_on(sandbox.git.fence(&sandbox.writer)).unwrap();
    assert!(!sandbox.source.exists());
}

#[test]
fn stale_locks_are_cleared_by_a_write_but_not_by_a_fence() {
    let sandbox = Sandbox::built();
    let locks =
        "worktrees/run/index.lock worktrees/run/HEAD.lock refs/heads/work.lock packed-refs.lock";
    sandbox.in_source(&format!("cd .git; touch index.lock {locks}"));
    block_on(sandbox.git.fence(&sandbox.writer)).unwrap();
    sandbox.in_source(&format!("cd .git; ls {locks}"));
    sandbox.stage(&[], &[]).unwrap();
    assert_eq!(sandbox.in_source("find .git -name '*.lock'"), ".git/index.lock");
}

const ROOT: &str = "PLAN_EXEC_TEST_SANDBOX";

#[test]
#[ignore = "the controller that other tests start and signal"]
fn controller() {
    let Ok(root) = env::var(ROOT).map(Utf8PathBuf::from) else { return };
    block_on(git_in(&root).stage(&writer_in(&root), &paths(&["slow"]), &[])).unwrap();
}

/// Ends a controller's process group while its git is in a filter, which waits for the FIFO `go`.
fn interrupt_a_write(signal: Signal) -> Sandbox {
    let sandbox = Sandbox::built();
    let filter =
        sandbox.script("filter", "if mkdir ~/once; then : >~/began; cat ~/go; fi 2>&-; cat");
    sandbox.in_source(&format!(
        "mkfifo ~/began ~/go
         echo 'slow filter=slow' >.git/info/attributes; git config filter.slow.clean {filter}"
    ));
    sandbox.in_worktree("echo x >slow");
    let mut controller = Command::new(env::current_exe().unwrap())
        .args(["--ignored", "--exact", "fencing::controller"])
        .env(ROOT, &sandbox.root)
        .process_group(0)
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    fs::read(sandbox.root.join("began")).unwrap();
    kill_process_group(Pid::from_child(&controller), signal).unwrap();
    assert!(!controller.wait().unwrap().success());
    sandbox
}

#[test]
fn a_git_that_outlives_its_controller_finishes_and_is_waited_for() {
    for signal in [Signal::KILL, Signal::TERM] {
        let sandbox = interrupt_a_write(signal);
        let successor = Writer { epoch: 2, ..sandbox.writer.clone() };
        let no_wait = Patience { earlier_write: Duration::ZERO, ..Patience::default() };
        let early = block_on(sandbox.git.clone().with_patience(no_wait).fence(&successor));
        fs::write(sandbox.root.join("go"), "").unwrap();
        assert_refused(early, "is still changing");

        block_on(sandbox.git.fence(&successor)).unwrap();
        assert_eq!(sandbox.changes(), ["slow new staged"]);
    }
}
