//! The ports of one process. Each call is a point at which a [`Glitch`] can strike.

mod bridge;
mod host;
mod repository;
mod store;

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use super::model::{Pid, Shared, State, Topic, note};
use super::{Call, Glitch};
use crate::Engine;
use crate::ports::PortError;

type Result<T> = std::result::Result<T, PortError>;

#[derive(Clone)]
pub(super) struct Ports {
    pub(super) state: Shared,
    pub(super) pid: Pid,
}

impl Ports {
    pub(super) fn engine(&self) -> Engine {
        let ports = Arc::new(self.clone());
        Engine {
            clock: ports.clone(),
            host: ports.clone(),
            files: ports.clone(),
            store: ports.clone(),
            repository: ports.clone(),
            bridge: ports,
            worktrees: "/home/dev/.local/state/plan-exec/worktrees".into(),
            projections: Vec::new(),
        }
    }

    /// Returns once the process has had a SIGINT.
    pub(super) async fn interrupted(&self) {
        let has_signal = |state: &mut State| state.processes[self.pid].is_interrupted.then_some(());
        self.when(Topic::Signals, has_signal).await;
    }

    /// A call that never waits.
    async fn call<T>(
        &self,
        call: Call,
        mut effect: impl FnMut(&mut State) -> Result<T>,
    ) -> Result<T> {
        self.waiting_call(call, Topic::Signals, |state| Some(effect(state))).await
    }

    /// A call that tries `effect` at each change in `topic`, until it has a result.
    async fn waiting_call<T>(
        &self,
        call: Call,
        topic: Topic,
        effect: impl FnMut(&mut State) -> Option<Result<T>>,
    ) -> Result<T> {
        let glitch = self.state.lock().glitch_for(self.pid, call);
        if let Some(glitch) = glitch.filter(|glitch| glitch.comes_first()) {
            self.strike(call, glitch).await?;
        }
        let result = self.when(topic, effect).await;
        if let Some(glitch) = glitch.filter(|glitch| !glitch.comes_first()) {
            self.strike(call, glitch).await?;
        }
        result
    }

    /// Nothing happens for a process that is dead or suspended.
    async fn when<T>(&self, topic: Topic, mut effect: impl FnMut(&mut State) -> Option<T>) -> T {
        poll_fn(|cx| {
            let mut state = self.state.lock();
            if !state.can_run(self.pid) {
                cx.waker().wake_by_ref();
                return Poll::Pending;
            }
            effect(&mut state).map(Poll::Ready).unwrap_or_else(|| {
                state.listen(topic, cx.waker());
                Poll::Pending
            })
        })
        .await
    }

    async fn strike(&self, call: Call, glitch: Glitch) -> Result<()> {
        self.running().await;
        self.state.lock().strike(self.pid, call, glitch);
        match glitch {
            Glitch::Fail | Glitch::LoseReply => {
                return Err(PortError::new("input/output error"));
            }
            Glitch::DelayCall(delay) | Glitch::DelayReply(delay) => self.pause(delay).await,
            _ => {}
        }
        self.running().await;
        Ok(())
    }

    async fn running(&self) {
        self.when(Topic::Signals, |_| Some(())).await;
    }

    /// Lets others run at least once.
    async fn pause(&self, duration: Duration) {
        let mut timer: Option<Timer<'_>> = None;
        poll_fn(|cx| {
            let mut state = self.state.lock();
            let key = match &timer {
                Some(timer) if timer.key.0 <= state.uptime => return Poll::Ready(()),
                Some(timer) => timer.key,
                None => {
                    let key = (state.uptime.saturating_add(duration), state.next_moment());
                    timer.insert(Timer { state: &self.state, key }).key
                }
            };
            match duration {
                Duration::ZERO => cx.waker().wake_by_ref(),
                _ => drop(state.timers.insert(key, cx.waker().clone())),
            }
            Poll::Pending
        })
        .await;
    }
}

/// Takes its deadline with it, so that time never stops for a sleep that was given up.
struct Timer<'a> {
    state: &'a Shared,
    key: (Duration, u64),
}

impl Drop for Timer<'_> {
    fn drop(&mut self) {
        self.state.lock().timers.remove(&self.key);
    }
}

impl State {
    fn glitch_for(&mut self, pid: Pid, call: Call) -> Option<Glitch> {
        self.witness_call(pid, call);
        match self.glitches.iter().position(|(planned, _)| *planned == call) {
            Some(index) => Some(self.glitches.remove(index).1),
            None if self.processes[pid].is_spared => None,
            None => self.random_glitch(call),
        }
    }

    fn strike(&mut self, pid: Pid, call: Call, glitch: Glitch) {
        // A delay of no length only lets another process go first.
        if let Glitch::DelayCall(Duration::ZERO) | Glitch::DelayReply(Duration::ZERO) = glitch {
            return;
        }
        note!(self, "p{pid}: {glitch:?} at {call:?}");
        self.coverage.count("port", glitch.name());
        match glitch {
            Glitch::CrashBefore | Glitch::CrashAfter => self.kill(pid),
            Glitch::StallBefore(time) | Glitch::StallAfter(time) => self.suspend(pid, time),
            _ => {}
        }
    }
}
