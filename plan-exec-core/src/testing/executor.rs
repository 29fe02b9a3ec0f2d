//! Runs processes one poll at a time, and lets time pass when none has anything to do.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Wake, Waker};
use std::time::Duration;

use futures::FutureExt;
use futures::future::LocalBoxFuture;

use super::model::{Pid, Shared, State, note};
use super::ports::Ports;

/// A process of a [`World`](super::World), which will exit with a `T` unless it is killed.
#[derive(Debug)]
pub struct Process<T> {
    pub(super) pid: Pid,
    pub(super) exit: Rc<RefCell<Option<T>>>,
}

pub(super) struct Executor {
    pub(super) state: Shared,
    tasks: Vec<Task>,
}

struct Task {
    pid: Pid,
    future: LocalBoxFuture<'static, ()>,
    is_awake: Arc<Flag>,
}

struct Flag(AtomicBool);

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Executor {
    pub(super) fn new(state: State) -> Self {
        Self { state: Shared::new(state), tasks: Vec::new() }
    }

    pub(super) fn spawn<T: 'static>(
        &mut self,
        machine: usize,
        name: impl std::fmt::Debug,
        main: impl AsyncFnOnce(Ports) -> T + 'static,
    ) -> Process<T> {
        let mut state = self.state.lock();
        let pid = state.add_process(machine);
        state.oracle.steps_at_once = 0;
        note!(state, "p{pid} on {}: {name:?}", state.machines[machine].name);
        let (ports, exit) = (Ports { state: self.state.clone(), pid }, Rc::new(RefCell::new(None)));
        let process = Process { pid, exit: exit.clone() };
        let future = async move { drop(exit.replace(Some(main(ports).await))) }.boxed_local();
        self.tasks.push(Task { pid, future, is_awake: Arc::new(Flag(true.into())) });
        process
    }

    /// Steps until `is_done`, and returns whether that came within `patience`. It gives up at once if a
    /// promise is broken, and without a wait if nothing is left to happen.
    pub(super) fn run_until(
        &mut self,
        patience: Duration,
        mut is_done: impl FnMut(&State) -> bool,
    ) -> bool {
        let deadline = self.state.lock().uptime.saturating_add(patience);
        loop {
            match &*self.state.lock() {
                state if state.oracle.broken.is_some() => return false,
                state if is_done(state) => return true,
                _ => {}
            }
            if !self.step(deadline) {
                return false;
            }
        }
    }

    pub(super) fn advance(&mut self, duration: Duration) {
        let deadline = self.state.lock().uptime + duration;
        self.run_until(duration, |_| false);
        let mut state = self.state.lock();
        state.uptime = state.uptime.max(deadline);
    }

    /// Polls one process, or moves to the next thing that is due by `deadline`. Returns whether there
    /// was either.
    fn step(&mut self, deadline: Duration) -> bool {
        // Dropping a process takes the lock.
        self.tasks.retain(|task| !self.state.lock().processes[task.pid].is_gone);
        let mut state = self.state.lock();
        let is_ready =
            |task: &Task| task.is_awake.0.load(Ordering::Relaxed) && state.can_run(task.pid);
        let ready: Vec<_> = self.tasks.iter_mut().filter(|task| is_ready(task)).collect();
        let choice =
            if state.chaos.is_some() { state.rng.choice(ready) } else { ready.into_iter().next() };
        let Some(task) = choice else {
            state.oracle.steps_at_once = 0;
            let next = state.next_deadline().filter(|next| *next <= deadline);
            return next.map(|next| state.pass_time(next)).is_some();
        };
        state.polls += 1;
        state.witness_step(task.pid);
        drop(state);

        task.is_awake.0.store(false, Ordering::Relaxed);
        let waker = Waker::from(task.is_awake.clone());
        if task.future.poll_unpin(&mut Context::from_waker(&waker)).is_ready() {
            self.state.lock().processes[task.pid].is_gone = true;
        }
        true
    }
}
