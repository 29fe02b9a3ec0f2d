//! What a run has cost.

use serde::{Deserialize, Serialize};

use super::Book;
use crate::operation::{Usage, Usd};
use crate::plan::TaskNumber;

/// What a run's agents have used.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spending {
    /// How many agents ran.
    pub launches: u32,
    /// How many of them gave no price.
    pub unpriced: u32,
    /// The sum of the prices that were given.
    pub priced: Usd,
    /// Tokens read.
    pub input_tokens: u64,
    /// Tokens written.
    pub output_tokens: u64,
}

impl Spending {
    /// Counts one more agent. One that said nothing has used [`Usage::default`].
    pub fn count(&mut self, usage: Usage) {
        self.launches += 1;
        self.unpriced += u32::from(usage.cost.is_none());
        self.priced = self.priced + usage.cost.unwrap_or_default();
        self.input_tokens = self.input_tokens.saturating_add(usage.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(usage.output_tokens);
    }

    /// The whole cost, unless some agent did not give its part.
    pub fn cost(&self) -> Option<Usd> {
        (self.unpriced == 0).then_some(self.priced)
    }
}

impl Book {
    /// Counts an agent that ran, on behalf of `task` if it served one.
    pub(super) fn charge(&mut self, task: Option<TaskNumber>, usage: Usage) {
        self.spending.count(usage);
        self.spent_unseen |= usage.cost.is_none() && usage.output_tokens > 0;
        if let (Some(task), Some(cost)) = (task.and_then(|task| self.task_mut(task)), usage.cost) {
            task.cost = Some(task.cost.unwrap_or_default() + cost);
        }
    }
}
