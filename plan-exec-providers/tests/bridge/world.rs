//! A scratch repository and home, and the steps that the stories share.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use futures::executor::block_on;
use plan_exec_core::config::{Agent, AgentKind, Limits};
use plan_exec_core::id::{CommitId, OperationId, RunId};
use plan_exec_core::operation::{AgentCall, Ending, Outcome, Request, Role, Work};
use plan_exec_core::ports::{Bridge, Claim, Host, Observation, Tracked};
use plan_exec_providers::bridge::LocalBridge;
use plan_exec_providers::host::LocalHost;
use rustix::process::{Pid, Signal, kill_process, test_kill_process};

pub(crate) const LONG: Duration = Duration::from_mins(4);

pub(crate) struct World {
    pub bridge: LocalBridge,
    pub run: RunId,
    /// Holds the worktree, so scripts reach it as `..`.
    pub root: Utf8PathBuf,
    pub home: Utf8PathBuf,
    pub worktree: Utf8PathBuf,
    pub start: CommitId,
    launches: AtomicU64,
    _scratch: tempfile::TempDir,
}

impl World {
    pub(crate) fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = Utf8PathBuf::try_from(scratch.path().canonicalize().unwrap()).unwrap();
        let (home, worktree) = (root.join("home"), root.join("work tree"));
        fs::create_dir(&worktree).unwrap();
        let start = shell(
            &worktree,
            "mkfifo ../said ../go
             git init -q -b main
             git config user.name Test
             git config user.email test@example.invalid
             git commit -q --allow-empty -m Start
             git rev-parse HEAD",
        );
        Self {
            bridge: LocalBridge::new(&home),
            run: new_run(),
            start: start.parse().unwrap(),
            launches: AtomicU64::new(1),
            _scratch: scratch,
            root,
            home,
            worktree,
        }
    }

    pub(crate) fn sh(&self, script: &str) -> String {
        shell(&self.worktree, script)
    }

    pub(crate) fn executable(&self, path: &str, script: &str) {
        let path = self.worktree.join(path);
        // A file that this process had open for writing might be busy in another story's fork.
        self.sh(&format!("cat > '{path}' <<'END'\n#!/bin/sh\n{script}\nEND"));
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub(crate) fn request(&self, work: Work) -> Request {
        Request {
            run: self.run.clone(),
            operation: OperationId::new(&self.run, self.launches.fetch_add(1, Ordering::Relaxed)),
            directory: self.worktree.clone(),
            start: self.start.clone(),
            plan: Some(self.worktree.join("plan.md")),
            work,
        }
    }

    pub(crate) fn launch(&self, work: Work) -> Tracked {
        self.launch_request(&self.request(work))
    }

    pub(crate) fn launch_request(&self, request: &Request) -> Tracked {
        let handle = block_on(self.bridge.launch(request)).unwrap();
        Tracked { handle: Some(handle), ..Tracked::from(request) }
    }

    pub(crate) fn wait(&self, operation: &Tracked) -> Outcome {
        match block_on(self.bridge.wait(operation)).unwrap() {
            Observation::Ended(outcome) => *outcome,
            other => panic!("{other:?}"),
        }
    }

    pub(crate) fn perform(&self, work: Work) -> Outcome {
        self.wait(&self.launch(work))
    }

    pub(crate) fn observe(&self, operation: &Tracked) -> Observation {
        block_on(self.bridge.observe(operation)).unwrap()
    }

    pub(crate) fn stop(&self, operation: &Tracked) {
        block_on(self.bridge.stop(operation)).unwrap();
    }

    pub(crate) fn claims(&self) -> Vec<Claim> {
        block_on(self.bridge.claims(&self.worktree)).unwrap()
    }

    /// Starts a controller in a process of its own, from a shell that first runs `prelude`.
    pub(crate) fn controller(&self, prelude: &str, request: &Request) -> Child {
        let script = format!("{prelude}\nexec {}", self.launch_command(request));
        let mut command = Command::new("sh");
        command.args(["-ec", &script]).current_dir(&self.root).process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
    }

    /// The shell command that makes `$STORYTELLER` launch `request`.
    pub(crate) fn launch_command(&self, request: &Request) -> String {
        let file = self.root.join(request.operation.as_str());
        fs::write(&file, serde_json::to_vec(request).unwrap()).unwrap();
        format!(r#""$STORYTELLER" --launch '{}' '{file}'"#, self.home)
    }

    /// Launches work, and returns once it is [held](HOLD).
    pub(crate) fn start(&self, work: Work) -> Started {
        self.started(self.launch(work))
    }

    /// Waits for an operation to run [`HOLD`], or to report in the same way.
    pub(crate) fn started(&self, operation: Tracked) -> Started {
        let mut pids = pids(&fs::read_to_string(self.root.join("said")).unwrap());
        let lock = fs::File::open(self.directory(&operation).join("supervisor.log")).unwrap();
        Started { operation, supervisor: pids.remove(0), pids, lock }
    }

    pub(crate) fn release(&self) {
        fs::write(self.root.join("go"), "\n").unwrap();
    }

    pub(crate) fn directory(&self, operation: &Tracked) -> Utf8PathBuf {
        self.home.join(format!("runs/{}/operations/{}", operation.run, operation.id))
    }
}

/// Reports the supervisor, the shell and its last background job, and waits to be released.
pub(crate) const HOLD: &str = "echo $PPID $$ $! > ../said; read word < ../go";

/// An operation in the middle of its work.
pub(crate) struct Started {
    pub operation: Tracked,
    pub supervisor: Pid,
    pub pids: Vec<Pid>,
    lock: fs::File,
}

impl Started {
    pub(crate) fn kill_supervisor(&self) {
        kill_process(self.supervisor, Signal::KILL).unwrap();
        self.lock.lock_shared().unwrap();
    }

    pub(crate) fn survivors(&self) -> usize {
        self.pids.iter().filter(|&&pid| runs(pid)).count()
    }
}

pub(crate) fn pids(text: &str) -> Vec<Pid> {
    text.split_whitespace().map(|pid| Pid::from_raw(pid.parse().unwrap()).unwrap()).collect()
}

/// A container's first process may leave orphans unreaped, so a zombie does not count.
pub(crate) fn runs(pid: Pid) -> bool {
    let stat = fs::read_to_string(format!("/proc/{}/stat", pid.as_raw_pid())).unwrap_or_default();
    !stat.contains(") Z ") && test_kill_process(pid).is_ok()
}

#[track_caller]
pub(crate) fn refusal(outcome: Outcome) -> String {
    match outcome.ending {
        Ending::Refused(reason) => reason,
        other => panic!("{other:?}"),
    }
}

pub(crate) fn new_run() -> RunId {
    RunId::from_entropy(LocalHost.entropy())
}

pub(crate) fn script(script: &str) -> Work {
    Work::Script { script: script.into(), timeout: LONG }
}

pub(crate) fn agent(script: &str) -> Work {
    work(call(script))
}

pub(crate) fn work(call: AgentCall) -> Work {
    Work::Agent(Box::new(call))
}

/// A call of a worker that is a shell script.
pub(crate) fn call(script: &str) -> AgentCall {
    call_of(AgentKind::Command(words(["sh", "-c", script])))
}

pub(crate) fn call_of(kind: AgentKind) -> AgentCall {
    let agent = Agent { name: "mine".into(), kind, args: Vec::new(), wrapper: Vec::new() };
    let call = AgentCall::new(agent, Role::Worker, "Do the task.", &Limits::default());
    AgentCall { stage: "implementation".into(), task: Some(1), idle_timeout: LONG, ..call }
}

pub(crate) fn words<const N: usize>(words: [&str; N]) -> Vec<String> {
    words.map(String::from).into()
}

fn shell(directory: &Utf8Path, script: &str) -> String {
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(directory).env_remove("GIT_DIR");
    let output = command.output().unwrap();
    assert!(output.status.success(), "{script}: {output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}
