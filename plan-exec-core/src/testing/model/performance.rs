//! Plays an [`Act`], one step at a time.

use std::collections::VecDeque;
use std::time::Duration;

use super::supervisor::Program;
use super::{State, note};
use crate::config::AgentKind;
use crate::operation::{
    Access, AgentCall, Conversation, Ending, Limit, Request, Role, Usage, Work,
};
use crate::plan::{Plan, TaskNumber};
use crate::testing::act::{Edit, Step};
use crate::testing::{Act, Actor};

const STEP: Duration = Duration::from_secs(1);
/// In dollars.
const PRICE_OF_A_TURN: f64 = 0.25;

/// A script that waits for its actor.
pub(in crate::testing) struct Cue {
    pub(in crate::testing) actor: Actor,
    pub(in crate::testing) act: Act,
    pub(in crate::testing) repeats: bool,
}

impl State {
    pub(super) fn start_program(&mut self, index: usize) {
        let request = self.operations[index].request.clone();
        let Act(script) = self.act_for(&request);
        let mut steps = VecDeque::new();
        for step in script {
            match (step, &request.work) {
                (Step::Work, Work::Agent(call)) => steps.extend(job_of(call, &request).0),
                (step, _) => steps.push_back(step),
            }
        }
        note!(self, "{} starts, to do {steps:?}", request.operation);

        let next_step_at = self.uptime + self.pace();
        let operation = &mut self.operations[index];
        operation.program = Some(Program { steps, next_step_at });
        if let Work::Agent(call) = &request.work
            && call.agent.kind == AgentKind::Claude
        {
            let cost = PRICE_OF_A_TURN.try_into().ok();
            let usage = Usage { input_tokens: 12_000, output_tokens: 800, cost };
            let id = call.conversation.as_ref().map_or(request.operation.as_str(), |it| &it.id);
            operation.outcome.usage = Some(usage);
            operation.outcome.conversation = Some(Conversation { id: id.into(), total: usage });
        }
    }

    /// Cues for one time come first, in order, and then the latest standing one.
    fn act_for(&mut self, request: &Request) -> Act {
        if let Some(once) = self.cues.iter().position(|it| !it.repeats && it.actor.plays(request)) {
            return self.cues.remove(once).act;
        }
        let standing = self.cues.iter().rfind(|cue| cue.actor.plays(request));
        let standing = standing.map(|cue| cue.act.clone());
        standing.or_else(|| self.mischief(request)).unwrap_or_else(|| Act::new().work())
    }

    fn pace(&mut self) -> Duration {
        if self.chaos.is_some() { STEP * self.rng.u32(1..16) / 8 } else { STEP }
    }

    /// Plays up to the next step that takes time.
    pub(super) fn step_program(&mut self, index: usize) {
        let Some(mut program) = self.operations[index].program.take() else { return };
        self.operations[index].active_at = Some(self.now());
        let request = self.operations[index].request.clone();
        while let Some(step) = program.steps.pop_front() {
            let mut pause = None;
            match (step, &request.work) {
                (Step::Work, Work::Script { script, .. }) => {
                    if let Some(complaint) = self.complaint(script, &request) {
                        program.steps = Act::new().say(complaint).exit(1).0.into();
                    }
                }
                (Step::Work, Work::Commit { message, .. }) => {
                    if let Ok(commit) = self.git.commit_index(request.directory.as_str(), message) {
                        let is_pristine = !self.operations[index].has_edited;
                        self.witness_commit(&request.run, &request.directory, commit, is_pristine);
                    }
                    pause = Some(self.pace());
                }
                (Step::Work, Work::Agent(_)) => {}
                (Step::Tick(count), _) => {
                    let ticks = self.ticks(&request, count);
                    pause = ticks.and_then(|ticks| self.play(index, &ticks));
                }
                (Step::Edit(edit), _) => pause = self.play(index, &edit),
                (Step::Wait(duration), work) => {
                    let (limit, timeout) = limit_of(work);
                    if duration >= timeout {
                        program.steps = Act::new().end(Ending::Limit(limit)).0.into();
                    }
                    pause = Some(duration.min(timeout));
                }
                (Step::LeaveChild, _) => self.operations[index].has_child = true,
                (Step::Say(text), Work::Agent(_)) => self.operations[index].outcome.reply = text,
                (Step::Say(text), _) => self.operations[index].outcome.log = text,
                (Step::Deny(action), _) => self.operations[index].outcome.denials.push(action),
                (Step::End(ending), _) => return self.operations[index].outcome.ending = ending,
            }
            if let Some(pause) = pause {
                program.next_step_at = self.uptime + pause;
                return self.operations[index].program = Some(program);
            }
        }
    }

