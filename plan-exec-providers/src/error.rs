use std::error::Error;
use std::fmt::Display;
use std::iter;

use plan_exec_core::ports::PortError;

pub(crate) type Result<T, E = PortError> = std::result::Result<T, E>;

/// Turns any error into a [`PortError`] that says what was being done.
pub(crate) trait Doing<T> {
    /// `action` completes the words "cannot ...".
    fn doing(self, action: impl Display) -> Result<T>;
}

impl<T, E: Into<Box<dyn Error>>> Doing<T> for Result<T, E> {
    fn doing(self, action: impl Display) -> Result<T> {
        self.map_err(|error| {
            let error = error.into();
            let causes = iter::successors(Some(&*error), |&error| error.source());
            let causes: Vec<String> = causes.map(ToString::to_string).collect();
            PortError::new(format!("cannot {action}: {}", causes.join(": ")))
        })
    }
}
