//! A short story for each situation that a run can be in.

use std::num::NonZeroU32;
use std::time::Duration;

use super::{Act, Actor, Call, Glitch, Mishap, Process, World};
use crate::Error;
use crate::liveness::Situation;
use crate::operation::{Ending, Fault, Role};
use crate::report::Report;
use crate::run::Run;

const PLAN: &str = "\
# Add login

## Validation Commands
- `make test`

### Task 1: Store the password's hash
- [ ] Add the column
- [ ] Hash on sign-up

### Task 2: Check it at login
- [ ] Compare the hashes
";
const FINDING: &str = "FINDING: MAJOR | The comparison leaks timing
Evidence: src/task-2.txt:1 returns at the first byte that differs.
Fix: Compare in constant time.";
const WORKER: Actor = Actor::Worker(2);
const REVIEWER: Actor = Actor::Reviewer("critical");
const MINUTE: Duration = Duration::from_secs(60);

const ALL: [Situation; 31] = {
    use Situation::*;
    [
        Working,
        Quiet,
        OverBudget,
        BetweenSteps,
        WaitingForProvider,
        Stopping,
        CannotCheck,
        OtherMachine,
        ControllerStalled,
        Unattended,
        Unprovable,
        WorkerGone,
        WaiverStranded,
        CancelStranded,
        Paused,
        Blocked,
        PlanChanged,
        CannotCommit,
        QaFailed,
        SpendingCap,
        CheckoutChanged,
        TaskFailed,
        ProviderFailed,
        ReviewFailed,
        BranchMoved,
        HistoryRewritten,
        WorktreeGone,
        Failed,
        Completed,
        CompletedWithFindings,
        Cancelled,
    ]
};

/// A report on a real run in each [`Situation`], in the order of that enum. They are the same every
/// time, so they suit snapshots of whatever renders them.
pub fn situations() -> Vec<Report> {
    ALL.into_iter().map(|situation| World::in_situation(situation).report()).collect()
}

impl World {
    /// A world whose run, of a plan with two tasks, is in this situation at the next look.
    pub fn in_situation(situation: Situation) -> Self {
        let world = Self::new(PLAN);
        let mut world = match situation {
            Situation::OverBudget => world.with(|config| config.limits.max_turns = NonZeroU32::MIN),
            Situation::QaFailed => world.with(|config| config.qa = true),
            Situation::SpendingCap => world.with(|config| config.max_cost = "0.50".parse().ok()),
            Situation::CheckoutChanged => world.in_place(),
            Situation::Failed => world.with(|config| config.worktree.setup = Some("npm ci".into())),
            _ => world,
        };
        // Each run gets an id of its own.
        world.reseed(situation as u64);
        world.bring_about(situation);
        world
    }

