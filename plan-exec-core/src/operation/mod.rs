//! What a run asks a [`Bridge`](crate::ports::Bridge) to launch, and what comes back.
//!
//! Agents, checks, set-up commands and commits are all operations. Each can run long or leave
//! children behind, so each goes through the same three steps: its id is saved, it is launched,
//! and nothing follows it until there is proof that all of its processes are gone.

mod outcome;
mod request;
mod step;
mod usage;

pub use outcome::{Conversation, Ending, Fault, Limit, Outcome};
pub use request::{Access, AgentCall, Request, Role, Work};
pub use step::{Action, Step};
pub use usage::{InvalidAmount, Usage, Usd};
