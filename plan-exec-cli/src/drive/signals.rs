//! Ctrl-C and SIGTERM.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::{io, thread};

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::BoxFuture;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag::register_conditional_default;
use signal_hook::iterator::{Handle, Signals};

use crate::console::{Console, Text};
use crate::exit::{Failure, Result};

const SIGNALS: [i32; 2] = [SIGINT, SIGTERM];

/// A handler cannot be taken back, so this brings back the default while nothing listens.
static ENDS_THE_PROCESS: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Until it is [ended](Self::end), no signal ends the process, which would abandon a stop halfway.
pub(super) struct Listening(Handle);

impl Listening {
    pub(super) fn end(self) {
        self.0.close();
        ENDS_THE_PROCESS.store(true, Ordering::SeqCst);
    }
}

/// The future resolves at the first signal.
pub(super) fn listen(console: Console) -> Result<(Listening, BoxFuture<'static, ()>)> {
    let mut signals = register()
        .map_err(|error| Failure::failed(format!("cannot listen for signals: {error}")))?;
    let (listening, (sender, interrupted)) = (Listening(signals.handle()), oneshot::channel());
    thread::spawn(move || {
        let mut signals = signals.forever();
        if signals.next().is_some() {
            let _ = sender.send(());
            console.note(&Text::of("Stopping. The work so far is kept."));
        }
        for _ in signals {
            console.note(&Text::of("Still stopping: every process must be gone first."));
        }
    });
    Ok((listening, interrupted.map(drop).boxed()))
}

fn register() -> io::Result<Signals> {
    let signals = Signals::new(SIGNALS)?;
    ENDS_THE_PROCESS.store(false, Ordering::SeqCst);
    for signal in SIGNALS {
        register_conditional_default(signal, ENDS_THE_PROCESS.clone())?;
    }
    Ok(signals)
}
