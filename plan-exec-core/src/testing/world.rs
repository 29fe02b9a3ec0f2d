//! A world for stories.

use std::time::Duration;

use super::executor::{Executor, Process};
use super::model::{Cue, SOURCE, State};
use super::ports::Ports;
use super::{Act, Actor, Call, Glitch, Mishap, command};
use crate::config::Config;
use crate::engine::{Resume, Start};
use crate::id::{BranchName, RefName, RunId};
use crate::liveness::NextCommand;
use crate::operation::{AgentCall, Request, Work};
use crate::report::Report;
use crate::run::{Event, Run};
use crate::{Engine, Error, Timestamp};

/// How long a story waits for something that should happen.
const PATIENCE: Duration = Duration::from_hours(24);

/// A machine with a git repository, a plan, agents and a clock, all in memory.
///
/// Nothing happens in it but within [`finish`](Self::finish), [`advance`](Self::advance),
/// [`until`](Self::until) and the methods that wait for a result, and the same story always has the
/// same end. "The run" is the newest one in the registry.
///
/// # Panics
///
/// Every method that lets time pass panics, with the [trace](Self::trace), as soon as the engine
/// breaks a [`Promise`](super::Promise), or if what it waits for does not come.
pub struct World {
    executor: Executor,
    config: Config,
}

/// Setting the scene.
impl World {
    /// The plan's path in the repository.
    pub const PLAN: &str = "docs/plans/plan.md";

    /// A project with one commit on `main`, and `plan` not yet committed.
    ///
    /// The run will work in a worktree, with the default config and the agent `claude`, which keeps
    /// conversations and charges 25 cents a turn.
    pub fn new(plan: &str) -> Self {
        let config = Config { agent: Some("claude".into()), ..Config::default() };
        let mut world = Self { executor: Executor::new(State::new(0, true)), config };
        world.user(Act::new().write(Self::PLAN, plan));
        world
    }

    /// Has the run work in the user's own checkout.
    #[must_use]
    pub fn in_place(self) -> Self {
        self.state().oracle.source_is_lent = true;
        self
    }

    /// Leaves the repository with no hooks, so that a commit takes no operation.
    #[must_use]
    pub fn without_hooks(self) -> Self {
        self.state().git.has_hooks = false;
        self
    }

    /// Changes the config that the run will start with.
    #[must_use]
    pub fn with(mut self, change: impl FnOnce(&mut Config)) -> Self {
        change(&mut self.config);
        self
    }

    /// Scripts the next launch of `actor` that has no such script yet.
    pub fn once(&mut self, actor: Actor, act: Act) -> &mut Self {
        self.state().cues.push(Cue { actor, act, repeats: false });
        self
    }

    /// Scripts every other launch of `actor` from now on.
    pub fn always(&mut self, actor: Actor, act: Act) -> &mut Self {
        self.state().cues.push(Cue { actor, act, repeats: true });
        self
    }

    /// Has `glitch` strike the next such call, from any process, that has none waiting for it yet.
    pub fn glitch(&mut self, call: Call, glitch: Glitch) -> &mut Self {
        self.state().glitches.push((call, glitch));
        self
    }

    /// Has a mishap befall the machine now.
    pub fn suffer(&mut self, mishap: Mishap) -> &mut Self {
        self.state().suffer(0, mishap);
        self
    }

    /// Has the user change their own checkout now.
    pub fn user(&mut self, act: Act) -> &mut Self {
        self.state().play_user(SOURCE, act);
        self
    }

    /// Has the user change the run's worktree now.
    pub fn user_in_worktree(&mut self, act: Act) -> &mut Self {
        let run = self.record();
        self.state().play_user(run.place().worktree.as_str(), act);
        self
    }

    pub(super) fn reseed(&mut self, seed: u64) {
        self.state().rng.seed(seed);
    }

    fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.executor.state.lock()
    }
}

