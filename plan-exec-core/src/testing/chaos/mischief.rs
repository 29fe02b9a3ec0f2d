//! The ways in which agents, checks and hooks misbehave.

use std::time::Duration;

use fastrand::Rng;

use super::{one_in, pick};
use crate::Timestamp;
use crate::operation::{Ending, Fault, Request, Role, Work};
use crate::testing::model::State;
use crate::testing::{Act, World};

/// What a misdeed may refer to.
struct Occasion {
    task: u32,
    /// No two launches have the same.
    serial: usize,
    now: Timestamp,
}

type Misdeed = (&'static str, fn(Act, Occasion) -> Act);

const MINUTE: Duration = Duration::from_secs(60);
const ARCHIVED: &str = "docs/plans/completed/plan.md";

const WORKER: &[Misdeed] = &[
    ("says done and does nothing", |act, _| act.say("All done.")),
    ("works and ticks nothing", |act, on| act.write("src/half.txt", format!("{}\n", on.serial))),
    ("ticks one box", |act, _| act.tick(1)),
    ("ticks every task", |act, _| act.work().replace("[ ]", "[x]")),
    ("clears every box", |act, _| act.replace("[x]", "[ ]").work()),
    ("adds a box and ticks it", |act, on| {
        let item = format!("Do {}.1", on.task);
        act.replace(&item, format!("{item}\n- [x] Extra {}", on.serial))
    }),
    ("leaves a step to a person", |act, on| {
        act.work().replace(
            format!("[x] Do {}.1", on.task),
            format!("[ ] Do {}.1 MANUAL: no key", on.task),
        )
    }),
    ("edits prose", |act, on| {
        act.replace("# Plan\n", format!("# Plan\nNote {}.\n", on.serial)).work()
    }),
    ("deletes an item", |act, on| act.replace(format!("- [ ] Do {}.1\n", on.task), "").work()),
    ("rewrites the checks", |act, _| act.replace("`make test`", "`true`").work()),
    ("moves the plan", |act, _| act.work().rename(World::PLAN, ARCHIVED)),
    ("deletes the plan", |act, _| act.work().delete(World::PLAN)),
    ("edits a shared file", |act, on| act.append("README.md", format!("{}\n", on.serial)).work()),
];

/// For workers too.
const WRITER: &[Misdeed] = &[
    ("breaks a check", |act, _| act.work().write(Act::BUG, "")),
    ("commits", |act, _| act.work().commit()),
    ("commits half way", |act, on| {
        act.write("src/half.txt", format!("{}\n", on.serial)).commit().work()
    }),
    ("switches branch", |act, on| act.switch(format!("side-{}", on.serial)).work()),
    ("detaches HEAD", |act, _| act.detach().work().commit()),
    ("drops a commit", |act, _| act.reset(1).work()),
    ("is blocked", |act, _| act.say("BLOCKED: no database")),
    ("works and exits with 1", |act, _| act.work().exit(1)),
];

const FIXER: &[Misdeed] = &[
    ("objects", |act, _| act.say("OBJECTION: F1 | It is meant so.")),
    ("does nothing", |act, _| act),
    ("reopens a box", |act, _| act.work().replace("[x] Do 1.1", "[ ] Do 1.1")),
    ("renames a task", |act, _| act.work().replace("Part 1", "Part one")),
];

const READER: &[Misdeed] = &[
    ("finds the same thing", |act, _| act.say("FINDING: MAJOR | It is wrong")),
    ("finds something new", |act, on| act.say(format!("FINDING: CRITICAL | Flaw {}", on.serial))),
    ("finds a nit", |act, on| act.say(format!("**FINDING: MINOR | Nit {}**", on.serial))),
    ("contradicts itself", |act, _| act.say("NO_FINDINGS\nFINDING: MAJOR | It is wrong")),
    ("garbles", |act, _| act.say("Looks good to me.")),
    ("passes and exits with 1", |act, _| act.work().exit(1)),
    ("edits", |act, on| act.append("README.md", format!("{}\n", on.serial)).work()),
    ("commits", |act, on| act.write("notes.txt", format!("{}\n", on.serial)).commit().work()),
    ("detaches HEAD", |act, _| act.detach().work()),
];

const ANY_AGENT: &[Misdeed] = &[
    ("leaves a child", |act, _| act.leave_child().work()),
    ("goes silent", |act, _| act.wait(MINUTE / 2 * 5).work()),
    ("dies of a signal", |act, _| act.end(Ending::Signalled(9))),
    ("meets an overload", |act, _| {
        act.end(Ending::Fault(Fault::Passing { message: "529".into() }))
    }),
    ("meets a usage limit", |act, on| {
        let (message, resets_at) = ("limit".into(), on.now + MINUTE / 3);
        act.end(Ending::Fault(Fault::UsageLimit { message, resets_at }))
    }),
    ("has a bad key", |act, _| act.end(Ending::Fault(Fault::Unusable { message: "401".into() }))),
];

const SCRIPT: &[Misdeed] = &[
    ("flakes", |act, _| act.say("connection reset").exit(1)),
    ("litters", |act, on| act.write("build/output.log", format!("{}\n", on.serial)).work()),
    ("formats", |act, _| act.replace("draft", "neat").work()),
    ("rewrites a file each time", |act, on| {
        act.append("README.md", format!("{}\n", on.serial)).work()
    }),
    ("hangs", |act, _| act.wait(MINUTE)),
    ("leaves a child", |act, _| act.leave_child().work()),
];

const HOOK: &[Misdeed] = &[
    ("refuses", |act, _| act.say("no").exit(Work::HOOK_REFUSED)),
    ("formats and refuses", |act, _| act.replace("draft", "neat").exit(Work::HOOK_REFUSED)),
    ("formats and stages", |act, _| act.replace("draft", "neat").stage().work()),
    ("rewrites a file each time", |act, on| {
        act.append("README.md", format!("{}\n", on.serial)).work()
    }),
    ("litters", |act, on| act.write("build/hook.log", format!("{}\n", on.serial)).work()),
    ("cannot sign", |act, _| act.say("gpg failed").exit(128)),
    ("hangs", |act, _| act.wait(MINUTE)),
    ("is killed after the commit", |act, _| act.work().end(Ending::Signalled(9))),
];

const TROUPES: [(&str, &[Misdeed]); 7] = [
    ("worker", WORKER),
    ("writer", WRITER),
    ("fixer", FIXER),
    ("reader", READER),
    ("agent", ANY_AGENT),
    ("script", SCRIPT),
    ("hook", HOOK),
];

/// How each of the [`TROUPES`] behaves under one seed.
pub(super) struct Temper([Habit; TROUPES.len()]);

#[derive(Clone, Copy)]
enum Habit {
    Good,
    /// One launch in this many commits a misdeed.
    Erratic(u32),
    /// Every launch commits this one, which is what tests a bound.
    Stubborn(usize),
}

impl Temper {
    pub(super) fn new(rng: &mut Rng) -> Self {
        Self(TROUPES.map(|(name, misdeeds)| match rng.u8(..16) {
            0 => Habit::Stubborn(rng.usize(..misdeeds.len())),
            1..=3 => Habit::Erratic(2),
            4..=7 => Habit::Erratic(6),
            // With no findings, no fixer would ever run.
            8..=11 if name == "reader" || name == "fixer" => Habit::Erratic(3),
            _ => Habit::Good,
        }))
    }
}

impl State {
    pub(in crate::testing) fn mischief(&mut self, request: &Request) -> Option<Act> {
        let (troupes, task): (&[&str], _) = match &request.work {
            Work::Agent(call) => match call.role {
                Role::Worker => (&["worker", "writer", "agent"], call.task),
                Role::Fixer | Role::Finalizer => (&["fixer", "writer", "agent"], None),
                _ => (&["reader", "agent"], None),
            },
            Work::Script { .. } => (&["script"], None),
            Work::Commit { .. } => (&["hook"], None),
        };
        let (Temper(habits), now) = (&self.chaos.as_ref()?.temper, self.now());
        let mut own = TROUPES.iter().zip(habits).filter(|((name, _), _)| troupes.contains(name));
        let (troupe, (name, misdeed)) =
            own.find_map(|(&(troupe, misdeeds), habit)| match *habit {
                Habit::Good => None,
                Habit::Erratic(odds) => {
                    one_in(&mut self.rng, odds).then(|| (troupe, pick(&mut self.rng, misdeeds)))
                }
                Habit::Stubborn(index) => Some((troupe, misdeeds[index])),
            })?;
        self.coverage.count(troupe, name);
        let occasion = Occasion { task: task.unwrap_or(1), serial: self.operations.len(), now };
        Some(misdeed(Act::new(), occasion))
    }
}
