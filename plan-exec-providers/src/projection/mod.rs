//! Views of a run that are kept up to date as it goes.

mod handoff;
mod progress;

pub use handoff::Handoff;
pub use progress::ProgressLog;
