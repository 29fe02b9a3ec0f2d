//! Tells what happens as it happens, and at a terminal keeps a board of the run below that.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use async_trait::async_trait;
use futures::channel::oneshot;
use futures::executor::block_on;
use plan_exec_core::Engine;
use plan_exec_core::ports::{PortError, Projection};
use plan_exec_core::run::{Event, EventKind, Run};

use crate::console::Console;
use crate::view;

const REDRAW_EVERY: Duration = Duration::from_secs(1);
/// Events come in bursts, and only the last of a burst needs a board after it.
const REDRAW_AFTER_EVENT: Duration = Duration::from_millis(15);

/// It prints from a thread of its own, so a reader that stalls, such as a pager, holds up no run.
pub(super) struct Progress {
    jobs: Sender<Job>,
    is_live: bool,
}

enum Job {
    Tell(Box<Event>),
    Show(Box<Run>),
    Flush(oneshot::Sender<()>),
}

impl Progress {
    pub(super) fn new(console: Console, engine: Engine) -> Self {
        let ((jobs, inbox), is_live) = (mpsc::channel(), console.is_live());
        thread::spawn(move || serve(&inbox, &console, &engine));
        Self { jobs, is_live }
    }

    /// Returns once all that has happened is printed, and the board is gone.
    pub(super) async fn flush(&self) {
        let (waiter, reached) = oneshot::channel();
        let _ = self.jobs.send(Job::Flush(waiter));
        let _ = reached.await;
    }
}

fn serve(inbox: &Receiver<Job>, console: &Console, engine: &Engine) {
    let (mut shown, mut patience) = (None::<Box<Run>>, Duration::MAX);
    loop {
        match inbox.recv_timeout(patience) {
            Ok(Job::Tell(event)) => tell(console, &event),
            Ok(Job::Show(run)) => (shown, patience) = (Some(run), REDRAW_AFTER_EVENT),
            Ok(Job::Flush(_waiter)) => {
                console.clear_board();
                (shown, patience) = (None, Duration::MAX);
            }
            Err(RecvTimeoutError::Disconnected) => return,
            Err(RecvTimeoutError::Timeout) => {
                if let Some(Ok(report)) = shown.as_ref().map(|run| block_on(engine.report(run))) {
                    console.board(&view::board(&report));
                }
                patience = REDRAW_EVERY;
            }
        }
    }
}

fn tell(console: &Console, event: &Event) {
    let is_in_summary = matches!(event.kind, EventKind::Halted { .. } | EventKind::Finished { .. });
    if console.is_json() {
        console.result(event, Default::default);
    } else if !event.kind.is_routine() && !is_in_summary {
        console.note(&view::event(event));
    }
}

#[async_trait]
impl Projection for Progress {
    fn name(&self) -> &str {
        "terminal"
    }

    async fn project(&self, run: &Run, events: &[Event]) -> Result<(), PortError> {
        let events = events.iter().map(|event| Job::Tell(event.clone().into()));
        let mut jobs = events.chain(self.is_live.then(|| Job::Show(run.clone().into())));
        jobs.try_for_each(|job| self.jobs.send(job))
            .map_err(|_| PortError::new("its thread has ended"))
    }
}
