//! The command line as a whole. Each command's own flags are in its file.

use std::ffi::OsString;
use std::path::Path;

use camino::Utf8PathBuf;
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};
use plan_exec_core::config::nearest;

use crate::commands::Command;

const AFTER_HELP: &str = "\
Examples:
  plan-exec demo                         See a whole run; it needs no key or network
  plan-exec docs/plans/add-login.md      Run a plan, or continue its unfinished run
  plan-exec status                       See what each run needs next

Exit status:
  0 completed   1 failed   2 refused   3 completed with findings   4 paused   5 cancelled";

/// Takes a Markdown plan through coding agents to a verified, reviewed branch.
#[derive(Debug, Parser)]
#[command(
    name = "plan-exec",
    bin_name = "plan-exec",
    version,
    override_usage = "plan-exec [OPTIONS] [PLAN]\n       plan-exec [OPTIONS] <COMMAND>",
    after_help = AFTER_HELP,
    args_override_self = true
)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// Print JSON; a command that drives a run prints one event a line
    #[arg(long, global = true, display_order = 100)]
    json: bool,
    /// Read this file in place of the repository's .plan-exec.toml
    #[arg(long, global = true, value_name = "FILE", display_order = 100)]
    pub(crate) config: Option<Utf8PathBuf>,
}

impl Arguments {
    /// Reads the program's arguments. With no command among them, `run` is meant.
    pub(crate) fn read(mut words: Vec<OsString>) -> Result<Self, clap::Error> {
        let mut at = 1;
        while let Some(word) = words.get(at) {
            match word.to_str() {
                Some("--config") => at += 2,
                Some(flag) if flag == "--json" || flag.starts_with("--config=") => at += 1,
                _ => break,
            }
        }
        if at <= words.len() && is_for_run(words.get(at))? {
            words.insert(at, "run".into());
        }
        Self::try_parse_from(words)
    }

    /// Whether `--json` is among `words`, which need not be valid: a usage error is JSON too.
    pub(crate) fn ask_for_json(words: &[OsString]) -> bool {
        words.iter().take_while(|word| *word != "--").any(|word| word == "--json")
    }
}

/// Whether the `first` word after the common flags belongs to `run`.
fn is_for_run(first: Option<&OsString>) -> Result<bool, clap::Error> {
    let Some(word) = first.and_then(|word| word.to_str()) else { return Ok(true) };
    let all = Arguments::command();
    if matches!(word, "help" | "-h" | "--help" | "-V" | "--version")
        || all.find_subcommand(word).is_some()
    {
        return Ok(false);
    }
    if word.starts_with('-') || word.contains(['/', '.']) || Path::new(word).exists() {
        return Ok(true);
    }
    let listed = all.get_subcommands().filter(|it| !it.is_hide_set()).map(|it| it.get_name());
    let cure = match nearest(word, listed) {
        Some(near) => format!("did you mean `{near}`?"),
        None => "see `plan-exec --help`".to_owned(),
    };
    let message = format!("`{word}` is neither a command nor a plan; {cure}");
    Err(clap::Error::raw(ErrorKind::InvalidSubcommand, message))
}
