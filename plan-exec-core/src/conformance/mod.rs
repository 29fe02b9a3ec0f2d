//! Checks that a [`Bridge`] keeps the promises that the engine rests on.
//!
//! Implement [`Fixture`] to say how your bridge is made and how its agents are made to behave. A
//! broken promise panics, as a failed test does.
//!
//! ```no_run
//! # use plan_exec_core::conformance::{self, Fixture};
//! # fn my_fixture() -> Box<dyn Fixture> { unimplemented!() }
//! for case in conformance::LIFE_CYCLE.iter().chain(conformance::AGENTS) {
//!     futures::executor::block_on(case.run(&*my_fixture()));
//! }
//! ```
//!
//! Cases wait on events and have no clock, so a bridge that never answers makes its case hang. Run
//! them under a timeout.

/// Lists each `async fn` as a [`Case`] of the same name.
macro_rules! cases {
    ($(#[$doc:meta])* $list:ident; $(async fn $name:ident($stage:ident) $body:block)*) => {
        $(async fn $name($stage: &super::stage::Stage<'_>) $body)*

        $(#[$doc])*
        pub const $list: &[super::Case] = &[
            $(super::Case { name: stringify!($name), check: |stage| Box::pin($name(stage)) }),*
        ];
    };
}

mod agents;
mod life_cycle;
mod stage;

use std::sync::Arc;

use async_trait::async_trait;
use camino::Utf8PathBuf;
use futures::future::LocalBoxFuture;

pub use self::agents::AGENTS;
pub use self::life_cycle::LIFE_CYCLE;
use self::stage::Stage;
use crate::config::Agent;
use crate::id::{CommitId, RunId};
use crate::ports::{Bridge, Tracked};

/// What the suite needs from the author of a bridge. Each case takes a new one.
#[async_trait(?Send)]
pub trait Fixture {
    /// The bridge under test, as a process that has just started would make it.
    fn bridge(&self) -> Arc<dyn Bridge>;

    /// Where the case happens.
    fn place(&self) -> Place;

    /// An agent that does this whatever its prompt. With `None`, a case that needs it is skipped;
    /// [`Act::Reply`] and [`Act::Hang`] are always needed.
    fn agent(&self, act: Act) -> Option<Agent>;

    /// Returns once one more agent that [hangs](Act::Hang) has started its child.
    async fn until_hanging(&self);

    /// How many agents have started, by a count that does not come from the bridge.
    fn starts(&self) -> usize;

    /// How many processes of agents that hang still run, by such a count too.
    fn survivors(&self) -> usize;

    /// Does this to an operation that hangs. With `false`, the case is skipped.
    async fn befall(&self, operation: &Tracked, mishap: Mishap) -> bool {
        let _ = (operation, mishap);
        false
    }
}

/// A run and a worktree that no other case uses.
#[derive(Debug, Clone)]
pub struct Place {
    /// The run.
    pub run: RunId,
    /// The root of the worktree. The run's plan is `plan.md` there.
    pub worktree: Utf8PathBuf,
    /// Its HEAD.
    pub head: CommitId,
}

/// What an agent is made to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Act {
    /// It succeeds, with `Done` in its reply.
    Reply,
    /// It would succeed after three turns of its model, or more.
    TakeThreeTurns,
    /// It starts a child, and both then run in silence until they are stopped.
    Hang,
    /// Its provider answers 401.
    MeetBadKey,
    /// Its provider answers 429.
    MeetRateLimit,
}

/// What can go wrong around an operation that goes on running.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mishap {
    /// Whatever supervises it is killed.
    Orphaned,
    /// The bridge's records of it are deleted.
    Forgotten,
}

/// One promise, and the check of it.
#[derive(Debug, Clone, Copy)]
pub struct Case {
    /// The promise, as the name of a test.
    pub name: &'static str,
    check: for<'a> fn(&'a Stage<'a>) -> LocalBoxFuture<'a, ()>,
}

impl Case {
    /// # Panics
    ///
    /// If the bridge breaks the promise.
    pub async fn run(&self, fixture: &dyn Fixture) {
        (self.check)(&Stage::new(fixture)).await;
    }
}
