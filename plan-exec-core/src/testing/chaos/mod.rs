//! The simulator: a story made up from a seed.

mod coverage;
mod healing;
mod mischief;
mod order;
mod scenario;
mod storm;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use fastrand::Rng;

pub use self::coverage::Coverage;
use self::mischief::Temper;
use self::scenario::Scenario;
use super::executor::Executor;
use super::model::State;
use super::{Call, Glitch, Promise};

/// A broken promise, and the seed that breaks it every time.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("seed {seed} breaks the promise \"{promise}\": {how}")]
#[non_exhaustive]
pub struct Violation {
    /// The seed.
    pub seed: u64,
    /// The promise. A panic counts against [`Promise::EverythingEnds`].
    pub promise: Promise,
    /// What happened.
    pub how: String,
}

/// `unwrap` shows the whole story.
impl fmt::Debug for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}\n\n{}\n{self}", narrate(self.seed))
    }
}

/// Takes one run through the storm that `seed` stands for, and checks every [`Promise`] at every step.
///
/// Then the faults cease and the agents behave. From there the commands that the run's verdicts name
/// must bring it to its end, and to a completed one unless it was cancelled.
///
/// ```
/// for seed in 0..20 {
///     plan_exec_core::testing::simulate(seed)?;
/// }
/// # Ok::<(), plan_exec_core::testing::Violation>(())
/// ```
pub fn simulate(seed: u64) -> Result<Coverage, Violation> {
    let simulation = Simulation::play(seed, false);
    let mut state = simulation.executor.state.lock();
    match state.oracle.broken.take() {
        Some((promise, how)) => Err(Violation { seed, promise, how }),
        None => Ok(std::mem::take(&mut state.coverage)),
    }
}

/// All that happens under `seed`, a line for each thing, up to the end or to the first violation.
pub fn narrate(seed: u64) -> String {
    Simulation::play(seed, true).executor.state.lock().trace.take().unwrap_or_default()
}

struct Simulation {
    executor: Executor,
    scenario: Scenario,
    rng: Rng,
    /// The processes before this one began before the last loss of a record.
    first_after_loss: usize,
    /// In seconds, from the latest time of day that it has shown.
    clock_is_behind: i64,
}

impl Simulation {
    fn play(seed: u64, traced: bool) -> Self {
        let mut state = State::new(seed, traced);
        let mut rng = state.rng.fork();
        let scenario = Scenario::new(&mut rng);
        scenario.set_up(&mut state);
        state.chaos = Some(Chaos::new(&mut rng));
        let mut simulation = Self {
            executor: Executor::new(state),
            scenario,
            rng,
            first_after_loss: 0,
            clock_is_behind: 0,
        };
        let played = catch_unwind(AssertUnwindSafe(|| {
            simulation.storm();
            simulation.heal();
        }));
        if let Err(panic) = played {
            let words = panic.downcast_ref::<String>().map(String::as_str);
            let words = words.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
            simulation.state().broke(Promise::EverythingEnds, format!("a panic: {words}"));
        }
        simulation
    }

    fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.executor.state.lock()
    }
}

/// How often things go wrong. Each seed has rates of its own, and leaves some kinds of trouble out
/// altogether, so that the rest reach deep into a run.
pub(super) struct Chaos {
    /// One call in this many lets another process go first.
    yields: u32,
    /// One call in this many has a glitch.
    glitches: u32,
    /// A bit for each kind of glitch that can occur.
    kinds: u8,
    /// A call that has glitches far more often than the others.
    weak_spot: Call,
    temper: Temper,
}

impl Chaos {
    fn new(rng: &mut Rng) -> Self {
        use Call::*;
        let weak_spots = [
            Launch,
            Observe,
            Wait,
            Stop,
            Swap,
            Load,
            Read,
            Fence,
            Build,
            Fold,
            SetAside,
            Apply,
            WriteFile,
            MoveFile,
            Stage,
            Checkout,
            PutDocument,
            DropDocument,
            RemoveWorktree,
            CommitDirectly,
            History,
        ];
        Self {
            yields: pick(rng, &[4, 16, 64]),
            glitches: pick(rng, &[30, 100, 300, u32::MAX]),
            kinds: rng.u8(..) | rng.u8(..),
            weak_spot: pick(rng, &weak_spots),
            temper: Temper::new(rng),
        }
    }
}

impl State {
    pub(super) fn random_glitch(&mut self, call: Call) -> Option<Glitch> {
        let (chaos, rng) = (self.chaos.as_ref()?, &mut self.rng);
        let odds =
            if call == chaos.weak_spot { chaos.glitches.min(30) / 5 } else { chaos.glitches };
        if one_in(rng, odds) {
            // Short of a heartbeat, past one, and past the life of a lease.
            let time = Duration::from_millis(pick(rng, &[10, 1_500, 12_000, 45_000]));
            let kinds = [
                Glitch::Fail,
                Glitch::LoseReply,
                Glitch::CrashBefore,
                Glitch::CrashAfter,
                Glitch::DelayCall(time),
                Glitch::DelayReply(time),
                Glitch::StallBefore(time),
                Glitch::StallAfter(time),
            ];
            let kind = rng.usize(..kinds.len());
            return (chaos.kinds >> kind & 1 == 1).then_some(kinds[kind]);
        }
        let ways = [Glitch::DelayCall(Duration::ZERO), Glitch::DelayReply(Duration::ZERO)];
        one_in(rng, chaos.yields).then(|| pick(rng, &ways))
    }
}

fn one_in(rng: &mut Rng, odds: u32) -> bool {
    rng.u32(..odds) == 0
}

fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}
