//! The real [`Engine`](crate::Engine) over in-memory ports: for stories, and for the simulator.
//!
//! A [`World`] has a git repository, agents that follow your scripts, processes that you can kill, and
//! a clock that moves only when you wait. It checks every [`Promise`] at every step, against what is
//! true there and not against what a record claims.
//!
//! ```
//! use plan_exec_core::liveness::Situation;
//! use plan_exec_core::run::Status;
//! use plan_exec_core::testing::{Actor, World};
//!
//! let mut world = World::new("### Task 1: Greet\n- [ ] Say hello\n");
//! let controller = world.start();
//! world.until(Actor::Worker(1)).crash(controller);
//! assert_eq!(world.report().verdict.situation, Situation::Unattended);
//!
//! assert_eq!(world.follow().status, Status::Completed);
//! assert_eq!(world.launches(Actor::Worker(1)), 1);
//! ```
//!
//! To test recovery logic of your own, give it a process with [`World::spawn`].
//!
//! [`simulate`] makes up a whole story from a seed: a plan, a config, misbehaving agents, a meddling
//! operator, and faults before and after any call to a port.

mod act;
mod chaos;
mod command;
mod executor;
mod fault;
mod model;
mod oracle;
mod ports;
mod situations;
mod world;

pub use act::{Act, Actor};
pub use chaos::{Coverage, Violation, narrate, simulate};
pub use executor::Process;
pub use fault::{Call, Glitch, Mishap};
pub use oracle::Promise;
pub use situations::situations;
pub use world::World;
