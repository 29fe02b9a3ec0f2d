//! What the store holds.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::id::{Digest, RunId};
use crate::run::Run;

#[derive(Default)]
pub(in crate::testing) struct Registry {
    /// Oldest first.
    entries: Vec<(RunId, Entry)>,
    pub(in crate::testing) is_admitting: bool,
}

#[derive(Default)]
pub(in crate::testing) struct Entry {
    pub(in crate::testing) record: Option<Arc<str>>,
    pub(in crate::testing) documents: BTreeMap<Digest, String>,
    pub(in crate::testing) history: Vec<String>,
}

impl Registry {
    pub(in crate::testing) fn get(&self, run: &RunId) -> Option<&Entry> {
        self.entries.iter().find(|(id, _)| id == run).map(|(_, entry)| entry)
    }

    pub(in crate::testing) fn entry(&mut self, run: &RunId) -> &mut Entry {
        let index = self.entries.iter().position(|(id, _)| id == run).unwrap_or_else(|| {
            self.entries.push((run.clone(), Entry::default()));
            self.entries.len() - 1
        });
        &mut self.entries[index].1
    }

    pub(in crate::testing) fn record(&self, run: &RunId) -> Option<&str> {
        self.get(run)?.record.as_deref()
    }

    /// The runs that have a record, oldest first.
    pub(in crate::testing) fn runs(&self) -> impl Iterator<Item = &RunId> {
        self.entries.iter().filter(|(_, entry)| entry.record.is_some()).map(|(id, _)| id)
    }

    pub(in crate::testing) fn newest(&self) -> Option<Run> {
        Run::from_record(self.record(self.runs().last()?)?).ok()
    }

    pub(in crate::testing) fn remove(&mut self, run: &RunId) {
        self.entries.retain(|(id, _)| id != run);
    }

    pub(super) fn clear(&mut self) {
        self.entries.clear();
    }
}
