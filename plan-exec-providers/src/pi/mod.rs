//! Adapters for the packages of the Pi coding agent.
//!
//! The subagents bridge and Fusion listen on an event bus inside Pi's own process. The Pi extension
//! that ships with `plan-exec-cli` relays that bus to a private socket, and both adapters speak
//! through it. pi-tasks needs no relay, since its list is a file.

#[cfg(feature = "pi-fusion")]
mod fusion;
#[cfg(any(feature = "pi-fusion", feature = "pi-subagents"))]
mod relay;
#[cfg(any(feature = "pi-fusion", feature = "pi-subagents"))]
mod slip;
#[cfg(feature = "pi-subagents")]
mod subagents;
#[cfg(feature = "pi-tasks")]
mod tasks;

#[cfg(feature = "pi-fusion")]
pub use fusion::Fusion;
#[cfg(any(feature = "pi-fusion", feature = "pi-subagents"))]
pub use relay::{Patience, Relay};
#[cfg(feature = "pi-subagents")]
pub use subagents::SubagentsBridge;
#[cfg(feature = "pi-tasks")]
pub use tasks::TaskList;
