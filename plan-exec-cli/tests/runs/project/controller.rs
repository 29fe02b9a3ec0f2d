use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError};

use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use serde_json::Value;

use super::cues::{PATIENCE, read_lines};
use crate::support::Output;

/// A `plan-exec` that drives a run in the background, and prints its events as JSON.
pub(crate) struct Controller {
    child: Child,
    stdout: Receiver<String>,
    stderr: Receiver<String>,
    seen: String,
}

impl Controller {
    pub(super) fn spawn(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let stdout = read_lines(child.stdout.take().unwrap());
        let stderr = read_lines(child.stderr.take().unwrap());
        Self { child, stdout, stderr, seen: String::new() }
    }

    /// Waits for its next line, or for the end of its output.
    #[track_caller]
    pub(crate) fn next_line(&mut self) -> Option<String> {
        match self.stdout.recv_timeout(PATIENCE) {
            Ok(line) => {
                self.seen += &format!("{line}\n");
                Some(line)
            }
            Err(RecvTimeoutError::Disconnected) => None,
            Err(RecvTimeoutError::Timeout) => panic!("the controller hangs after\n{}", self.seen),
        }
    }

    /// Waits for the next event of this kind, or for the end of its output.
    #[track_caller]
    pub(crate) fn find(&mut self, kind: &str) -> Option<Value> {
        let lines = std::iter::from_fn(|| self.next_line());
        lines
            .map(|line| serde_json::from_str::<Value>(&line).unwrap())
            .find(|it| it["event"] == kind)
    }

    /// Waits for the next event of this kind.
    #[track_caller]
    pub(crate) fn expect(&mut self, kind: &str) -> Value {
        self.find(kind).unwrap_or_else(|| panic!("no event `{kind}`\n{}", self.finish()))
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Returns once it is stopped, as by Ctrl-Z.
    pub(crate) fn suspend(&self) {
        self.signal(Signal::STOP);
        waitpid(Some(Pid::from_child(&self.child)), WaitOptions::UNTRACED).unwrap();
    }

    /// `kill -9`.
    pub(crate) fn kill(self) -> Output {
        self.signal(Signal::KILL);
        self.wait()
    }

    #[track_caller]
    pub(crate) fn wait(mut self) -> Output {
        self.finish()
    }

    #[track_caller]
    fn finish(&mut self) -> Output {
        while self.next_line().is_some() {}
        let code = self.child.wait().unwrap().code();
        let stderr = self.stderr.iter().map(|line| line + "\n").collect();
        Output { code, stdout: self.seen.clone(), stderr }
    }
}

impl Drop for Controller {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
