use std::io::{BufRead, BufReader, Lines};
use std::ops::Deref;
use std::process::{Child, ChildStdout, Stdio};

use serde_json::Value;

use crate::support::{Output, Sandbox};

/// In an agent's script: lets [`World::meet`] return, and goes on after [`World::release`].
pub(crate) const HOLD: &str = r#"echo $PPID > "$SANDBOX/arrived"; cat "$SANDBOX/released""#;

pub(crate) const AGENT: &str = "agent = \"mine\"\n[agents.mine]\ncommand = [\"mine\"]\n";

/// A sandbox whose agent is a script.
pub(crate) struct World(Sandbox);

impl World {
    /// The script finds its prompt in `$prompt`, and in a file that is named after its operation.
    pub(crate) fn with_agent(script: &str) -> Self {
        let sandbox = Sandbox::new();
        let keep_prompt = r#"prompt=$(cat); echo "$prompt" > "$SANDBOX/$PLAN_EXEC_OPERATION""#;
        sandbox.install("mine", &format!("{keep_prompt}\n{script}"));
        sandbox.configure(AGENT);
        sandbox.sh(r#"mkfifo "$SANDBOX/arrived" "$SANDBOX/released""#);
        Self(sandbox)
    }

    pub(crate) fn fork(&self, arguments: &[&str]) -> Output {
        self.plan_exec(&[&["--json", "fork"], arguments].concat())
    }

    pub(crate) fn try_create(&self, flags: &[&str]) -> Output {
        let words = ["create", "look", "Find the entry point.", "--description", "Find the start"];
        self.fork(&[&words, flags].concat())
    }

    #[track_caller]
    pub(crate) fn create(&self, flags: &[&str]) -> String {
        self.try_create(flags).exits(0).json()["id"].as_str().unwrap().to_owned()
    }

    /// The final report.
    #[track_caller]
    pub(crate) fn report(&self, id: &str) -> String {
        self.fork(&["wait", id]).exits(0).json()["report"].as_str().unwrap().to_owned()
    }

    pub(crate) fn prompt(&self, id: &str, turn: u32) -> String {
        self.read(self.root.join(format!("{id}-{turn}")))
    }

    #[track_caller]
    pub(crate) fn inbox(&self, flags: &[&str]) -> Vec<Value> {
        let inbox = self.fork(&[&["inbox"], flags].concat()).exits(0).json();
        inbox["messages"].as_array().unwrap().clone()
    }

    /// Waits for an agent to reach [`HOLD`], and returns the pid of its supervisor.
    pub(crate) fn meet(&self) -> String {
        self.read(self.root.join("arrived")).trim().to_owned()
    }

    pub(crate) fn release(&self) {
        self.write(self.root.join("released"), "");
    }

    pub(crate) fn follow(&self) -> Follower {
        let mut command = self.command(&["fork", "inbox", "--follow", "--json"]);
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let lines = Some(BufReader::new(process.stdout.take().unwrap()).lines());
        Follower { process, lines }
    }
}

impl Deref for World {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

/// A host that follows its inbox.
pub(crate) struct Follower {
    process: Child,
    lines: Option<Lines<BufReader<ChildStdout>>>,
}

impl Follower {
    pub(crate) fn next(&mut self) -> Value {
        serde_json::from_str(&self.lines.as_mut().unwrap().next().unwrap().unwrap()).unwrap()
    }

    /// Closes the pipe, as a host that dies does, and says whether the command then ended well.
    pub(crate) fn hang_up(&mut self) -> bool {
        self.lines = None;
        self.process.wait().unwrap().success()
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
