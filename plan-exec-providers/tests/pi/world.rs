//! A scratch repository and home, the stand-in for Pi, and the steps that the stories share.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use futures::executor::block_on;
use plan_exec_core::Engine;
use plan_exec_core::config::{Agent, AgentConfig, AgentKind, Config, Limits};
use plan_exec_core::engine::Start;
use plan_exec_core::id::{OperationId, RunId};
use plan_exec_core::operation::{AgentCall, Outcome, Request, Role, Work};
use plan_exec_core::ports::{Bridge, Host, Observation, Tracked};
use plan_exec_core::run::Run;
use plan_exec_providers::bridge::LocalBridge;
use plan_exec_providers::disk::{Flush, write_atomic};
use plan_exec_providers::host::LocalHost;
use plan_exec_providers::pi::{Patience, Relay, SubagentsBridge};
use serde_json::Value;

const CRATE: &str = env!("CARGO_MANIFEST_DIR");

/// Longer than any answer takes on a busy machine.
const AMPLE: Duration = Duration::from_mins(1);

/// How long a story waits for an answer that it has arranged not to come.
const BRIEF: Duration = Duration::from_secs(2);

/// A script that says it has begun, and then waits for [`World::let_go`].
pub(crate) const HELD: &str = "echo > ../said; cat ../go";

/// A worker's script, which does the first open item of [`World::run`]'s plan.
pub(crate) const TICK: &str =
    r"sed '1,/\[ \]/s/\[ \]/[x]/' plan.md > ticked; mv ticked plan.md; echo work >> work.txt";

pub(crate) struct World {
    /// Holds the worktree, so scripts reach it as `..`.
    pub root: Utf8PathBuf,
    pub home: Utf8PathBuf,
    pub worktree: Utf8PathBuf,
    pub run: RunId,
    patience: Patience,
    packages: Vec<String>,
    pi: Mutex<Option<Child>>,
    launches: AtomicU64,
    _scratch: tempfile::TempDir,
}

