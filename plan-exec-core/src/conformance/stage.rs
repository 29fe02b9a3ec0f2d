//! The steps that the cases share.

use std::cell::Cell;
use std::sync::Arc;

use super::{Act, Fixture, Place};
use crate::config::Limits;
use crate::id::OperationId;
use crate::operation::{AgentCall, Outcome, Request, Role, Work};
use crate::ports::{Bridge, Claim, Observation, Tracked};

pub(super) struct Stage<'a> {
    pub fixture: &'a dyn Fixture,
    pub bridge: Arc<dyn Bridge>,
    pub place: Place,
    requests: Cell<u64>,
}

impl<'a> Stage<'a> {
    pub(super) fn new(fixture: &'a dyn Fixture) -> Self {
        Self { fixture, bridge: fixture.bridge(), place: fixture.place(), requests: Cell::new(0) }
    }

    /// A call of a worker, if the fixture has one that does `act`.
    pub(super) fn call(&self, act: Act) -> Option<AgentCall> {
        let agent = self.fixture.agent(act)?;
        let call = AgentCall::new(agent, Role::Worker, "Do the task.", &Limits::default());
        Some(AgentCall { stage: "implementation".into(), task: Some(1), ..call })
    }

    pub(super) fn worker(&self, act: Act) -> AgentCall {
        self.call(act).unwrap_or_else(|| panic!("the fixture must have an agent for {act:?}"))
    }

    pub(super) fn reviewer(&self, act: Act) -> AgentCall {
        AgentCall { role: Role::Reviewer, task: None, ..self.worker(act) }
    }

    pub(super) fn request(&self, call: AgentCall) -> Request {
        let Place { run, worktree, head } = self.place.clone();
        self.requests.update(|count| count + 1);
        Request {
            operation: OperationId::new(&run, self.requests.get()),
            plan: Some(worktree.join("plan.md")),
            run,
            directory: worktree,
            start: head,
            work: Work::Agent(Box::new(call)),
        }
    }

    pub(super) async fn launch(&self, request: &Request) -> Tracked {
        let handle = self.bridge.launch(request).await.expect("the launch failed");
        Tracked { handle: Some(handle), ..Tracked::from(request) }
    }

    /// Launches a call that [hangs](Act::Hang), and returns once it does.
    pub(super) async fn hanging(&self, call: AgentCall) -> Tracked {
        let operation = self.launch(&self.request(call)).await;
        self.fixture.until_hanging().await;
        operation
    }

    pub(super) async fn perform(&self, call: AgentCall) -> Outcome {
        self.wait(&self.launch(&self.request(call)).await).await
    }

    pub(super) async fn observe(&self, operation: &Tracked) -> Observation {
        self.bridge.observe(operation).await.expect("the look failed")
    }

    pub(super) async fn wait(&self, operation: &Tracked) -> Outcome {
        match self.bridge.wait(operation).await.expect("the wait failed") {
            Observation::Ended(outcome) => *outcome,
            other => panic!("the wait gave {other:?}"),
        }
    }

    /// Stops an operation, and waits for it.
    pub(super) async fn end(&self, operation: &Tracked) -> Outcome {
        self.bridge.stop(operation).await.expect("the stop failed");
        self.wait(operation).await
    }

    pub(super) async fn claims(&self) -> Vec<Claim> {
        self.bridge.claims(&self.place.worktree).await.expect("the claims cannot be read")
    }
}
