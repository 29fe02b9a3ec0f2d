//! The storm: commands, mishaps and the user's own changes, at random moments.

use std::time::Duration;

use jiff::SignedDuration;

use super::order::Order;
use super::scenario::task;
use super::{Simulation, one_in, pick};
use crate::Error;
use crate::engine::{PlanAnswer, Resume};
use crate::id::RunId;
use crate::run::{ModelOverride, Status};
use crate::testing::model::{SOURCE, State, note};
use crate::testing::{Act, Mishap, Process, World, command};

/// What can happen, and how often beside the others.
type Happening = (&'static str, u32, fn(&mut Simulation) -> Option<()>);

const COMMANDS: &[Happening] = &[
    ("status", 8, |it| it.order_anywhere(Order::Status)),
    ("the next command", 6, |it| it.follow()),
    ("run again", 4, |it| it.start().map(drop)),
    ("resume", 4, Simulation::resume),
    ("pause", 4, |it| it.order_anywhere(Order::Pause)),
    ("interrupt", 3, |it| it.victim().map(|pid| it.state().interrupt(pid))),
    ("steer", 2, |it| it.order_anywhere(Order::Steer)),
    ("skip", 3, |it| it.order_anywhere(Order::Skip)),
    ("cancel", 1, |it| it.order_anywhere(Order::Cancel { force: false })),
    ("cancel --force", 1, |it| it.order_anywhere(Order::Cancel { force: true })),
    ("reconcile", 2, |it| it.order_anywhere(Order::Reconcile)),
    ("cleanup", 1, |it| it.order_anywhere(Order::Cleanup { named: false })),
    ("cleanup RUN", 1, Simulation::clean_up),
];

const MISHAPS: &[Happening] = &[
    ("a process is killed", 6, |it| it.victim().map(|pid| it.state().kill(pid))),
    ("a process is suspended", 4, Simulation::suspend),
    ("supervisors are killed", 4, |it| it.suffer(Mishap::KillSupervisors)),
    ("operation directories are deleted", 2, |it| it.suffer(Mishap::DeleteOperationDirectories)),
    ("the bridge loses track", 2, |it| it.suffer(Mishap::LoseTrack)),
    ("the registry is deleted", 2, |it| it.suffer(Mishap::DeleteRegistry)),
    ("a reboot", 2, |it| it.suffer(Mishap::Reboot)),
    ("pids are reused", 1, |it| it.suffer(Mishap::ReusePids)),
    ("the host is renamed", 2, |it| {
        let name = format!("build.{}.example", it.rng.u32(..));
        it.suffer(Mishap::RenameHost(name))
    }),
    ("the clock jumps", 3, |it| {
        let seconds = pick(&mut it.rng, &[-86_400, -3_600, -45, -2, 45, 3_600, 8 * 86_400]);
        it.clock_is_behind = (it.clock_is_behind - seconds).max(0);
        it.suffer(Mishap::MoveClock(SignedDuration::from_secs(seconds)))
    }),
];

const AT_REST: &[Happening] = &[
    ("commits", 3, |it| it.meddle(|act, n| act.write("mine.txt", format!("{n}\n")).commit())),
    ("leaves a change", 2, |it| it.meddle(|act, n| act.write("mine.txt", format!("{n}\n")))),
    ("switches branch", 1, |it| it.meddle(|act, n| act.switch(format!("mine-{n}")))),
    ("edits the plan", 3, Simulation::edit_plan),
    ("deletes the worktree", 2, |it| it.suffer(Mishap::DeleteWorktrees)),
    ("skips", 3, |it| it.order_anywhere(Order::Skip)),
];

impl Simulation {
    pub(super) fn storm(&mut self) {
        let (rounds, longest) = (self.rng.u32(1..16), pick(&mut self.rng, &[8, 30, 100]));
        // A bit for each happening that this seed allows.
        let allowed = self.rng.u32(..) | self.rng.u32(..);
        self.start();
        for _ in 0..rounds {
            let mut steps = 0..self.rng.u32(..longest);
            self.executor.run_until(Duration::MAX, |_| steps.next().is_none());
            if self.state().oracle.broken.is_some() {
                return;
            }
            let is_idle = self.state().living().next().is_none();
            if is_idle && self.is_over() && !one_in(&mut self.rng, 4) {
                return;
            }
            if is_idle && self.rng.bool() && self.is_at_rest() {
                self.happen("user", AT_REST, allowed >> 24);
            }
            match self.rng.u8(..if is_idle { 6 } else { 2 }) {
                0 => self.happen("operator", COMMANDS, allowed),
                1 => self.happen("machine", MISHAPS, allowed >> 13),
                2 => drop(self.resume()),
                _ => drop(self.follow().or_else(|| self.start().map(drop))),
            }
        }
    }

    fn happen(&mut self, who: &'static str, table: &[Happening], allowed: u32) {
        let mut lot = self.rng.u32(..table.iter().map(|(_, weight, _)| weight).sum::<u32>());
        for (index, &(name, weight, happen)) in table.iter().enumerate() {
            match lot.checked_sub(weight) {
                Some(rest) => lot = rest,
                None if allowed >> index & 1 == 1 && happen(self).is_some() => {
                    return self.state().coverage.count(who, name);
                }
                None => return,
            }
        }
    }

    fn newest(&self) -> Option<RunId> {
        self.state().registry.runs().last().cloned()
    }

    fn is_over(&self) -> bool {
        self.newest().is_some_and(|run| self.state().oracle.end_of(&run).is_some())
    }

    fn is_at_rest(&self) -> bool {
        let state = self.state();
        !state.operations.iter().any(|operation| operation.is_running())
            && state.registry.newest().is_some_and(|run| run.is_handed_over())
    }

    fn victim(&mut self) -> Option<usize> {
        let living: Vec<_> = self.state().living().collect();
        self.rng.choice(living)
    }

    fn any_machine(&mut self) -> usize {
        usize::from(self.scenario.is_shared && one_in(&mut self.rng, 3))
    }

    fn suffer(&mut self, mishap: Mishap) -> Option<()> {
        if mishap == Mishap::DeleteRegistry {
            // A start that is under way would save a record without its plan, or not wait as below.
            let state = self.executor.state.lock();
            state.living().all(|pid| !state.processes[pid].is_starting).then_some(())?;
            self.first_after_loss = state.processes.len();
        }
        let machine = self.any_machine();
        self.state().suffer(machine, mishap);
        Some(())
    }

    fn suspend(&mut self) -> Option<()> {
        let (pid, time) = (self.victim()?, Duration::from_secs(pick(&mut self.rng, &[5, 40, 90])));
        let mut state = self.state();
        note!(state, "p{pid} is suspended for {time:?}");
        state.suspend(pid, time);
        Some(())
    }

    /// The user changes the run's worktree. `act` gets a number that has not been used.
    fn meddle(&mut self, act: fn(Act, u64) -> Act) -> Option<()> {
        let mut state = self.state();
        let (run, serial) = (state.registry.newest()?, state.next_moment());
        state.play_user(run.place().worktree.as_str(), act(Act::new(), serial));
        Some(())
    }

    fn edit_plan(&mut self) -> Option<()> {
        let adds_a_task = self.rng.bool();
        let mut state = self.state();
        let plan = state.git.worktree(SOURCE).ok()?.disk.get(World::PLAN)?.clone();
        let act = match adds_a_task {
            true => {
                Act::new().append(World::PLAN, task(plan.matches("### Task").count() + 1, "", 1))
            }
            false => Act::new().replace("# Plan\n", format!("# Plan\nMy note {}.\n", state.moment)),
        };
        state.play_user(SOURCE, act);
        Some(())
    }

    /// Nothing fences out a controller whose record was deleted, so the plan is run again only once
    /// every process from before that loss has noticed it.
    pub(super) fn start(&mut self) -> Option<Process<Result<(), Error>>> {
        let start = {
            let state = self.state();
            let has_completed = state.oracle.ends().any(|status| status != Status::Cancelled);
            if has_completed || state.living().any(|pid| pid < self.first_after_loss) {
                return None;
            }
            command::start(&state, &self.scenario.config)
        };
        let machine = self.any_machine();
        let process = self.executor.spawn(machine, format_args!("run"), async |ports| {
            let started = ports.engine().start(start).await;
            ports.state.lock().processes[ports.pid].is_starting = false;
            ports.exit(async { ports.drive(started?).await.map(drop) }.await)
        });
        self.state().processes[process.pid].is_starting = true;
        Some(process)
    }

    fn resume(&mut self) -> Option<()> {
        let rng = &mut self.rng;
        let how = Resume {
            model: one_in(rng, 8).then(|| ModelOverride::Named(format!("model-{}", rng.u32(..)))),
            max_cost: one_in(rng, 8).then(|| "3".parse().ok()).flatten(),
            adopt_current_branch: rng.bool(),
            plan: pick(rng, &[None, Some(PlanAnswer::Adopt), Some(PlanAnswer::Restore)]),
            retry_task: rng.bool(),
            ..Resume::default()
        };
        self.order_anywhere(Order::Resume(how))
    }

    /// Naming a run withdraws its claims, so the user does it only when nothing of the run is left.
    fn clean_up(&mut self) -> Option<()> {
        let is_quiet = |state: &State| {
            state.living().next().is_none() && !state.operations.iter().any(|it| it.is_running())
        };
        is_quiet(&self.state()).then_some(())?;
        let cleanup = self.order(0, self.newest()?, Order::Cleanup { named: true });
        self.executor.run_until(Duration::MAX, |state| state.processes[cleanup.pid].is_gone);
        Some(())
    }

    fn follow(&mut self) -> Option<()> {
        self.follow_for(self.newest()?);
        Some(())
    }

    /// On the machine that last held the run, where `--same-machine` is the truth.
    pub(super) fn follow_for(&mut self, run: RunId) -> Process<Result<(), Error>> {
        let machine = self.state().home_of(&run);
        self.order(machine, run, Order::Follow)
    }

    fn order_anywhere(&mut self, order: Order) -> Option<()> {
        let (run, machine) = (self.newest()?, self.any_machine());
        self.order(machine, run, order);
        Some(())
    }

    pub(super) fn order(
        &mut self,
        machine: usize,
        run: RunId,
        order: Order,
    ) -> Process<Result<(), Error>> {
        let name = order.clone();
        self.executor
            .spawn(machine, name, async move |ports| ports.exit(ports.carry_out(&run, order).await))
    }
}
