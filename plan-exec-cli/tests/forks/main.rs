//! Stories of forks of the real binary, with small `sh` scripts for agents.

#![allow(clippy::unwrap_used)]

mod crashes;
mod creating;
mod ending;
mod inbox;
mod progress;
mod steering;
#[path = "../support/mod.rs"]
mod support;
mod world;
