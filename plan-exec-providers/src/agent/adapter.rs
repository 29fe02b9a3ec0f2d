//! What is particular to one kind of agent, and what it is told about a call.

use std::borrow::Cow;

use camino::{Utf8Path, Utf8PathBuf};
use plan_exec_core::config::AgentKind;
use plan_exec_core::operation::{Access, AgentCall, Outcome};
use serde::Deserialize;

use super::{Invocation, Note, Transcript};

/// A longer prompt is handed to an agent CLI as a file.
const MAX_PROMPT_CHARS: usize = 65_536;

/// A command line and a decoder. It does no IO.
pub(super) trait Adapter {
    /// The program and its arguments, with the user's own among them, or why it cannot take the call.
    fn invocation(&self, setting: &Setting<'_>) -> Result<Invocation, String>;

    /// Gives the agent its prompt. One that speaks a protocol keeps its input open, and goes on
    /// writing to it from [`Adapter::decode`].
    fn begin(&mut self, setting: &Setting<'_>, transcript: &mut Transcript) {
        transcript.input.send(setting.opening().as_bytes());
        transcript.input.close();
    }

    /// Whether the output is one event a line. If not, all of it is the reply.
    fn prints_events(&self) -> bool {
        false
    }

    /// Takes in one event. A line that it does not understand is no error.
    fn decode(&mut self, _line: &str, _transcript: &mut Transcript) {}

    /// Takes in one line of the error stream, where some agents alone say that they are retrying.
    fn decode_log(&mut self, _line: &str, _transcript: &mut Transcript) {}

    /// Passes a note on, and leaves a receipt as soon as it is clear whether the agent will act on it.
    fn steer(&mut self, note: Note, transcript: &mut Transcript) {
        transcript.receipts.push((note.id, false));
    }

    /// Has the last word, once the agent is gone and the transcript is in the outcome.
    fn finish(&self, _outcome: &mut Outcome) {}
}

/// One call, and its place on this machine.
pub(super) struct Setting<'a> {
    pub call: &'a AgentCall,
    pub worktree: &'a Utf8Path,
    /// A directory for files that the agent is to read, with nothing else in it.
    pub handouts: &'a Utf8Path,
    /// Looks up a variable of the environment that the agent inherits. An empty one is unset.
    pub variable: &'a dyn Fn(&str) -> Option<String>,
}

impl Setting<'_> {
    pub(super) fn writes(&self) -> bool {
        self.call.role.access() == Access::Write
    }

    /// The id of the conversation to continue.
    pub(super) fn conversation(&self) -> Option<&str> {
        self.call.conversation.as_ref().map(|conversation| &*conversation.id)
    }

    /// The directory in `variable`, or else `default` under the user's home.
    pub(super) fn directory(&self, variable: &str, default: &str) -> Option<Utf8PathBuf> {
        let path = |name| (self.variable)(name).map(Utf8PathBuf::from);
        path(variable).or_else(|| Some(path("HOME")?.join(default)))
    }

    /// Where the prompt is, if it is too long to send. The agent's mode must let it read there.
    ///
    /// A program of the user's own always gets its prompt whole, since nothing says what it can read.
    pub(super) fn prompt_file(&self) -> Option<Utf8PathBuf> {
        let is_cli = AgentKind::CLIS.iter().any(|(_, kind)| *kind == self.call.agent.kind);
        let is_long = self.call.prompt.chars().nth(MAX_PROMPT_CHARS).is_some();
        (is_cli && is_long).then(|| self.handouts.join("prompt.md"))
    }

    /// The first message: the prompt, or the way to it.
    pub(super) fn opening(&self) -> Cow<'_, str> {
        let Some(file) = self.prompt_file() else { return Cow::from(&self.call.prompt) };
        let lines = self.call.prompt.lines().count();
        Cow::from(format!(
            "Your instructions are in the file `{file}`. Read all {lines} lines of it first, in \
             parts if your tool cuts it short, since the last lines matter most. Then follow them."
        ))
    }
}

pub(super) fn parse<'a, Event: Deserialize<'a>>(line: &'a str) -> Option<Event> {
    serde_json::from_str(line).ok()
}

pub(super) fn on<'a, Event: Deserialize<'a>>(line: &'a str, handle: impl FnOnce(Event)) {
    if let Some(event) = parse(line) {
        handle(event);
    }
}
