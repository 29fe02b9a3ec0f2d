//! The models that a user has put in the place of the configured ones.

use serde::{Deserialize, Serialize};

/// The model for one launch, in place of its profile's.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ModelOverride {
    /// Whatever the agent itself is set to use.
    Current,
    /// This one.
    Named(String),
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Models {
    /// For the next agent, and whether to keep it after that.
    next: Option<(ModelOverride, bool)>,
    kept: Vec<Replacement>,
}

/// `None` is the agent's own default.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Replacement {
    agent: String,
    configured: Option<String>,
    model: Option<String>,
}

impl Models {
    pub(super) fn use_next(&mut self, model: ModelOverride, keep: bool) {
        self.next = Some((model, keep));
    }

    /// The model for a launch of `agent` whose profile names the `configured` one.
    pub(super) fn launch(&mut self, agent: &str, configured: Option<String>) -> Option<String> {
        let Some((next, keep)) = self.next.take() else {
            let kept =
                self.kept.iter().rfind(|it| it.agent == agent && it.configured == configured);
            return kept.map_or(configured, |kept| kept.model.clone());
        };
        let model = match next {
            ModelOverride::Named(model) => Some(model),
            ModelOverride::Current => None,
        };
        if keep {
            self.kept.push(Replacement {
                agent: agent.to_owned(),
                configured,
                model: model.clone(),
            });
        }
        model
    }
}
