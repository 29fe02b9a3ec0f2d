//! The ground truth: all that exists in a world, whatever any record says of it.

mod checkout;
mod git;
mod machine;
mod performance;
mod registry;
mod supervisor;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Waker;
use std::time::Duration;

use fastrand::Rng;

pub(super) use self::git::{Git, Tree};
pub(super) use self::machine::{Machine, Pid, Process};
pub(super) use self::performance::Cue;
pub(super) use self::registry::Registry;
pub(super) use self::supervisor::Operation;
use super::chaos::{Chaos, Coverage};
use super::oracle::Oracle;
use super::{Call, Glitch};
use crate::Timestamp;
use crate::id::OperationId;

/// The user's own checkout.
pub(super) const SOURCE: &str = "/home/dev/project";

/// Adds a line to the trace. With no trace, nothing is formatted.
macro_rules! note {
    ($state:expr, $($line:tt)*) => {
        if $state.trace.is_some() {
            let line = format!($($line)*).replace('\n', " | ");
            let line = format!("{:9.3}  {line}\n", $state.uptime.as_secs_f64());
            $state.trace.get_or_insert_default().push_str(&line);
        }
    };
}
pub(super) use note;

pub(super) struct State {
    /// Time as timers see it.
    pub(super) uptime: Duration,
    /// The time of day at which the world began, were the clock right now.
    dawn: Timestamp,
    pub(super) timers: BTreeMap<(Duration, u64), Waker>,
    /// Counts everything that happens, which orders events that share an instant.
    pub(super) moment: u64,
    /// How often any process has been given a turn.
    pub(super) polls: u64,
    waiting: [Vec<Waker>; 3],

    /// Two, which share the registry and the repository. Only the simulator uses the second.
    pub(super) machines: [Machine; 2],
    pub(super) processes: Vec<Process>,
    pub(super) registry: Registry,
    pub(super) git: Git,
    pub(super) operations: Vec<Operation>,
    fenced: BTreeSet<OperationId>,

    pub(super) cues: Vec<Cue>,
    pub(super) glitches: Vec<(Call, Glitch)>,
    pub(super) chaos: Option<Chaos>,
    pub(super) rng: Rng,
    pub(super) oracle: Oracle,
    pub(super) coverage: Coverage,
    pub(super) trace: Option<String>,
}

/// What a call can be waiting for a change in.
#[derive(Debug, Clone, Copy)]
pub(super) enum Topic {
    Registry,
    Operations,
    Signals,
}

impl State {
    /// 09:00 UTC on 4 January 2027.
    const DAWN: Timestamp = Timestamp::constant(1_799_053_200, 0);

    pub(super) fn new(seed: u64, traced: bool) -> Self {
        Self {
            uptime: Duration::ZERO,
            dawn: Self::DAWN,
            timers: BTreeMap::new(),
            moment: 0,
            polls: 0,
            waiting: Default::default(),
            machines: [Machine::new("build.a.example", 0), Machine::new("build.b.example", 1)],
            processes: Vec::new(),
            registry: Registry::default(),
            git: Git::new(),
            operations: Vec::new(),
            fenced: BTreeSet::new(),
            cues: Vec::new(),
            glitches: Vec::new(),
            chaos: None,
            rng: Rng::with_seed(seed),
            oracle: Oracle::default(),
            coverage: Coverage::default(),
            trace: traced.then(String::new),
        }
    }

    pub(super) fn now(&self) -> Timestamp {
        self.dawn + self.uptime
    }

    pub(super) fn next_moment(&mut self) -> u64 {
        self.moment += 1;
        self.moment
    }

    pub(super) fn listen(&mut self, topic: Topic, waker: &Waker) {
        let waiting = &mut self.waiting[topic as usize];
        if !waiting.iter().any(|known| known.will_wake(waker)) {
            waiting.push(waker.clone());
        }
    }

    pub(super) fn announce(&mut self, topic: Topic) {
        self.waiting[topic as usize].drain(..).for_each(Waker::wake);
    }

    /// When something next happens by itself.
    pub(super) fn next_deadline(&self) -> Option<Duration> {
        let timer = self.timers.keys().next().map(|(at, _)| *at);
        let thaws = self.processes.iter().filter_map(|process| process.thaws_after(self.uptime));
        let steps = self.operations.iter().filter_map(Operation::due);
        steps.chain(thaws).chain(timer).min()
    }

    /// Moves to `uptime`, which is not past the next deadline.
    pub(super) fn pass_time(&mut self, uptime: Duration) {
        self.uptime = self.uptime.max(uptime);
        while let Some(timer) = self.timers.first_entry().filter(|it| it.key().0 <= self.uptime) {
            timer.remove().wake();
        }
        for index in 0..self.operations.len() {
            if self.operations[index].due().is_some_and(|due| due <= self.uptime) {
                self.step_operation(index);
            }
        }
    }
}

/// Ports must be `Sync`. Only one thread ever takes the lock.
#[derive(Clone)]
pub(super) struct Shared(Arc<Mutex<State>>);

impl Shared {
    pub(super) fn new(state: State) -> Self {
        Self(Arc::new(Mutex::new(state)))
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
