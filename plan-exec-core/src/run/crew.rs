//! Tasks side by side, each in a worktree of its own, called its lane.
//!
//! A lane takes its task as far as the commit, and waits for its turn. One lane has the turn at a time:
//! it moves its change onto the run's tip, passes the checks there, and commits. Only then does the
//! run's branch move, and the lane is removed.

use serde::{Deserialize, Serialize};

use super::change::{Change, Goal};
use super::desk::{Desk, Shared};
use super::site::{Post, Scope};
use super::stage::Stage;
use super::{At, Chore, EventKind, Halt, Permit, PlanChoice, TaskState};
use crate::id::CommitId;
use crate::plan::TaskNumber;
use crate::ports::Place;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Crew(Vec<Lane>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Lane {
    task: TaskNumber,
    /// The commit of the run's branch that its change is made on.
    base: CommitId,
    state: State,
    desk: Desk,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Working,
    /// Its task waits for the user. The others go on.
    Held(Halt),
    /// It has its commit, and the run's own worktree is being looked at before that is taken.
    Committed,
    /// The run's branch is being moved to its commit.
    Joined,
    /// Its worktree is being removed.
    Leaving,
}

impl Crew {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn is_still(&self) -> bool {
        self.0.iter().all(|lane| lane.desk.is_still())
    }

    pub(super) fn desks(&self) -> impl Iterator<Item = (At, &Desk)> {
        self.0.iter().map(|lane| (At::Lane(lane.task), &lane.desk))
    }

    /// Errands are run one at a time, and a new lane's come first, so that its agent works while the
    /// others join.
    pub(super) fn desks_by_urgency(&self) -> impl Iterator<Item = (At, &Desk)> {
        let is_new = |(_, desk): &(At, &Desk)| desk.site.untouched;
        self.desks().filter(is_new).chain(self.desks().filter(move |desk| !is_new(desk)))
    }

    pub(super) fn desks_mut(&mut self) -> impl Iterator<Item = &mut Desk> {
        self.0.iter_mut().map(|lane| &mut lane.desk)
    }

    /// No lane moves after a rest until the run's own worktree has passed its guards.
    pub(super) fn is_moving(&self, task: TaskNumber, main: &Desk) -> bool {
        matches!(main.stage, Stage::Crew(_))
            && main.site.permit.is_none()
            && self.0.iter().any(|lane| lane.task == task && lane.state == State::Working)
    }

    /// The worktree of the lane that is held because its plan changed.
    pub(super) fn with_changed_plan(&self) -> Option<&Place> {
        let lane =
            self.0.iter().find(|lane| matches!(lane.state, State::Held(Halt::PlanChanged(_))));
        lane.map(|lane| &lane.desk.site.place)
    }

    pub(super) fn at_lane(
        &mut self,
        task: TaskNumber,
        shared: &mut Shared<'_>,
        step: impl FnOnce(&mut Desk, &mut Shared<'_>) -> Result<(), Halt>,
    ) -> Result<(), Halt> {
        let Some(lane) = self.0.iter_mut().find(|lane| lane.task == task) else { return Ok(()) };
        match step(&mut lane.desk, shared) {
            Err(halt) if halt.concerns_one_task() => {
                lane.desk.site.post = Post::Lane { has_turn: false };
                lane.desk
                    .split(shared)
                    .1
                    .tell(EventKind::TaskHeld { task, reason: halt.to_string() });
                lane.state = State::Held(halt);
                Ok(())
            }
            result => result,
        }
    }

    /// Lets the lanes go on after a rest. Those that are held stay so unless the user `has_answered`
    /// them, which resuming after a crash or a pause does not.
    pub(super) fn resume(&mut self, has_answered: bool, plan: Option<&PlanChoice>) {
        for lane in &mut self.0 {
            if let State::Held(halt) = &lane.state
                && has_answered
            {
                if halt.refills() {
                    lane.desk.stage.refill();
                }
                lane.state = State::Working;
            }
            let plan = plan.filter(|choice| **choice == PlanChoice::Restore).cloned();
            lane.desk.site.allow(Permit { plan, ..Permit::default() });
        }
    }

    /// Takes the crew's next step, if it has one, and returns whether it had.
    pub(super) fn direct(
        &mut self,
        main: &mut Desk,
        shared: &mut Shared<'_>,
    ) -> Result<bool, Halt> {
        self.0.retain(|lane| lane.state != State::Leaving || !lane.desk.is_still());
        if !main.is_still() || main.site.permit.is_some() {
            return Ok(false);
        }
        let is_due = |lane: &&mut Lane| lane.desk.is_still() && lane.is_due(main);
        if let Some(lane) = self.0.iter_mut().find(is_due) {
            lane.wind_up(main, shared)?;
            return Ok(true);
        }
        if main.stage != Stage::Crew(None) {
            return Ok(false);
        }
        if self.give_turn(main, shared)? {
            return Ok(true);
        }

        let has_lane = |task: &TaskNumber| self.0.iter().any(|lane| lane.task == *task);
        let ready: Vec<_> =
            shared.book.ready_tasks().filter(|task| !has_lane(task)).take(2).collect();
        let working = self.0.iter().filter(|lane| !matches!(lane.state, State::Held(_))).count();
        match ready.as_slice() {
            // With nothing to run beside it, a task needs no lane.
            [] | [_] if self.is_empty() => {
                let (stage, mut cx) = main.split(shared);
                stage.go_on(&mut cx);
            }
            [task, ..] if working < shared.book.config.jobs.get() => self.open(*task, main, shared),
            [] if working == 0 => return self.most_pressing_halt().map_or(Ok(false), Err),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn open(&mut self, task: TaskNumber, main: &mut Desk, shared: &mut Shared<'_>) {
        let stage = Stage::Implementation(Box::new(Change::new(Goal::Task(task))));
        let mut desk = Desk::new(stage, main.site.lane(task, shared.book));
        desk.split(shared).1.start_task(task);
        self.0.push(Lane { task, base: main.site.tip.clone(), state: State::Working, desk });
    }

    fn give_turn(&mut self, main: &Desk, shared: &mut Shared<'_>) -> Result<bool, Halt> {
        if self.0.iter().any(|lane| lane.desk.site.post == Post::Lane { has_turn: true }) {
            return Ok(false);
        }
        for lane in self.0.iter_mut().filter(|lane| lane.state == State::Working) {
            let is_ready = lane.desk.is_still() && lane.desk.site.permit.is_none();
            let (stage, mut cx) = lane.desk.split(shared);
            if let Some(change) = stage.change_mut().filter(|change| is_ready && change.is_queued())
            {
                change.take_turn(&lane.base, &main.site, &mut cx)?;
                lane.base = main.site.tip.clone();
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A question that needs a flag comes before a failure, which needs none.
    fn most_pressing_halt(&self) -> Option<Halt> {
        let halts = self.0.iter().filter_map(|lane| match &lane.state {
            State::Held(halt) => Some((lane.task, halt)),
            _ => None,
        });
        let rank = |halt: &Halt| {
            (!matches!(halt, Halt::PlanChanged(_)), !matches!(halt, Halt::Blocked { .. }))
        };
        halts.min_by_key(|(task, halt)| (rank(halt), *task)).map(|(_, halt)| halt.clone())
    }
}

impl Lane {
    /// Whether the lane has a step to take on its way out.
    fn is_due(&self, main: &Desk) -> bool {
        match (&self.state, &main.stage) {
            (State::Leaving, _) => false,
            (State::Working, Stage::Crew(_)) => self.desk.stage == Stage::Complete,
            (State::Held(_), Stage::Crew(_)) | (State::Committed, Stage::Crew(Some(_))) => false,
            _ => true,
        }
    }

    fn wind_up(&mut self, main: &mut Desk, shared: &mut Shared<'_>) -> Result<(), Halt> {
        match (&self.state, &main.stage) {
            (State::Working, Stage::Crew(_)) => {
                (self.state, main.stage) = (State::Committed, Stage::crew());
            }
            (State::Committed, Stage::Crew(_)) if self.base == main.site.tip => {
                self.state = State::Joined;
                main.split(shared).1.join(self.task, &self.desk.site)?;
            }
            (State::Joined, _) => self.leave(false, shared),
            // The plan was replaced, or the user committed between the lane's checks and its join.
            _ => {
                let task = shared.book.task_mut(self.task);
                if let Some(task) = task.filter(|task| task.state == TaskState::InProgress) {
                    task.state = TaskState::Pending;
                }
                self.leave(true, shared);
            }
        }
        Ok(())
    }

    fn leave(&mut self, keep_work: bool, shared: &mut Shared<'_>) {
        self.state = State::Leaving;
        self.desk.operations.drop_ended();
        let (stage, mut cx) = self.desk.split(shared);
        (*stage, cx.site.post) = (Stage::Complete, Post::Leaving);
        if keep_work && !cx.site.untouched {
            let what = format!("the work on task {}, which starts again", self.task);
            cx.set_aside(Scope::Task(self.task), &what);
        }
        let kept = cx.book.first_try(self.task);
        if !keep_work && cx.book.kept.iter().all(|named| named.name != kept) {
            cx.queue(Chore::Forget { kept });
        }
        cx.queue(Chore::Remove);
    }
}