/// Processes and time.
impl World {
    /// Starts a process that has an engine of its own. It may await nothing but that engine and its
    /// ports, whose clock is the world's.
    pub fn spawn<T: 'static>(
        &mut self,
        main: impl AsyncFnOnce(Engine) -> T + 'static,
    ) -> Process<T> {
        self.executor.spawn(0, format_args!("a process"), async |ports| main(ports.engine()).await)
    }

    /// Waits for a process to exit, and returns its result.
    #[track_caller]
    pub fn finish<T>(&mut self, process: Process<T>) -> T {
        self.wait_for("the process to exit", |state| state.processes[process.pid].is_gone);
        process.exit.take().unwrap_or_else(|| self.fail("the process was killed"))
    }

    /// Runs a process to its end. `main` also gets the run's id.
    #[track_caller]
    pub fn call<T: 'static>(&mut self, main: impl AsyncFnOnce(Engine, RunId) -> T + 'static) -> T {
        let id = self.id();
        let process = self.spawn(async |engine| main(engine, id).await);
        self.finish(process)
    }

    /// `kill -9`. What the process launched goes on.
    pub fn crash<T>(&mut self, process: Process<T>) -> &mut Self {
        self.state().kill(process.pid);
        self
    }

    /// Stops a process for a while, as `kill -STOP` and a later `kill -CONT` do.
    pub fn suspend<T>(&mut self, process: &Process<T>, duration: Duration) -> &mut Self {
        self.state().suspend(process.pid, duration);
        self
    }

    /// Ctrl-C, for a process from [`start`](Self::start) or [`resume`](Self::resume).
    pub fn interrupt<T>(&mut self, process: &Process<T>) -> &mut Self {
        self.state().interrupt(process.pid);
        self
    }

    /// Lets time pass.
    #[track_caller]
    pub fn advance(&mut self, duration: Duration) -> &mut Self {
        self.executor.advance(duration);
        self.wait_for("nothing", |_| true);
        self
    }

    /// Lets time pass until the next launch of `actor`, which has then done nothing yet.
    #[track_caller]
    pub fn until(&mut self, actor: Actor) -> &mut Self {
        let mut seen = self.state().operations.len();
        self.wait_for(&format!("a launch of {actor:?}"), |state| {
            let new = &state.operations[std::mem::replace(&mut seen, state.operations.len())..];
            new.iter().any(|operation| actor.plays(&operation.request))
        });
        self.advance(Duration::ZERO)
    }

    #[track_caller]
    fn wait_for(&mut self, what: &str, has_come: impl FnMut(&State) -> bool) {
        if !self.executor.run_until(PATIENCE, has_come) {
            let broken = self.state().oracle.broken.clone();
            match broken {
                Some((promise, how)) => self.fail(&format!("{promise}: {how}")),
                None => self.fail(&format!("waited in vain for {what}")),
            }
        }
    }

    #[track_caller]
    fn fail(&self, why: &str) -> ! {
        panic!("{why}\n\n{}\n{why}", self.trace())
    }
}

/// Commands.
impl World {
    /// What [`start`](Self::start) passes to [`Engine::start`].
    pub fn start_request(&self) -> Start {
        command::start(&self.state(), &self.config)
    }

    /// `plan-exec run`, in a process of its own.
    pub fn start(&mut self) -> Process<Result<Run, Error>> {
        let start = self.start_request();
        self.executor.spawn(0, format_args!("run"), async |ports| {
            ports.drive(ports.engine().start(start).await?).await
        })
    }

    /// `plan-exec resume`, in a process of its own.
    #[track_caller]
    pub fn resume(&mut self, how: Resume) -> Process<Result<Run, Error>> {
        let id = self.id();
        self.executor.spawn(0, how.clone(), async move |ports| {
            ports.drive(ports.resume(&id, how).await?).await
        })
    }

    /// [Starts](Self::start) the plan, waits until its run rests, and reports on it.
    #[track_caller]
    pub fn run(&mut self) -> Report {
        let process = self.start();
        self.succeed(process);
        self.report()
    }

