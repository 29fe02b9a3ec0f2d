//! A run that is being put together, before it has a place to work.

use camino::{Utf8Path, Utf8PathBuf};

use super::desk::Desk;
use super::stage::{Drafting, Stage};
use super::{
    Aim, Book, Check, Crew, Event, EventKind, Halt, PlanRecord, Run, Set, Shelf, Site, Standing,
    TaskRecord, TaskState, UsersCopy, Wave,
};
use crate::Timestamp;
use crate::id::Digest;
use crate::liveness::Lease;
use crate::plan::Plan;
use crate::ports::{Commit, Place, Tracked};

/// How many of a plan's warnings a run repeats. `check` shows them all.
const MAX_WARNINGS: usize = 10;

/// A plan as the user has it.
pub(crate) struct Draft {
    pub(crate) plan: Plan,
    /// Of the user's file, which is not the plan's own text if that was imported.
    pub(crate) file: Digest,
    /// What importing changed.
    pub(crate) changes: Vec<String>,
}

impl Draft {
    pub(crate) fn of(plan: Plan) -> Self {
        Self { file: Digest::of(plan.source()), plan, changes: Vec::new() }
    }
}

pub(crate) struct Opening {
    pub(crate) book: Book,
    shelf: Shelf,
    accepted: Option<Digest>,
    named_checks: Vec<String>,
    inferred_checks: Vec<String>,
    news: Vec<EventKind>,
    /// The first stage, where it does not follow from the book.
    stage: Option<Stage>,
}

/// What is known of a run that carries on from an earlier one.
pub(crate) struct Inheritance {
    pub(crate) worktree_exists: bool,
    pub(crate) plan_is_committed: bool,
    /// The fingerprints of the checks that gated. Measuring cannot tell: the worktree may hold work that
    /// was never accepted.
    pub(crate) gates: Vec<String>,
    /// What the earlier run left running.
    pub(crate) operations: Vec<Tracked>,
}

impl Opening {
    pub(crate) fn new(book: Book, inferred_checks: Vec<String>) -> Self {
        let (named_checks, news) = (Vec::new(), Vec::new());
        Self {
            book,
            shelf: Shelf::default(),
            accepted: None,
            named_checks,
            inferred_checks,
            news,
            stage: None,
        }
    }

    pub(crate) fn tell(&mut self, news: EventKind) {
        self.news.push(news);
    }

    /// Tells of something that the closing summary should repeat.
    pub(crate) fn warn(&mut self, message: String) {
        self.book.warnings.push(message.clone());
        self.tell(EventKind::Warning { message });
    }

    /// A plan at `path` that was `started` as one version and is `accepted` as another.
    pub(crate) fn wave(
        &mut self,
        number: u32,
        (path, archive): (Utf8PathBuf, Utf8PathBuf),
        started: &Draft,
        accepted: &Plan,
        is_done: bool,
    ) -> Wave {
        if !is_done {
            self.tell_of(&path, started);
        }
        self.named_checks.extend_from_slice(started.plan.checks());
        let plan = PlanRecord {
            path,
            archive,
            archived: false,
            started: self.shelf.add(started.plan.clone()),
            file: started.file.clone(),
            users_copy: UsersCopy::Known(started.file.clone()),
            outside: PlanRecord::open_outside(&started.plan),
        };
        let mut tasks = TaskRecord::read_all(accepted, &started.plan, self.book.config.strict);
        if is_done {
            tasks.iter_mut().for_each(|task| task.state = TaskState::Done);
        }
        Wave { number, plan, accepted: self.shelf.add(accepted.clone()), tasks }
    }

    fn tell_of(&mut self, path: &Utf8Path, Draft { plan, changes, .. }: &Draft) {
        if !changes.is_empty() {
            self.tell(EventKind::Imported { plan: path.to_owned(), changes: changes.clone() });
        }
        for warning in plan.warnings().iter().take(MAX_WARNINGS) {
            let message = format!("{path}:{}: {}", warning.line, warning.message);
            self.tell(EventKind::Warning { message });
        }
    }

    pub(crate) fn with_plan(mut self, Wave { plan, accepted, tasks, .. }: Wave) -> Self {
        (self.book.plan, self.book.tasks, self.accepted) = (Some(plan), tasks, Some(accepted));
        self
    }

    pub(crate) fn with_set(mut self, set: Set) -> Self {
        self.book.set = Some(set);
        self.accepted = self.book.next_wave();
        self.book.plan_reviews();
        self
    }

    pub(crate) fn for_planning(
        mut self,
        requirement: String,
        draft: Option<String>,
        feedback: Option<String>,
    ) -> Self {
        (self.book.aim, self.book.notes) = (Aim::Plan, feedback.into_iter().collect());
        Self { stage: Some(Stage::Drafting(Box::new(Drafting::new(requirement, draft)))), ..self }
    }

    /// The run, with its plans and the events that announce it. One that has an `inheritance` rests
    /// until it is resumed, since that is when the worktree is put right.
    pub(crate) fn into_run(
        self,
        now: Timestamp,
        place: Place,
        tip: &Commit,
        inheritance: Option<Inheritance>,
    ) -> (Run, Shelf, Vec<Event>) {
        let Self { mut book, shelf, accepted, named_checks, inferred_checks, mut news, stage } =
            self;
        let mut checks = Vec::new();
        if book.aim == Aim::Branch {
            checks = Check::freeze(&named_checks, &book.config.checks, &inferred_checks, &[]);
            news.push(Check::frozen(&checks));
        }
        let exists = inheritance.as_ref().map_or(place.is_in_place(), |it| it.worktree_exists);
        let mut main = Desk::new(
            stage.unwrap_or_else(|| Stage::first(&book)),
            Site::new(place, tip, exists, accepted, checks),
        );
        let mut standing = Standing::Running;
        if let Some(Inheritance { plan_is_committed, operations, gates, .. }) = inheritance {
            for check in &mut main.site.checks {
                check.gates = gates.contains(&check.fingerprint());
            }
            standing = Standing::Halted(Halt::Abandoned);
            main.site.inherit(!operations.is_empty());
            operations.into_iter().for_each(|operation| main.operations.inherit(operation, now));
            if plan_is_committed {
                main.stage = Stage::Baseline(None);
            }
            if let Some(plan) = book.plan.as_mut().filter(|_| main.site.place.is_in_place()) {
                plan.users_copy = UsersCopy::InUse;
            }
        }
        let (lease, crew) = (Lease::default(), Crew::default());
        let run = Run { created_at: now, updated_at: now, standing, lease, main, crew, book };

        let Place { worktree, branch, .. } = run.place().clone();
        let tasks = run.book.all_tasks().filter(|(_, task)| task.state != TaskState::Done).count();
        let started = EventKind::Started { plan: run.plan_path(), worktree, branch, tasks };
        let mut events = Vec::new();
        let started = (run.book.aim != Aim::Plan).then_some(started);
        started.into_iter().chain(news).for_each(|kind| run.tell(now, kind, &mut events));
        (run, shelf, events)
    }
}
