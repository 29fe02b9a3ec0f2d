//! Whether the agents that the settings name are on this machine, and who pays for them.

use std::collections::BTreeSet;

use camino::Utf8Path;
use plan_exec_core::config::{Agent, AgentConfig, AgentKind, Config, ConfigError};
use plan_exec_core::operation::Role;
use plan_exec_core::plan::Plan;
use plan_exec_providers::agent::billing_variables;
use rustix::fs::Access;

use super::Settings;
use crate::exit::{Failure, Result};
use crate::tools::Tool;

impl Settings {
    /// The config with an agent in it, once every agent that the run needs has been found.
    pub(crate) fn staffed(self, lead: Role, plan: Option<&Plan>) -> Result<Config> {
        self.staffed_as(lead, |config| config.cast(plan))
    }

    /// As [`Self::staffed`], where nothing will be written, so no writer need be installed.
    pub(crate) fn staffed_to_read(self) -> Result<Config> {
        self.staffed_as(Role::Reviewer, Config::cast_readers)
    }

    fn staffed_as(
        mut self,
        lead: Role,
        cast: impl FnOnce(&Config) -> std::result::Result<Vec<Vec<Agent>>, ConfigError>,
    ) -> Result<Config> {
        if self.config.agent.is_none() {
            let installed = Tool::agents().find(|tool| tool.path.is_some()).map(|tool| tool.name);
            let of_lead = || self.config.profiles.get(lead.as_str())?.agent.clone();
            self.config.agent =
                Some(installed.or_else(of_lead).ok_or_else(|| no_agent(&self.config))?);
        }
        for part in cast(&self.config).map_err(|error| self.blame(&error))? {
            // A fallback that is there makes up for a first choice that is not.
            part.iter().map(|agent| self.require(agent)).reduce(Result::or).transpose()?;
        }
        Ok(self.config)
    }

    fn blame(&self, error: &ConfigError) -> Failure {
        let files = self.files.iter().map(|file| format!("\nsettings were read from {file}"));
        Failure::refused(format!("{error}{}", files.collect::<String>()))
    }

    fn require(&self, agent: &Agent) -> Result<()> {
        let Some(program) = program_of(agent) else { return Ok(()) };
        let cannot_start =
            |why: &str| Failure::refused(format!("the agent `{}` cannot start: {why}", agent.name));
        if !program.contains('/') {
            return Tool::find(program)
                .require()
                .map(drop)
                .map_err(|it| cannot_start(it.message()));
        }
        let may_be_set_up = !program.starts_with('/') && self.config.worktree.setup.is_some();
        let path = self.root.as_deref().unwrap_or(Utf8Path::new(".")).join(program);
        match rustix::fs::access(path.as_std_path(), Access::EXEC_OK) {
            _ if may_be_set_up => Ok(()),
            Ok(()) if path.is_file() => Ok(()),
            _ if path.is_file() => Err(cannot_start(&format!("{path} needs `chmod +x`"))),
            _ => Err(cannot_start(&format!("there is no program at {path}; check the config"))),
        }
    }
}

/// A warning for each variable that would move an agent's work from a subscription to a bill.
pub(crate) fn billing_warnings(config: &Config) -> BTreeSet<String> {
    // A task may ask for any profile, so all of them count.
    let profiles = config.profiles.keys().map(String::as_str).chain([Role::Worker.as_str()]);
    let of_profiles = profiles.flat_map(|name| config.choose(name)).map(|choice| choice.agent);
    let agents = config.cast(None).into_iter().flatten().flatten().chain(of_profiles);
    let warnings = agents.flat_map(|Agent { name, kind, .. }| {
        billing_variables(&kind).into_iter().map(move |variable| {
            format!("{variable} is set, so {name} may bill by use; to use a subscription, unset it")
        })
    });
    warnings.collect()
}

fn program_of(agent: &Agent) -> Option<&str> {
    let own = match &agent.kind {
        AgentKind::Command(words) | AgentKind::Acp(words) => words.first().map(String::as_str),
        kind => AgentKind::CLIS.into_iter().find(|(_, cli)| cli == kind).map(|(name, _)| name),
    };
    agent.wrapper.first().map(String::as_str).or(own)
}

fn no_agent(config: &Config) -> Failure {
    let is_own = |agent: &AgentConfig| agent.command.is_some() || agent.acp.is_some();
    if let Some((name, _)) = config.agents.iter().find(|(_, agent)| is_own(agent)) {
        return Failure::refused(format!(
            "no agent is chosen; pass `--agent {name}`, or set `agent` at the top of the config"
        ));
    }
    let installs = Tool::agents().filter_map(|tool| Some(format!("\n  {}", tool.install?)));
    Failure::refused(format!(
        "no coding agent is on PATH; install one, or see a run without one: `plan-exec demo`{}",
        installs.collect::<String>()
    ))
}