    /// Gives the command that the run's verdict names, waits until the run rests, and reports on it.
    #[track_caller]
    pub fn follow(&mut self) -> Report {
        match self.report().verdict.next {
            None => self.fail("the run is over, and names no command"),
            Some(NextCommand::Status(_)) => {
                self.wait_for("every process to exit", |state| state.living().next().is_none());
            }
            Some(next) => {
                let obey = async |ports: Ports, next| match ports.obey(next).await? {
                    Some(controller) => ports.drive(controller).await.map(drop),
                    None => Ok(()),
                };
                let process =
                    self.executor.spawn(0, next.clone(), async move |it| obey(it, next).await);
                self.succeed(process);
            }
        }
        self.report()
    }

    /// `plan-exec status`
    #[track_caller]
    pub fn report(&mut self) -> Report {
        let id = self.id();
        let process =
            self.executor.spawn(0, format_args!("status"), async move |it| it.status(&id).await);
        self.succeed(process)
    }

    #[track_caller]
    fn succeed<T>(&mut self, process: Process<Result<T, Error>>) -> T {
        match self.finish(process) {
            Ok(value) => value,
            Err(error) => self.fail(&error.to_string()),
        }
    }
}

/// What really happened.
impl World {
    /// The time of day.
    pub fn now(&self) -> Timestamp {
        self.state().now()
    }

    /// How many times `actor` was launched, by any run.
    pub fn launches(&self, actor: Actor) -> usize {
        self.requests(actor).len()
    }

    /// What each agent among those launches was asked.
    pub fn agent_calls(&self, actor: Actor) -> Vec<AgentCall> {
        let call = |request: Request| match request.work {
            Work::Agent(call) => Some(*call),
            _ => None,
        };
        self.requests(actor).into_iter().filter_map(call).collect()
    }

    fn requests(&self, actor: Actor) -> Vec<Request> {
        let state = self.state();
        let requests = state.operations.iter().map(|operation| &*operation.request);
        requests.filter(|request| actor.plays(request)).cloned().collect()
    }

    /// A file on disk. A relative path is from the user's checkout.
    pub fn file(&self, path: impl AsRef<camino::Utf8Path>) -> Option<String> {
        let (state, path) = (self.state(), camino::Utf8Path::new(SOURCE).join(path));
        let (root, path) = state.git.holder(&path)?;
        state.git.worktree(root).ok()?.disk.get(path).map(|text| text.to_string())
    }

    /// A file as a branch or a kept ref has it.
    pub fn file_at(&self, reference: impl ToString, path: &str) -> Option<String> {
        let (git, name) = (&self.state().git, reference.to_string());
        let commit =
            git.branches.get(&BranchName::new(&name)).or(git.kept.get(&RefName::new(name)));
        git.tree_of(commit?).get(path).map(|text| text.to_string())
    }

    /// The subjects of a branch's commits, oldest first.
    pub fn log(&self, branch: impl ToString) -> Vec<String> {
        let git = &self.state().git;
        let head = git.branches.get(&BranchName::new(branch.to_string()));
        let line: Vec<_> = head.into_iter().flat_map(|head| git.line(head)).collect();
        let subject = |id| git.commit(id).message.lines().next().map(str::to_owned);
        line.into_iter().rev().filter_map(subject).collect()
    }

    /// The run's history.
    #[track_caller]
    pub fn events(&self) -> Vec<Event> {
        let id = self.id();
        let history = self.state().registry.entry(&id).history.clone();
        history.iter().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// All that has happened, a line for each thing, after the seconds since the world began.
    pub fn trace(&self) -> String {
        self.state().trace.clone().unwrap_or_default()
    }

    #[track_caller]
    fn record(&self) -> Run {
        let newest = self.state().registry.newest();
        newest.unwrap_or_else(|| self.fail("the registry has no run"))
    }

    #[track_caller]
    fn id(&self) -> RunId {
        let newest = self.state().registry.runs().last().cloned();
        newest.unwrap_or_else(|| self.fail("the registry has no run"))
    }
}
