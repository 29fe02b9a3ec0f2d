//! From the names in a config to the program and model that get a prompt.

use serde::{Deserialize, Serialize};

use super::{Config, ConfigError};

/// An `[agents.NAME]` table: an agent of the user's own, or settings for a built-in one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentConfig {
    /// A program that takes the prompt on standard input and replies on standard output.
    pub command: Option<Vec<String>>,
    /// A program that speaks the Agent Client Protocol on standard input and output.
    pub acp: Option<Vec<String>>,
    /// Further arguments.
    pub args: Vec<String>,
    /// A command that the agent's command line is appended to, such as a container's.
    pub wrapper: Vec<String>,
}

/// A `[profiles.NAME]` table.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    /// The agent, or the run's.
    pub agent: Option<String>,
    /// The model. The default is the run's model for the run's agent, else the agent's own.
    pub model: Option<String>,
    /// The reasoning effort, in the agent's own words.
    pub effort: Option<String>,
    /// Profiles or agents to try, in order, when this one's model cannot be used.
    pub fallback: Vec<String>,
    /// The profile that takes over after a failed attempt.
    pub escalate: Option<String>,
}

/// An agent, ready to launch.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Agent {
    /// The name that the user knows it by.
    pub name: String,
    /// How to talk to it.
    pub kind: AgentKind,
    /// Further arguments.
    pub args: Vec<String>,
    /// A command that its command line is appended to.
    pub wrapper: Vec<String>,
}

/// The ways to talk to an agent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AgentKind {
    /// Claude Code.
    Claude,
    /// OpenAI's Codex CLI.
    Codex,
    /// The Pi coding agent.
    Pi,
    /// OpenCode.
    Opencode,
    /// Google's Gemini CLI.
    Gemini,
    /// No model: it runs the `sh` block inside each open item.
    Shell,
    /// This program and its arguments, with the prompt on standard input.
    Command(Vec<String>),
    /// This program and its arguments, over the Agent Client Protocol.
    Acp(Vec<String>),
}

impl AgentKind {
    /// The agent CLIs, by the name of their program, in the order in which a default is sought.
    pub const CLIS: [(&str, Self); 5] = [
        ("claude", Self::Claude),
        ("codex", Self::Codex),
        ("pi", Self::Pi),
        ("opencode", Self::Opencode),
        ("gemini", Self::Gemini),
    ];

    /// Whether a run can know what it spends on this agent.
    pub fn reports_cost(&self) -> bool {
        matches!(self, Self::Claude | Self::Pi | Self::Opencode | Self::Shell)
    }

    fn built_in() -> impl Iterator<Item = (&'static str, Self)> {
        Self::CLIS.into_iter().chain([("shell", Self::Shell)])
    }
}

/// Who gets a prompt.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Choice {
    /// The agent.
    pub agent: Agent,
    /// Its model, or its own default.
    pub model: Option<String>,
    /// Its reasoning effort, or its own default.
    pub effort: Option<String>,
}

impl Config {
    /// Profiles that need no table: without one they mean the run's agent and model.
    const IMPLICIT_PROFILES: [&str; 9] =
        ["worker", "reviewer", "fixer", "judge", "qa", "finalizer", "fast", "balanced", "deep"];

    /// The agent and model that a profile stands for. An agent's name serves as a profile too.
    pub fn choose(&self, profile: &str) -> Result<Choice, ConfigError> {
        let implied;
        let profile = match self.profiles.get(profile) {
            Some(defined) => defined,
            None => {
                implied = self.implied_profile(profile)?;
                &implied
            }
        };
        let Some(name) = profile.agent.as_ref().or(self.agent.as_ref()) else {
            return Err(ConfigError(
                "no agent is chosen; pass --agent NAME or set `agent` in the config".into(),
            ));
        };
        // A model's name means nothing to another agent.
        let run_model = self.model.as_ref().filter(|_| self.agent.as_ref() == Some(name));
        Ok(Choice {
            agent: self.agent_named(name)?,
            model: profile.model.as_ref().or(run_model).cloned(),
            effort: profile.effort.clone(),
        })
    }

    fn implied_profile(&self, name: &str) -> Result<Profile, ConfigError> {
        if Self::IMPLICIT_PROFILES.contains(&name) {
            Ok(Profile::default())
        } else if self.agent_names().any(|agent| agent == name) {
            Ok(Profile { agent: Some(name.to_owned()), ..Profile::default() })
        } else {
            let defined = self.profiles.keys().map(String::as_str);
            Err(ConfigError::unknown("profile", name, defined.chain(Self::IMPLICIT_PROFILES)))
        }
    }

    fn agent_names(&self) -> impl Iterator<Item = &str> {
        AgentKind::built_in().map(|(name, _)| name).chain(self.agents.keys().map(String::as_str))
    }

    fn agent_named(&self, name: &str) -> Result<Agent, ConfigError> {
        let table = self.agents.get(name);
        let AgentConfig { command, acp, args, wrapper } = table.cloned().unwrap_or_default();
        let built_in = AgentKind::built_in().find(|(known, _)| *known == name);
        let kind = match (command, acp, built_in) {
            (Some(_), Some(_), _) => {
                return Err(ConfigError(format!(
                    "[agents.{name}] has both `command` and `acp`; keep the one that fits its program"
                )));
            }
            (Some(command), ..) if !command.is_empty() => AgentKind::Command(command),
            (_, Some(command), _) if !command.is_empty() => AgentKind::Acp(command),
            (None, None, Some((_, kind))) => kind,
            _ if table.is_some() => {
                return Err(ConfigError(format!(
                    r#"[agents.{name}] names no program; add `command = ["/path/to/agent"]`"#
                )));
            }
            _ => return Err(ConfigError::unknown("agent", name, self.agent_names())),
        };
        Ok(Agent { name: name.to_owned(), kind, args, wrapper })
    }
}
