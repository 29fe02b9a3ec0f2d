//! `plan-exec completions`.

use clap::CommandFactory;
use clap_complete::Shell;
use serde_json::json;

use crate::arguments::Arguments;
use crate::console::Text;
use crate::context::Context;
use crate::exit::{Exit, Result};

const EXAMPLES: &str = "\
Examples:
  plan-exec completions bash > ~/.local/share/bash-completion/completions/plan-exec
  plan-exec completions fish > ~/.config/fish/completions/plan-exec.fish
  echo 'source <(plan-exec completions zsh)' >> ~/.zshrc";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub(super) fn execute(self, context: &Context) -> Result<Exit> {
        // The generator would offer the hidden commands too.
        let all = Arguments::command();
        let mut listed = clap::Command::new("plan-exec")
            .version(env!("CARGO_PKG_VERSION"))
            .args(all.get_arguments())
            .subcommands(all.get_subcommands().filter(|command| !command.is_hide_set()));
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut listed, all.get_name(), &mut script);
        // For bash, clap_complete 4.6 spells a hyphenated name in two ways, and so finds no flag.
        let script = String::from_utf8_lossy(&script).replace("plan__subcmd__exec", "plan__exec");
        let value = json!({ "shell": self.shell.to_string(), "script": script });
        context.console.result(&value, || Text::of(script.trim_end()));
        Ok(Exit::Done)
    }
}
