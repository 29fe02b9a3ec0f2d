use camino::Utf8PathBuf;

use super::{Cursor, ForkId, Owner, State};
use crate::config::ConfigError;
use crate::id::RunId;
use crate::ports::PortError;

/// Why a call to [`Forks`](super::Forks) failed. A fork that fails is no error: it leaves a notice.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Nothing was started or changed.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// A port failed. The last saved record stands.
    #[error(transparent)]
    Port(#[from] PortError),
    /// A fork's or an inbox's record is damaged, or from a later release.
    #[error("the record {id} cannot be read ({cause}); delete it from the state directory")]
    Unreadable {
        /// Its name in its store.
        id: RunId,
        /// What is wrong.
        cause: String,
    },
}

/// Why a request about forks did nothing. Each message names the cause and the cure.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message says what it means")]
pub enum Refusal {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(
        "a fork's name is one or two words of a-z, such as `api-review`: at most 20 letters a word \
         and 30 characters in all"
    )]
    BadName,
    #[error(
        "a description is one line of 3 to 6 words about the work, such as \"Trace the login \
         checks\", with no control character"
    )]
    BadDescription,
    #[error("an owner is a key of 1 to {} bytes", Owner::MAX_BYTES)]
    BadOwner,
    #[error("a fork's id is its name and seven digits, such as `api-review-0048213`")]
    BadId,
    #[error("the effort is `fast`, `balanced` or `deep`")]
    BadEffort,
    #[error("the {0} is empty; say what the fork should do")]
    Empty(&'static str),
    #[error("a {what} may have at most {max_bytes} bytes; put more in a file and name the file")]
    TooLong { what: &'static str, max_bytes: usize },
    #[error("fork {0} has had all the notes that one fork takes; cancel it and create another")]
    TooManyNotes(ForkId),
    #[error("the shell agent only runs plans; give the profile `{0}` another agent")]
    ShellAgent(String),
    #[error("a fork cannot create or manage forks; do this part of the task yourself")]
    InsideFork,
    #[error("{0} is not in a git repository, so a fork can only read there; or run `git init`")]
    NotARepository(Utf8PathBuf),
    #[error("{0} is at work in this checkout, so a fork can only read here; or wait for it to end")]
    CheckoutClaimed(String),
    #[error("ten ids in a row were taken; give the fork another name")]
    NoFreeId,
    #[error("there is no fork {0}; `plan-exec fork list` lists them")]
    NoSuchFork(ForkId),
    #[error("fork {0} has another owner; ask from where it was created, or with the same --owner")]
    OtherOwner(ForkId),
    #[error("fork {id} is {state}, so the note was not sent; create another fork for it")]
    Ended { id: ForkId, state: State },
    #[error("this inbox has not reached cursor {asked}, only {last}; check the owner")]
    UnknownCursor { asked: Cursor, last: Cursor },
}
