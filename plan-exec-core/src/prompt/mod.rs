//! What agents are told. Each prompt is a template that a project can replace.
//!
//! Text from plans, agents and checks enters a template only as a value, so it is never run as one.

mod values;

use std::collections::BTreeMap;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use serde::{Deserialize, Serialize};

pub(crate) use values::{Answer, CheckOutput, PlanValues, TaskValues, Values};

use crate::config::ConfigError;
use crate::text::fenced;

/// Where a project keeps its own templates, as `NAME.md`, from the repository's root.
pub(crate) const DIRECTORY: &str = ".plan-exec/prompts";

macro_rules! templates {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("templates/", $name, ".md")))),*]
    };
}

/// The lenses of the built-in review stages.
const LENSES: [(&str, &str); 4] = templates!["comprehensive", "smells", "fusion", "critical"];

/// Whole prompts, and the parts that they share.
const PROMPTS: [(&str, &str); 12] = templates![
    "worker",
    "follow-up",
    "fixer",
    "finalizer",
    "reviewer",
    "judge",
    "qa",
    "planner",
    "verifier",
    "writer-rules",
    "branch",
    "findings"
];

/// How to answer, which ends every reader's prompt and cannot be replaced. Its example is not a valid
/// finding, so a reply that merely echoes the prompt is never taken for a verdict.
const VERDICT: &str = include_str!("templates/verdict.md");

/// A project's own templates, by name. A run keeps those it started with.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Prompts(BTreeMap<String, String>);

impl Prompts {
    /// The names under which a project's templates are looked for, given its review stages.
    pub(crate) fn names<'a>(stages: &[&'a str]) -> Vec<&'a str> {
        PROMPTS.iter().map(|(name, _)| *name).chain(stages.iter().copied()).collect()
    }

    /// Takes a project's templates if they work and every review stage has a lens, so that no
    /// mistake in them waits until the middle of the night to show.
    pub(crate) fn new(own: BTreeMap<String, String>, stages: &[&str]) -> Result<Self, ConfigError> {
        for &stage in stages {
            if PROMPTS.iter().any(|(name, _)| *name == stage) {
                return Err(ConfigError(format!(
                    "`{stage}` names a prompt of plan-exec's own; give the review stage another name"
                )));
            }
            let built_in = LENSES.iter().map(|(name, _)| *name);
            if !own.contains_key(stage) && !built_in.clone().any(|name| name == stage) {
                let ConfigError(unknown) = ConfigError::unknown("review stage", stage, built_in);
                return Err(ConfigError(format!(
                    "{unknown} (to add a stage, write what it looks for in {DIRECTORY}/{stage}.md)"
                )));
            }
        }
        let prompts = Self(own);
        for name in prompts.0.keys() {
            prompts.render(name, &Values::sample())?;
        }
        Ok(prompts)
    }

    /// The prompt for an agent that changes files.
    pub(crate) fn render(&self, name: &str, values: &Values<'_>) -> Result<String, ConfigError> {
        self.try_render(name, values).map_err(|error| {
            ConfigError(format!("the template {DIRECTORY}/{name}.md does not work: {error}"))
        })
    }

    fn try_render(&self, name: &str, values: &Values<'_>) -> Result<String, minijinja::Error> {
        let own = self.0.clone();
        let mut environment = Environment::new();
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_syntax(
            SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build()?,
        );
        environment.add_filter("fenced", fenced);
        environment.set_loader(move |name| {
            let built_in = PROMPTS.iter().chain(&LENSES).find(|(known, _)| *known == name);
            Ok(own.get(name).cloned().or(built_in.map(|(_, source)| (*source).to_owned())))
        });
        environment.get_template(name)?.render(Serde(values))
    }

    /// The prompt for an agent that answers with a verdict.
    pub(crate) fn render_for_verdict(
        &self,
        name: &str,
        values: &Values<'_>,
    ) -> Result<String, ConfigError> {
        Ok(format!("{}\n\n{VERDICT}", self.render(name, values)?.trim_end()))
    }
}
