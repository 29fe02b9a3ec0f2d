//! `plan-exec fork`.

mod create;
mod inbox;
mod keeper;
mod view;

use std::num::NonZeroUsize;

use plan_exec_core::engine::Steered;
use plan_exec_core::fork::{Cursor, Error, ForkId, Owner, State, Status};
use plan_exec_core::run;
use serde_json::json;

use crate::console::Text;
use crate::context::Context;
use crate::exit::{Exit, Failure, Result};

#[derive(Debug, clap::Args)]
pub(crate) struct Fork {
    #[command(subcommand)]
    verb: Verb,
    #[command(flatten)]
    owner: OwnerFlag,
}

#[derive(Debug, clap::Args)]
pub(super) struct OwnerFlag {
    /// Any key for whoever the forks report to [default: the working directory]
    #[arg(long, global = true, value_name = "KEY", allow_hyphen_values = true, display_order = 99)]
    owner: Option<Owner>,
}

#[derive(Debug, clap::Subcommand)]
enum Verb {
    /// Start an agent on a task, and return at once
    Create(create::Create),
    /// Pass a note to a fork's agent
    Steer {
        /// The fork's id
        id: ForkId,
        /// The note, in quotes
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Show how a fork stands, with its reports and what its agent is doing
    Status {
        /// The fork's id
        id: ForkId,
        /// List only the latest steps
        #[arg(long, value_name = "N")]
        limit: Option<NonZeroUsize>,
    },
    /// Wait for a fork to end, and print its report
    Wait {
        /// The fork's id
        id: ForkId,
    },
    /// Stop a fork for good
    Cancel {
        /// The fork's id
        id: ForkId,
    },
    /// List the owner's forks
    List,
    /// Print the owner's reports and notices that are not acknowledged
    Inbox(inbox::Inbox),
    /// Acknowledge the owner's messages up to a cursor, so that they come no more
    Ack {
        /// The cursor of the last message that is dealt with
        cursor: u64,
    },
    #[command(hide = true, name = keeper::VERB)]
    Keep { id: ForkId },
}

impl Fork {
    pub(super) async fn execute(self, context: &Context) -> Result<Exit> {
        let forks = &plan_exec_providers::local_forks(context.home.path());
        let (owner, console) = (&self.owner.resolve(context)?, &context.console);
        let show = |status: &Status| console.result(status, || view::detail(status));
        match self.verb {
            Verb::Create(create) => create.execute(context, forks, owner).await?,
            Verb::Steer { id, text } => {
                let delivery = forks.steer(owner, &id, &text).await?;
                keeper::ensure(context, owner, &id);
                console.result(&json!({ "id": id, "delivery": delivery }), || match delivery {
                    Steered::Live => Text::of(format!("The live agent of {id} has the note.")),
                    Steered::NextPrompt => {
                        Text::of(format!("{id} gets the note when its present turn ends."))
                    }
                });
            }
            Verb::Status { id, limit } => show(&forks.status(owner, &id, limit).await?),
            Verb::Wait { id } => {
                let status = forks.drive(owner, &id).await?;
                console.result(&status, || view::result(&status));
                return Ok(match status.state {
                    State::Completed => Exit::Done,
                    State::Cancelled => Exit::Rested(run::Status::Cancelled),
                    _ => Exit::Failed,
                });
            }
            Verb::Cancel { id } => show(&forks.cancel(owner, &id).await?),
            Verb::List => {
                let list = forks.list(owner).await?;
                console.result(&json!({ "forks": list }), || view::list(&list));
            }
            Verb::Inbox(inbox) => inbox.execute(context, forks, owner).await?,
            Verb::Ack { cursor } => {
                forks.acknowledge(owner, Cursor(cursor)).await?;
                console.result(&json!({ "acknowledged": cursor }), Text::default);
            }
            Verb::Keep { id } => keeper::serve(context, forks, owner, &id).await?,
        }
        Ok(Exit::Done)
    }
}

impl OwnerFlag {
    pub(super) fn resolve(self, context: &Context) -> Result<Owner> {
        match self.owner {
            Some(owner) => Ok(owner),
            None => context.current_directory()?.as_str().parse().map_err(Failure::refused),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(refusal) => Self::refused(refusal),
            other => Self::failed(other),
        }
    }
}
