//! Any agent that speaks version 1 of the Agent Client Protocol on its standard streams.
//!
//! This is the client's side as a state machine, with one request in flight at a time. It offers the
//! agent neither files nor a terminal, so the agent uses its own.

#[cfg(test)]
mod tests;
mod turn;

use std::collections::VecDeque;
use std::path::PathBuf;

use agent_client_protocol_schema::ProtocolVersion;
use agent_client_protocol_schema::rpc::{JsonRpcMessage, Request, RequestId, Response};
use agent_client_protocol_schema::v1::{
    AGENT_METHOD_NAMES as AGENT, CLIENT_METHOD_NAMES as CLIENT, ClientCapabilities,
    ClientSessionCapabilities, Error, ErrorCode, InitializeRequest, InitializeResponse,
    LoadSessionRequest, NewSessionRequest, PromptRequest, ResumeSessionRequest,
    SessionConfigOption, SessionConfigOptionCategory as Category, SessionId,
    SetSessionConfigOptionRequest, TokenUsageCapabilities,
};
use plan_exec_core::operation::{Ending, Fault};
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

use self::turn::Turn;
use super::faults::{self, fault_message};
use super::{Adapter, Invocation, Setting, Transcript, on, parse};

/// How agents that offer no option for the model are given one.
const SET_MODEL: &str = "session/set_model";

#[derive(Default)]
pub(super) struct Acp {
    command: Vec<String>,
    worktree: PathBuf,
    prompt: String,
    session: Option<SessionId>,
    /// Whether a later call could continue the session.
    keeps_sessions: bool,
    /// What the agent lets a client choose in this session.
    options: Vec<SessionConfigOption>,
    /// The model and the effort, until each has been set.
    choices: VecDeque<(Category, String)>,
    /// The method and id of the request in flight.
    awaited: (&'static str, i64),
    turn: Turn,
}

/// A request, a notification or a response, with its body left for whoever knows its type.
#[derive(Deserialize)]
struct Message<'a> {
    id: Option<RequestId>,
    method: Option<String>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    error: Option<Error>,
}

/// What the responses that open or change a session have in common.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct SessionState {
    session_id: Option<SessionId>,
    config_options: Option<Vec<serde_json::Value>>,
}

impl Adapter for Acp {
    fn invocation(&self, setting: &Setting<'_>) -> Result<Invocation, String> {
        Ok(Invocation::of(&self.command).args(&setting.call.agent.args))
    }

    fn begin(&mut self, setting: &Setting<'_>, transcript: &mut Transcript) {
        let call = setting.call;
        self.worktree = setting.worktree.into();
        self.prompt = setting.opening().into_owned();
        self.session = setting.conversation().map(SessionId::new);
        self.choices.extend(call.model.clone().map(|model| (Category::Model, model)));
        self.choices.extend(call.effort.clone().map(|effort| (Category::ThoughtLevel, effort)));
        self.turn = Turn::new(setting.writes());
        let session = ClientSessionCapabilities::new().token_usage(TokenUsageCapabilities::new());
        let greeting = InitializeRequest::new(ProtocolVersion::V1)
            .client_capabilities(ClientCapabilities::new().session(session));
        self.ask(AGENT.initialize, greeting, transcript);
    }

    fn prints_events(&self) -> bool {
        true
    }

    fn decode(&mut self, line: &str, transcript: &mut Transcript) {
        let Some(Message { id, method, params, result, error }) = parse(line) else { return };
        let body = params.or(result).map_or("{}", RawValue::get);
        match (method.as_deref(), id, error) {
            (Some(method), Some(id), _) => {
                let request = parse(body).filter(|_| method == CLIENT.session_request_permission);
                let answer = request.map(|request| self.turn.decide(request, transcript));
                let response = Response::new(id, answer.ok_or_else(Error::method_not_found));
                transcript.input.send_event(&JsonRpcMessage::wrap(response));
            }
            // Updates before the prompt replay the history of a session that is being loaded.
            (Some(method), None, _) => {
                if method == CLIENT.session_update && self.awaited.0 == AGENT.session_prompt {
                    on(body, |update| self.turn.update(update, transcript));
                }
            }
            (None, id, _) if id != Some(RequestId::Number(self.awaited.1)) => {}
            (None, _, Some(error)) => self.failed(&error, transcript),
            (None, _, None) => self.answered(body, transcript),
        }
    }
}

