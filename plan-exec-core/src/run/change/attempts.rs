//! The counts that make a change come to an end.

use serde::{Deserialize, Serialize};

/// How often QA may send a task back before the user is asked.
const MAX_QA_LOOPS: u32 = 3;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Attempts {
    /// Attempts in a row without progress.
    misses: u32,
    /// Attempts without progress in all.
    failures: u32,
    /// The most items that were ever settled, among those that the task began with.
    best: usize,
    /// Whether this attempt has had its one reminder.
    reminded: bool,
    qa_loops: u32,
    /// QA verdicts in a row that were void because QA changed the files.
    qa_voids: u32,
}

impl Attempts {
    pub(super) fn misses(&self) -> u32 {
        self.misses
    }

    pub(super) fn failures(&self) -> u32 {
        self.failures
    }

    /// Items that were settled before any agent ran are no agent's progress.
    pub(super) fn start_from(&mut self, settled: usize) {
        self.best = self.best.max(settled);
    }

    /// Whether this attempt still has its reminder, which this uses up.
    pub(super) fn take_reminder(&mut self) -> bool {
        !std::mem::replace(&mut self.reminded, true)
    }

    /// Ends an attempt that was not accepted and that leaves `settled` items settled.
    pub(super) fn spend(&mut self, settled: usize) {
        self.reminded = false;
        if settled > self.best {
            (self.best, self.misses) = (settled, 0);
        } else {
            self.misses += 1;
            self.failures += 1;
        }
    }

    /// Counts a failure in QA, and returns whether the task may go round again.
    pub(super) fn loop_again(&mut self) -> bool {
        (self.reminded, self.qa_voids) = (false, 0);
        self.qa_loops += 1;
        self.qa_loops < MAX_QA_LOOPS
    }

    /// Counts a void QA verdict, and returns whether QA may be asked again.
    pub(super) fn void_qa(&mut self) -> bool {
        self.qa_voids += 1;
        self.qa_voids < 2
    }

    pub(super) fn refill(&mut self) {
        *self = Self { best: self.best, failures: self.failures, ..Self::default() };
    }
}