    fn bring_about(&mut self, situation: Situation) {
        let act = Act::new;
        match situation {
            Situation::Working => drop(self.at_work(Duration::from_secs(5))),
            Situation::Quiet => drop(self.at_work(MINUTE)),
            Situation::OverBudget => drop(self.at_work(3 * MINUTE)),
            Situation::BetweenSteps => {
                self.start();
                self.until(WORKER)
                    .glitch(Call::Stage, Glitch::DelayCall(MINUTE))
                    .advance(MINUTE / 6);
            }
            Situation::WaitingForProvider => {
                let (message, resets_at) =
                    ("5-hour limit reached".into(), self.now() + 90 * MINUTE);
                self.once(
                    WORKER,
                    act().end(Ending::Fault(Fault::UsageLimit { message, resets_at })),
                );
                self.start();
                self.advance(MINUTE);
            }
            Situation::Stopping => {
                self.at_work(MINUTE);
                self.begin_to_cancel();
            }
            Situation::CannotCheck => {
                self.at_work(MINUTE);
                self.glitch(Call::Observe, Glitch::Fail);
            }
            Situation::OtherMachine => {
                self.abandon().suffer(Mishap::RenameHost("build.lan".into())).advance(MINUTE);
            }
            Situation::ControllerStalled => {
                let controller = self.at_work(MINUTE);
                self.suspend(&controller, 60 * MINUTE).advance(MINUTE);
            }
            Situation::Unattended => drop(self.abandon()),
            Situation::Unprovable => drop(self.abandon().suffer(Mishap::LoseTrack)),
            Situation::WorkerGone => drop(self.abandon().suffer(Mishap::Reboot)),
            Situation::WaiverStranded => {
                self.rest_after(REVIEWER, act().say("Looks fine."));
                self.call(async |engine, run| drop(engine.skip(&run, "reviewed by hand").await));
            }
            Situation::CancelStranded => {
                self.abandon().begin_to_cancel().suffer(Mishap::Reboot);
            }
            Situation::Paused => drop(self.pause_at_work()),
            Situation::Blocked => {
                self.rest_after(WORKER, act().say("BLOCKED: The database is down."))
            }
            Situation::PlanChanged => {
                self.rest_after(WORKER, act().replace("Check it at login", "Skip the check"));
            }
            Situation::CannotCommit => {
                self.rest_after(
                    Actor::CommitOf(2),
                    act().say("gpg failed to sign the data").exit(128),
                );
            }
            Situation::QaFailed => self.rest_after(Actor::Role(Role::Qa), act().say(FINDING)),
            Situation::CheckoutChanged => {
                self.rest_after(REVIEWER, act().write("notes.txt", "").work())
            }
            Situation::TaskFailed => self.rest_after(WORKER, act().say("All done.")),
            Situation::ProviderFailed => {
                let fault = Fault::Unusable { message: "401 Invalid API key".into() };
                self.rest_after(WORKER, act().end(Ending::Fault(fault)));
            }
            Situation::ReviewFailed => self.rest_after(REVIEWER, act().say("Looks fine.")),
            Situation::BranchMoved => self.once_and_rest(act().switch("login").work()),
            Situation::HistoryRewritten => self.once_and_rest(act().reset(1)),
            Situation::WorktreeGone => {
                let controller = self.start();
                self.until(WORKER).suffer(Mishap::DeleteWorktrees).finish(controller).ok();
            }
            Situation::Failed => {
                self.rest_after(
                    Actor::Script("npm ci"),
                    act().say("npm error code ENOENT").exit(1),
                );
            }
            Situation::SpendingCap | Situation::Completed => drop(self.run()),
            Situation::CompletedWithFindings => {
                self.always(
                    Actor::Role(Role::Fixer),
                    act().say("OBJECTION: F1 | Both are hashes."),
                );
                self.rest_after(REVIEWER, act().say(FINDING));
            }
            Situation::Cancelled => {
                self.pause_at_work()
                    .call(async |engine, run| engine.cancel(&run, false).await)
                    .ok();
            }
        }
    }

    /// The second task's worker has been at a long job for this long.
    fn at_work(&mut self, duration: Duration) -> Process<Result<Run, Error>> {
        let controller = self.once(WORKER, Act::new().wait(10 * MINUTE).work()).start();
        self.until(WORKER).advance(duration);
        controller
    }

    fn abandon(&mut self) -> &mut Self {
        let controller = self.at_work(MINUTE);
        self.crash(controller)
    }

    fn pause_at_work(&mut self) -> &mut Self {
        let controller = self.at_work(MINUTE);
        self.interrupt(&controller).finish(controller).ok();
        self
    }

    fn begin_to_cancel(&mut self) -> &mut Self {
        let run = self.report().id;
        self.spawn(async move |engine| engine.cancel(&run, false).await);
        self.advance(Duration::ZERO)
    }

    fn rest_after(&mut self, actor: Actor, act: Act) {
        self.always(actor, act).run();
    }

    fn once_and_rest(&mut self, act: Act) {
        self.once(WORKER, act).run();
    }
}
