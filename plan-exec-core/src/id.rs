//! A type for each kind of name, so that swapped arguments do not compile.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

/// Text that cannot serve as an id.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not an id: use 1 to 64 ASCII letters, digits and hyphens")]
pub struct InvalidId(String);

macro_rules! text {
    ($name:ident) => {
        impl $name {
            /// The name as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

/// Ids become file names and command arguments, so each is checked wherever it comes from.
macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(String);

        text!($name);

        impl TryFrom<String> for $name {
            type Error = InvalidId;

            fn try_from(text: String) -> Result<Self, InvalidId> {
                if is_id(&text) { Ok(Self(text)) } else { Err(InvalidId(text)) }
            }
        }

        impl FromStr for $name {
            type Err = InvalidId;

            fn from_str(text: &str) -> Result<Self, InvalidId> {
                text.to_owned().try_into()
            }
        }
    )*};
}

/// Names whose grammar belongs to someone else.
macro_rules! names {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(String);

        text!($name);

        impl $name {
            /// Wraps a name as it is.
            pub fn new(name: impl Into<String>) -> Self {
                Self(name.into())
            }
        }
    )*};
}

ids! {
    /// Names a run.
    RunId;
    /// Names one launch. It is unique across runs and never used for a second process.
    OperationId;
    /// A commit's full hash.
    CommitId;
    /// A tree's full hash.
    TreeId;
    /// The SHA-256 of some content, in hex.
    Digest;
}

names! {
    /// A branch, without `refs/heads/`.
    BranchName;
    /// A full ref, such as the one that holds a change that was set aside.
    RefName;
    /// Whatever a bridge needs to find a launched operation again. Only that bridge reads it.
    Handle;
}

fn is_id(text: &str) -> bool {
    (1..=64).contains(&text.len())
        && !text.starts_with('-')
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

impl RunId {
    /// An id made of 48 of these random bits.
    pub fn from_entropy(bits: u64) -> Self {
        Self(format!("{:012x}", bits >> 16))
    }

    /// Whether `text` could have come from [`Self::from_entropy`].
    pub(crate) fn is_generated(text: &str) -> bool {
        text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
    }
}

impl OperationId {
    /// The id of a run's launch number `sequence`.
    pub fn new(run: &RunId, sequence: u64) -> Self {
        Self(format!("{run}-{sequence}"))
    }
}

impl CommitId {
    /// The first eight digits, for people.
    pub fn short(&self) -> &str {
        self.0.get(..8).unwrap_or(&self.0)
    }
}

impl Digest {
    /// The digest of `content`.
    pub fn of(content: impl AsRef<[u8]>) -> Self {
        let digits = Sha256::digest(content).into_iter().flat_map(|byte| [byte >> 4, byte & 0xf]);
        Self(digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect())
    }
}
