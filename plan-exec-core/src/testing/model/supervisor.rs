//! Operations, their supervisors and their claims: what the local bridge has, and what it can see.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use camino::Utf8Path;

use super::{Pid, State, Topic, note};
use crate::Timestamp;
use crate::id::{Handle, OperationId, RunId};
use crate::operation::{Access, Ending, Outcome, Request};
use crate::ports::{Activity, Claim, Observation, PortError, Tracked};
use crate::testing::act::Step;

/// How long a process has between being asked to stop and being gone.
const GRACE: Duration = Duration::from_millis(500);
/// The handle of a launch. Its holder answers for being on the machine of that launch.
const OWN: &str = "launched";
/// The handle of a claim, whose finder cannot.
const FOUND: &str = "found";

pub(in crate::testing) struct Operation {
    pub(in crate::testing) request: Arc<Request>,
    pub(in crate::testing) machine: usize,
    boot: usize,
    pub(super) program: Option<Program>,
    pub(super) has_child: bool,
    is_supervised: bool,
    /// No search can see its processes.
    pub(in crate::testing) is_hidden: bool,
    has_directory: bool,
    has_claim: bool,
    /// When the supervisor kills whatever is left.
    kill_at: Option<Duration>,
    /// What it has to show so far.
    pub(in crate::testing) outcome: Outcome,
    /// Whether its end was seen, and written in its directory and its claim.
    is_proven: bool,
    /// Whether it changed a file or HEAD, other than by the commit that it was launched for.
    pub(in crate::testing) has_edited: bool,
    pub(super) active_at: Option<Timestamp>,
}

pub(super) struct Program {
    pub(super) steps: VecDeque<Step>,
    pub(super) next_step_at: Duration,
}

/// What the bridge can tell.
enum Sight {
    Unlaunched,
    Supervised,
    Proven,
    /// A search finds processes that nothing supervises.
    Orphaned,
    Vanished,
    Unprovable(&'static str),
}

impl Operation {
    /// Whether anything of it can still change the worktree.
    pub(in crate::testing) fn is_running(&self) -> bool {
        self.program.is_some() || self.has_child
    }

    pub(super) fn due(&self) -> Option<Duration> {
        self.program.as_ref().map(|it| it.next_step_at).into_iter().chain(self.kill_at).min()
    }

    pub(super) fn kill_supervisor(&mut self) {
        (self.is_supervised, self.kill_at) = (false, None);
    }

    pub(super) fn delete_directory(&mut self) {
        self.has_directory = false;
    }

    pub(super) fn hide(&mut self) {
        if self.is_running() {
            self.kill_supervisor();
            (self.has_directory, self.is_hidden) = (false, true);
        }
    }

    pub(super) fn power_off(&mut self) {
        self.kill_supervisor();
        (self.program, self.has_child) = (None, false);
    }

    fn tracked(&self, handle: &str) -> Tracked {
        let Request { run, operation, directory, .. } = &*self.request;
        let (run, id, directory) = (run.clone(), operation.clone(), directory.clone());
        Tracked { run, id, directory, handle: Some(Handle::new(handle)) }
    }
}

impl State {
    fn find(&self, id: &OperationId) -> Option<usize> {
        self.operations.iter().rposition(|operation| operation.request.operation == *id)
    }

    pub(in crate::testing) fn launch(
        &mut self,
        by: Pid,
        request: &Request,
    ) -> Result<Handle, PortError> {
        self.witness_request(by, request);
        if self.fenced.contains(&request.operation) {
            return Err(PortError::new("its id was fenced, so it will never start"));
        }
        if let Some(first) = self.find(&request.operation) {
            return match *self.operations[first].request == *request {
                true => Ok(Handle::new(OWN)),
                false => Err(PortError::new("its id was already used for another request")),
            };
        }

        self.witness_company(request, true);
        let obstacle = self.stake(by, request);
        let machine = self.processes[by].machine;
        let ending = obstacle.clone().map_or(Ending::Exited(0), Ending::Refused);
        self.operations.push(Operation {
            request: Arc::new(request.clone()),
            machine,
            boot: self.machines[machine].boot,
            program: None,
            has_child: false,
            is_supervised: obstacle.is_none(),
            is_hidden: false,
            has_directory: true,
            has_claim: obstacle.is_none(),
            kill_at: None,
            outcome: Outcome::bare(ending, self.now()),
            is_proven: obstacle.is_some(),
            has_edited: false,
            active_at: None,
        });
        if obstacle.is_none() {
            self.witness_start(self.operations.len() - 1);
            self.start_program(self.operations.len() - 1);
        }
        Ok(Handle::new(OWN))
    }