impl World {
    pub(crate) fn without_pi() -> Self {
        let scratch = tempfile::tempdir_in("/tmp").unwrap();
        let root = Utf8PathBuf::try_from(scratch.path().canonicalize().unwrap()).unwrap();
        let poll = Duration::from_millis(10);
        let world = Self {
            home: root.join("home"),
            worktree: root.join("work tree"),
            run: RunId::from_entropy(LocalHost.entropy()),
            patience: Patience { probe: AMPLE, reply: AMPLE, poll, doubt: Duration::ZERO },
            packages: Vec::new(),
            pi: Mutex::default(),
            launches: AtomicU64::new(1),
            _scratch: scratch,
            root,
        };
        fs::create_dir(&world.worktree).unwrap();
        world.sh("mkfifo ../said ../go
             git init -q -b main
             git config user.name Test
             git config user.email test@example.invalid
             git commit -q --allow-empty -m Start");
        world
    }

    /// A world whose Pi has these of `v1`, `v2` and `fusion` installed.
    pub(crate) fn with(packages: &str) -> Self {
        let mut world = Self::without_pi();
        world.packages = packages.split_whitespace().map(Into::into).collect();
        match packages {
            "" | "v1 alone" => world.patience.probe = Duration::from_millis(1),
            "v1" => world.packages.push("unfit-v2".into()),
            _ => {}
        }
        world.restart_pi();
        world
    }

    /// For a story in which an answer is lost.
    pub(crate) fn impatient(mut self) -> Self {
        self.patience.reply = BRIEF;
        self
    }

    /// For a story in which a doubt clears.
    pub(crate) fn trusting(mut self) -> Self {
        self.patience.doubt = AMPLE;
        self
    }

    pub(crate) fn restart_pi(&self) {
        self.quit_pi();
        let mut node = Command::new("node");
        node.arg(format!("{CRATE}/tests/pi/stand-in.mjs"));
        node.arg(format!("{CRATE}/../plan-exec-cli/pi/relay.js")).arg(&self.root);
        node.args(&self.packages).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut pi = node.spawn().unwrap();
        let first_words = BufReader::new(pi.stdout.take().unwrap()).lines().next();
        *self.pi.lock().unwrap() = Some(pi);
        assert_eq!(first_words.unwrap().unwrap(), "ready");
    }

    pub(crate) fn quit_pi(&self) {
        // Waiting closes its input first.
        self.pi.lock().unwrap().take().map(|mut pi| pi.wait().unwrap());
    }

    pub(crate) fn socket(&self) -> Utf8PathBuf {
        self.root.join("relay/socket")
    }

    pub(crate) fn relay(&self) -> Relay {
        Relay::new(self.socket()).with_patience(self.patience)
    }

    pub(crate) fn local(&self) -> Arc<LocalBridge> {
        Arc::new(LocalBridge::new(&self.home))
    }

    pub(crate) fn bridge(&self) -> SubagentsBridge {
        SubagentsBridge::new(self.local(), Some(self.relay())).carrying("pi")
    }

    /// Replaces the ways in which the stand-in misbehaves.
    pub(crate) fn quirks(&self, quirks: Value) {
        self.replace("quirks.json", &quirks.to_string());
    }

    /// Writes a file that the stand-in may be reading.
    pub(crate) fn replace(&self, name: &str, content: &str) {
        write_atomic(self.root.join(name), content, Flush::No).unwrap();
    }

    /// The requests of this method that have reached the bus.
    pub(crate) fn heard(&self, method: &str) -> Vec<Value> {
        let log = fs::read_to_string(self.root.join("requests")).unwrap_or_default();
        let requests = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        requests.filter(|request| request["method"] == method).collect()
    }

    pub(crate) fn sh(&self, script: &str) -> String {
        let mut sh = Command::new("sh");
        let output = sh.args(["-ec", script]).current_dir(&self.worktree).output().unwrap();
        assert!(output.status.success(), "{script}: {output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// Returns once a script that is [`HELD`] has begun.
    pub(crate) fn until_held(&self) {
        fs::read(self.root.join("said")).unwrap();
    }

    pub(crate) fn let_go(&self) {
        fs::write(self.root.join("go"), "").unwrap();
    }

    pub(crate) fn request(&self, work: Work) -> Request {
        Request {
            run: self.run.clone(),
            operation: OperationId::new(&self.run, self.launches.fetch_add(1, Ordering::Relaxed)),
            directory: self.worktree.clone(),
            start: plan_exec_providers::git::head(&self.worktree).unwrap(),
            plan: None,
            work,
        }
    }

    /// Runs a plan of two tasks to its rest. Locally, the agent `pi` is `script`.
    pub(crate) fn run(&self, engine: &Engine, script: &str, reviews: &[&str]) -> Run {
        let plan = self.worktree.join("plan.md");
        let text = "# Two\n\n### Task 1: First\n\n- [ ] One\n\n### Task 2: Second\n\n- [ ] Two\n";
        fs::write(&plan, text).unwrap();
        let command = Some(["sh", "-c", script].map(Into::into).into());
        let config = Config {
            agent: Some("pi".into()),
            agents: [("pi".into(), AgentConfig { command, ..AgentConfig::default() })].into(),
            reviews: reviews.iter().map(|stage| vec![stage.to_string()]).collect(),
            ..Config::default()
        };
        block_on(async { engine.start(Start::new(plan, config)).await?.drive().await }).unwrap()
    }
}

impl Drop for World {
    fn drop(&mut self) {
        self.quit_pi();
        // A story that ends with no proof leaves its placeholder running.
        let local = self.local();
        for claim in block_on(local.claims(&self.worktree)).unwrap_or_default() {
            let _ = block_on(async {
                local.stop(&claim.operation).await.and(local.wait(&claim.operation).await)
            });
        }
    }
}

/// A turn of the agent `pi`, whose prompt is a script both for the stand-in and locally.
pub(crate) fn turn(role: Role, script: &str) -> Work {
    let kind = AgentKind::Command(vec!["sh".into()]);
    let agent = Agent { name: "pi".into(), kind, args: Vec::new(), wrapper: Vec::new() };
    let call = AgentCall::new(agent, role, script, &Limits::default());
    Work::Agent(Box::new(AgentCall {
        stage: "fusion".into(),
        idle_timeout: AMPLE,
        max_turns: 75,
        ..call
    }))
}

pub(crate) fn check(script: &str) -> Work {
    Work::Script { script: script.into(), timeout: AMPLE }
}

pub(crate) fn json_at(path: &Utf8Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// The calls of a bridge, as steps that are expected to work.
pub(crate) trait Steps: Bridge {
    fn start(&self, request: &Request) -> Tracked {
        Tracked { handle: Some(block_on(self.launch(request)).unwrap()), ..Tracked::from(request) }
    }

    #[track_caller]
    fn outcome(&self, operation: &Tracked) -> Outcome {
        match block_on(self.wait(operation)).unwrap() {
            Observation::Ended(outcome) => *outcome,
            other => panic!("{other:?}"),
        }
    }

    #[track_caller]
    fn doubt(&self, operation: &Tracked) -> String {
        match block_on(self.wait(operation)).unwrap() {
            Observation::Unprovable(reason) => reason,
            other => panic!("{other:?}"),
        }
    }

    #[track_caller]
    fn perform(&self, request: &Request) -> Outcome {
        self.outcome(&self.start(request))
    }
}

impl<B: Bridge> Steps for B {}
