//! What a fork and its owner are called. A bad name is refused, never repaired.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Refusal;
use crate::id::{Digest, RunId};

const ID_DIGITS: usize = 7;

macro_rules! checked {
    ($($(#[$doc:meta])* $name:ident, $check:ident, $refusal:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl FromStr for $name {
            type Err = Refusal;

            fn from_str(text: &str) -> Result<Self, Refusal> {
                $check(text).map(|text| Self(text.to_owned())).ok_or(Refusal::$refusal)
            }
        }

        impl TryFrom<String> for $name {
            type Error = Refusal;

            fn try_from(text: String) -> Result<Self, Refusal> {
                text.parse()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    )*};
}

checked! {
    /// One or two words of `a-z`, joined by a hyphen: 20 letters a word, 30 characters in all.
    Name, name, BadName;
    /// A fork's [`Name`] and seven random digits, such as `api-review-0048213`.
    ForkId, id, BadId;
    /// What the work is for, in one line of 3 to 6 words. People see it, and no model does.
    Description, description, BadDescription;
    /// Whoever a fork reports to, by a key that only the host understands.
    Owner, owner, BadOwner;
}

fn name(text: &str) -> Option<&str> {
    let is_word = |word: &str| {
        (1..=20).contains(&word.len()) && word.bytes().all(|it| it.is_ascii_lowercase())
    };
    (text.len() <= 30 && text.splitn(2, '-').all(is_word)).then_some(text)
}

fn id(text: &str) -> Option<&str> {
    let (words, digits) = text.rsplit_once('-')?;
    let is_number = digits.len() == ID_DIGITS && digits.bytes().all(|it| it.is_ascii_digit());
    name(words).filter(|_| is_number).and(Some(text))
}

fn description(text: &str) -> Option<&str> {
    let breaks_a_line = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
    let fits = (3..=6).contains(&text.split_whitespace().count()) && text.trim().len() <= 300;
    (fits && !text.contains(breaks_a_line)).then(|| text.trim())
}

fn owner(text: &str) -> Option<&str> {
    (1..=Owner::MAX_BYTES).contains(&text.len()).then_some(text)
}

impl ForkId {
    pub(super) fn draw(name: &Name, entropy: u64) -> Self {
        Self(format!("{name}-{:0ID_DIGITS$}", entropy % 10_u64.pow(ID_DIGITS as u32)))
    }

    /// What a store and a bridge know the fork by.
    pub(super) fn as_run(&self) -> RunId {
        self.0.parse().expect("a fork's id is at most 38 letters, digits and hyphens")
    }
}

impl Owner {
    pub(super) const MAX_BYTES: usize = 4096;

    /// A name for the owner that is safe as a file's.
    pub fn digest(&self) -> Digest {
        Digest::of(&self.0)
    }

    /// What a store knows the owner's inbox by.
    pub(super) fn as_run(&self) -> RunId {
        self.digest().as_str().parse().expect("a digest is an id")
    }
}
