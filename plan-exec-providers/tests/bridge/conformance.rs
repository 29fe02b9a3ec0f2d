//! The local bridge, and each of its adapters, against the core's conformance suite.
//!
//! A wrapper stands in for each agent CLI, and replays what the real one printed.

use std::cell::Cell;
use std::fs;
use std::sync::Arc;

use async_trait::async_trait;
use futures::executor::block_on;
use libtest_mimic::Trial;
use plan_exec_core::config::{Agent, AgentKind};
use plan_exec_core::conformance::{AGENTS, Act, Case, Fixture, LIFE_CYCLE, Mishap, Place};
use plan_exec_core::ports::{Bridge, Tracked};
use plan_exec_providers::bridge::LocalBridge;
use rustix::process::{Pid, Signal, kill_process};

use crate::world::{World, pids, runs, words};

const HANG: &str = "sleep 200 & echo $$ $! >> ../hanging; echo $PPID > ../said; wait";

struct StandIn {
    world: World,
    name: &'static str,
    kind: AgentKind,
    supervisor: Cell<Option<Pid>>,
}

pub(crate) fn stories() -> Vec<Trial> {
    let command = ("command", AgentKind::Command(words(["unused"])));
    let others = [("acp", AgentKind::Acp(words(["unused"]))), ("shell", AgentKind::Shell)];
    let adapters = AgentKind::CLIS.into_iter().chain(others).chain([command.clone()]);
    let suites = adapters.map(|adapter| (adapter, AGENTS)).chain([(command, LIFE_CYCLE)]);
    let trial = |(name, kind): (&'static str, AgentKind), case: &'static Case| {
        Trial::test(format!("conformance::{name}::{}", case.name), move || {
            let supervisor = Cell::default();
            block_on(case.run(&StandIn { world: World::new(), name, kind, supervisor }));
            Ok(())
        })
    };
    suites
        .flat_map(|(agent, cases)| cases.iter().map(move |case| trial(agent.clone(), case)))
        .collect()
}

impl StandIn {
    fn script(&self, act: Act) -> Option<String> {
        let (recording, code) = match (self.name, act) {
            (_, Act::Hang) => return Some(HANG.into()),
            ("command" | "shell", Act::Reply) => return Some("echo Done".into()),
            ("command", Act::MeetBadKey) => return Some("exit 69".into()),
            ("command", Act::MeetRateLimit) => return Some("exit 75".into()),
            ("command" | "shell", _) => return None,
            ("gemini", Act::MeetBadKey) => ("auth-error", 145),
            ("gemini", Act::MeetRateLimit) => ("rate-limit", 173),
            (name, Act::MeetBadKey) => ("auth-error", u8::from(!matches!(name, "pi" | "acp"))),
            (name, Act::MeetRateLimit) => ("rate-limit", u8::from(!matches!(name, "pi" | "acp"))),
            ("acp", _) => ("gemini", 0),
            _ => ("success-with-edit", 0),
        };
        let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");
        Some(format!("cat '{fixtures}/{}/{recording}.jsonl'; exit {code}", self.name))
    }

    fn note(&self, name: &str) -> String {
        fs::read_to_string(self.world.root.join(name)).unwrap_or_default()
    }
}

#[async_trait(?Send)]
impl Fixture for StandIn {
    fn bridge(&self) -> Arc<dyn Bridge> {
        Arc::new(LocalBridge::new(&self.world.home))
    }

    fn place(&self) -> Place {
        let World { run, worktree, start, .. } = &self.world;
        Place { run: run.clone(), worktree: worktree.clone(), head: start.clone() }
    }

    fn agent(&self, act: Act) -> Option<Agent> {
        let script = format!("echo >> ../starts; {}", self.script(act)?);
        let wrapper = if self.kind == AgentKind::Shell {
            let plan = format!("### Task 1: Act\n- [ ] Act\n  ```sh\n  {script}\n  ```\n");
            fs::write(self.world.worktree.join("plan.md"), plan).unwrap();
            Vec::new()
        } else {
            words(["sh", "-c", &script])
        };
        Some(Agent { name: self.name.into(), kind: self.kind.clone(), args: Vec::new(), wrapper })
    }

    async fn until_hanging(&self) {
        self.supervisor.set(pids(&self.note("said")).pop());
    }

    fn starts(&self) -> usize {
        self.note("starts").len()
    }

    fn survivors(&self) -> usize {
        pids(&self.note("hanging")).into_iter().filter(|&pid| runs(pid)).count()
    }

    async fn befall(&self, operation: &Tracked, mishap: Mishap) -> bool {
        match mishap {
            Mishap::Orphaned => kill_process(self.supervisor.get().unwrap(), Signal::KILL).unwrap(),
            Mishap::Forgotten => fs::remove_dir_all(self.world.directory(operation)).unwrap(),
            _ => return false,
        }
        true
    }
}
