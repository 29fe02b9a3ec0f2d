//! Fenced code, and the trouble with a fence inside a fence of the same length.

use super::line::Line;
use super::scan::is_work;
use crate::plan::Diagnostic;
use crate::plan::text::split_run;

const SHELLS: [&str; 3] = ["sh", "bash", "shell"];

/// A fenced code block.
pub(in crate::plan) struct Fence<'a> {
    language: &'a str,
    /// The content, dedented, with an LF after each line.
    pub(super) code: String,
}

impl<'a> Fence<'a> {
    pub(super) fn new(opener: FenceMarker<'a>) -> Self {
        let (language, _) = split_run(opener.info, |c| c.is_alphanumeric() || c == '-');
        Self { language, code: String::new() }
    }

    pub(super) fn push(&mut self, line: &str) {
        self.code.extend([line, "\n"]);
    }

    pub(super) fn is_shell(&self) -> bool {
        SHELLS.iter().any(|shell| shell.eq_ignore_ascii_case(self.language))
    }

    pub(super) fn may_hold_commands(&self) -> bool {
        self.is_shell() || matches!(self.language, "" | "console" | "zsh")
    }
}

/// A line of three or more backticks or tildes.
#[derive(Clone, Copy)]
pub(in crate::plan) struct FenceMarker<'a> {
    pub(in crate::plan) run: &'a str,
    pub(in crate::plan) info: &'a str,
}

impl<'a> FenceMarker<'a> {
    pub(in crate::plan) fn of(line: &Line<'a>) -> Option<Self> {
        let mark = line.body.chars().next().filter(|c| matches!(c, '`' | '~'))?;
        let (run, info) = split_run(line.body, |c| c == mark);
        let is_code_span = mark == '`' && info.contains('`');
        (run.len() >= 3 && !is_code_span).then(|| Self { run, info: info.trim() })
    }

    pub(in crate::plan) fn closes(self, opener: Self) -> bool {
        self.info.is_empty() && self.run.starts_with(opener.run)
    }

    /// The line that would close this fence, short enough to quote.
    pub(super) fn closer(self) -> String {
        self.run.chars().take(12).collect()
    }
}

/// Follows the fences as an author does who believes that they nest.
///
/// To such an author, a marker with a language opens a block inside the block. To CommonMark it
/// is text, the inner block's end closes the outer one, and the outer block's end opens a new
/// one. That is harmless until the two readings disagree about a line of work.
#[derive(Default)]
pub(super) struct NestedReading<'a> {
    open: Vec<FenceMarker<'a>>,
    /// The inner marker at which the readings parted, until they meet again.
    fork: Option<Fork<'a>>,
}

struct Fork<'a> {
    line: Line<'a>,
    follows_work: bool,
    is_reported: bool,
}

impl<'a> NestedReading<'a> {
    /// Takes the next marker. `follows_work` tells whether the block around it holds work so far.
    pub(super) fn meet(&mut self, line: &Line<'a>, marker: FenceMarker<'a>, follows_work: bool) {
        match self.open.last() {
            None => self.open.push(marker),
            Some(&top) if marker.closes(top) => {
                self.open.pop();
            }
            Some(top) if marker.run.starts_with(top.run) => {
                let fork = Fork { line: *line, follows_work, is_reported: false };
                self.fork.get_or_insert(fork).follows_work |= follows_work;
                self.open.push(marker);
            }
            Some(_) => {}
        }
    }

    /// The error for `line`, if it is work to one reading and code to the other.
    pub(super) fn observe(&mut self, line: &Line<'_>, is_code: bool) -> Option<Diagnostic> {
        let is_code_when_nested = !self.open.is_empty();
        if !is_code && !is_code_when_nested {
            self.fork = None;
        }
        if is_code == is_code_when_nested || !is_work(line) {
            return None;
        }
        self.report(&format!("line {}", line.number))
    }

    /// Starts afresh after a block that has no closing line. Returns whether an error has
    /// already given the cause.
    pub(super) fn abandon(&mut self) -> bool {
        self.open.clear();
        self.fork.take().is_some_and(|fork| fork.is_reported)
    }

    /// The error for a block that held work and still looks open: its closing line is missing.
    pub(super) fn finish(&mut self) -> Option<Diagnostic> {
        let hides_work = !self.open.is_empty() && self.fork.as_ref()?.follows_work;
        hides_work.then(|| self.report("what precedes it"))?
    }

    fn report(&mut self, place: &str) -> Option<Diagnostic> {
        let fork = self.fork.as_mut().filter(|fork| !fork.is_reported)?;
        fork.is_reported = true;
        Some(fork.line.error(
            format!("this fence is inside one of the same length, so {place} may be work or code"),
            "make both lines of the outer fence longer (````), or close it before this line",
        ))
    }
}
