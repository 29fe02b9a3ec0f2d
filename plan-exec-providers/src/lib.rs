//! Adapters that connect plan-exec to a real machine.
//!
//! Each adapter implements a trait of [`plan_exec_core::ports`] and has a cargo feature of its own.
//! All are on by default. None needs a particular async runtime.

#[cfg(feature = "bridge")]
pub mod agent;
#[cfg(feature = "bridge")]
pub mod bridge;
pub mod disk;
#[cfg(any(feature = "git", feature = "store"))]
mod error;
#[cfg(feature = "git")]
pub mod git;
#[cfg(feature = "host")]
pub mod host;
#[cfg(feature = "store")]
pub mod store;
