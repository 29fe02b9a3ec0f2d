//! Getting an operation to Pi.

use plan_exec_core::operation::{Access, AgentCall, Ending, Request, Work};
use plan_exec_core::ports::Observation;

use super::journal::{Dispatch, Entry, Journal, State};
use super::protocol::{self, NOT_DISPATCHED, Ticket, Version};
use super::{SubagentsBridge, placeholder};
use crate::error::{Doing, Result};
use crate::pi::relay::{Failure, Recipient, Relay};
use crate::pi::slip::Slip;

impl SubagentsBridge {
    pub(super) fn route<'a>(&'a self, request: &'a Request) -> Option<(&'a Relay, &'a AgentCall)> {
        let Work::Agent(call) = &request.work else { return None };
        // Pi can neither set a child's variables nor continue a local conversation.
        let fits = self.carried.as_ref() == Some(&call.agent.name)
            && call.environment.is_empty()
            && call.conversation.is_none();
        self.relay.as_ref().filter(|_| fits).map(|relay| (relay, &**call))
    }

    /// Why a child of Pi's keeps `request` out of its worktree, if one does.
    pub(super) async fn obstacle(
        &self,
        journal: &Journal,
        request: &Request,
    ) -> Result<Option<String>> {
        for Entry { operation, access, state, is_released, .. } in journal.entries()? {
            let readers = [access, request.access()] == [Access::Read; 2];
            let stands = matches!(state, State::Sent(_)) && !is_released;
            if readers || !stands || operation.id == request.operation {
                continue;
            }
            // It may have ended with nobody there to notice.
            let slip = journal.slip(&operation.id);
            let seen = self.look(&slip).await?;
            if !matches!(self.conclude(&slip, seen).await?, Observation::Ended(_)) {
                let run = operation.run;
                return Ok(Some(format!(
                    "run {run} may still have a child of Pi at work in {}; wait for it, end it with \
                     `plan-exec cancel {run}`, or withdraw its claim with `plan-exec cleanup {run} \
                     --apply` once you know that it is gone",
                    request.directory
                )));
            }
        }
        Ok(None)
    }

    /// Takes a booked operation to Pi, unless something stops or fences it on the way.
    pub(super) async fn send(
        &self,
        slip: &Slip<Entry>,
        request: &Request,
        (relay, call): (&Relay, &AgentCall),
    ) -> Result<()> {
        let version = match Version::of(relay).await {
            Ok(version) => version,
            Err(failure) => return slip.leave_booked(refusal(&failure)).await.map(drop),
        };
        if let Some(outcome) = placeholder::hold(&*self.inner, request, call).await? {
            return slip.leave_booked(State::Ended(outcome)).await.map(drop);
        }
        let assignment = protocol::assignment(&request.directory, request.access(), call);
        let mut dispatch = Box::new(Dispatch {
            recipient: Recipient::at(relay)?,
            ticket: Ticket::new(version, request, &assignment),
            idle_timeout: call.idle_timeout,
        });
        if !slip.leave_booked(State::Sent(dispatch.clone())).await? {
            return Ok(());
        }
        let next = match dispatch.ticket.spawn(relay, assignment).await {
            Ok(child) => {
                dispatch.ticket.child = Some(child);
                State::Sent(dispatch)
            }
            Err(failure) if failure.started_nothing(&NOT_DISPATCHED) => refusal(&failure),
            Err(failure) => return Err(failure).doing("learn whether Pi started it"),
        };
        if let Some(entry) = slip.advance(next).await? {
            self.pass_on_stop(&entry).await;
        }
        Ok(())
    }
}

fn refusal(failure: &Failure) -> State {
    State::unstarted(Ending::Refused(match failure {
        Failure::Silent => "Pi's subagents bridge does not answer; install it with `pi install \
                            npm:@alexeiled/pi-subagents-bridge`"
            .to_owned(),
        failure => failure.to_string(),
    }))
}
