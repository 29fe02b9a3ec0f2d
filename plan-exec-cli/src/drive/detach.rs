//! `--detach`: a second copy of this program drives the run.
//!
//! The copy gets its [`Order`] over a socket, and shares our output until it holds the lease, so a
//! refusal reads as it would in the foreground. Then it moves to its log and sends a byte back.

use std::env;
use std::fs::File;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::UnixStream;
use std::process::Command;

use camino::Utf8Path;

use super::{Order, ReportEvent};
use crate::console::{COMMAND, Console, PLAIN, Text};
use crate::context::Context;
use crate::exit::{Exit, Failure, Result};

/// The hidden command that the copy runs.
pub(crate) const COMMAND_NAME: &str = "drive-in-background";

impl Order {
    /// Returns once a process in the background holds the lease, or has been refused it.
    pub(crate) fn hand_over(&self, context: &Context) -> Result<Exit> {
        self.spawn(context).map_err(cannot_detach)
    }

    fn spawn(&self, context: &Context) -> io::Result<Exit> {
        let (mut ours, theirs) = UnixStream::pair()?;
        let mut child = Command::new(env::current_exe()?)
            .arg(COMMAND_NAME)
            .args(context.console.is_json().then_some("--json"))
            .stdin(OwnedFd::from(theirs))
            .spawn()?;
        ours.write_all(&serde_json::to_vec(self)?)?;
        ours.shutdown(Shutdown::Write)?;
        if ours.read_exact(&mut [0]).is_ok() {
            return Ok(Exit::Done);
        }
        let status = child.wait()?;
        ([Exit::Refused, Exit::Failed].into_iter())
            .find(|exit| status.code() == Some(exit.code().into()))
            .ok_or_else(|| io::Error::other(format!("the controller ended early ({status})")))
    }
}

/// The copy's side.
pub(crate) async fn serve(context: &Context) -> Result<Exit> {
    // With a session of its own, closing the terminal does not reach it.
    rustix::process::setsid().map_err(cannot_detach)?;
    let order: Order = serde_json::from_reader(io::stdin().lock()).map_err(cannot_detach)?;
    let drive = order.take_lease(context, Console::new(false)).await?;
    drive.progress.flush().await;

    let report = context.engine.report(drive.controller.run()).await?;
    let (id, console) = (&report.id, &context.console);
    let log = open_log(&context.home.controller_log(id)).map_err(cannot_detach)?;
    console.note(
        Text::default()
            .push(PLAIN, "Running in the background. Follow it with: ")
            .line(COMMAND, format!("plan-exec logs {id} --follow")),
    );
    console.result(&ReportEvent { event: "detached", report: &report }, || Text::of(id));
    rustix::stdio::dup2_stdout(&log).map_err(cannot_detach)?;
    rustix::stdio::dup2_stderr(&log).map_err(cannot_detach)?;
    // The run goes on even if whoever asked for it is no longer there to hear.
    let _ = rustix::io::write(io::stdin(), b"+");
    drive.finish(context).await
}

fn open_log(path: &Utf8Path) -> io::Result<File> {
    File::options().append(true).create(true).mode(0o600).open(path)
}

fn cannot_detach(error: impl std::fmt::Display) -> Failure {
    Failure::failed(format!("cannot run in the background: {error}; try without --detach"))
}
