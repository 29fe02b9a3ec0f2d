//! An account through a template.

use std::time::Duration;

use jiff::tz::TimeZone;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, Error, HtmlEscape, UndefinedBehavior, Value};
use plan_exec_core::Timestamp;
use plan_exec_core::operation::Usd;
use plan_exec_core::text::{self, printable};

use super::account::Account;
use super::markdown::{code, fit_for_a_pull_request, words};

pub(super) fn markdown(account: &Account) -> Result<String, Error> {
    let mut environment = environment(words)?;
    environment.add_filter("code", |text: &str| Value::from_safe_string(code(text)));
    environment
        .add_filter("fenced", |text: &str| Value::from_safe_string(text::fenced(&printable(text))));
    let report = environment.render_str(include_str!("report.md"), Serde(account))?;
    Ok(fit_for_a_pull_request(report.trim_end()))
}

pub(super) fn page(account: &Account) -> Result<String, Error> {
    let mut environment = environment(|text| HtmlEscape(&printable(text)).to_string())?;
    environment.add_global("style", Value::from_safe_string(include_str!("page.css").into()));
    environment.render_str(include_str!("page.html"), Serde(account))
}

fn environment(escape: fn(&str) -> String) -> Result<Environment<'static>, Error> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    environment.set_formatter(move |out, _, value| {
        let text = value.to_string();
        Ok(out.write_str(&if value.is_safe() { text } else { escape(&text) })?)
    });
    environment.add_filter("clock", clock);
    environment.add_filter("cost", cost);
    environment.add_filter("count", text::count);
    environment.add_filter("dollars", dollars);
    environment.add_filter("duration", duration);
    environment.add_filter("numbered", numbered);
    environment.add_filter("spoken", |code: &str| code.replace('_', " "));
    environment.add_filter("tokens", tokens);
    Ok(environment)
}

fn clock(at: &str, format: &str) -> Option<String> {
    let at: Timestamp = at.parse().ok()?;
    Some(at.to_zoned_datetime(TimeZone::system()).strftime(format).to_string())
}

fn duration(seconds: Option<f64>) -> String {
    or_unknown(seconds.and_then(|it| Duration::try_from_secs_f64(it).ok()).map(text::duration))
}

fn dollars(amount: Option<f64>) -> String {
    or_unknown(amount.and_then(|it| Usd::try_from(it).ok()).map(|it| it.to_string()))
}

fn or_unknown(figure: Option<String>) -> String {
    figure.unwrap_or_else(|| "unknown".to_owned())
}

/// What a `Spending` comes to. Known parts never pass for the whole.
fn cost(spending: &Value) -> Result<String, Error> {
    let priced = f64::try_from(spending.get_attr("priced")?)?;
    Ok(match spending.get_attr("unpriced")?.is_true() {
        false => dollars(Some(priced)),
        true if priced > 0.0 => format!("unknown, at least {}", dollars(Some(priced))),
        true => dollars(None),
    })
}

/// What a `Spending` read and wrote. An agent that does not say counts as none.
fn tokens(spending: &Value) -> Result<String, Error> {
    let (read, written) = (spending.get_attr("input_tokens")?, spending.get_attr("output_tokens")?);
    Ok(or_unknown((read.is_true() || written.is_true()).then(|| format!("{read} / {written}"))))
}

/// `3`, or `2.3` in the second wave of a set.
fn numbered(task: u32, wave: Option<u32>) -> String {
    wave.map_or_else(|| task.to_string(), |wave| format!("{wave}.{task}"))
}
