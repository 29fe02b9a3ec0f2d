//! The rules of plan-exec.

#![forbid(unsafe_code)]

pub mod config;
pub mod id;
pub mod operation;
pub mod plan;
pub mod ports;

pub use jiff::Timestamp;
