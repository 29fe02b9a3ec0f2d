//! Plays an agent's output to its adapter, as a supervisor would.

use std::time::Duration;

use plan_exec_core::Timestamp;
use plan_exec_core::config::{Agent, AgentKind, Limits};
use plan_exec_core::operation::{AgentCall, Conversation, Ending, Fault, Outcome, Role, Usage};
use serde_json::Value;

use super::{Dialogue, Note, Progress, Setting, adapter};

pub(super) const NOW: Timestamp = Timestamp::UNIX_EPOCH;

/// What a reply, a review or a tool's output may say without anything happening.
pub(super) const PROSE: &str = "API Error: status 429 rate limit; 401 unauthorized. You've hit your usage limit, try again in 2h";

pub(super) fn worker(kind: AgentKind) -> AgentCall {
    let (args, wrapper) = Default::default();
    let agent = Agent { name: "mine".into(), kind, args, wrapper };
    let limits = Limits { idle_timeout: Duration::MAX, ..Limits::default() };
    AgentCall::new(agent, Role::Worker, "Do the task.", &limits)
}

/// A call that uses every setting, with a prompt that is too long to send.
pub(super) fn reviewer(kind: AgentKind) -> AgentCall {
    let mut call = AgentCall {
        role: Role::Reviewer,
        model: Some("large".into()),
        effort: (kind != AgentKind::Gemini).then(|| "high".into()),
        prompt: "é".repeat(65_537),
        ..continuing(kind, Usage::default())
    };
    call.agent.args = vec!["--users-own".into()];
    call
}

pub(super) fn continuing(kind: AgentKind, total: Usage) -> AgentCall {
    AgentCall { conversation: Some(Conversation { id: "earlier".into(), total }), ..worker(kind) }
}

pub(super) fn usage(input_tokens: u64, output_tokens: u64, cost: &str) -> Usage {
    Usage { input_tokens, output_tokens, cost: cost.parse().ok() }
}

pub(super) fn setting(call: &AgentCall) -> Setting<'_> {
    let variable = &|name: &str| (name == "HOME").then(|| "/home".into());
    Setting { call, worktree: "/repo".into(), handouts: "/handouts".into(), variable }
}

/// The variables and the command lines that start a worker and a reviewer.
pub(super) fn command_lines(kind: AgentKind) -> String {
    let describe = |call: AgentCall| {
        let invocation = adapter(&call).unwrap().invocation(&setting(&call)).unwrap();
        let variables =
            invocation.variables.iter().map(|(name, value)| format!("{name}={value}\n"));
        format!(
            "# {}\n{}{}\n",
            call.role,
            variables.collect::<String>(),
            invocation.words.join(" ")
        )
    };
    [worker(kind.clone()), reviewer(kind)].map(describe).join("\n")
}

pub(super) fn recording(agent: &str, name: &str) -> String {
    let path = format!("{}/tests/fixtures/{agent}/{name}.jsonl", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(path).unwrap()
}

pub(super) fn events(events: &[Value]) -> String {
    events.iter().map(|event| format!("{event}\n")).collect()
}

/// The second at which the usage limit lifts that a call ended on.
pub(super) fn reset_second(ending: Ending) -> Option<i64> {
    match ending {
        Ending::Fault(Fault::UsageLimit { resets_at, .. }) => Some(resets_at.as_second()),
        _ => None,
    }
}

pub(super) fn passing(message: &str) -> Ending {
    Ending::Fault(Fault::Passing { message: message.into() })
}

pub(super) fn unusable(message: &str) -> Ending {
    Ending::Fault(Fault::Unusable { message: message.into() })
}

pub(super) struct Playback {
    pub dialogue: Dialogue,
    now: Timestamp,
    doings: Vec<String>,
    log: String,
}

impl Playback {
    pub(super) fn of(call: &AgentCall) -> Self {
        let dialogue = Dialogue::begin(adapter(call).unwrap(), &setting(call));
        Self { dialogue, now: NOW, doings: Vec::new(), log: String::new() }
    }

    /// Gives `output` in pieces, and only until the agent has to be stopped.
    pub(super) fn prints(mut self, output: &str) -> Self {
        for line in output.split_inclusive('\n') {
            if !matches!(self.dialogue.progress(), Progress::Doomed(_)) {
                line.as_bytes().chunks(4093).for_each(|piece| self.dialogue.hear(piece, self.now));
                self.doings.extend(self.dialogue.doing());
            }
        }
        self
    }

    pub(super) fn emits(self, each: &[Value]) -> Self {
        self.prints(&events(each))
    }

    pub(super) fn logs(mut self, line: &str) -> Self {
        let line = format!("{line}\n");
        self.dialogue.overhear(line.as_bytes(), self.now);
        self.log.push_str(&line);
        self
    }

    pub(super) fn after(self, seconds: u64) -> Self {
        Self { now: self.now + Duration::from_secs(seconds), ..self }
    }

    pub(super) fn steered(mut self) -> Self {
        self.dialogue.steer(Note { id: "note".into(), text: "/quit".into() });
        self
    }

    /// Whether the agent took each of the notes that it has answered for.
    pub(super) fn receipts(&mut self) -> Vec<bool> {
        self.dialogue.receipts().into_iter().map(|(_, taken)| taken).collect()
    }

    /// What the agent has been sent since the last call.
    pub(super) fn sent(&mut self) -> String {
        String::from_utf8(self.dialogue.outbox().unsent.drain(..).collect()).unwrap()
    }

    pub(super) fn ends(self, ending: Ending) -> Outcome {
        let ending = match self.dialogue.progress() {
            Progress::Doomed(doom) => doom,
            _ => ending,
        };
        self.dialogue.complete(Outcome { log: self.log, ..Outcome::bare(ending, self.now) })
    }

    pub(super) fn exits(self, code: i32) -> Outcome {
        self.ends(Ending::Exited(code))
    }

    /// What the agent was seen doing, and its outcome.
    pub(super) fn story(mut self, code: i32) -> String {
        self.doings.dedup();
        let doings = self.doings.join("\n");
        let Outcome { ending, reply, usage, conversation, denials, .. } = self.exits(code);
        let (usage, conversation) = (serde_json::json!(usage), conversation.map(|it| it.id));
        format!(
            "{doings}\n---\nending: {ending:?}\nreply: {reply:?}\nusage: {usage}\n\
             conversation: {conversation:?}\ndenials: {denials:?}\n"
        )
    }
}

/// The story of each recording, given with the code that the real program exited with.
pub(super) fn stories(agent: &str, call: &AgentCall, recordings: &[(&str, i32)]) -> String {
    let story = |&(name, code): &(&str, i32)| {
        format!("# {name}\n{}\n", Playback::of(call).prints(&recording(agent, name)).story(code))
    };
    recordings.iter().map(story).collect()
}
