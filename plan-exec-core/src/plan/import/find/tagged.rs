//! Tasks between `<task>` and `</task>`, as some planners write them.

use super::Found;
use crate::plan::import::label::Label;
use crate::plan::import::outline::text_of;
use crate::plan::import::title::shortened;
use crate::plan::parse::{Block, CODE_INDENT, Line};

fn opens(line: &Line<'_>) -> bool {
    line.body.strip_prefix("<task").is_some_and(|rest| rest.starts_with([' ', '>']))
}

/// Whether `line` begins or ends a task, and so must be a block of its own.
pub(in crate::plan::import) fn is_tag(line: &Line<'_>) -> bool {
    (opens(line) || line.body.starts_with("</task>")) && line.indent < CODE_INDENT
}

pub(super) fn tasks<'a>(blocks: &[Block<'_>]) -> Vec<Found<'a>> {
    let is_tag = |&index: &usize| is_tag(blocks[index].line) && text_of(&blocks[index]).is_some();
    let tags: Vec<usize> = (0..blocks.len()).filter(is_tag).collect();
    let ends = tags.iter().skip(1).copied().chain([blocks.len()]);
    let spans = std::iter::zip(&tags, ends).filter(|&(&start, _)| opens(blocks[start].line));
    spans
        .map(|(&start, end)| {
            let mut texts = blocks[start..end].iter().filter_map(text_of);
            let name =
                texts.find_map(|text| element(text, "name").or_else(|| element(text, "title")));
            let title = name.map(|name| Label::read(name).map_or(name, |label| label.rest));
            Found {
                blocks: start..end,
                title: shortened(title.unwrap_or_default()),
                ..Found::default()
            }
        })
        .collect()
}

fn element<'t>(text: &'t str, name: &str) -> Option<&'t str> {
    let (_, rest) = text.split_once(&format!("<{name}>"))?;
    Some(rest.split_once(&format!("</{name}>"))?.0.trim())
}
