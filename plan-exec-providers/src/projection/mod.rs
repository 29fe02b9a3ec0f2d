//! Views of a run that are kept up to date as it goes.

#[cfg(feature = "progress")]
mod handoff;
#[cfg(feature = "hooks")]
mod hook;
#[cfg(feature = "progress")]
mod progress;
#[cfg(feature = "todo")]
mod todo;

#[cfg(feature = "progress")]
pub use handoff::Handoff;
#[cfg(feature = "hooks")]
pub use hook::Hooks;
#[cfg(feature = "hooks")]
pub(crate) use hook::keeper;
#[cfg(feature = "progress")]
pub use progress::ProgressLog;
#[cfg(feature = "todo")]
pub use todo::{Todo, TodoList, TodoStatus};
