//! `plan-exec fork inbox`.

use std::pin::pin;
use std::{io, thread};

use futures::channel::oneshot;
use futures::future::{Either, pending, select};
use plan_exec_core::fork::{Cursor, Forks, Owner};
use rustix::event::{PollFd, PollFlags, poll};
use serde_json::json;

use super::view;
use crate::context::Context;
use crate::exit::Result;

#[derive(Debug, clap::Args)]
pub(super) struct Inbox {
    /// Leave out the messages up to this one
    #[arg(long, value_name = "CURSOR", default_value_t = 0, hide_default_value = true)]
    after: u64,
    /// Keep printing each message as it comes; with --json, one a line
    #[arg(long, short)]
    follow: bool,
}

impl Inbox {
    pub(super) async fn execute(
        self,
        context: &Context,
        forks: &Forks,
        owner: &Owner,
    ) -> Result<()> {
        let (console, mut after) = (&context.console, Cursor(self.after));
        if !self.follow {
            let messages = forks.messages(owner, after).await?;
            console.result(&json!({ "messages": messages }), || view::inbox(&messages));
            return Ok(());
        }
        let mut reader_gone = pin!(reader_gone());
        while console.lost_output().is_none() {
            let next = pin!(forks.next_messages(owner, after));
            let Either::Left((messages, _)) = select(next, &mut reader_gone).await else { break };
            for message in messages? {
                console.result(&message, || view::message(&message));
                after = message.cursor;
            }
        }
        Ok(())
    }
}

/// A host that is killed must not leave this process waiting for a message that may never come.
async fn reader_gone() {
    let (gone, receiver) = oneshot::channel();
    thread::spawn(move || {
        // Asked for no event, `poll` returns once the other end is closed, or if it cannot tell.
        let output = io::stdout();
        let mut watched = [PollFd::new(&output, PollFlags::empty())];
        let _ = rustix::io::retry_on_intr(|| poll(&mut watched, None));
        gone.send(watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP))
    });
    if receiver.await != Ok(true) {
        pending().await
    }
}
