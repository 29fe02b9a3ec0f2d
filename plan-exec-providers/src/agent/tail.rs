//! The end of a stream of any length, in flat memory.

/// Keeps the last bytes that it was given.
#[derive(Debug, Clone)]
pub(crate) struct Tail {
    bytes: Vec<u8>,
    limit: usize,
}

/// What a [`Tail`] kept.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Text {
    pub text: String,
    /// Whether a start was dropped.
    pub cut: bool,
}

impl Tail {
    pub(crate) fn new(limit: usize) -> Self {
        Self { bytes: Vec::new(), limit }
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        // More than the limit stays, which shows the cut and covers a character that it split.
        let kept = self.limit + char::MAX_LEN_UTF8;
        if self.bytes.len() > 2 * kept {
            self.bytes.drain(..self.bytes.len() - kept);
        }
    }

    /// At most the limit in bytes, with invalid UTF-8 replaced.
    pub(crate) fn into_text(self) -> Text {
        let text = String::from_utf8_lossy(&self.bytes);
        let start = text.ceil_char_boundary(text.len().saturating_sub(self.limit));
        Text { text: text[start..].to_owned(), cut: start > 0 }
    }
}
