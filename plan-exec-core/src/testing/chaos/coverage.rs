//! How often each thing happened, which shows that a clean result means something.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::AddAssign;

use crate::liveness::Situation;

/// What simulated runs came across. Add them up with `+=`; the sum displays as a table.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Coverage {
    situations: BTreeMap<Situation, u64>,
    /// By who or what, and then by what happened.
    events: BTreeMap<(&'static str, &'static str), u64>,
}

impl Coverage {
    /// How many verdicts named this situation.
    pub fn of(&self, situation: Situation) -> u64 {
        self.situations.get(&situation).copied().unwrap_or(0)
    }

    pub(in crate::testing) fn reach(&mut self, situation: Situation) {
        *self.situations.entry(situation).or_default() += 1;
    }

    pub(in crate::testing) fn count(&mut self, who: &'static str, what: &'static str) {
        *self.events.entry((who, what)).or_default() += 1;
    }
}

impl AddAssign for Coverage {
    fn add_assign(&mut self, other: Self) {
        fn add<K: Ord>(sum: &mut BTreeMap<K, u64>, more: BTreeMap<K, u64>) {
            more.into_iter().for_each(|(key, count)| *sum.entry(key).or_default() += count);
        }
        add(&mut self.situations, other.situations);
        add(&mut self.events, other.events);
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (situation, count) in &self.situations {
            writeln!(f, "{count:>10}  situation: {situation:?}")?;
        }
        self.events
            .iter()
            .try_for_each(|((who, what), count)| writeln!(f, "{count:>10}  {who}: {what}"))
    }
}
