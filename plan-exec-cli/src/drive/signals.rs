//! Ctrl-C and SIGTERM.

use std::thread;

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::BoxFuture;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::console::{Console, Text};
use crate::exit::{Failure, Result};

/// Resolves at the first signal. No later one ends the process, which would abandon the stop.
pub(super) fn interrupt(console: Console) -> Result<BoxFuture<'static, ()>> {
    let mut signals = Signals::new([SIGINT, SIGTERM])
        .map_err(|error| Failure::failed(format!("cannot listen for signals: {error}")))?;
    let (sender, interrupted) = oneshot::channel();
    thread::spawn(move || {
        let mut signals = signals.forever();
        signals.next();
        let _ = sender.send(());
        console.note(&Text::of("Stopping. The work so far is kept."));
        for _ in signals {
            console.note(&Text::of("Still stopping: every process must be gone first."));
        }
    });
    Ok(interrupted.map(drop).boxed())
}
