//! What a fork is asked to do, and how its agent is told.

use std::fmt;
use std::str::FromStr;

use camino::Utf8PathBuf;
use minijinja::value::Serde;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Description, ForkId, Name, Refusal};
use crate::config::{AgentKind, Choice, Config};
use crate::id::{CommitId, OperationId};
use crate::operation::{Access, AgentCall, Conversation, Request, Role, Work};
use crate::ports::Source;

const PROMPT: &str = include_str!("templates/fork.md");

/// Git's own word for no commit.
const NO_COMMIT: &str = "0000000000000000000000000000000000000000";

/// How much reasoning a fork gets. Each is also the name of a profile.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effort {
    /// For finding and listing facts.
    Fast,
    /// For work that takes some judgement.
    #[default]
    Balanced,
    /// For what the other two would get wrong.
    Deep,
}

impl Effort {
    /// Its name.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Fast => "fast",
            Self::Balanced => "balanced",
            Self::Deep => "deep",
        }
    }

    /// The profile that a fork of this effort runs with: its own or, failing that, `fork`.
    pub fn profile(self, config: &Config) -> &'static str {
        let names = [self.as_str(), Role::Fork(Access::Read).as_str()];
        names.into_iter().find(|name| config.profiles.contains_key(*name)).unwrap_or(names[0])
    }
}

impl FromStr for Effort {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        let all = [Self::Fast, Self::Balanced, Self::Deep];
        all.into_iter().find(|effort| effort.as_str() == text).ok_or(Refusal::BadEffort)
    }
}

impl fmt::Display for Effort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A fork to create.
#[derive(Debug, Clone)]
pub struct NewFork {
    /// The start of its id.
    pub name: Name,
    /// What people see beside its id.
    pub description: Description,
    /// All that its agent is told about the work.
    pub task: String,
    /// Where the owner is, absolute and free of symbolic links. In a checkout, the agent starts at
    /// the top.
    pub directory: Utf8PathBuf,
    /// The agents, profiles and limits. The fork keeps them until it ends.
    pub config: Config,
    /// Which profile does the work.
    pub effort: Effort,
    /// A fork that writes needs a checkout, and has it to itself.
    pub access: Access,
}

impl NewFork {
    /// The most that a task may hold.
    pub const MAX_TASK_BYTES: usize = 256 * 1024;

    /// A read-only fork of balanced effort.
    pub fn new(
        name: Name,
        description: Description,
        task: impl Into<String>,
        directory: impl Into<Utf8PathBuf>,
        config: Config,
    ) -> Self {
        let (task, directory) = (task.into(), directory.into());
        let (effort, access) = (Effort::default(), Access::Read);
        Self { name, description, task, directory, config, effort, access }
    }
}

/// Refuses a task or a note that says nothing, or too much.
pub(super) fn check_text(what: &'static str, text: &str, max_bytes: usize) -> Result<(), Refusal> {
    match text.trim() {
        _ if text.len() > max_bytes => Err(Refusal::TooLong { what, max_bytes }),
        "" => Err(Refusal::Empty(what)),
        _ => Ok(()),
    }
}

/// All that it takes to make the request for any turn of a fork.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Assignment {
    task: String,
    /// The way from the agent's directory to the owner's.
    subdirectory: Utf8PathBuf,
    /// For the profile and then each of its fallbacks, a call that lacks only its prompt.
    candidates: Vec<AgentCall>,
    directory: Utf8PathBuf,
    start: CommitId,
}

/// What sets one turn apart from the others.
#[derive(Default)]
pub(super) struct Briefing<'a> {
    /// Which of the profile and its fallbacks takes it.
    pub candidate: usize,
    /// With one, the agent is not told again what it knows.
    pub conversation: Option<Conversation>,
    pub last_report: Option<&'a str>,
    pub notes: Vec<&'a str>,
}

impl Assignment {
    /// `checkout` is the one that holds the owner's directory, if any does.
    pub(super) fn new(new: &NewFork, checkout: Option<&Source>) -> Result<Self, Refusal> {
        check_text("task", &new.task, NewFork::MAX_TASK_BYTES)?;
        if new.access == Access::Write && checkout.is_none() {
            return Err(Refusal::NotARepository(new.directory.clone()));
        }
        let profile = new.effort.profile(&new.config);
        let candidates = new.config.with_fallbacks(profile).map(|name| candidate(new, name));
        let directory = checkout.map_or(&new.directory, |checkout| &checkout.root).clone();
        let head = checkout.and_then(|checkout| checkout.head.clone());
        Ok(Self {
            task: new.task.clone(),
            subdirectory: new.directory.strip_prefix(&directory).unwrap_or("".into()).to_owned(),
            candidates: candidates.collect::<Result<_, _>>()?,
            directory,
            start: head.unwrap_or_else(|| NO_COMMIT.parse().expect("digits are an id")),
        })
    }

    pub(super) fn has_candidate(&self, index: usize) -> bool {
        index < self.candidates.len()
    }

    /// The request for turn `number` of fork `id`. The briefing's candidate must exist.
    pub(super) fn request(&self, id: &ForkId, number: u64, briefing: Briefing<'_>) -> Request {
        let Briefing { candidate, conversation, last_report, notes } = briefing;
        let call = self.candidates[candidate].clone();
        let values = json!({
            "continued": conversation.is_some(),
            "writes": call.role.access() == Access::Write,
            "subdirectory": self.subdirectory,
            "task": self.task.trim(),
            "last_report": last_report,
            "notes": notes,
        });
        let prompt = minijinja::Environment::new().render_str(PROMPT, Serde(values));
        let prompt = prompt.expect("the template is our own").trim().to_owned() + "\n";
        Request {
            run: id.as_run(),
            operation: OperationId::new(&id.as_run(), number),
            directory: self.directory.clone(),
            start: self.start.clone(),
            plan: None,
            work: Work::Agent(Box::new(AgentCall { prompt, conversation, ..call })),
        }
    }
}

fn candidate(new: &NewFork, profile: &str) -> Result<AgentCall, Refusal> {
    let config = &new.config;
    let Choice { agent, model, effort } = config.choose(profile)?;
    if agent.kind == AgentKind::Shell {
        return Err(Refusal::ShellAgent(profile.to_owned()));
    }
    let environment = config.forks.env.variables().clone();
    let call = AgentCall::new(agent, Role::Fork(new.access), "", &config.limits);
    Ok(AgentCall { model, effort, environment, ..call })
}
