//! The commands, one to a file. A variant's comment is its line in `--help`.

mod cancel;
mod check;
mod cleanup;
mod completions;
mod demo;
mod doctor;
mod fork;
mod import;
mod init;
mod logs;
mod mcp;
mod pause;
mod plan;
mod report;
mod resume;
mod review;
mod run;
mod skip;
mod status;
mod steer;
mod stop;

use std::ffi::OsString;

use crate::context::Context;
use crate::drive::detach;
use crate::exit::{Exit, Failure, Result};

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Run a plan, or continue its unfinished run (the default)
    Run(run::Run),
    /// Show every run and the one thing it needs next, or one run in detail
    #[command(alias = "runs")]
    Status(status::Status),
    /// Continue a run that is paused, has failed or has lost its controller
    #[command(alias = "adopt")]
    Resume(resume::Resume),
    /// Ask whether to pause or cancel a run
    Stop(stop::Stop),
    /// Let the worker finish, and start nothing more
    Pause(pause::Pause),
    /// Stop a run for good; its worktree and branch stay
    Cancel(cancel::Cancel),
    /// Pass a note to a run's agents
    Steer(steer::Steer),
    /// Waive a review that cannot finish, and go on
    Skip(skip::Skip),
    /// Show what has happened in a run
    Logs(logs::Logs),
    /// Describe a run for a pull request, or as a page with a timeline
    Report(report::Report),
    /// Validate a plan and list its work, running nothing
    Check(check::Check),
    /// Convert a plan or task list that another tool wrote
    Import(import::Import),
    /// Have an agent write a plan, and then run it
    Plan(plan::Plan),
    /// Review the current branch and fix what is found, with no plan
    Review(review::Review),
    /// Hand a side task to an agent, and collect its report later
    Fork(fork::Fork),
    /// Serve runs and forks to an agent, over the Model Context Protocol
    Mcp(mcp::Mcp),
    /// Delete the records of old runs; worktrees and branches stay
    Cleanup(cleanup::Cleanup),
    /// Show the runs, what is installed, and how to get what is missing
    #[command(alias = "setup")]
    Doctor(doctor::Doctor),
    /// Run a small plan in a scratch repository, with no key or network
    Demo(demo::Demo),
    /// Write a commented .plan-exec.toml that fits this project
    Init(init::Init),
    /// Print the script that completes these commands in a shell
    Completions(completions::Completions),
    #[command(hide = true, disable_help_flag = true)]
    Start {
        #[arg(allow_hyphen_values = true)]
        ignored: Vec<OsString>,
    },
    #[command(hide = true, name = detach::COMMAND_NAME)]
    Background,
}

impl Command {
    pub(crate) async fn execute(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Run(command) => command.execute(context).await,
            Self::Status(command) => command.execute(context).await,
            Self::Resume(command) => command.execute(context).await,
            Self::Stop(command) => command.execute(context).await,
            Self::Pause(command) => command.execute(context).await,
            Self::Cancel(command) => command.execute(context).await,
            Self::Steer(command) => command.execute(context).await,
            Self::Skip(command) => command.execute(context).await,
            Self::Logs(command) => command.execute(context).await,
            Self::Report(command) => command.execute(context).await,
            Self::Check(command) => command.execute(context).await,
            Self::Import(command) => command.execute(context).await,
            Self::Plan(command) => command.execute(context).await,
            Self::Review(command) => command.execute(context).await,
            Self::Fork(command) => command.execute(context).await,
            Self::Mcp(command) => command.execute(context),
            Self::Cleanup(command) => command.execute(context).await,
            Self::Doctor(command) => command.execute(context).await,
            Self::Demo(command) => command.execute(context).await,
            Self::Init(command) => command.execute(context).await,
            Self::Completions(command) => command.execute(context),
            Self::Start { .. } => {
                Err(Failure::refused("there is no `start`; use `plan-exec run PLAN`"))
            }
            Self::Background => detach::serve(context).await,
        }
    }
}
