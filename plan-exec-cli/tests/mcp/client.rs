//! A client that speaks JSON-RPC by hand, and fails on any line that is not the protocol's.

use std::io::{BufRead, BufReader, Lines, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdout, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};

use crate::support::Sandbox;

pub(crate) struct Client {
    server: Child,
    lines: Lines<BufReader<ChildStdout>>,
    sent: u64,
}

impl Client {
    pub(crate) fn connect(sandbox: &Sandbox, flags: &[&str]) -> Self {
        let mut command = sandbox.command(&[&["mcp"], flags].concat());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0);
        let mut server = command.spawn().unwrap();
        let lines = BufReader::new(server.stdout.take().unwrap()).lines();
        let mut client = Self { server, lines, sent: 0 };
        let hello = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": { "name": "test", "version": "1" },
        });
        assert_eq!(
            client.request("initialize", hello)["result"]["serverInfo"]["name"],
            "plan-exec"
        );
        client.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        client
    }

    pub(crate) fn request(&mut self, method: &str, params: Value) -> Value {
        self.sent += 1;
        self.send(json!({ "jsonrpc": "2.0", "id": self.sent, "method": method, "params": params }));
        let reply: Value = serde_json::from_str(&self.lines.next().unwrap().unwrap()).unwrap();
        assert!(reply["jsonrpc"] == "2.0" && reply["id"] == self.sent, "{reply}");
        reply
    }

    /// What a tool answers. It must succeed.
    #[track_caller]
    pub(crate) fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let reply = self.request("tools/call", json!({ "name": tool, "arguments": arguments }));
        assert_eq!(reply["result"]["isError"], false, "{reply}");
        reply["result"]["structuredContent"].clone()
    }

    /// What a model reads of a call that fails.
    #[track_caller]
    pub(crate) fn refusal(&mut self, tool: &str, arguments: Value) -> String {
        let reply = self.request("tools/call", json!({ "name": tool, "arguments": arguments }));
        assert_eq!(reply["result"]["isError"], true, "{reply}");
        reply["result"]["content"][0]["text"].as_str().unwrap().to_owned()
    }

    /// Kills the server with its whole process group, as some clients do.
    pub(crate) fn kill(mut self) {
        kill_process_group(Pid::from_child(&self.server), Signal::KILL).unwrap();
        self.server.wait().unwrap();
    }

    /// Closes the server's input, which must end it well and without another word.
    pub(crate) fn close(mut self) {
        assert!(self.server.wait().unwrap().success());
        assert!(self.lines.next().is_none());
    }

    fn send(&mut self, message: Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }
}
