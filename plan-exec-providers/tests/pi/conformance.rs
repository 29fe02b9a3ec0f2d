//! The core's conformance suite, through the relay.

use std::fs;
use std::sync::Arc;

use async_trait::async_trait;
use camino::Utf8Path;
use futures::executor::block_on;
use libtest_mimic::Trial;
use plan_exec_core::config::{Agent, AgentKind};
use plan_exec_core::conformance::{AGENTS, Act, Fixture, LIFE_CYCLE, Mishap, Place};
use plan_exec_core::id::{Handle, RunId};
use plan_exec_core::operation::{Request, Role, Work};
use plan_exec_core::ports::{Bridge, Claim, Observation, PortError, Tracked, WithReviewProvider};

use crate::world::World;

/// A review provider makes none of these promises: it leaves no claim, and has limits of its own.
const NOT_FOR_FUSION: [&str; 4] = [
    "a_claim_leads_to_its_operation_and_stays_until_the_next_launch",
    "a_writer_has_its_worktree_to_itself",
    "readers_share_a_worktree_but_not_with_a_writer",
    "a_silent_agent_is_stopped_at_its_idle_limit",
];

pub(crate) fn trials() -> impl Iterator<Item = Trial> {
    ["v1", "v2", "fusion"].into_iter().flat_map(|package| {
        let cases = LIFE_CYCLE.iter().chain(AGENTS);
        let cases =
            cases.filter(move |case| package != "fusion" || !NOT_FOR_FUSION.contains(&case.name));
        cases.map(move |case| {
            Trial::test(format!("pi::conformance::{package}::{}", case.name), move || {
                block_on(
                    case.run(&Pi { world: World::with(package), is_fusion: package == "fusion" }),
                );
                Ok(())
            })
        })
    })
}

struct Pi {
    world: World,
    is_fusion: bool,
}

impl Pi {
    fn lines(&self, file: &str) -> Vec<String> {
        let text = fs::read_to_string(self.world.root.join(file)).unwrap_or_default();
        text.lines().map(Into::into).collect()
    }
}

#[async_trait(?Send)]
impl Fixture for Pi {
    fn bridge(&self) -> Arc<dyn Bridge> {
        match self.is_fusion {
            true => Arc::new(AsReviews(crate::fusion::bridge(&self.world))),
            false => Arc::new(self.world.bridge()),
        }
    }

    fn place(&self) -> Place {
        let World { run, worktree, .. } = &self.world;
        let head = plan_exec_providers::git::head(worktree).unwrap();
        Place { run: run.clone(), worktree: worktree.clone(), head }
    }

    /// Pi is never told which agent was meant, so this sets what its next child does.
    fn agent(&self, act: Act) -> Option<Agent> {
        let script = match act {
            Act::Reply => r"printf 'FINDING: MINOR | Done\nEvidence: None\nFix: None'",
            Act::Hang => r"sleep 600 & printf '%s\n' $$ $! >> ../pids; echo > ../said; wait",
            Act::MeetBadKey if !self.is_fusion => "echo 401 Incorrect API key >&2; exit 1",
            Act::MeetRateLimit if !self.is_fusion => "echo 429 Slow down >&2; exit 1",
            _ => return None,
        };
        self.world.replace("agent", &format!("echo >> ../starts; {script}"));
        // Nothing may run here: it would not count as a start, nor ever hang.
        let kind = AgentKind::Command(vec!["no-local-agent".into()]);
        Some(Agent { name: "pi".into(), kind, args: Vec::new(), wrapper: Vec::new() })
    }

    async fn until_hanging(&self) {
        self.world.until_held();
    }

    fn starts(&self) -> usize {
        self.lines("starts").len()
    }

    fn survivors(&self) -> usize {
        // An orphan may stay a zombie for a while, which `kill -0` would count.
        let state = |pid| self.world.sh(&format!("ps -o stat= -p {pid} || true"));
        self.lines("pids")
            .iter()
            .map(state)
            .filter(|it| !it.is_empty() && !it.starts_with('Z'))
            .count()
    }

    async fn befall(&self, _: &Tracked, mishap: Mishap) -> bool {
        let World { home, worktree, run, .. } = &self.world;
        match (mishap, self.is_fusion) {
            (Mishap::Orphaned, _) => fs::remove_file(self.world.socket()).unwrap(),
            (Mishap::Forgotten, true) => {
                fs::remove_dir_all(home.join(format!("runs/{run}"))).unwrap()
            }
            (Mishap::Forgotten, false) => {
                fs::remove_dir_all(worktree.join(".git/plan-exec-pi")).unwrap()
            }
            _ => return false,
        }
        true
    }
}

/// Turns each call of the suite into a fusion review, the only kind that a provider is offered.
struct AsReviews(WithReviewProvider);

#[async_trait]
impl Bridge for AsReviews {
    async fn launch(&self, request: &Request) -> Result<Handle, PortError> {
        let mut review = request.clone();
        if let Work::Agent(call) = &mut review.work {
            (call.role, call.stage) = (Role::Reviewer, "fusion".into());
        }
        self.0.launch(&review).await
    }

    async fn observe(&self, operation: &Tracked) -> Result<Observation, PortError> {
        self.0.observe(operation).await
    }

    async fn wait(&self, operation: &Tracked) -> Result<Observation, PortError> {
        self.0.wait(operation).await
    }

    async fn stop(&self, operation: &Tracked) -> Result<(), PortError> {
        self.0.stop(operation).await
    }

    async fn claims(&self, worktree: &Utf8Path) -> Result<Vec<Claim>, PortError> {
        self.0.claims(worktree).await
    }

    async fn release(&self, worktree: &Utf8Path, run: &RunId) -> Result<(), PortError> {
        self.0.release(worktree, run).await
    }
}
