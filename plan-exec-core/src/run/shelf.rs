//! The plans that a record names by digest. A plan can be a thousand times the size of the record,
//! which is saved at every step, so their texts are stored beside it, once each.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Halt, Run};
use crate::id::Digest;
use crate::plan::Plan;

#[derive(Debug, Clone, Default)]
pub(crate) struct Shelf(BTreeMap<Digest, Arc<Plan>>);

impl Shelf {
    pub(crate) fn add(&mut self, plan: Plan) -> Digest {
        let digest = Digest::of(plan.source());
        self.0.entry(digest.clone()).or_insert_with(|| Arc::new(plan));
        digest
    }

    pub(crate) fn get(&self, digest: &Digest) -> Result<Arc<Plan>, Halt> {
        self.0.get(digest).cloned().ok_or_else(|| Halt::Broken {
            message: format!("the registry has lost version {digest} of the plan"),
        })
    }

    pub(crate) fn has(&self, digest: &Digest) -> bool {
        self.0.contains_key(digest)
    }

    /// Forgets every plan that `run` does not name.
    pub(crate) fn tidy(&mut self, run: &Run) {
        let named = run.documents();
        self.0.retain(|digest, _| named.contains(digest));
    }
}
