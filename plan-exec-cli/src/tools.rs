//! The programs that a run relies on, and how to get the missing ones.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use plan_exec_core::config::AgentKind;
use plan_exec_providers::agent::{find_on_path, install_hint};
use serde::Serialize;

use crate::exit::{Failure, Result};

const VERSION_PATIENCE: Duration = Duration::from_secs(10);
const MAX_VERSION_BYTES: u64 = 200;

/// A program that is looked for on `PATH`.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Tool {
    pub(crate) name: String,
    pub(crate) path: Option<Utf8PathBuf>,
    /// How to get it.
    pub(crate) install: Option<&'static str>,
}

impl Tool {
    /// Looks for it, and runs nothing.
    pub(crate) fn find(name: &str) -> Self {
        let install = match name {
            "git" if cfg!(target_os = "macos") => Some("xcode-select --install"),
            "git" => Some("sudo apt install git"),
            _ => AgentKind::CLIS
                .iter()
                .find(|(cli, _)| *cli == name)
                .and_then(|(_, kind)| install_hint(kind)),
        };
        Self { name: name.to_owned(), path: find_on_path(name), install }
    }

    pub(crate) fn git() -> Self {
        Self::find("git")
    }

    /// The agent CLIs, in the order in which a default is sought.
    pub(crate) fn agents() -> impl Iterator<Item = Self> {
        AgentKind::CLIS.into_iter().map(|(name, _)| Self::find(name))
    }

    /// Its path, or a refusal that says how to get it.
    pub(crate) fn require(self) -> Result<Utf8PathBuf> {
        let how = self.install.map_or_default(|it| format!(", for example with `{it}`"));
        let missing = || Failure::refused(format!("{} is not on PATH; install it{how}", self.name));
        self.path.ok_or_else(missing)
    }

    /// The first line that it prints for `--version`, unless it takes too long.
    pub(crate) fn version(&self) -> Option<String> {
        first_line_of_version(self.path.as_ref()?).filter(|line| !line.is_empty())
    }
}

fn first_line_of_version(program: &Utf8Path) -> Option<String> {
    let mut command = Command::new(program);
    // Agent CLIs load settings and plugins from the directory that they start in.
    command.arg("--version").current_dir("/");
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().ok()?;
    let (sender, receiver) = mpsc::channel();
    if let Some(output) = child.stdout.take() {
        thread::spawn(move || {
            sender.send(BufReader::new(output.take(MAX_VERSION_BYTES)).lines().next())
        });
    }
    let line = receiver.recv_timeout(VERSION_PATIENCE);
    let _ = child.kill().and_then(|()| child.wait());
    Some(line.ok()??.ok()?.trim().to_owned())
}
