//! Typed records in a [`Store`] that many processes change at once.

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::fork::Error;
use crate::id::RunId;
use crate::ports::{Store, Swap};

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format_version: u32,
    record: T,
}

/// A value, and the stored text that it replaces when it is saved.
pub(super) struct Record<'a, T> {
    pub value: T,
    store: &'a dyn Store,
    id: RunId,
    text: Option<String>,
}

impl<'a, T: Serialize + DeserializeOwned> Record<'a, T> {
    /// A record that is not stored yet.
    pub(super) fn new(store: &'a dyn Store, id: RunId, value: T) -> Self {
        Self { value, store, id, text: None }
    }

    pub(super) async fn load(store: &'a dyn Store, id: RunId) -> Result<Option<Self>, Error> {
        let Some(text) = store.load(&id).await? else { return Ok(None) };
        match decode(&text) {
            Ok(value) => Ok(Some(Self { value, store, id, text: Some(text) })),
            Err(cause) => Err(Error::Unreadable { id, cause }),
        }
    }

    /// Whether the store now has this value. If someone else was first, load it again.
    pub(super) async fn save(&mut self) -> Result<bool, Error> {
        let versioned = Versioned { format_version: FORMAT_VERSION, record: &self.value };
        let next = serde_json::to_string(&versioned).expect("a record has only string keys");
        let is_saved = self.text.as_ref() == Some(&next)
            || self.store.swap(&self.id, self.text.as_deref(), &next).await? == Swap::Done;
        if is_saved {
            self.text = Some(next);
        }
        Ok(is_saved)
    }

    /// Returns once the store has another version than the one that was last loaded or saved.
    pub(super) async fn changed(&self) -> Result<(), Error> {
        Ok(self.store.changed(&self.id, self.text.as_deref().unwrap_or_default()).await?)
    }

    /// Leaves alone a record that someone has just changed.
    pub(super) async fn remove(self) -> Result<(), Error> {
        Ok(self.store.remove(&self.id, &self.text.unwrap_or_default()).await.map(drop)?)
    }
}

fn decode<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let header = serde_json::from_str::<Versioned<IgnoredAny>>(text);
    if header.is_ok_and(|header| header.format_version > FORMAT_VERSION) {
        return Err("a later release wrote it".to_owned());
    }
    let versioned = serde_json::from_str::<Versioned<T>>(text);
    versioned.map(|versioned| versioned.record).map_err(|error| error.to_string())
}