    /// Returns how long the edit takes. One that finds nothing to do takes no time.
    fn play(&mut self, index: usize, edit: &Edit) -> Option<Duration> {
        let (request, now) = (self.operations[index].request.clone(), self.now());
        let root = request.directory.as_str();
        let look = |state: &Self| {
            let worktree = state.git.worktree(root).ok()?;
            let head = (worktree.branch().cloned(), state.git.head(root).ok().cloned());
            Some((worktree.disk.clone(), worktree.index.clone(), head))
        };
        let before = look(self)?;
        self.git.edit(root, edit, now).ok()?;
        let after = look(self).filter(|after| *after != before)?;
        self.witness_overwrite(&before.0, &after.0);
        note!(self, "{} does {edit:?}", request.operation);
        self.operations[index].has_edited = true;
        self.witness_edit(&request, edit);
        Some(self.pace())
    }

    fn ticks(&self, request: &Request, count: usize) -> Option<Edit> {
        let Work::Agent(call) = &request.work else { return None };
        let (root, path) = self.git.holder(request.plan.as_ref()?)?;
        let plan = Plan::parse(self.git.worktree(root).ok()?.disk.get(path)?).ok()?;
        let open = plan.task(TaskNumber::new(call.task?)?)?.open_items(true);
        let mut text = plan.source().to_owned();
        for offset in open.take(count).map(|item| item.tick_offset()) {
            text.replace_range(offset..=offset, "x");
        }
        Some(Edit::Write(path.to_owned(), text))
    }

    /// What an unscripted check prints if it fails.
    fn complaint(&self, script: &str, request: &Request) -> Option<String> {
        let disk = &self.git.worktree(&request.directory).ok()?.disk;
        match script.strip_prefix("test -f ") {
            Some(path) => disk.get(path).is_none().then(|| format!("{path} is missing")),
            None if script.contains("test") => {
                disk.get(Act::BUG).map(|_| format!("{} has a bug", Act::BUG))
            }
            None => None,
        }
    }

    /// The user plays a whole act at once.
    pub(in crate::testing) fn play_user(&mut self, root: &str, Act(steps): Act) {
        let now = self.now();
        for step in steps {
            if let Step::Edit(edit) = step {
                note!(self, "the user does {edit:?} in {root}");
                let before = self.git.disk(root);
                if self.git.edit(root, &edit, now).is_ok() {
                    self.witness_overwrite(&before, &self.git.disk(root));
                    self.witness_user(root, &edit);
                }
            }
        }
    }
}

fn job_of(call: &AgentCall, request: &Request) -> Act {
    if call.role.access() == Access::Read {
        return Act::new().say("NO_FINDINGS");
    }
    let path = match (call.role, call.task) {
        (Role::Worker, Some(task)) => format!("src/task-{task}.txt"),
        _ => "src/fix.txt".to_owned(),
    };
    let draft = format!("draft by {}\n", request.operation);
    Act::new().delete(Act::BUG).write(path, draft).tick(usize::MAX).say("Done.")
}

fn limit_of(work: &Work) -> (Limit, Duration) {
    match work {
        Work::Agent(call) => (Limit::Idle, call.idle_timeout),
        Work::Script { timeout, .. } | Work::Commit { timeout, .. } => (Limit::Time, *timeout),
    }
}
