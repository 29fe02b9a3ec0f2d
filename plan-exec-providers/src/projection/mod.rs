//! Views of a run that are kept up to date as it goes.

mod progress;

pub use progress::ProgressLog;
