//! Views of a run that are kept up to date as it goes.

mod handoff;
#[cfg(feature = "hooks")]
mod hook;
mod progress;

pub use handoff::Handoff;
#[cfg(feature = "hooks")]
pub use hook::Hooks;
#[cfg(feature = "hooks")]
pub(crate) use hook::keeper;
pub use progress::ProgressLog;
