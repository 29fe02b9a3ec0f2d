//! A run as stored text.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Run;
use crate::id::Digest;

/// The version of the record's format that this library writes.
pub const FORMAT_VERSION: u32 = 1;

/// Why a stored text is not a run.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum RecordError {
    /// A later release wrote it.
    #[error("its format is version {0}, and this plan-exec reads {FORMAT_VERSION}; upgrade it")]
    Newer(u32),
    /// It is cut short, edited or otherwise not a record.
    #[error("its record is damaged ({0})")]
    Damaged(String),
    /// The store could not give it.
    #[error("{0}")]
    Inaccessible(String),
}

#[derive(Serialize, Deserialize)]
struct Envelope<R> {
    format_version: u32,
    run: R,
}

impl Run {
    /// The text that a [`Store`](crate::ports::Store) keeps.
    pub fn to_record(&self) -> String {
        let envelope = Envelope { format_version: FORMAT_VERSION, run: self };
        serde_json::to_string(&envelope).expect("a run has only string keys")
    }

    /// Reads what [`Run::to_record`] wrote.
    pub fn from_record(text: &str) -> Result<Self, RecordError> {
        let newer = |version| (version > FORMAT_VERSION).then_some(RecordError::Newer(version));
        match serde_json::from_str::<Envelope<Self>>(text) {
            Ok(Envelope { format_version, run }) => newer(format_version).map_or(Ok(run), Err),
            Err(error) => Err(serde_json::from_str::<Envelope<serde::de::IgnoredAny>>(text)
                .ok()
                .and_then(|envelope| newer(envelope.format_version))
                .unwrap_or_else(|| RecordError::Damaged(error.to_string()))),
        }
    }

    /// The versions of the plan that the record names, which must be stored before it is.
    pub(crate) fn documents(&self) -> BTreeSet<Digest> {
        let versions = self.book.versions(self.site()).flat_map(<[&Digest; 2]>::from);
        let desks = self.desks().flat_map(|(_, it)| it.site.documents().chain(it.stage.document()));
        versions.chain(desks).cloned().collect()
    }
}
