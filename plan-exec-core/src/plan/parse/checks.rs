//! The commands under `## Validation Commands`.

use std::ops::Range;

use super::block::{Block, Kind};
use super::heading::is_validation;
use crate::plan::Diagnostic;
use crate::plan::text::{EMPHASIS, code_span};

/// What joins two commands in one bullet.
const CONJUNCTIONS: [&str; 6] = ["", "and", "then", "and then", "&&", "+"];
/// How many characters of a command a warning quotes.
const MAX_SHOWN: usize = 100;

/// Reads the checks. `tasks` holds the range of blocks of each task.
pub(super) fn checks(
    blocks: &[Block<'_>],
    tasks: &[Range<usize>],
    found: &mut Vec<Diagnostic>,
) -> Vec<String> {
    let mut checks = Vec::new();
    for (index, block) in blocks.iter().enumerate() {
        let Some(heading) = block.heading().filter(|heading| is_validation(heading.text)) else {
            continue;
        };
        let next_task = tasks.partition_point(|task| task.start <= index);
        if heading.level != 2 || !heading.is_proper {
            // Deep in a task, such a heading is about that task alone.
            let in_task = tasks[..next_task].last().is_some_and(|task| task.contains(&index));
            found.extend((heading.level <= 3 || !in_task).then(|| {
                let message = "the commands under this heading are not run";
                block.line.warning(message, "write `## Validation Commands`")
            }));
            continue;
        }

        let rest = &blocks[index + 1..tasks.get(next_task).map_or(blocks.len(), |task| task.start)];
        let section = &rest[..rest.iter().position(Block::is_major_heading).unwrap_or(rest.len())];
        let first = if checks.is_empty() { first_list_or_fence(section) } else { 0..0 };
        checks.extend(commands(&section[first.clone()], found));
        found.extend(section[first.end..].iter().filter_map(not_run));
        if checks.is_empty() {
            found.push(block.line.warning(
                "this section yields no check",
                "list each command as a bullet that begins with a code span, or use one fence",
            ));
        }
    }
    checks
}

fn is_listed(block: &Block<'_>) -> bool {
    block.role.in_list || block.is_box()
}

fn first_list_or_fence(section: &[Block<'_>]) -> Range<usize> {
    let starts = |block: &Block<'_>| is_listed(block) || matches!(block.kind, Kind::Fence(_));
    let Some(start) = section.iter().position(starts) else { return 0..0 };
    start..start + section[start..].iter().take_while(|block| is_listed(block)).count().max(1)
}

/// The commands of one list, or the script of one fence.
fn commands(blocks: &[Block<'_>], found: &mut Vec<Diagnostic>) -> Vec<String> {
    if let [Block { kind: Kind::Fence(fence), .. }] = blocks {
        let is_code = |line: &str| !line.trim().is_empty() && !line.trim().starts_with('#');
        let script = fence.code.lines().any(is_code).then(|| fence.code.trim().to_owned());
        return Vec::from_iter(script);
    }
    let mut commands = Vec::new();
    for block in blocks {
        let Some(text) = bullet_text(block) else {
            found.extend(not_run(block));
            continue;
        };
        if let Some((command, rest)) = leading_command(text) {
            commands.push(command.to_owned());
            let joint = rest.split_once('`').map(|(joint, _)| joint.trim_matches([' ', ',', ';']));
            if joint.is_some_and(|joint| CONJUNCTIONS.contains(&joint)) {
                let message = "only the first command of this bullet is run";
                found.push(block.line.warning(message, "give each command a bullet of its own"));
            }
        } else if !text.ends_with(':') {
            found.push(block.line.warning(
                "this bullet does not begin with a code span, so it is not run",
                "to run a command, put it first, in backticks",
            ));
        }
    }
    commands
}

fn bullet_text<'a>(block: &'a Block<'_>) -> Option<&'a str> {
    match &block.kind {
        Kind::Text(text) if block.role.opens_item || block.is_box() => Some(&text.text),
        _ => None,
    }
}

fn leading_command(text: &str) -> Option<(&str, &str)> {
    code_span(text.trim_start_matches(EMPHASIS)).filter(|(command, _)| !command.is_empty())
}

/// The warning that lists the command in `block`, if it has one.
fn not_run(block: &Block<'_>) -> Option<Diagnostic> {
    let command = match &block.kind {
        Kind::Fence(fence) if fence.may_hold_commands() => fence.code.trim(),
        _ => leading_command(bullet_text(block)?)?.0,
    };
    let shown: String = command.chars().take(MAX_SHOWN).take_while(|c| !c.is_control()).collect();
    let more = if shown.len() < command.len() { "…" } else { "" };
    Some(block.line.warning(
        format!("`{shown}{more}` is not run: only the first list or fence holds checks"),
        "move it there if it should be one",
    ))
}
