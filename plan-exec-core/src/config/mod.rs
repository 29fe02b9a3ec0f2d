//! The settings of a run, in the shape of the config file.
//!
//! A run keeps the [`Config`] it started with, so editing the file never changes a run under way.

mod agent;
mod casting;
mod forks;
mod hooks;
mod limits;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use serde::{Deserialize, Serialize};

pub use agent::{Agent, AgentConfig, AgentKind, Choice, Profile};
pub use forks::{ForksConfig, Overlay};
pub use hooks::{Hook, Occasion};
pub use limits::Limits;

use crate::operation::Usd;

/// Every setting. The default is a safe run with every review, and names no agent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The agent for every profile that names none: a built-in one, or a key of `agents`.
    pub agent: Option<String>,
    /// The model for that agent.
    pub model: Option<String>,
    /// Commands that must pass, beside the plan's own.
    pub checks: Vec<String>,
    /// The rounds of review, in order. The stages of one round run side by side.
    pub reviews: Vec<Vec<String>>,
    /// How many tasks may run side by side, each in a worktree of its own.
    pub jobs: NonZeroUsize,
    /// Converts the run's copy of a plan that is not in the format. Waves always are.
    pub import: bool,
    /// Whether a QA agent reads each task's change before it is committed.
    pub qa: bool,
    /// Allows neither manual steps nor changes to the plan's items.
    pub strict: bool,
    /// The run pauses before the next agent once it has cost this much.
    pub max_cost: Option<Usd>,
    /// The user's own agents, and settings for the built-in ones.
    pub agents: BTreeMap<String, AgentConfig>,
    /// Who does what, by role, by review stage, or by a name that a task asks for.
    pub profiles: BTreeMap<String, Profile>,
    /// The panel of the `fusion` review.
    pub fusion: Fusion,
    /// How a new worktree is made ready.
    pub worktree: WorktreeConfig,
    /// What forks get beside their profile.
    pub forks: ForksConfig,
    /// The bounds on every loop and wait.
    pub limits: Limits,
    /// The commands that are told when the run rests or starts a long wait, by name.
    pub hooks: BTreeMap<String, Hook>,
}

impl Default for Config {
    fn default() -> Self {
        let round = |stages: &[&str]| stages.iter().map(|&stage| stage.to_owned()).collect();
        Self {
            agent: None,
            model: None,
            checks: Vec::new(),
            reviews: vec![round(&["comprehensive", "smells", Fusion::STAGE]), round(&["critical"])],
            jobs: NonZeroUsize::MIN,
            import: false,
            qa: false,
            strict: false,
            max_cost: None,
            agents: BTreeMap::new(),
            profiles: BTreeMap::new(),
            fusion: Fusion::default(),
            worktree: WorktreeConfig::default(),
            forks: ForksConfig::default(),
            limits: Limits::default(),
            hooks: BTreeMap::new(),
        }
    }
}

/// Several reviewers side by side, and a judge who weighs their answers.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fusion {
    /// The panelists' profiles. With fewer than two, one reviewer stands in.
    pub panel: Vec<String>,
    /// The judge's profile.
    pub judge: Option<String>,
    /// How many panelists must answer. The default is half of them, and never fewer than two.
    pub quorum: Option<usize>,
}

impl Fusion {
    /// The name of the review stage that the panel serves.
    pub(crate) const STAGE: &str = "fusion";
}

/// What a new worktree needs beyond the committed files.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WorktreeConfig {
    /// Ignored files to copy from the source checkout, as git pathspecs.
    pub copy: Vec<String>,
    /// A command to run once in the new worktree, such as `npm ci`.
    pub setup: Option<String>,
}

/// Settings that cannot make a run.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub(crate) String);

impl ConfigError {
    /// `name` is not among the `known` names of a `kind` of thing.
    pub(crate) fn unknown<'a>(
        kind: &str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let known: Vec<_> = known.into_iter().collect();
        let cure = match nearest(name, known.iter().copied()) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("the choices are {}", known.join(", ")),
        };
        Self(format!("there is no {kind} named `{name}`; {cure}"))
    }
}

/// The candidate that `typed` is most likely a slip for, if any is close.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&typed.to_lowercase(), candidate), candidate))
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}
