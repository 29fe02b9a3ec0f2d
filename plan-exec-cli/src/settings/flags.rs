//! The flags that beat the config files.

use clap::builder::NonEmptyStringValueParser as NonEmpty;
use plan_exec_core::config::Config;
use plan_exec_core::operation::{Role, Usd};

/// Who does the work, and what it may cost.
#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct Flags {
    /// A built-in agent, or one from the config [default: the first agent CLI on PATH]
    #[arg(long, value_name = "NAME", value_parser = NonEmpty::new())]
    pub(crate) agent: Option<String>,
    /// The agent's model
    #[arg(long, value_parser = NonEmpty::new())]
    pub(crate) model: Option<String>,
    /// The review stages, as one round, or none
    #[arg(long, value_name = "none|A,B", value_parser = NonEmpty::new())]
    pub(crate) reviews: Option<String>,
    /// Pause before the next agent once the run has cost this much
    #[arg(long, value_name = "USD")]
    pub(crate) max_cost: Option<Usd>,
}

impl Flags {
    /// `--agent` and `--model` also beat the profile of the `lead`, whom the command is about.
    pub(crate) fn apply(&self, config: &mut Config, lead: Role) {
        if let Some(agent) = &self.agent {
            switch_agent(config, agent, lead);
        }
        if let Some(model) = &self.model {
            let profile = config.profiles.get_mut(lead.as_str());
            let own_agent = profile.as_ref().and_then(|profile| profile.agent.as_ref());
            if own_agent.is_none() || own_agent == config.agent.as_ref() {
                config.model = Some(model.clone());
            }
            if let Some(profile) = profile {
                profile.model = Some(model.clone());
            }
        }
        match (&self.reviews, self.agent.as_deref()) {
            (Some(stages), _) => config.reviews = one_round(stages),
            (None, Some("shell")) => config.reviews.clear(),
            (None, _) => {}
        }
        config.max_cost = self.max_cost.or(config.max_cost);
    }
}

/// Models and efforts that were written for another agent would mean nothing to this one.
fn switch_agent(config: &mut Config, agent: &str, lead: Role) {
    let is_other = |written_for: Option<&String>| written_for.is_some_and(|name| name != agent);
    let before = config.agent.replace(agent.to_owned());
    if is_other(before.as_ref()) {
        config.model = None;
    }
    for (name, profile) in &mut config.profiles {
        let follows = name == lead.as_str() || profile.agent.is_none();
        if follows && is_other(profile.agent.take().as_ref().or(before.as_ref())) {
            (profile.model, profile.effort) = (None, None);
        }
    }
}

/// The rounds that `none` or `A,B` stands for.
pub(super) fn one_round(stages: &str) -> Vec<Vec<String>> {
    let stages = stages.split(',').map(str::trim).filter(|stage| !stage.is_empty());
    match stages.collect::<Vec<_>>().as_slice() {
        [] => Vec::new(),
        [only] if only.eq_ignore_ascii_case("none") => Vec::new(),
        stages => vec![stages.iter().map(|&stage| stage.to_owned()).collect()],
    }
}
