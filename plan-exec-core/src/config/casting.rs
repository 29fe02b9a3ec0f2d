//! Which profile plays which part, and whether the parts can be played at all.

use std::collections::BTreeSet;

use super::{Agent, AgentKind, Config, ConfigError, Fusion};
use crate::operation::Role;
use crate::plan::Plan;

impl Fusion {
    /// The judge always needs two answers to weigh.
    pub(crate) fn quorum(&self) -> usize {
        self.quorum.unwrap_or(self.panel.len().div_ceil(2)).min(self.panel.len()).max(2)
    }
}

impl Config {
    /// A role's own profile if it is defined, else that of the writers or of the readers.
    pub(crate) fn profile_for(&self, role: Role) -> &str {
        match (role, &self.fusion.judge) {
            (Role::Judge, Some(judge)) => judge,
            _ if self.profiles.contains_key(role.as_str()) => role.as_str(),
            (Role::Worker | Role::Fixer | Role::Finalizer | Role::Planner, _) => {
                Role::Worker.as_str()
            }
            _ => Role::Reviewer.as_str(),
        }
    }

    /// The profile of a stage that has no panel.
    pub(crate) fn profile_of_stage<'a>(&'a self, stage: &'a str) -> &'a str {
        match self.fusion.panel.as_slice() {
            [only] if stage == Fusion::STAGE => only,
            _ if self.profiles.contains_key(stage) => stage,
            _ => self.profile_for(Role::Reviewer),
        }
    }

    /// A stage's panelists. Empty unless there are enough of them for a judge.
    pub(crate) fn panel_of(&self, stage: &str) -> &[String] {
        let is_panel = stage == Fusion::STAGE && self.fusion.panel.len() > 1;
        if is_panel { &self.fusion.panel } else { &[] }
    }

    pub(crate) fn fallbacks(&self, profile: &str) -> &[String] {
        self.profiles.get(profile).map_or(&[], |profile| &profile.fallback)
    }

    /// `profile`, and then its fallbacks in the order in which they are tried.
    pub(crate) fn with_fallbacks<'a>(&'a self, profile: &'a str) -> impl Iterator<Item = &'a str> {
        [profile].into_iter().chain(self.fallbacks(profile).iter().map(String::as_str))
    }

    /// Whether a model answers for `profile`. The shell agent has none, and can only run tasks.
    pub(crate) fn has_model(&self, profile: &str) -> Result<bool, ConfigError> {
        Ok(self.choose(profile)?.agent.kind != AgentKind::Shell)
    }

    /// The profile that takes over from `profile` after this many failed attempts.
    pub(crate) fn escalated<'a>(&'a self, profile: &'a str, failures: u32) -> &'a str {
        let stronger = |name: &&str| self.profiles.get(*name)?.escalate.as_deref();
        let chain = std::iter::successors(Some(profile), stronger);
        chain.take(failures as usize + 1).last().unwrap_or(profile)
    }

    /// The names of the review stages, in order.
    pub(crate) fn stages(&self) -> Vec<&str> {
        self.reviews.iter().flatten().map(String::as_str).collect()
    }

    /// Whether any agent that the run may launch is of a `kind`.
    pub(crate) fn uses(&self, kind: impl Fn(&AgentKind) -> bool) -> bool {
        let mut profiles = self.profiles.keys().map(String::as_str).chain([Role::Worker.as_str()]);
        profiles.any(|name| self.choose(name).is_ok_and(|choice| kind(&choice.agent.kind)))
    }

    /// These settings as a run keeps them, or what is wrong with them.
    pub(crate) fn frozen(mut self) -> Result<Self, ConfigError> {
        self.reviews.retain(|round| !round.is_empty());
        self.checks.retain(|check| !check.trim().is_empty());
        if !self.has_model(self.profile_for(Role::Reviewer))? {
            self.reviews.clear();
        }
        let mut seen = BTreeSet::new();
        for stage in self.stages() {
            let is_a_name = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
            if stage.is_empty() || !stage.chars().all(is_a_name) || !seen.insert(stage) {
                return Err(ConfigError(format!(
                    "{stage:?} cannot be a review stage; name each once, in letters, digits and hyphens"
                )));
            }
        }
        for profile in self.profiles.keys() {
            self.with_stand_ins(profile).try_for_each(|name| self.choose(name).map(drop))?;
        }
        for reader in self.readers().into_iter().flat_map(|name| self.with_stand_ins(name)) {
            if !self.has_model(reader)? {
                return Err(ConfigError(format!(
                    "the shell agent cannot review; give the profile `{reader}` another agent"
                )));
            }
        }
        self.max_cost.map_or(Ok(()), |_| self.can_cap_cost())?;
        Ok(self)
    }

