//! One config file, and what to say when it is wrong.

use std::ops::Range;

use camino::Utf8Path;
use plan_exec_core::config::{Config, nearest};
use plan_exec_core::plan::Severity;
use serde::Deserialize;
use toml::Table;
use toml::de::{DeTable, Deserializer, Error, ValueDeserializer};

use super::flags::one_round;
use crate::exit::{Failure, Result};
use crate::view::Annotation;

const REVIEWS: &str = "reviews";

/// The ways in which people write `reviews`.
#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = r#"write rounds of review stages, such as [["smells"], ["critical"]], or "none""#
)]
enum Reviews {
    Rounds(Vec<Vec<String>>),
    OneRound(Vec<String>),
    AsTheFlag(String),
}

/// The file's keys, once they are known to make a [`Config`].
///
/// Each file is judged alone, because after the merge no value knows its line.
pub(super) fn parse(path: &Utf8Path, text: &str) -> Result<Table> {
    let text = text.trim_start_matches('\u{feff}');
    let fault = |error: Error| explain(path, text, &error);
    let mut document = DeTable::parse(text).map_err(fault)?;
    let reviews = document.get_mut().remove(REVIEWS);
    Config::deserialize(Deserializer::from(document.clone())).map_err(fault)?;
    let mut table = Table::deserialize(Deserializer::from(document)).map_err(fault)?;
    if let Some(reviews) = reviews {
        let span = reviews.span();
        let rounds = match Reviews::deserialize(ValueDeserializer::from(reviews)) {
            Ok(Reviews::Rounds(rounds)) => rounds,
            Ok(Reviews::OneRound(stages)) => one_round(&stages.join(",")),
            Ok(Reviews::AsTheFlag(stages)) => one_round(&stages),
            Err(error) => {
                return Err(at(path, text, span, "these are not reviews", error.message()));
            }
        };
        table.insert(REVIEWS.to_owned(), rounds.into());
    }
    Ok(table)
}

/// Serde's words are about Rust's types. These are about the file.
fn explain(path: &Utf8Path, text: &str, error: &Error) -> Failure {
    let (span, message) = (error.span().unwrap_or_default(), error.message());
    let unknown =
        message.strip_prefix("unknown field `").and_then(|it| it.rsplit_once("`, expected"));
    if let Some((key, known)) = unknown {
        let known: Vec<_> = known.split('`').skip(1).step_by(2).collect();
        return at(path, text, span, &format!("unknown key `{key}`"), &cure_for_key(key, &known));
    }
    let (found, wanted) = message.rsplit_once(", expected ").unwrap_or_default();
    let cure = match wanted {
        "a sequence" => r#"write a list, such as ["a", "b"]"#,
        "a string" => "write one text, in quotes",
        "a boolean" => "write true or false, without quotes",
        "a nonzero u32" | "usize" => "write a whole number above zero, without quotes",
        "f64" => "write a number, such as 2.50, without quotes",
        table if table == "a map" || table.starts_with("struct ") => {
            "write a table, with its name in [brackets] and its keys below"
        }
        _ => {
            let cure = cure_for_typing(text, span.start);
            return at(path, text, span, message, cure);
        }
    };
    at(path, text, span, found, cure)
}

/// Pasted or unquoted text looks right, so the parser's words alone would puzzle.
fn cure_for_typing(text: &str, offset: usize) -> &'static str {
    let is_bare = |value: &str| {
        let word = value.split_whitespace().next().unwrap_or_default();
        word.starts_with(char::is_alphabetic) && word.to_lowercase().parse::<bool>().is_err()
    };
    match text.lines().nth(line_of(text, offset) - 1).unwrap_or_default() {
        line if line.contains('\u{a0}') => "this line has a no-break space; type a plain one",
        line if line.contains(['“', '”', '‘', '’']) => {
            "this line has curly quotes; type straight ones"
        }
        line if line.split_once('=').is_some_and(|(_, value)| is_bare(value)) => {
            "put text in quotes"
        }
        _ => "",
    }
}

fn line_of(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

fn cure_for_key(key: &str, known: &[&str]) -> String {
    // In TOML a key belongs to the last heading above it, which is easy to miss.
    let layout = serde_json::to_value(Config::default()).unwrap_or_default();
    let mut tables = layout.as_object().into_iter().flatten();
    if let Some((table, _)) = tables.find(|(_, keys)| keys.get(key).is_some()) {
        return format!("it belongs under [{table}]");
    }
    match nearest(key, known.iter().copied()) {
        _ if layout.get(key).is_some() => "it belongs at the top, above every [table]".to_owned(),
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("the keys here are {}", known.join(", ")),
    }
}

fn at(path: &Utf8Path, source: &str, span: Range<usize>, message: &str, cure: &str) -> Failure {
    let line = line_of(source, span.start);
    let shown = Annotation { severity: Severity::Error, line, span, message, cure };
    let joint = if cure.is_empty() { "" } else { "; " };
    Failure::refused(format!("{path}:{line}: {message}{joint}{cure}"))
        .shown_as(shown.render(path, source))
}
