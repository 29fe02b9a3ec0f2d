//! A user's words for an agent that is at work.

#[derive(Debug)]
pub(crate) struct Note {
    pub id: NoteId,
    pub text: String,
}

impl Note {
    /// With words of ours in front, no agent takes a note that begins with `/` for a command.
    pub(super) fn message(&self) -> String {
        format!("A note from the user, to follow as you finish your task:\n\n{}", self.text)
    }
}

/// A UUID, since some agents accept no other id for a message.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct NoteId(String);

impl NoteId {
    pub(crate) fn random() -> Self {
        let hex = format!("{:032x}", fastrand::u128(..));
        Self(format!(
            "{}-{}-4{}-8{}-{}",
            &hex[..8],
            &hex[8..12],
            &hex[13..16],
            &hex[17..20],
            &hex[20..]
        ))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for NoteId {
    fn from(id: &str) -> Self {
        Self(id.to_owned())
    }
}
