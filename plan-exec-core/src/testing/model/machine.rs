//! Hosts, the processes that have an engine, and what can befall them.

use std::time::Duration;

use super::{SOURCE, State, Topic, note};
use crate::engine::PlanAnswer;
use crate::ports::ProcessIdentity;
use crate::testing::Mishap;

pub(in crate::testing) struct Machine {
    pub(in crate::testing) name: String,
    /// No two machines ever share one.
    pub(super) boot: usize,
    /// Whether a dead process may look alive.
    pub(in crate::testing) confuses_pids: bool,
}

impl Machine {
    pub(super) fn new(name: &str, boot: usize) -> Self {
        Self { name: name.to_owned(), boot, confuses_pids: false }
    }
}

/// A process's place in [`State::processes`], which is never used again.
pub(in crate::testing) type Pid = usize;

#[derive(Default)]
pub(in crate::testing) struct Process {
    pub(in crate::testing) machine: usize,
    pub(in crate::testing) is_gone: bool,
    pub(in crate::testing) is_interrupted: bool,
    /// It has promised only to read.
    pub(in crate::testing) only_reads: bool,
    /// It resumes a run with an answer about the plan.
    pub(in crate::testing) plan_answer: Option<PlanAnswer>,
    /// It is within [`Engine::start`](crate::Engine::start).
    pub(in crate::testing) is_starting: bool,
    /// The simulator leaves its calls alone.
    pub(in crate::testing) is_spared: bool,
    suspended_until: Duration,
}

impl Process {
    pub(super) fn thaws_after(&self, now: Duration) -> Option<Duration> {
        (!self.is_gone && self.suspended_until > now).then_some(self.suspended_until)
    }
}

impl State {
    const FIRST_PID: u32 = 4000;

    pub(in crate::testing) fn add_process(&mut self, machine: usize) -> Pid {
        self.processes.push(Process { machine, ..Process::default() });
        self.processes.len() - 1
    }

    pub(in crate::testing) fn living(&self) -> impl Iterator<Item = Pid> {
        (0..self.processes.len()).filter(|&pid| !self.processes[pid].is_gone)
    }

    pub(in crate::testing) fn can_run(&self, pid: Pid) -> bool {
        let process = &self.processes[pid];
        !process.is_gone && process.suspended_until <= self.uptime
    }

    /// Pids come round again at once, so only the start time tells two processes apart.
    pub(in crate::testing) fn identity(&self, pid: Pid) -> ProcessIdentity {
        let machine = &self.machines[self.processes[pid].machine];
        ProcessIdentity {
            host: machine.name.clone(),
            boot: machine.boot.to_string(),
            pid: Self::FIRST_PID + pid as u32 % 3,
            started: pid as u64,
        }
    }

    pub(in crate::testing) fn looks_alive(&self, to: Pid, process: &ProcessIdentity) -> bool {
        let machine = &self.machines[self.processes[to].machine];
        let lives = self.processes.get(process.started as usize).is_some_and(|it| !it.is_gone);
        process.boot.parse() == Ok(machine.boot) && (lives || machine.confuses_pids)
    }

    pub(in crate::testing) fn kill(&mut self, pid: Pid) {
        note!(self, "p{pid} is killed");
        self.processes[pid].is_gone = true;
    }

    pub(in crate::testing) fn suspend(&mut self, pid: Pid, duration: Duration) {
        self.processes[pid].suspended_until = self.uptime + duration;
    }

    pub(in crate::testing) fn interrupt(&mut self, pid: Pid) {
        note!(self, "p{pid} gets SIGINT");
        self.processes[pid].is_interrupted = true;
        self.announce(Topic::Signals);
    }

    pub(in crate::testing) fn suffer(&mut self, machine: usize, mishap: Mishap) {
        note!(self, "{}: {mishap:?}", self.machines[machine].name);
        self.witness_mishap(&mishap);
        let operations = self.operations.iter_mut();
        match mishap {
            Mishap::Crash => self.kill_all_on(machine),
            Mishap::KillSupervisors => operations.for_each(|it| it.kill_supervisor()),
            Mishap::DeleteOperationDirectories => operations.for_each(|it| it.delete_directory()),
            Mishap::LoseTrack => operations.for_each(|it| it.hide()),
            Mishap::DeleteRegistry => {
                operations.for_each(|it| it.delete_directory());
                self.fenced.clear();
                self.registry.clear();
            }
            Mishap::DeleteWorktrees => {
                let linked = self.git.worktrees.iter_mut().filter(|(root, _)| *root != SOURCE);
                linked.for_each(|(_, worktree)| worktree.exists = false);
            }
            Mishap::Reboot => {
                operations.filter(|it| it.machine == machine).for_each(|it| it.power_off());
                self.kill_all_on(machine);
                self.machines[machine].boot += self.machines.len();
                self.machines[machine].confuses_pids = false;
            }
            Mishap::RenameHost(name) => self.machines[machine].name = name,
            Mishap::MoveClock(by) => self.dawn += by,
            Mishap::ReusePids => self.machines[machine].confuses_pids = true,
        }
        self.announce(Topic::Registry);
        self.announce(Topic::Operations);
    }

    fn kill_all_on(&mut self, machine: usize) {
        let doomed = self.processes.iter_mut().filter(|process| process.machine == machine);
        doomed.for_each(|process| process.is_gone = true);
    }
}
