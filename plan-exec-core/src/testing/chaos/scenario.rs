//! The plan, the config and the repository that a seed begins with.

use std::fmt::Write as _;
use std::num::{NonZeroU32, NonZeroUsize};
use std::time::Duration;

use fastrand::Rng;

use super::{one_in, pick};
use crate::config::{AgentConfig, Config, Profile};
use crate::testing::model::{SOURCE, State, note};
use crate::testing::{Act, World};

pub(super) struct Scenario {
    pub(super) plan: String,
    pub(super) config: Config,
    pub(super) in_place: bool,
    plan_is_committed: bool,
    has_hooks: bool,
    /// Whether a second machine shares the registry and the repository.
    pub(super) is_shared: bool,
}

impl Scenario {
    pub(super) fn new(rng: &mut Rng) -> Self {
        let config = config(rng);
        Self {
            plan: plan(rng, config.jobs.get() > 1),
            config,
            in_place: one_in(rng, 3),
            plan_is_committed: rng.bool(),
            has_hooks: rng.bool(),
            is_shared: one_in(rng, 8),
        }
    }

    pub(super) fn set_up(&self, state: &mut State) {
        let Self { config, in_place, .. } = self;
        note!(state, "in place: {in_place}, config: {}", serde_json::json!(config));
        state.oracle.source_is_lent = *in_place;
        state.git.has_hooks = self.has_hooks;
        let act = Act::new().write(World::PLAN, &self.plan);
        state.play_user(SOURCE, if self.plan_is_committed { act.commit() } else { act });

        let traits = [
            (true, if *in_place { "in place" } else { "in a worktree" }),
            (config.reviews.len() > 1, "two rounds of review"),
            (!config.fusion.panel.is_empty(), "a panel"),
            (config.jobs.get() > 1, "tasks side by side"),
            (self.has_hooks, "hooks"),
            (config.qa, "QA"),
            (config.strict, "strict"),
            (config.max_cost.is_some(), "a spending cap"),
            (self.is_shared, "two machines"),
        ];
        for (_, name) in traits.into_iter().filter(|(applies, _)| *applies) {
            state.coverage.count("scenario", name);
        }
    }
}

/// The section of a task, whose items are named `Do N.1` and so on.
pub(super) fn task(number: usize, settings: &str, items: usize) -> String {
    let items: String = (1..=items).map(|item| format!("- [ ] Do {number}.{item}\n")).collect();
    format!("\n### Task {number}: Part {number}\n{settings}{items}")
}

fn plan(rng: &mut Rng, side_by_side: bool) -> String {
    let tasks = if side_by_side { rng.usize(2..=3) } else { pick(rng, &[1, 1, 2, 2, 3]) };
    let mut plan = "# Plan\n".to_owned();
    if !one_in(rng, 4) {
        plan.push_str("\n## Validation Commands\n- `make test`\n");
        // A check that fails until some task is done, or for ever.
        if one_in(rng, 5) {
            let _ = writeln!(plan, "- `test -f src/task-{}.txt`", rng.usize(1..=tasks + 1));
        }
    }
    for number in 1..=tasks {
        let is_free = side_by_side && number > 1 && !one_in(rng, 5);
        plan.push_str(&task(
            number,
            if is_free { "Depends on: none\n\n" } else { "" },
            rng.usize(1..=2),
        ));
    }
    plan
}

fn config(rng: &mut Rng) -> Config {
    let rounds: &[&[&[&str]]] = &[
        &[],
        &[&["comprehensive"]],
        &[&["comprehensive", "smells"]],
        &[&["smells"], &["critical"]],
        &[&["fusion"]],
        &[&["comprehensive", "fusion"], &["critical"]],
    ];
    let names = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
    let mut config = Config {
        agent: Some("claude".into()),
        reviews: pick(rng, rounds).iter().map(|round| names(round)).collect(),
        jobs: NonZeroUsize::MIN.saturating_add(pick(rng, &[0, 0, 0, 0, 0, 0, 1, 2])),
        qa: one_in(rng, 4),
        strict: one_in(rng, 8),
        ..Config::default()
    };
    // Each ten seconds of waiting cost a heartbeat, so the limits are short.
    config.limits.idle_timeout = Duration::from_secs(pick(rng, &[20, 50, 200]));
    config.limits.check_timeout = Duration::from_secs(20);
    config.limits.outage_timeout = Duration::from_secs(5);
    config.limits.max_turns = pick(rng, &[NonZeroU32::MIN, config.limits.max_turns]);
    config.worktree.setup = one_in(rng, 6).then(|| "make deps".to_owned());

    if one_in(rng, 3) {
        // This kind keeps no conversation and names no price.
        let command = Some(names(&["agent"]));
        config.agents.insert("own".into(), AgentConfig { command, ..AgentConfig::default() });
        config.agent = Some("own".into());
    } else if one_in(rng, 4) {
        config.max_cost = (f64::from(rng.u8(1..6)) / 4.0).try_into().ok();
    }

    let profile = |model: &str| Profile { model: Some(model.to_owned()), ..Profile::default() };
    if config.stages().contains(&"fusion") && !one_in(rng, 4) {
        config.fusion.panel = names(&["first", "second", "third"][..rng.usize(2..=3)]);
        config.profiles.extend(config.fusion.panel.iter().map(|it| (it.clone(), profile(it))));
    }
    if one_in(rng, 4) {
        let worker = Profile {
            fallback: names(&["spare"]),
            escalate: Some("spare".into()),
            ..profile("usual")
        };
        config.profiles.extend([("worker".into(), worker), ("spare".into(), profile("spare"))]);
    }
    config
}
