//! A running account of the open list items and quotes.
//!
//! It is kept before the text is parsed, to refuse deep nesting and to tell where a fence belongs.

use super::line::{Line, advance, is_space};
use crate::plan::text::split_run;
use crate::plan::{Diagnostic, MAX_NESTING};

#[derive(Default)]
pub(super) struct Nesting {
    /// The column at which the content of each open list item starts.
    item_columns: Vec<usize>,
    quotes: usize,
    /// The column of the outermost quote's mark.
    quote_column: Option<usize>,
}

impl Nesting {
    /// Closes the list items that `line` leaves, opens its own, and returns its depth.
    /// `previous` is the line before it, unless that is blank.
    pub(super) fn enter(
        &mut self,
        line: &Line<'_>,
        previous: Option<&Line<'_>>,
    ) -> Result<usize, Diagnostic> {
        // A wrapped line stays in its list item however little it is indented.
        if previous.is_some_and(is_text) && is_text(line) && line.bullets + line.quotes == 0 {
            return Ok(self.item_columns.len() + self.quotes);
        }
        // Where a quote begins or ends, only the items that hold all of it stay open.
        if std::mem::replace(&mut self.quotes, line.quotes) != line.quotes {
            let spaces = split_run(line.text, is_space).0.chars().fold(0, advance);
            let margin = spaces.min(self.quote_column.unwrap_or(spaces));
            self.item_columns.retain(|&column| column <= margin);
            self.quote_column = (line.quotes > 0).then_some(spaces);
        }
        let still_open = self.item_columns.partition_point(|&column| column <= line.indent);
        let depth = still_open + line.bullets + line.quotes;
        if depth > MAX_NESTING {
            let message = format!("lists and quotes nest more than {MAX_NESTING} deep here");
            return Err(line.error(message, "flatten them"));
        }
        self.item_columns.truncate(still_open);
        // Of several bullets on one line, the outer ones are taken to be `- `.
        self.item_columns.extend((1..line.bullets).map(|outer| line.indent + 2 * outer));
        if line.bullets > 0 {
            self.item_columns.push(line.body_column.max(line.indent + 2));
        }
        Ok(depth)
    }

    /// The column at which the content of the innermost list item or quote starts.
    pub(super) fn margin(&self, line: &Line<'_>) -> usize {
        let after_quote = line.prefix().rfind('>').map_or(0, |quote| quote + 2);
        self.item_columns.last().map_or(0, |&column| column).max(after_quote).min(line.body_column)
    }
}

/// Whether `line` can be a part of a paragraph.
fn is_text(line: &Line<'_>) -> bool {
    let starts = ["# ", "##", "```", "~~~", "<!--", "---", "***", "___", "* * *", "- - -"];
    !line.body.is_empty() && !starts.iter().any(|start| line.body.starts_with(start))
}
