//! What an agent is seen to do, without what it thinks, says or is told.

#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::LazyLock;

use regex_lite::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Timestamp, text};

const MAX_SHOWN_BYTES: usize = 240;

/// Only this much of a text is searched. It is far more than is shown, so the cut lays nothing bare.
const MAX_SEARCHED_BYTES: usize = 16 * 1024;

const REDACTED: &str = "[redacted]";

/// A part of a name that says that its value is a secret.
const SECRET_NAME: &str = "secret|token|passw(?:or)?d|passphrase|credential|authorization|cookie|(?:api|access|private)[-_]?key";

/// One entry in a list of activity.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    /// When it began.
    pub at: Timestamp,
    /// What it was.
    #[serde(flatten)]
    pub action: Action,
}

/// The kinds of [`Step`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
pub enum Action {
    /// The model was at work.
    Thinking,
    /// It wrote a message.
    Message,
    /// It called a tool. [`Action::tool`] makes one.
    #[non_exhaustive]
    Tool {
        /// The tool, by the agent's name for it.
        name: String,
        /// What the tool was given.
        arguments: String,
    },
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Thinking => f.write_str("thinking"),
            Self::Message => f.write_str("message"),
            Self::Tool { name, arguments } => {
                f.write_str(format!("tool {name} {arguments}").trim_end())
            }
        }
    }
}

impl Action {
    /// A call of a tool, cut to one short line and without whatever has the shape of a secret.
    ///
    /// A secret of no known shape stays, so this is no basis for an audit log.
    pub fn tool(name: &str, arguments: &Value) -> Self {
        let arguments = match redacted(arguments) {
            Value::Null => String::new(),
            Value::String(text) => text,
            other => other.to_string(),
        };
        // Some agents name a call by its whole command line.
        let name = text::one_line(&redacted_text(name), MAX_SHOWN_BYTES);
        Self::Tool { name, arguments: text::one_line(&arguments, MAX_SHOWN_BYTES) }
    }
}

fn redacted(value: &Value) -> Value {
    static IS_SECRET: LazyLock<Regex> = LazyLock::new(|| pattern(SECRET_NAME));
    let field = |(name, value): (&String, &Value)| {
        (name.clone(), if IS_SECRET.is_match(name) { REDACTED.into() } else { redacted(value) })
    };
    match value {
        Value::Object(fields) => fields.iter().map(field).collect(),
        // In a command line, a flag and its value are separate words.
        Value::Array(items) => match items.iter().map(Value::as_str).collect::<Option<Vec<_>>>() {
            Some(words) => redacted_text(&words.join(" ")).into(),
            None => items.iter().map(redacted).collect(),
        },
        Value::String(text) => redacted_text(text).into(),
        plain => plain.clone(),
    }
}

fn redacted_text(text: &str) -> String {
    /// The first group of each is kept.
    static SHAPES: LazyLock<[Regex; 7]> = LazyLock::new(|| {
        const VALUE: &str = r#"(?:"[^"]*"?|'[^']*'?|[^\s"'&]+)"#;
        [
            pattern(r"(-----BEGIN [A-Z ]*PRIVATE KEY-----)[\s\S]*"),
            pattern(r"(://)[^/\s]+@"),
            pattern(r#"((?:authorization|cookie)["']?\s*:\s*["']?)[^"'\n]+"#),
            pattern(r"(\bbearer\s+)[\w.~+/=-]{8,}"),
            pattern(&format!(r#"((?:{SECRET_NAME})[\w-]*["']?\s*[=:]\s*){VALUE}"#)),
            pattern(&format!(
                r"(--[\w-]*(?:{SECRET_NAME})[\w-]*\s+|\bcurl\b.*\s(?:-u|--user)\s+){VALUE}"
            )),
            pattern(
                r"()\b(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AKIA|AIza|eyJ)[\w.-]{12,}",
            ),
        ]
    });
    let searched = text[..text.floor_char_boundary(MAX_SEARCHED_BYTES)].to_owned();
    SHAPES.iter().fold(searched, |text, shape| {
        shape.replace_all(&text, format!("${{1}}{REDACTED}")).into_owned()
    })
}

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?i){source}")).expect("the patterns above are valid")
}
