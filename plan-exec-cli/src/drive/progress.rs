//! Tells what happens as it happens.

use std::sync::mpsc::{self, Sender};
use std::thread;

use async_trait::async_trait;
use futures::channel::oneshot;
use plan_exec_core::ports::{PortError, Projection};
use plan_exec_core::run::{Event, EventKind, Run};

use crate::console::Console;
use crate::view;

/// It prints from a thread of its own, so a reader that stalls, such as a pager, holds up no run.
pub(super) struct Progress(Sender<Job>);

enum Job {
    Tell(Box<Event>),
    Flush(oneshot::Sender<()>),
}

impl Progress {
    pub(super) fn new(console: Console) -> Self {
        let (sender, jobs) = mpsc::channel();
        thread::spawn(move || {
            for job in jobs {
                match job {
                    Job::Tell(event) => tell(&console, &event),
                    Job::Flush(waiter) => drop(waiter),
                }
            }
        });
        Self(sender)
    }

    /// Returns once all that has happened so far is printed.
    pub(super) async fn flush(&self) {
        let (waiter, reached) = oneshot::channel();
        let _ = self.0.send(Job::Flush(waiter));
        let _ = reached.await;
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

    async fn project(&self, _run: &Run, events: &[Event]) -> Result<(), PortError> {
        (events.iter().try_for_each(|event| self.0.send(Job::Tell(event.clone().into()))))
            .map_err(|_| PortError::new("its thread has ended"))
    }
}
