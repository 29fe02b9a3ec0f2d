//! The `[forks]` table.

use std::collections::BTreeMap;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::ConfigError;

/// These decide which agent runs, and with whose settings.
const RESERVED: [&str; 2] = ["PATH", "PI_CODING_AGENT_DIR"];

/// These mark a fork's processes, so that they can be found and cannot fork again.
const RESERVED_PREFIX: &str = "PLAN_EXEC_";

/// Settings for forks alone.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ForksConfig {
    /// Variables for a fork's agent. They are stored with the fork, so they are no place for secrets.
    pub env: Overlay,
}

/// Variables to set on top of an inherited environment.
///
/// In a config, `false` stands for no value, or for no variables at all. When files are merged key by
/// key, that is how the stronger one takes back what the weaker one set.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Overlay(BTreeMap<String, String>);

impl Overlay {
    /// Sets one variable. An empty value is a value.
    ///
    /// # Errors
    ///
    /// The name is reserved, or no environment could hold the pair.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), ConfigError> {
        let fault = if RESERVED.contains(&name) || name.starts_with(RESERVED_PREFIX) {
            "is reserved; remove it"
        } else if name.is_empty() || name.contains(['=', '\0']) {
            "cannot name a variable; use a name that is not empty and has no `=` or null byte"
        } else if value.contains('\0') {
            "has a null byte in its value; remove that"
        } else {
            self.0.insert(name.to_owned(), value.to_owned());
            return Ok(());
        };
        Err(ConfigError(format!("{name:?} in forks.env {fault}")))
    }

    pub(crate) fn variables(&self) -> &BTreeMap<String, String> {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Overlay {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let mut overlay = Self::default();
        let variables = match Value::deserialize(from)? {
            Value::Object(variables) => variables,
            Value::Bool(false) | Value::Null => return Ok(overlay),
            _ => return Err(D::Error::custom(r#"write forks.env as { NAME = "value" } or false"#)),
        };
        for (name, value) in variables {
            match value {
                Value::String(value) => overlay.set(&name, &value).map_err(D::Error::custom)?,
                Value::Bool(false) | Value::Null => {}
                _ => {
                    return Err(D::Error::custom(format!(
                        "write the value of {name:?} in quotes, or false to leave it out"
                    )));
                }
            }
        }
        Ok(overlay)
    }
}
