//! The only way to standard output and standard error.
//!
//! Plans, agents, paths and git all supply text, so nothing reaches a terminal without passing
//! [`printable`] here. A stream that has closed stops nothing.

use std::borrow::Cow;
use std::env;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use anstream::stream::RawStream;
use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use plan_exec_core::text::printable;
use serde::Serialize;
use unicode_truncate::UnicodeTruncateStr;

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const STRONG: Style = Style::new().bold();
pub(crate) const FAINT: Style = Style::new().dimmed();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const COMMAND: Style = AnsiColor::Cyan.on_default();

const ERASE_BELOW: &[u8] = b"\r\x1b[J";

/// Words for people. Styles are kept apart from the words, so the words can carry none.
#[derive(Debug, Clone, Default)]
pub(crate) struct Text(Vec<(Style, String)>);

impl Text {
    /// One plain line.
    pub(crate) fn of(words: impl Display) -> Self {
        Self(vec![(PLAIN, format!("{words}\n"))])
    }

    pub(crate) fn push(&mut self, style: Style, words: impl Display) -> &mut Self {
        self.0.push((style, words.to_string()));
        self
    }

    /// Ends the line with `words`.
    pub(crate) fn line(&mut self, style: Style, words: impl Display) -> &mut Self {
        self.push(style, words).push(PLAIN, '\n')
    }

    /// Sets what follows apart from what came before, if anything did.
    pub(crate) fn gap(&mut self) -> &mut Self {
        if self.0.is_empty() { self } else { self.push(PLAIN, '\n') }
    }

    pub(crate) fn append(&mut self, more: Self) -> &mut Self {
        self.0.extend(more.0);
        self
    }

    /// The start of a line, as far as it fits in `columns`.
    fn fitted(&self, mut columns: usize) -> Self {
        let mut fitted = Self::default();
        for (style, words) in &self.0 {
            let words = printable(words).replace(['\n', '\t'], " ");
            let (part, width) = words.unicode_truncate(columns);
            if part.len() < words.len() {
                fitted.push(*style, words.unicode_truncate(columns.saturating_sub(1)).0);
                fitted.push(*style, if columns > 0 { "…" } else { "" });
                break;
            }
            fitted.push(*style, part);
            columns -= width;
        }
        fitted
    }

    pub(crate) fn plain(&self) -> String {
        self.0.iter().map(|(_, words)| printable(words)).collect()
    }

    /// With its styles, if `stream` takes colour.
    fn render_for(&self, stream: &impl RawStream) -> String {
        if AutoStream::choice(stream) == ColorChoice::Never {
            return self.plain();
        }
        let spans = self.0.iter();
        spans.map(|(style, words)| format!("{style}{}{style:#}", printable(words))).collect()
    }
}

/// Results go to standard output, and progress to standard error.
#[derive(Debug, Clone)]
pub(crate) struct Console {
    json: bool,
    lost_output: Arc<OnceLock<io::ErrorKind>>,
    /// Whether a board is on the screen. Holding the lock keeps other output out of one being drawn.
    board: Arc<Mutex<bool>>,
}

impl Console {
    pub(crate) fn new(json: bool) -> Self {
        Self { json, lost_output: Arc::default(), board: Arc::default() }
    }

    pub(crate) fn is_json(&self) -> bool {
        self.json
    }

    /// Prints a result, in whichever of its two forms was asked for.
    pub(crate) fn result(&self, value: &impl Serialize, text: impl FnOnce() -> Text) {
        let _screen = self.without_board();
        let printed = match self.json {
            true => json_line(value).and_then(|line| io::stdout().write_all(line.as_bytes())),
            false => io::stdout().write_all(text().render_for(&io::stdout()).as_bytes()),
        };
        self.note_loss(printed);
    }

    /// Prints a file that is the result. Anything but a terminal gets it byte for byte.
    pub(crate) fn document(&self, text: &str) {
        let text = if io::stdout().is_terminal() { printable(text) } else { text.into() };
        self.note_loss(io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()));
    }

    fn note_loss(&self, printed: io::Result<()>) {
        if let Err(error) = printed {
            self.lost_output.get_or_init(|| error.kind());
        }
    }

    /// Says something on standard error.
    pub(crate) fn note(&self, text: &Text) {
        let _screen = self.without_board();
        // There is nowhere left to report that this failed.
        let _ = io::stderr().write_all(text.render_for(&io::stderr()).as_bytes());
    }

    /// Whether someone watches standard error on a terminal that can redraw.
    pub(crate) fn is_live(&self) -> bool {
        !self.json
            && io::stderr().is_terminal()
            && env::var_os("TERM").is_some_and(|it| it != "dumb")
    }

    /// Shows `lines` below all other output, in place of the last board, cut to fit the window.
    ///
    /// The cursor is left at the board's top, so whatever is printed next simply takes its place.
    pub(crate) fn board(&self, lines: &[Text]) {
        let Ok(window) = rustix::termios::tcgetwinsize(io::stderr()) else { return };
        let (rows, columns) = (usize::from(window.ws_row / 2), usize::from(window.ws_col));
        let lines = &lines[..lines.len().min(rows)];
        let mut drawing = Text::default();
        for line in lines {
            drawing.push(PLAIN, '\n').append(line.fitted(columns.saturating_sub(1)));
        }
        let drawing = drawing.render_for(&io::stderr());
        let back =
            if lines.is_empty() { String::new() } else { format!("\r\x1b[{}A", lines.len()) };
        let mut is_shown = self.board.lock().unwrap_or_else(PoisonError::into_inner);
        let _ =
            io::stderr().write_all(&[ERASE_BELOW, drawing.as_bytes(), back.as_bytes()].concat());
        *is_shown = !lines.is_empty();
    }

    pub(crate) fn clear_board(&self) {
        drop(self.without_board());
    }

    fn without_board(&self) -> MutexGuard<'_, bool> {
        let mut is_shown = self.board.lock().unwrap_or_else(PoisonError::into_inner);
        if std::mem::take(&mut *is_shown) {
            let _ = io::stderr().write_all(ERASE_BELOW);
        }
        is_shown
    }

    pub(crate) fn warn(&self, message: impl Display) {
        self.note(Text::default().push(DOUBTFUL, "warning: ").line(PLAIN, message));
    }

    /// Why a result could not be printed, if one could not.
    pub(crate) fn lost_output(&self) -> Option<io::ErrorKind> {
        self.lost_output.get().copied()
    }
}

/// JSON must escape only some of what a terminal obeys. The rest is escaped too, and reads the same.
fn json_line(value: &impl Serialize) -> io::Result<String> {
    let json = serde_json::to_string(value)? + "\n";
    if let Cow::Borrowed(_) = printable(&json) {
        return Ok(json);
    }
    let escaped = |c: char| match c.to_string() {
        obeyed if printable(&obeyed).is_empty() => format!("\\u{:04x}", u32::from(c)),
        harmless => harmless,
    };
    Ok(json.chars().map(escaped).collect())
}
