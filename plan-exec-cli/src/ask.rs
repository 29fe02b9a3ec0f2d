//! Questions. Each has a flag that answers it, because none is asked without a terminal.

use std::fmt::Display;
use std::io::{self, IsTerminal};

use inquire::{Confirm, CustomType, InquireError, Select};
use plan_exec_core::operation::{InvalidAmount, Usd};
use plan_exec_core::text::one_line;

use crate::exit::{Failure, Result};

const MAX_LINE_BYTES: usize = 300;

/// Whether someone is there to answer.
pub(crate) fn is_possible() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// The value whose label the user picks. The first is the default.
pub(crate) fn choose<T>(
    question: &str,
    options: impl IntoIterator<Item = (impl Display, T)>,
) -> Result<T> {
    let (labels, mut values): (Vec<_>, Vec<_>) =
        options.into_iter().map(|(label, value)| (shown(label), value)).unzip();
    let picked = Select::new(&shown(question), labels).raw_prompt()?;
    Ok(values.swap_remove(picked.index))
}

/// Refuses unless the user agrees. A bare Enter means `by_default`.
pub(crate) fn confirm(question: &str, by_default: bool) -> Result<()> {
    match Confirm::new(&shown(question)).with_default(by_default).prompt()? {
        true => Ok(()),
        false => Err(InquireError::OperationCanceled.into()),
    }
}

pub(crate) fn amount(question: &str, by_default: Usd) -> Result<Usd> {
    let (question, cure) = (shown(question), InvalidAmount.to_string());
    Ok(CustomType::new(&question).with_default(by_default).with_error_message(&cure).prompt()?)
}

/// A prompt draws on the terminal itself, past the [`Console`](crate::console::Console).
fn shown(words: impl Display) -> String {
    one_line(&words.to_string(), MAX_LINE_BYTES)
}

impl From<InquireError> for Failure {
    fn from(error: InquireError) -> Self {
        match error {
            InquireError::OperationCanceled | InquireError::OperationInterrupted => {
                Self::refused("you declined, so nothing was changed")
            }
            error => Self::refused(format!("cannot ask at this terminal: {error}")),
        }
    }
}