impl Acp {
    pub(super) fn new(command: Vec<String>) -> Self {
        Self { command, ..Self::default() }
    }

    fn ask(&mut self, method: &'static str, params: impl Serialize, transcript: &mut Transcript) {
        self.awaited = (method, self.awaited.1 + 1);
        let id = RequestId::Number(self.awaited.1);
        let request = Request { id, method: method.into(), params: Some(params) };
        transcript.input.send_event(&JsonRpcMessage::wrap(request));
    }

    fn answered(&mut self, body: &str, transcript: &mut Transcript) {
        match self.awaited.0 {
            method if method == AGENT.initialize => match parse::<InitializeResponse>(body) {
                Some(agent) if agent.protocol_version == ProtocolVersion::V1 => {
                    self.open_session(&agent, transcript);
                }
                _ => unusable("it does not speak version 1 of the protocol", transcript),
            },
            method if method == AGENT.session_prompt => self.turn.end(body, transcript),
            _ => {
                let SessionState { session_id, config_options } = parse(body).unwrap_or_default();
                self.session = session_id.or(self.session.take());
                if let Some(options) = config_options {
                    let known = |option| serde_json::from_value(option).ok();
                    self.options = options.into_iter().filter_map(known).collect();
                }
                self.configure_and_prompt(transcript);
            }
        }
    }

    fn open_session(&mut self, agent: &InitializeResponse, transcript: &mut Transcript) {
        let (able, worktree) = (&agent.agent_capabilities, self.worktree.clone());
        let resumes = able.session_capabilities.resume.is_some();
        self.keeps_sessions = resumes || able.load_session;
        match self.session.clone() {
            None => self.ask(AGENT.session_new, NewSessionRequest::new(worktree), transcript),
            Some(id) if resumes => {
                self.ask(AGENT.session_resume, ResumeSessionRequest::new(id, worktree), transcript);
            }
            Some(id) => {
                self.ask(AGENT.session_load, LoadSessionRequest::new(id, worktree), transcript);
            }
        }
    }

    fn configure_and_prompt(&mut self, transcript: &mut Transcript) {
        let Some(session) = self.session.clone() else {
            return unusable("it opened no session", transcript);
        };
        let Some((category, value)) = self.choices.pop_front() else {
            transcript.conversation = self.keeps_sessions.then(|| session.to_string());
            transcript.is_doing("thinking");
            let prompt = vec![std::mem::take(&mut self.prompt).into()];
            return self.ask(AGENT.session_prompt, PromptRequest::new(session, prompt), transcript);
        };
        match self.options.iter().find(|option| option.category.as_ref() == Some(&category)) {
            Some(option) => {
                let choice =
                    SetSessionConfigOptionRequest::new(session, option.id.clone(), &*value);
                self.ask(AGENT.session_set_config_option, choice, transcript);
            }
            None if category == Category::Model => {
                self.ask(SET_MODEL, json!({"sessionId": session, "modelId": value}), transcript);
            }
            None => unusable(
                "it offers no choice of effort; take `effort` out of its profile",
                transcript,
            ),
        }
    }

    /// The protocol has no codes for a provider's faults. Some agents pass the HTTP status on.
    fn failed(&self, error: &Error, transcript: &mut Transcript) {
        let detail = error.data.as_ref().map_or_default(|data| format!(" {data}"));
        let words = format!("{}{detail}", error.message);
        let status = u16::try_from(i32::from(error.code)).ok().filter(|it| (400..600).contains(it));
        transcript.replies(&words);
        match self.awaited.0 {
            _ if error.code == ErrorCode::AuthRequired => unusable(&words, transcript),
            method if method == AGENT.session_prompt => {
                transcript.concludes(faults::ending(
                    status,
                    &words,
                    transcript.turns,
                    transcript.now,
                ));
            }
            // A fresh session may still work.
            method if method == AGENT.session_load || method == AGENT.session_resume => {
                transcript.concludes(Ending::Exited(1));
            }
            method => unusable(&format!("it refused {method}: {words}"), transcript),
        }
    }
}

fn unusable(words: &str, transcript: &mut Transcript) {
    transcript.concludes(Ending::Fault(Fault::Unusable { message: fault_message(words) }));
}
