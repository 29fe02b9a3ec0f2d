//! The only way to standard output and standard error.
//!
//! Plans, agents, paths and git all supply text, so nothing reaches a terminal without passing
//! [`printable`] here. A stream that has closed stops nothing.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};
use std::sync::{Arc, OnceLock};

use anstyle::{AnsiColor, Style};
use plan_exec_core::text::printable;
use serde::Serialize;

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const STRONG: Style = Style::new().bold();
pub(crate) const FAINT: Style = Style::new().dimmed();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const COMMAND: Style = AnsiColor::Cyan.on_default();

/// Words for people. Styles are kept apart from the words, so the words can carry none.
#[derive(Debug, Clone, Default)]
pub(crate) struct Text(Vec<(Style, String)>);

impl Text {
    /// One plain line.
    pub(crate) fn of(words: impl Display) -> Self {
        Self(vec![(PLAIN, format!("{words}\n"))])
    }

    pub(crate) fn push(&mut self, style: Style, words: impl Display) -> &mut Self {
        self.0.push((style, words.to_string()));
        self
    }

    /// Ends the line with `words`.
    pub(crate) fn line(&mut self, style: Style, words: impl Display) -> &mut Self {
        self.push(style, words).push(PLAIN, '\n')
    }

    /// Sets what follows apart from what came before, if anything did.
    pub(crate) fn gap(&mut self) -> &mut Self {
        if self.0.is_empty() { self } else { self.push(PLAIN, '\n') }
    }

    pub(crate) fn append(&mut self, more: Self) -> &mut Self {
        self.0.extend(more.0);
        self
    }

    fn render(&self) -> String {
        let spans = self.0.iter();
        spans.map(|(style, words)| format!("{style}{}{style:#}", printable(words))).collect()
    }
}

/// Results go to standard output, and progress to standard error.
#[derive(Debug, Clone)]
pub(crate) struct Console {
    json: bool,
    lost_output: Arc<OnceLock<io::ErrorKind>>,
}

impl Console {
    pub(crate) fn new(json: bool) -> Self {
        Self { json, lost_output: Arc::default() }
    }

    pub(crate) fn is_json(&self) -> bool {
        self.json
    }

    /// Prints a result, in whichever of its two forms was asked for.
    pub(crate) fn result(&self, value: &impl Serialize, text: impl FnOnce() -> Text) {
        let printed = match self.json {
            true => json_line(value).and_then(|line| io::stdout().write_all(line.as_bytes())),
            false => anstream::stdout().write_all(text().render().as_bytes()),
        };
        if let Err(error) = printed {
            self.lost_output.get_or_init(|| error.kind());
        }
    }

    /// Says something on standard error.
    pub(crate) fn note(&self, text: &Text) {
        // There is nowhere left to report that this failed.
        let _ = anstream::stderr().write_all(text.render().as_bytes());
    }

    pub(crate) fn warn(&self, message: impl Display) {
        self.note(Text::default().push(DOUBTFUL, "warning: ").line(PLAIN, message));
    }

    /// Why a result could not be printed, if one could not.
    pub(crate) fn lost_output(&self) -> Option<io::ErrorKind> {
        self.lost_output.get().copied()
    }
}

/// JSON must escape only some of what a terminal obeys. The rest is escaped too, and reads the same.
fn json_line(value: &impl Serialize) -> io::Result<String> {
    let json = serde_json::to_string(value)? + "\n";
    if let Cow::Borrowed(_) = printable(&json) {
        return Ok(json);
    }
    let escaped = |c: char| match c.to_string() {
        obeyed if printable(&obeyed).is_empty() => format!("\\u{:04x}", u32::from(c)),
        harmless => harmless,
    };
    Ok(json.chars().map(escaped).collect())
}