    /// For each part that a run of `plan` would cast, its agent followed by the fallbacks.
    ///
    /// # Errors
    ///
    /// Whatever would make a run refuse these settings.
    pub fn cast(&self, plan: Option<&Plan>) -> Result<Vec<Vec<Agent>>, ConfigError> {
        let config = self.clone().frozen()?;
        plan.map_or(Ok(()), |plan| config.can_run(plan))?;
        let asked_for =
            plan.iter().flat_map(|plan| plan.tasks()).filter_map(|it| it.profile.as_deref());
        let fixer = (!config.reviews.is_empty()).then(|| config.profile_for(Role::Fixer));
        let parts = asked_for
            .chain([config.profile_for(Role::Worker)])
            .chain(fixer)
            .chain(config.readers());
        config.agents_of(parts.collect())
    }

    /// As [`Self::cast`], for a review that fixes nothing.
    pub fn cast_readers(&self) -> Result<Vec<Vec<Agent>>, ConfigError> {
        let config = self.clone().frozen()?;
        config.agents_of(config.readers().into_iter().collect())
    }

    fn agents_of(&self, parts: BTreeSet<&str>) -> Result<Vec<Vec<Agent>>, ConfigError> {
        let agents = |part| {
            self.with_fallbacks(part).map(|profile| Ok(self.choose(profile)?.agent)).collect()
        };
        parts.into_iter().map(agents).collect()
    }

    /// Whether every profile that `plan` asks for exists.
    pub(crate) fn can_run(&self, plan: &Plan) -> Result<(), ConfigError> {
        plan.tasks().iter().try_for_each(|task| {
            match task.profile.as_deref().map(|it| self.choose(it)) {
                Some(Err(error)) => {
                    Err(ConfigError(format!("task {} (line {}): {error}", task.number, task.line)))
                }
                Some(Ok(choice))
                    if self.max_cost.is_some() && !choice.agent.kind.reports_cost() =>
                {
                    Err(unpriced(&choice.agent.name))
                }
                _ => Ok(()),
            }
        })
    }

    /// A cap that an agent could spend past unseen would be a false promise.
    pub(crate) fn can_cap_cost(&self) -> Result<(), ConfigError> {
        let writers =
            [Role::Worker, Role::Fixer, Role::Finalizer].map(|role| self.profile_for(role));
        for name in self.readers().into_iter().chain(writers).flat_map(|it| self.with_stand_ins(it))
        {
            let agent = self.choose(name)?.agent;
            if !agent.kind.reports_cost() {
                return Err(unpriced(&agent.name));
            }
        }
        Ok(())
    }

    fn readers(&self) -> Vec<&str> {
        let mut readers = Vec::from_iter(self.qa.then(|| self.profile_for(Role::Qa)));
        for stage in self.stages() {
            match self.panel_of(stage) {
                [] => readers.push(self.profile_of_stage(stage)),
                panel => {
                    readers.extend(panel.iter().map(String::as_str));
                    readers.push(self.profile_for(Role::Judge));
                }
            }
        }
        readers
    }

    /// `profile`, and every profile that may take its place.
    fn with_stand_ins<'a>(&'a self, profile: &'a str) -> impl Iterator<Item = &'a str> {
        let chain = (0..=self.profiles.len() as u32).map(move |step| self.escalated(profile, step));
        chain.flat_map(|name| self.fallbacks(name).iter().map(String::as_str).chain([name]))
    }
}

fn unpriced(agent: &str) -> ConfigError {
    ConfigError(format!(
        "the agent `{agent}` does not report what it costs, so a spending cap cannot be kept; \
         drop the cap or use another agent"
    ))
}
