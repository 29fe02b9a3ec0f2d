//! Which operations may start, and how often.

use super::{Promise, TaskName, task_name};
use crate::id::CommitId;
use crate::operation::{Access, AgentCall, Ending, Outcome, Request, Role, Work};
use crate::plan::{Plan, TaskNumber};
use crate::run::Run;
use crate::testing::model::{Pid, State, Tree};

/// No loop of the run's, with all its reminders and second tries, gives one seat this many turns.
const MAX_TURNS: u32 = 48;

/// One job for an agent, however many launches it takes.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Seat {
    role: &'static str,
    stage: String,
    task: Option<TaskName>,
    /// Tells the members of a panel apart.
    model: Option<String>,
}

impl Seat {
    fn of(request: &Request, call: &AgentCall) -> Self {
        let model = call.model.clone().filter(|_| call.role == Role::Reviewer);
        Self {
            role: call.role.as_str(),
            stage: call.stage.clone(),
            task: call.task.map(|task| task_name(request.plan.as_deref(), task)),
            model,
        }
    }
}

#[derive(Default)]
pub(super) struct Turns {
    all: u32,
    /// The latest ones in a row that changed nothing.
    idle: u32,
}

/// Whether a reader's outcome is a verdict at all, and if so whether it is clean.
pub(super) fn verdict_of(outcome: &Outcome) -> Option<bool> {
    let reply = outcome.reply.trim_matches('*');
    match outcome.ending {
        Ending::Exited(0) if reply.contains("FINDING: M") || reply.contains("FINDING: C") => {
            Some(false)
        }
        Ending::Exited(0) if reply.lines().any(|line| line == "NO_FINDINGS") => Some(true),
        _ => None,
    }
}

impl State {
    pub(in crate::testing) fn witness_request(&mut self, by: Pid, request: &Request) {
        let id = &request.operation;
        let (quoted, dossier) = (format!("\"{id}\""), self.oracle.dossier(&request.run));
        if !dossier.records.iter().rev().any(|record| record.contains(&quoted)) {
            self.broke(Promise::OneWriter, format!("p{by} launched {id} before saving it"));
        }
        self.judge_place(by, &request.directory);
    }

    /// A claim stops a writer of another run. For one of the same run, the engine must not even ask.
    pub(in crate::testing) fn witness_company(&mut self, request: &Request, same_run_only: bool) {
        let in_the_way = self.operations.iter().map(|it| (it, &it.request)).find(|(it, other)| {
            it.is_running()
                && other.directory == request.directory
                && (other.run == request.run || !same_run_only)
                && [other.access(), request.access()] != [Access::Read; 2]
        });
        if let Some((_, other)) = in_the_way {
            let how = format!("{} was launched while {} runs", request.operation, other.operation);
            self.broke(Promise::OneWriter, how);
        }
    }

    pub(in crate::testing) fn witness_start(&mut self, index: usize) {
        let request = self.operations[index].request.clone();
        self.witness_company(&request, false);
        if let Ok(worktree) = self.git.worktree(&request.directory) {
            self.oracle.indexes.insert(index, worktree.index.clone());
        }
        if request.access() == Access::Write {
            self.oracle.dossier(&request.run).verdicts.clear();
            self.oracle.undisturbed.insert(request.directory.to_string());
        }
        if let Work::Agent(call) = &request.work {
            self.judge_repeat(&request, call);
            if let (Role::Worker, Some(task)) = (call.role, call.task) {
                self.judge_redo(&request, task);
            }
        }
    }

