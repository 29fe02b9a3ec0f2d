//! The git adapter against real git, each test with a home and a config of its own.

#![cfg(test)]
#![cfg(feature = "git")]

mod applying;
mod building;
mod changing;
mod committing;
mod fencing;
mod formats;
mod pushing;
mod reading;
mod rewinding;
mod sandbox;