    /// Clears the claims that have ended, or says what stands in the way.
    fn stake(&mut self, by: Pid, request: &Request) -> Option<String> {
        if let Err(missing) = self.git.worktree(&request.directory) {
            return Some(missing.to_string());
        }
        let mut ended = Vec::new();
        for index in self.claims_on(&request.directory) {
            let other = &self.operations[index].request;
            if self.looks_ended(by, index, if other.run == request.run { OWN } else { FOUND }) {
                ended.push(index);
            } else if [request.access(), other.access()] != [Access::Read; 2] {
                return Some(format!("run {} may still be at work there", other.run));
            }
        }
        ended.into_iter().for_each(|index| self.operations[index].has_claim = false);
        None
    }

    fn claims_on(&self, root: &Utf8Path) -> impl Iterator<Item = usize> {
        let is_there =
            move |it: &Operation| it.has_claim && it.request.directory.as_str() == root.as_str();
        (0..self.operations.len()).filter(move |&index| is_there(&self.operations[index]))
    }

    fn looks_ended(&self, to: Pid, index: usize, handle: &str) -> bool {
        matches!(self.sight(to, index, Some(handle)), Sight::Proven | Sight::Vanished)
    }

    pub(in crate::testing) fn claims(&self, by: Pid, root: &Utf8Path) -> Vec<Claim> {
        let claim = |index: usize| {
            let operation = &self.operations[index];
            Claim {
                operation: operation.tracked(FOUND),
                start: operation.request.start.clone(),
                plan: operation.request.plan.clone(),
                ended: self.looks_ended(by, index, FOUND),
            }
        };
        self.claims_on(root).filter(|_| self.git.worktree(root).is_ok()).map(claim).collect()
    }

    pub(in crate::testing) fn release(&mut self, root: &Utf8Path, run: &RunId) {
        let is_there = |it: &Request| it.run == *run && it.directory == root;
        let released = self.operations.iter_mut().filter(|it| is_there(&it.request));
        released.for_each(|operation| operation.has_claim = false);
    }

    /// The directories of a run's operations are stored with its record.
    pub(in crate::testing) fn delete_directories_of(&mut self, run: &RunId) {
        let own = self.operations.iter_mut().filter(|operation| operation.request.run == *run);
        own.for_each(Operation::delete_directory);
    }

    fn sight(&self, by: Pid, index: usize, handle: Option<&str>) -> Sight {
        let (operation, machine) = (&self.operations[index], self.processes[by].machine);
        let has_trace = operation.has_directory || operation.has_claim || handle.is_some();
        match operation {
            Operation { is_supervised: true, .. } => Sight::Supervised,
            Operation { is_proven: true, has_directory: true, .. } => Sight::Proven,
            _ if !has_trace && !operation.is_running() => Sight::Unlaunched,
            Operation { is_proven: true, .. } => Sight::Vanished,
            // Another machine's boot id looks like a reboot to one who vouches for the machine.
            _ if operation.machine != machine && handle == Some(FOUND) => {
                Sight::Unprovable("it was launched on another machine")
            }
            _ if operation.boot != self.machines[machine].boot => Sight::Vanished,
            Operation { is_hidden: true, .. } => {
                Sight::Unprovable("its directory is missing, and its processes cannot be seen")
            }
            _ if operation.is_running() => Sight::Orphaned,
            _ => Sight::Vanished,
        }
    }

    fn look_up(&self, by: Pid, tracked: &Tracked) -> Option<(usize, Sight)> {
        let index = self.find(&tracked.id)?;
        let sight = self.sight(by, index, tracked.handle.as_ref().map(Handle::as_str));
        Some((index, sight)).filter(|(_, sight)| !matches!(sight, Sight::Unlaunched))
    }

