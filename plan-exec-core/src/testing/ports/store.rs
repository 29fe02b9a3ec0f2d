use async_trait::async_trait;

use super::{Ports, Result};
use crate::id::{Digest, RunId};
use crate::ports::{Admission, PortError, Store, Swap};
use crate::run::Event;
use crate::testing::Call;
use crate::testing::model::{Shared, State, Topic, note};

struct Admitted(Shared);

impl Drop for Admitted {
    fn drop(&mut self) {
        let mut state = self.0.lock();
        state.registry.is_admitting = false;
        state.announce(Topic::Registry);
    }
}

#[async_trait]
impl Store for Ports {
    async fn runs(&self) -> Result<Vec<RunId>> {
        self.call(Call::Runs, |state| Ok(state.registry.runs().cloned().collect())).await
    }

    async fn load(&self, run: &RunId) -> Result<Option<String>> {
        self.call(Call::Load, |state| Ok(state.registry.record(run).map(str::to_owned))).await
    }

    async fn swap(&self, run: &RunId, expected: Option<&str>, next: &str) -> Result<Swap> {
        self.call(Call::Swap, |state| {
            if state.registry.record(run) != expected {
                note!(state, "p{} cannot save: the record has changed", self.pid);
                return Ok(Swap::Conflict);
            }
            let record = state.registry.entry(run).record.insert(next.into()).clone();
            state.witness_save(self.pid, run, record);
            state.announce(Topic::Registry);
            Ok(Swap::Done)
        })
        .await
    }

    async fn remove(&self, run: &RunId, expected: &str) -> Result<Swap> {
        self.call(Call::RemoveRecord, |state| {
            if state.registry.record(run) != Some(expected) {
                return Ok(Swap::Conflict);
            }
            note!(state, "p{} deletes the record of {run}", self.pid);
            state.witness_removal(run, expected);
            state.registry.remove(run);
            state.delete_directories_of(run);
            state.announce(Topic::Registry);
            Ok(Swap::Done)
        })
        .await
    }

    async fn changed(&self, run: &RunId, known: &str) -> Result<()> {
        let changed =
            |state: &mut State| (state.registry.record(run) != Some(known)).then_some(Ok(()));
        self.waiting_call(Call::Changed, Topic::Registry, changed).await
    }

    async fn admit(&self) -> Result<Admission> {
        self.waiting_call(Call::Admit, Topic::Registry, |state| {
            let is_taken = std::mem::replace(&mut state.registry.is_admitting, true);
            (!is_taken).then(|| Ok(Admission::new(Admitted(self.state.clone()))))
        })
        .await
    }

    async fn put_document(&self, run: &RunId, digest: &Digest, text: &str) -> Result<()> {
        self.call(Call::PutDocument, |state| {
            state.registry.entry(run).documents.insert(digest.clone(), text.to_owned());
            Ok(())
        })
        .await
    }

    async fn document(&self, run: &RunId, digest: &Digest) -> Result<String> {
        self.call(Call::Document, |state| {
            let text = state.registry.get(run).and_then(|entry| entry.documents.get(digest));
            text.cloned().ok_or_else(|| PortError::new(format!("there is no document {digest}")))
        })
        .await
    }

    async fn drop_document(&self, run: &RunId, digest: &Digest) -> Result<()> {
        self.call(Call::DropDocument, |state| {
            state.registry.entry(run).documents.remove(digest);
            Ok(())
        })
        .await
    }

    async fn append_history(&self, run: &RunId, lines: &[String]) -> Result<()> {
        self.call(Call::AppendHistory, |state| {
            for line in lines {
                let told = || serde_json::from_str(line).map(|event: Event| event.kind.to_string());
                note!(state, "p{} > {}", self.pid, told().as_ref().unwrap_or(line));
            }
            state.registry.entry(run).history.extend_from_slice(lines);
            Ok(())
        })
        .await
    }

    async fn history(&self, run: &RunId, from: usize) -> Result<Vec<String>> {
        self.call(Call::History, |state| {
            let lines = state.registry.get(run).and_then(|entry| entry.history.get(from..));
            Ok(lines.unwrap_or_default().to_vec())
        })
        .await
    }
}
