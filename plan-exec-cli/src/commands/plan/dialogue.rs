//! What the user says while a plan is written. It is read line by line, so that text can be pasted.

use std::io::{self, BufRead, Read};
use std::process::Command;
use std::{env, fs};

use camino::Utf8Path;
use plan_exec_core::plan::MAX_BYTES;

use crate::ask;
use crate::console::{Console, PLAIN, STRONG, Text};
use crate::exit::{Failure, Result};

pub(super) enum Decision {
    Approve,
    Edit,
    Revise(String),
    Quit,
}

/// Reads up to `/end` or the end of the input. It stops just past the limit, which the engine refuses.
pub(super) fn requirement(console: &Console) -> Result<String> {
    if ask::is_possible() {
        console.note(&Text::of(
            "What should be done? Finish with a line /end, or give up with /cancel.",
        ));
    }
    let mut requirement = String::new();
    while requirement.len() <= MAX_BYTES
        && let Some(line) = next_line()?
    {
        match line.trim() {
            "/end" => break,
            "/cancel" => return Err(Failure::refused("you cancelled, so no plan was written")),
            _ => requirement.push_str(&line),
        }
    }
    Ok(requirement)
}

pub(super) fn decide(console: &Console, path: &Utf8Path) -> Result<Decision> {
    let ask = |question: &str, hint: &str| {
        console.note(Text::default().push(STRONG, question).push(PLAIN, format!(" {hint} ")));
        Ok::<_, Failure>(next_line()?.map_or("/quit".to_owned(), |line| line.trim().to_owned()))
    };
    console.note(&Text::of(format!("The draft is in {path}.")));
    loop {
        let answer =
            ask("Run this plan?", "(y: run it, n: revise it, e: edit it yourself, /quit)")?;
        let feedback = match answer.to_lowercase().as_str() {
            "y" | "yes" => return Ok(Decision::Approve),
            "e" | "edit" => return Ok(Decision::Edit),
            // A sentence is feedback already.
            words if words == "/quit" || words.contains(' ') => answer,
            _ => ask("What should change?", "(/quit to give up)")?,
        };
        match feedback.as_str() {
            "" => {}
            "/quit" => return Ok(Decision::Quit),
            _ => return Ok(Decision::Revise(feedback)),
        }
    }
}

/// An editor's variable may hold arguments, so a shell reads it. The path stays an argument.
pub(super) fn edit(path: &Utf8Path) -> Result<()> {
    let editor = ["VISUAL", "EDITOR"]
        .iter()
        .find_map(|name| env::var(name).ok().filter(|it| !it.is_empty()));
    let editor = editor.unwrap_or_else(|| "vi".to_owned());
    let path = Utf8Path::new(".").join(path);
    match Command::new("/bin/sh").args(["-c", &format!(r#"{editor} "$0""#), path.as_str()]).status()
    {
        Ok(status) if status.success() => Ok(()),
        _ => Err(Failure::failed(format!(
            "the editor `{editor}` failed; set EDITOR, or edit {path} elsewhere"
        ))),
    }
}

pub(super) fn read(path: &Utf8Path) -> Result<String> {
    fs::read_to_string(path)
        .map_err(|error| Failure::failed(format!("cannot read {path}: {error}")))
}

fn next_line() -> Result<Option<String>> {
    let mut line = String::new();
    match io::stdin().lock().take(MAX_BYTES as u64 + 1).read_line(&mut line) {
        Ok(length) => Ok((length > 0).then_some(line)),
        Err(error) => Err(Failure::refused(format!("cannot read standard input: {error}"))),
    }
}