    pub(in crate::testing) fn observe(&self, by: Pid, tracked: &Tracked) -> Observation {
        let ended = |ending| Observation::Ended(Box::new(Outcome::bare(ending, self.now())));
        match self.look_up(by, tracked) {
            None if self.fenced.contains(&tracked.id) => ended(Ending::NeverStarted),
            None | Some((_, Sight::Unlaunched)) => Observation::Unlaunched,
            Some((index, Sight::Supervised | Sight::Orphaned)) => {
                let Operation { active_at, has_directory, .. } = self.operations[index];
                let at = active_at.filter(|_| has_directory);
                Observation::Running(at.map(|at| Activity { at, doing: None }))
            }
            Some((index, Sight::Proven)) => {
                Observation::Ended(Box::new(self.operations[index].outcome.clone()))
            }
            Some((_, Sight::Vanished)) => ended(Ending::Lost),
            Some((_, Sight::Unprovable(reason))) => Observation::Unprovable(reason.to_owned()),
        }
    }

    /// Brings an operation to its end. `None` while a supervisor is there to do so.
    pub(in crate::testing) fn settle(&mut self, by: Pid, tracked: &Tracked) -> Option<Observation> {
        match self.look_up(by, tracked) {
            None => drop(self.fenced.insert(tracked.id.clone())),
            Some((_, Sight::Supervised)) => return None,
            Some((index, Sight::Orphaned)) => {
                note!(self, "p{by} kills what is left of {}", tracked.id);
                let head = self.git.head(&tracked.directory).ok().cloned();
                self.operations[index].power_off();
                self.prove(index, Outcome { head, ..Outcome::bare(Ending::Lost, self.now()) });
            }
            Some((index, Sight::Vanished)) => {
                self.prove(index, Outcome::bare(Ending::Lost, self.now()));
            }
            Some(_) => {}
        }
        Some(self.observe(by, tracked))
    }

    pub(in crate::testing) fn stop(&mut self, by: Pid, tracked: &Tracked) -> Result<(), PortError> {
        note!(self, "p{by} asks {} to stop", tracked.id);
        match self.look_up(by, tracked) {
            None => drop(self.fenced.insert(tracked.id.clone())),
            Some((index, Sight::Supervised)) => self.begin_to_kill(index),
            Some((index, Sight::Orphaned)) => self.operations[index].power_off(),
            Some((_, Sight::Unprovable(reason))) => return Err(PortError::new(reason)),
            Some(_) => {}
        }
        Ok(())
    }

    /// Only an agent that keeps a conversation can be told something while it works.
    pub(in crate::testing) fn steer(&mut self, by: Pid, tracked: &Tracked, text: &str) -> bool {
        let Some((index, Sight::Supervised)) = self.look_up(by, tracked) else { return false };
        let Operation { program, outcome, has_directory, .. } = &self.operations[index];
        let listens = program.is_some() && outcome.conversation.is_some() && *has_directory;
        if listens {
            note!(self, "{} is told: {text}", tracked.id);
        }
        listens
    }

    fn begin_to_kill(&mut self, index: usize) {
        self.operations[index].kill_at.get_or_insert(self.uptime + GRACE);
    }

    pub(super) fn step_operation(&mut self, index: usize) {
        let operation = &mut self.operations[index];
        if operation.kill_at.is_some_and(|at| at <= self.uptime) {
            operation.has_child = false;
            if operation.program.take().is_some() {
                operation.outcome.ending = Ending::Stopped;
            }
        } else {
            self.step_program(index);
        }

        let operation = &self.operations[index];
        match operation {
            Operation { is_supervised: false, .. } | Operation { program: Some(_), .. } => {}
            Operation { has_child: true, .. } => self.begin_to_kill(index),
            _ => {
                let head = self.git.head(&operation.request.directory).ok().cloned();
                let outcome = Outcome { head, ended_at: self.now(), ..operation.outcome.clone() };
                note!(self, "{} {}", operation.request.operation, outcome.ending);
                let is_on_disk = operation.has_directory;
                self.operations[index].kill_supervisor();
                self.prove(index, outcome);
                self.witness_end(index, is_on_disk);
            }
        }
    }

    fn prove(&mut self, index: usize, outcome: Outcome) {
        let operation = &mut self.operations[index];
        (operation.outcome, operation.is_proven) = (outcome, true);
        self.announce(Topic::Operations);
    }
}
