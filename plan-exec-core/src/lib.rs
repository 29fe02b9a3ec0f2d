//! The rules of plan-exec: take a Markdown plan through coding agents to a verified, reviewed branch,
//! and survive a crash at any instant.
//!
//! This crate has no IO, clock, randomness, environment or async runtime. An [`Engine`] reaches the
//! world through the traits in [`ports`], which `plan-exec-providers` implements for a real machine.

#![forbid(unsafe_code)]

pub mod config;
#[cfg(feature = "testing")]
pub mod conformance;
pub mod engine;
pub mod fork;
pub mod id;
pub mod liveness;
pub mod operation;
pub mod plan;
pub mod ports;
mod prompt;
mod refusal;
pub mod report;
pub mod review;
pub mod run;
#[cfg(feature = "testing")]
pub mod testing;
pub mod text;
mod time;

pub use engine::{Engine, Error};
pub use jiff::Timestamp;
pub use refusal::Refusal;
