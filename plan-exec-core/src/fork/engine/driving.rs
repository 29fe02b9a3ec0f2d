//! Moving a fork on. Every step may be taken twice, by two processes, or be cut short.

use std::future::pending;

use futures::FutureExt;
use futures::future::select_all;

use super::Forks;
use super::records::Record;
use crate::fork::machine::{Fork, Watch};
use crate::fork::{Error, ForkId, Owner, Status};
use crate::id::OperationId;
use crate::ports::Observation;

/// What a wait for an operation came to.
type Settled = (OperationId, Observation);

impl Forks {
    /// Moves a fork on until it has ended: posts its reports as they come, and launches the further
    /// turns that notes and fallbacks call for. The future may be dropped at any point.
    pub async fn drive(&self, owner: &Owner, id: &ForkId) -> Result<Status, Error> {
        let mut settled = None;
        loop {
            let record = self.advance(owner, id, settled).await?;
            let Some(watch) = record.value.watch() else { return Ok(Status::from(&record.value)) };
            settled = self.next_event(&record, &watch).await?;
        }
    }

    /// Takes every step that needs no waiting, and posts what has come of them.
    pub(super) async fn advance(
        &self,
        owner: &Owner,
        id: &ForkId,
        settled: Option<Settled>,
    ) -> Result<Record<'_, Fork>, Error> {
        loop {
            let mut record = self.load(owner, id).await?;
            let fork = &mut record.value;
            if let Some(request) = fork.due() {
                let answer = self.bridge.launch(request).await;
                fork.launched(answer);
            } else if let Some(Watch { operation, must_stop, .. }) = fork.watch() {
                if must_stop {
                    // If it cannot be stopped, the bridge cannot prove it gone either, and says why.
                    let _ = self.bridge.stop(&operation).await;
                }
                let seen = settled.clone().filter(|(settled, _)| *settled == operation.id);
                self.look(fork, seen.map(|(_, seen)| seen)).await;
            }
            if record.save().await? && record.value.due().is_none() {
                self.post(&record.value).await?;
                return Ok(record);
            }
        }
    }

    async fn post(&self, fork: &Fork) -> Result<(), Error> {
        let has_ended = fork.ended_at().is_some();
        if has_ended {
            // What stays goes with the record, in time.
            let _ = self.journal.discard(&fork.id.as_run()).await;
        }
        let reports = fork.reports().len();
        self.change_mailbox(&fork.owner, |it| it.post(&fork.id, reports, has_ended)).await.map(drop)
    }

    async fn next_event(
        &self,
        record: &Record<'_, Fork>,
        watch: &Watch,
    ) -> Result<Option<Settled>, Error> {
        let Watch { operation, known_remarks, .. } = watch;
        let ended = async { Ok(Some((operation.id.clone(), self.bridge.wait(operation).await?))) };
        let changed = async { record.changed().await.map(|()| None) };
        let remarked = async {
            match self.journal.remarked(operation, *known_remarks).await {
                Ok(()) => Ok(None),
                // The remarks are read once more at the end.
                Err(_) => pending().await,
            }
        };
        select_all([ended.boxed(), changed.boxed(), remarked.boxed()]).await.0
    }
}
