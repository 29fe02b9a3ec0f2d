//! A bridge of your own, and the few lines that put it through the conformance suite.
//!
//! This one is for a harness whose agent is a future in its own process. It keeps nothing on disk, so
//! of an operation that it does not know it says "unprovable", and never "gone".

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use async_trait::async_trait;
use camino::Utf8Path;
use futures::FutureExt;
use futures::channel::oneshot;
use futures::executor::block_on;
use futures::future::{AbortHandle, BoxFuture, Shared, abortable, pending, ready};
use plan_exec_core::Timestamp;
use plan_exec_core::config::{Agent, AgentKind};
use plan_exec_core::conformance::{self, Act, Fixture, Place};
use plan_exec_core::id::{Handle, OperationId, RunId};
use plan_exec_core::operation::{Access, Ending, Outcome, Request, Work};
use plan_exec_core::ports::{Bridge, Claim, Observation, PortError, Tracked};

/// Carries out a request, and gives the reply. Dropping the future must stop all that it does.
type Perform = dyn Fn(&Request) -> BoxFuture<'static, String> + Send + Sync;

struct InProcess {
    perform: Box<Perform>,
    operations: Mutex<BTreeMap<OperationId, Operation>>,
}

struct Operation {
    /// `None` for an id that was fenced before its launch.
    request: Option<Request>,
    has_claim: bool,
    stop: Option<AbortHandle>,
    outcome: Shared<BoxFuture<'static, Outcome>>,
}

impl Operation {
    fn without_work(request: Option<Request>, ending: Ending) -> Self {
        let outcome = ready(Outcome::bare(ending, Timestamp::now())).boxed().shared();
        Self { request, has_claim: false, stop: None, outcome }
    }

    fn ended(&self) -> Option<Outcome> {
        self.outcome.clone().now_or_never()
    }

    fn claim_on(&self, worktree: &Utf8Path) -> Option<&Request> {
        self.request.as_ref().filter(|request| self.has_claim && request.directory == worktree)
    }
}

impl InProcess {
    fn operations(&self) -> MutexGuard<'_, BTreeMap<OperationId, Operation>> {
        self.operations.lock().unwrap()
    }

    fn start(&self, request: &Request) -> Operation {
        let ((work, stop), (proof, outcome)) =
            (abortable((self.perform)(request)), oneshot::channel());
        thread::spawn(move || {
            // The work is dropped by the time this returns, which is what makes the outcome a proof.
            let reply = block_on(work).ok();
            let ending = if reply.is_some() { Ending::Exited(0) } else { Ending::Stopped };
            let bare = Outcome::bare(ending, Timestamp::now());
            proof.send(Outcome { reply: reply.unwrap_or_default(), ..bare }).ok();
        });
        let outcome = outcome
            .map(|sent| sent.unwrap_or_else(|_| Outcome::bare(Ending::Lost, Timestamp::now())));
        Operation {
            request: Some(request.clone()),
            has_claim: true,
            stop: Some(stop),
            outcome: outcome.boxed().shared(),
        }
    }

    /// Runs `then` on the operation, after fencing an id that was never launched.
    fn settle<T>(&self, tracked: &Tracked, then: impl FnOnce(&Operation) -> T) -> Option<T> {
        let mut operations = self.operations();
        if tracked.handle.is_none() {
            let fence = || Operation::without_work(None, Ending::NeverStarted);
            operations.entry(tracked.id.clone()).or_insert_with(fence);
        }
        operations.get(&tracked.id).map(then)
    }
}

fn unknown() -> Observation {
    Observation::Unprovable("another process launched it".into())
}

#[async_trait]
impl Bridge for InProcess {
    async fn launch(&self, request: &Request) -> Result<Handle, PortError> {
        let (mut operations, handle) = (self.operations(), Handle::new(request.operation.as_str()));
        if let Some(known) = operations.get(&request.operation) {
            let is_repeat = known.request.as_ref() == Some(request);
            return is_repeat.then_some(handle).ok_or_else(|| PortError::new("this id is taken"));
        }
        let mut is_free = true;
        for other in operations.values_mut() {
            let Some(access) = other.claim_on(&request.directory).map(Request::access) else {
                continue;
            };
            other.has_claim = other.ended().is_none();
            is_free &=
                !other.has_claim || (access, request.access()) == (Access::Read, Access::Read);
        }
        let refused = || {
            Operation::without_work(
                Some(request.clone()),
                Ending::Refused("the worktree is in use".into()),
            )
        };
        operations.insert(
            request.operation.clone(),
            if is_free { self.start(request) } else { refused() },
        );
        Ok(handle)
    }

