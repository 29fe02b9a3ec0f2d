//! After the storm: nothing more goes wrong, and the operator does only as told.

use std::time::Duration;

use jiff::SignedDuration;

use super::Simulation;
use crate::id::RunId;
use crate::run::Status;
use crate::testing::model::{SOURCE, State, note};
use crate::testing::{Act, Mishap, Promise, World};

/// More commands than any chain of situations needs.
const MAX_COMMANDS: usize = 12;
/// Far longer than a whole run takes.
const PATIENCE: Duration = Duration::from_hours(1);

fn is_still(state: &State) -> bool {
    state.living().next().is_none()
}

impl Simulation {
    pub(super) fn heal(&mut self) {
        if self.state().oracle.broken.is_none() {
            self.calm();
        }
        for _ in 0..MAX_COMMANDS {
            if self.state().oracle.broken.is_some() {
                return;
            }
            let (unfinished, has_ended) = (self.unfinished(), self.has_ended());
            let is_last = unfinished.is_none() && has_ended && is_still(&self.state());
            match unfinished {
                Some(run) => drop(self.follow_for(run)),
                None if is_last => return self.count_ends(),
                None if has_ended => {}
                None => self.start_anew(),
            }
            if !self.executor.run_until(PATIENCE, is_still) {
                return self.state().broke(Promise::EverythingEnds, "a process never exits".into());
            }
            // A lease from under another name, or a process that nothing waits for, takes a while.
            self.executor.advance(Duration::from_secs(40));
        }
        let how = format!("{MAX_COMMANDS} next commands have not ended the run");
        self.state().broke(Promise::EverythingEnds, how);
    }

    fn calm(&mut self) {
        // What was hidden may stay so, which leaves only `cancel --force`.
        let finds_all = self.rng.bool();
        let mut state = self.state();
        note!(state, "the world heals");
        // Or a usage limit of a minute would rightly be waited for until tomorrow.
        if self.clock_is_behind > 0 {
            state.suffer(0, Mishap::MoveClock(SignedDuration::from_secs(self.clock_is_behind)));
        }
        state.chaos = None;
        state.operations.iter_mut().for_each(|operation| operation.is_hidden &= !finds_all);
    }

    fn has_ended(&self) -> bool {
        let oracle = &self.state().oracle;
        oracle.has_archived || oracle.ends().next().is_some()
    }

    fn unfinished(&self) -> Option<RunId> {
        let state = self.state();
        state.registry.runs().find(|run| state.oracle.end_of(run).is_none()).cloned()
    }

    /// With no record, there is no verdict to follow. If the checkout is no place to start from, the
    /// user does as the refusal says.
    fn start_anew(&mut self) {
        let Some(start) = self.start() else { return };
        self.executor.run_until(PATIENCE, is_still);
        if start.exit.take().is_some_and(|exit| exit.is_err()) && self.unfinished().is_none() {
            let mut state = self.state();
            state.operations.iter_mut().for_each(|operation| operation.is_hidden = false);
            if !state.oracle.has_archived && !state.operations.iter().any(|it| it.is_running()) {
                let tidy = Act::new().reset(0).switch("fresh");
                state.play_user(SOURCE, tidy);
                let disk = state.git.disk(SOURCE);
                if disk.get(World::PLAN).is_none_or(|text| crate::plan::Plan::parse(text).is_err())
                {
                    state.play_user(SOURCE, Act::new().write(World::PLAN, &self.scenario.plan));
                }
            }
        }
    }

    fn count_ends(&self) {
        let mut state = self.state();
        for status in state.oracle.ends().collect::<Vec<_>>() {
            let name = match status {
                Status::Completed => "completed",
                Status::CompletedWithFindings => "completed with findings",
                _ => "cancelled",
            };
            state.coverage.count("end", name);
        }
    }
}
