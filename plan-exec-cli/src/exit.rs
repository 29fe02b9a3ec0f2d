//! How a command ends.

use std::fmt::Display;
use std::process::ExitCode;

use camino::Utf8Path;
use plan_exec_core::config::ConfigError;
use plan_exec_core::liveness::Group;
use plan_exec_core::plan::{Diagnostic, NotImportable};
use plan_exec_core::ports::PortError;
use plan_exec_core::run::Status;
use plan_exec_core::{Error, Refusal};
use serde_json::{Map, Value, json};

use crate::console::{BAD, COMMAND, Console, PLAIN, STRONG, Text};
use crate::view;

pub(crate) type Result<T> = std::result::Result<T, Failure>;

/// What the exit status says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    /// A command that drives no run succeeded.
    Done,
    /// Something went wrong along the way.
    Failed,
    /// Nothing was started.
    Refused,
    /// A run was driven until it came to rest with this status.
    Rested(Status),
}

impl Exit {
    pub(crate) fn code(self) -> u8 {
        match self {
            Self::Done | Self::Rested(Status::Completed) => 0,
            Self::Refused => 2,
            Self::Rested(Status::CompletedWithFindings) => 3,
            Self::Rested(Status::Paused) => 4,
            Self::Rested(Status::Cancelled) => 5,
            Self::Failed | Self::Rested(_) => 1,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        exit.code().into()
    }
}

/// Why a command gave no result.
#[derive(Debug)]
pub(crate) struct Failure {
    exit: Exit,
    /// The cause and the cure.
    message: String,
    /// What people see in place of the bare message.
    shown: Option<Text>,
    /// What scripts get beside the message.
    fields: Box<Map<String, Value>>,
}

impl Failure {
    pub(crate) fn refused(message: impl Display) -> Self {
        Self {
            exit: Exit::Refused,
            message: message.to_string(),
            shown: None,
            fields: Box::default(),
        }
    }

    pub(crate) fn failed(message: impl Display) -> Self {
        Self { exit: Exit::Failed, ..Self::refused(message) }
    }

    pub(crate) fn shown_as(self, text: Text) -> Self {
        Self { shown: Some(text), ..self }
    }

    /// Shows the `faults` in the lines of a plan.
    pub(crate) fn pointing_into(self, path: &Utf8Path, plan: &str, faults: &[Diagnostic]) -> Self {
        self.shown_as(view::diagnostics(path, plan, faults)).with(json!({ "diagnostics": faults }))
    }

    pub(crate) fn not_importable(path: &Utf8Path, text: &str, cause: NotImportable) -> Self {
        let faults = cause.diagnostics().to_vec();
        let failure = Self::from(Refusal::NotImportable { path: path.to_owned(), cause });
        if faults.is_empty() { failure } else { failure.pointing_into(path, text, &faults) }
    }

    /// Adds the fields of a JSON object.
    pub(crate) fn with(mut self, object: Value) -> Self {
        if let Value::Object(fields) = object {
            self.fields.extend(fields);
        }
        self
    }

    pub(crate) fn message(&self) -> &str {
        &self.message
    }

    /// Tells the user, for a command that goes on.
    pub(crate) fn show(&self, console: &Console) {
        console.note(&self.shown.clone().unwrap_or_else(|| headline(&self.message)));
    }

    /// Tells the user on standard error, and a script on standard output too.
    pub(crate) fn tell(self, console: &Console) -> Exit {
        self.show(console);
        let Self { exit, message, mut fields, .. } = self;
        fields.insert("event".into(), "error".into());
        fields.insert("error".into(), message.into());
        fields.insert("exit_code".into(), exit.code().into());
        console.result(&fields, Text::default);
        exit
    }
}

fn headline(message: impl Display) -> Text {
    let mut text = Text::default();
    text.push(BAD, "error: ").line(PLAIN, message);
    text
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        match &refusal {
            Refusal::InvalidPlan { path, text, faults } => {
                let mut failure = Self::refused(format!("{path} is not a valid plan: {faults}"))
                    .pointing_into(path, text, faults.diagnostics());
                if faults.errors().all(|fault| fault.importable) {
                    let path = view::quoted(path.as_str());
                    let cure = format!(
                        "`plan-exec import {path}` shows a version that is valid, and \
                         `plan-exec run {path} --import` runs it"
                    );
                    failure.message = format!("{}; {cure}", failure.message);
                    failure.shown.get_or_insert_default().push(STRONG, "help: ").line(PLAIN, cure);
                }
                failure
            }
            Refusal::Situation(verdict) => {
                let already =
                    if verdict.group == Group::Live { "it is under way already. " } else { "" };
                let mut shown = headline(format!("{already}{}", verdict.summary));
                if let Some(next) = &verdict.next {
                    shown.push(STRONG, "Next: ").line(COMMAND, next);
                }
                Self::refused(&refusal)
                    .shown_as(shown)
                    .with(json!({ "situation": verdict.situation, "next_command": verdict.next }))
            }
            _ => Self::refused(refusal),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(refusal) => refusal.into(),
            other => Self::failed(other),
        }
    }
}

impl From<PortError> for Failure {
    fn from(error: PortError) -> Self {
        Self::failed(error)
    }
}

impl From<ConfigError> for Failure {
    fn from(error: ConfigError) -> Self {
        Self::refused(error)
    }
}

impl From<clap::Error> for Failure {
    fn from(usage: clap::Error) -> Self {
        let usage = usage.to_string();
        Self::refused(usage.trim_start_matches("error: ").trim_end())
    }
}