    fn judge_repeat(&mut self, request: &Request, call: &AgentCall) {
        let (seat, dossier) = (Seat::of(request, call), &self.oracle.runs[&request.run]);
        let Turns { all, idle } = *dossier.turns.get(&seat).unwrap_or(&Turns { all: 0, idle: 0 });
        // Each attempt may have one reminder, and the first may be credited with earlier ticks.
        let max_idle = || {
            let run = dossier.records.last().and_then(|record| Run::from_record(record).ok());
            run.map_or(0, |run| 2 * (run.config().limits.task_attempts.get() + 1))
        };
        let id = &request.operation;
        if dossier.verdicts.contains(&seat) {
            self.broke(Promise::NothingIsLost, format!("{id} repeats the verdict of {seat:?}"));
        } else if all >= MAX_TURNS || (call.role == Role::Worker && idle > 0 && idle >= max_idle())
        {
            let how = format!("{id} follows {all} turns of {seat:?}, the last {idle} of them idle");
            self.broke(Promise::EverythingEnds, how);
        }
    }

    /// A run answers for its own accepted tasks, and for those of a run whose record it replaces.
    fn judge_redo(&mut self, request: &Request, task: u32) {
        let name = task_name(request.plan.as_deref(), task);
        let starts_afresh = self.oracle.has_archived || self.oracle.ends().next().is_some();
        let redone = self.oracle.runs.iter().find_map(|(run, dossier)| {
            let (_, commit) = dossier.accepted.iter().find(|(accepted, _)| *accepted == name)?;
            let branch = dossier.branch.as_ref()?;
            // Only its name or its worktree can show that a branch is a run's.
            let is_findable =
                branch.as_str().starts_with("plan-exec") || self.git.home_of(branch).is_some();
            let is_inherited = !starts_afresh
                && is_findable
                && self
                    .git
                    .branches
                    .get(branch)
                    .is_some_and(|head| self.git.contains(head, commit));
            (*run == request.run || is_inherited).then_some(commit)
        });
        if let Some(commit) = redone.filter(|commit| !self.has_new_item(request, task, commit)) {
            let how =
                format!("{} redoes task {task}, accepted as {}", request.operation, commit.short());
            self.broke(Promise::NothingIsLost, how);
        }
    }

    /// Whether the user has adopted a plan that asks more of `task` than its `accepted` commit did.
    fn has_new_item(&self, request: &Request, task: u32, accepted: &CommitId) -> bool {
        let items = |tree: &Tree| {
            let path = request.plan.as_ref()?.strip_prefix(&request.directory).ok()?;
            let plan = Plan::parse(tree.get(path.as_str())?).ok()?;
            Some(plan.task(TaskNumber::new(task)?)?.items.clone())
        };
        let (then, now) =
            (items(self.git.tree_of(accepted)), items(&self.git.disk(&request.directory)));
        then.zip(now).is_some_and(|(then, now)| {
            now.iter().any(|new| then.iter().all(|old| !old.text.starts_with(&new.text)))
        })
    }

    /// A supervisor has seen an operation end, and `is_on_disk` if it could write down how.
    pub(in crate::testing) fn witness_end(&mut self, index: usize, is_on_disk: bool) {
        let operation = &self.operations[index];
        let Work::Agent(call) = &operation.request.work else { return };
        let counts = self.oracle.undisturbed.contains(operation.request.directory.as_str());
        let seat = Seat::of(&operation.request, call);
        let dossier = self.oracle.dossier(&operation.request.run);
        if !is_on_disk {
            return;
        }
        // Two members of a panel may share a model, unless it has a name of its own.
        let is_distinct =
            call.stage != "fusion" || call.role == Role::Judge || call.model.is_some();
        let is_reader = call.role.access() == Access::Read;
        if is_reader && is_distinct && counts && verdict_of(&operation.outcome).is_some() {
            dossier.verdicts.insert(seat.clone());
        }
        if let Ending::Exited(_) | Ending::Limit(_) = operation.outcome.ending {
            let turns = dossier.turns.entry(seat).or_default();
            turns.all += 1;
            turns.idle += u32::from(!operation.has_edited);
        }
    }
}

impl super::Dossier {
    pub(super) fn note_progress(&mut self) {
        self.turns.values_mut().for_each(|turns| turns.idle = 0);
    }
}
