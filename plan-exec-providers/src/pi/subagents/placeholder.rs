//! The local process that holds a worktree's claim while Pi's child works there.

use std::time::Duration;

use async_io::Timer;
use plan_exec_core::config::{Agent, AgentKind};
use plan_exec_core::operation::{AgentCall, Outcome, Request, Work};
use plan_exec_core::ports::{Bridge, Observation, PortError, Tracked};

use crate::error::Result;

/// The longest sleep that every system takes, which is 68 years.
const COMMAND: [&str; 2] = ["sleep", "2147483647"];

/// A launch returns before its supervisor has claimed anything, and no event says when it has.
const CLAIM_POLL: Duration = Duration::from_millis(10);

/// Takes the claim that `request` needs. The outcome, if there is one, says why that failed.
pub(super) async fn hold(
    inner: &dyn Bridge,
    request: &Request,
    call: &AgentCall,
) -> Result<Option<Box<Outcome>>> {
    let agent = Agent {
        kind: AgentKind::Command(COMMAND.map(Into::into).into()),
        args: Vec::new(),
        wrapper: Vec::new(),
        ..call.agent.clone()
    };
    let call = AgentCall { agent, idle_timeout: Duration::MAX, ..call.clone() };
    let handle =
        inner.launch(&Request { work: Work::Agent(call.into()), ..request.clone() }).await?;
    let placeholder = Tracked { handle: Some(handle), ..Tracked::from(request) };
    loop {
        let claims = inner.claims(&request.directory).await?;
        if claims.iter().any(|claim| claim.operation.id == placeholder.id && !claim.ended) {
            return Ok(None);
        }
        match inner.observe(&placeholder).await? {
            Observation::Ended(outcome) => return Ok(Some(outcome)),
            Observation::Unprovable(reason) => return Err(PortError::new(reason)),
            Observation::Running(_) | Observation::Unlaunched => Timer::after(CLAIM_POLL).await,
        };
    }
}

/// Gives the claim up. If there never was a placeholder, this fences its id.
pub(super) async fn dismiss(inner: &dyn Bridge, placeholder: &Tracked) -> Result<()> {
    inner.stop(placeholder).await?;
    match inner.wait(placeholder).await? {
        Observation::Unprovable(reason) => Err(PortError::new(reason)),
        _ => Ok(()),
    }
}