    async fn observe(&self, tracked: &Tracked) -> Result<Observation, PortError> {
        Ok(match (self.operations().get(&tracked.id).map(Operation::ended), &tracked.handle) {
            (Some(Some(outcome)), _) => Observation::Ended(Box::new(outcome)),
            (Some(None), _) => Observation::Running(None),
            (None, None) => Observation::Unlaunched,
            (None, Some(_)) => unknown(),
        })
    }

    async fn wait(&self, tracked: &Tracked) -> Result<Observation, PortError> {
        Ok(match self.settle(tracked, |operation| operation.outcome.clone()) {
            Some(outcome) => Observation::Ended(Box::new(outcome.await)),
            None => unknown(),
        })
    }

    async fn stop(&self, tracked: &Tracked) -> Result<(), PortError> {
        self.settle(tracked, |operation| operation.stop.iter().for_each(AbortHandle::abort));
        Ok(())
    }

    async fn claims(&self, worktree: &Utf8Path) -> Result<Vec<Claim>, PortError> {
        let claim = |known: &Operation| {
            let Request { run, operation: id, directory, start, plan, .. } =
                known.claim_on(worktree)?.clone();
            let operation = Tracked { run, handle: Some(Handle::new(id.as_str())), id, directory };
            Some(Claim { operation, start, plan, ended: known.ended().is_some() })
        };
        Ok(self.operations().values().filter_map(claim).collect())
    }

    async fn release(&self, worktree: &Utf8Path, run: &RunId) -> Result<(), PortError> {
        for operation in self.operations().values_mut() {
            operation.has_claim &= operation.claim_on(worktree).is_none_or(|it| it.run != *run);
        }
        Ok(())
    }
}

/// The bridge with a stand-in agent, and counts that do not come from the bridge.
struct Trial {
    bridge: Arc<InProcess>,
    starts: Arc<AtomicUsize>,
    /// Each agent that hangs holds a clone.
    hanging: Arc<()>,
}

impl Trial {
    fn new() -> Self {
        let (starts, hanging) = (Arc::new(AtomicUsize::new(0)), Arc::new(()));
        let (counter, token) = (starts.clone(), Arc::downgrade(&hanging));
        let perform = move |request: &Request| {
            counter.fetch_add(1, Ordering::SeqCst);
            let hangs = matches!(&request.work, Work::Agent(call) if call.agent.name == "Hang");
            let token = token.upgrade();
            if hangs {
                pending().map(move |()| format!("{token:?}")).boxed()
            } else {
                ready("Done".into()).boxed()
            }
        };
        let bridge =
            Arc::new(InProcess { perform: Box::new(perform), operations: Mutex::default() });
        Self { bridge, starts, hanging }
    }
}

#[async_trait(?Send)]
impl Fixture for Trial {
    fn bridge(&self) -> Arc<dyn Bridge> {
        self.bridge.clone()
    }

    fn place(&self) -> Place {
        Place {
            run: "run".parse().unwrap(),
            worktree: "/worktree".into(),
            head: "abc".parse().unwrap(),
        }
    }

    fn agent(&self, act: Act) -> Option<Agent> {
        let (name, kind) = (format!("{act:?}"), AgentKind::Command(Vec::new()));
        matches!(act, Act::Reply | Act::Hang).then(|| Agent {
            name,
            kind,
            args: Vec::new(),
            wrapper: Vec::new(),
        })
    }

    /// It hangs from the moment that it is launched.
    async fn until_hanging(&self) {}

    fn starts(&self) -> usize {
        self.starts.load(Ordering::SeqCst)
    }

    fn survivors(&self) -> usize {
        Arc::strong_count(&self.hanging) - 1
    }
}

#[test]
fn it_passes_the_conformance_suite() {
    for case in conformance::LIFE_CYCLE {
        block_on(case.run(&Trial::new()));
    }
}
