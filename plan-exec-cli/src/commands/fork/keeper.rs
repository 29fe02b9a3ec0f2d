//! A second copy of this program that drives one fork, and ends with it.
//!
//! It is why a further turn starts when nobody is asking. Nothing depends on it: `wait`, `steer`,
//! `cancel` and `inbox` take the same steps.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use plan_exec_core::fork::{ForkId, Forks, Owner};
use plan_exec_providers::disk::Lock;

use crate::context::Context;
use crate::exit::Result;
use crate::home::Home;

/// The hidden verb that the copy runs.
pub(super) const VERB: &str = "keep";

/// Starts a keeper, which leaves at once if the fork has one.
pub(super) fn ensure(context: &Context, owner: &Owner, id: &ForkId) {
    let spawned = env::current_exe().and_then(|program| {
        Command::new(program)
            .args(["fork", VERB, &format!("--owner={owner}"), &id.to_string()])
            .env(Home::VARIABLE, context.home.path())
            .current_dir("/")
            // Out of the caller's group, no signal from a terminal or a host reaches it.
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
    });
    if let Err(error) = spawned {
        context.console.warn(format_args!(
            "{id} cannot be driven in the background ({error}); use `plan-exec fork wait {id}`"
        ));
    }
}

/// The copy's side.
pub(super) async fn serve(
    context: &Context,
    forks: &Forks,
    owner: &Owner,
    id: &ForkId,
) -> Result<()> {
    let path = context.home.path().join(format!("forks/runs/{id}/keeper.lock"));
    if let Ok(_only_keeper) = Lock::acquire(path, Duration::ZERO) {
        forks.drive(owner, id).await?;
        forks.prune().await?;
    }
    Ok(())
}
