//! What reviewers say, and what becomes of it.

mod grammar;
mod ledger;

pub use grammar::{Objection, Raised, Severity, Unreadable, read_objections, read_verdict};
pub(crate) use ledger::Ledger;
pub use ledger::{Closure, Finding, FindingId};
