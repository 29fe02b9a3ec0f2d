//! Forks: one task for one agent, done on the side while its owner carries on.
//!
//! A fork is a record and a chain of [operations](crate::operation), one for each turn of its agent.
//! Each request is saved before it is launched, and launching it twice starts one process. So a fork
//! needs no lease: any number of processes may [drive](Forks::drive) it at once, or none for a while.
//!
//! What a fork has to say goes to its owner's inbox, and stays there until it is
//! [acknowledged](Forks::acknowledge).
//!
//! ```no_run
//! # use plan_exec_core::{config::Config, fork::*};
//! # async fn example(forks: Forks, config: Config) -> Result<(), Error> {
//! let owner: Owner = "conversation 7".parse()?;
//! let (name, description) = ("login".parse()?, "Trace the login checks".parse()?);
//! let task = "Where is a session's expiry checked?";
//! forks.create(&owner, NewFork::new(name, description, task, "/src/app", config)).await?;
//!
//! for message in forks.next_messages(&owner, Cursor::START).await? {
//!     println!("{}", message.envelope);
//!     forks.acknowledge(&owner, message.cursor).await?;
//! }
//! # Ok(()) }
//! ```

mod assignment;
mod engine;
mod error;
mod machine;
mod mailbox;
mod message;
mod names;
mod status;
#[cfg(test)]
mod tests;
mod wording;

pub use assignment::{Effort, NewFork};
pub use engine::Forks;
pub use error::{Error, Refusal};
pub use mailbox::Cursor;
pub use message::{Kind, Message};
pub use names::{Description, ForkId, Name, Owner};
pub use status::{State, Status};
