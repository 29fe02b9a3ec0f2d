//! From an agent's turn to one accepted commit. Tasks, fixes and the final repair all go this way:
//!
//! ```text
//! inspect ─► work ─► inspect ─► gate ─► QA ─► commit ─► accepted
//!    ▲                  │        │      │       │
//!    └──── rejected ◄───┴────────┴──────┴───────┘
//! ```

mod attempts;
mod join;
mod judge;
mod qa;
mod turn;

use serde::{Deserialize, Serialize};

use self::attempts::Attempts;
use self::qa::Qa;
pub(super) use self::turn::Turn;
use super::briefing::{Brief, Job};
use super::commit::Committing;
use super::gate::Gate;
use super::patience::Patience;
use super::site::{Author, Scope};
use super::step::{Answer, Context, Flow, Slot, Want};
use super::{Book, Halt};
use crate::Timestamp;
use crate::id::{CommitId, Digest, TreeId};
use crate::operation::{Conversation, Ending, Outcome, Role};
use crate::plan::TaskNumber;
use crate::prompt::Values;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Change {
    goal: Goal,
    step: Step,
    attempts: Attempts,
    patience: Patience,
    /// The agent's latest turn, until it is accepted or rejected.
    turn: Option<Turn>,
    /// Why the turn before was rejected.
    feedback: Option<String>,
    /// Whether no agent has been at work since that rejection.
    agent_is_due: bool,
    /// From the user, until an agent has had its turn with them.
    notes: Vec<String>,
    /// The conversation that gets the feedback, if it is not for a fresh agent.
    follow_up: Option<FollowUp>,
    /// The plan as it will be accepted, once this turn has been judged fit for the gate.
    draft: Option<Digest>,
    restaged: Restaged,
    approval: Approval,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct FollowUp {
    conversation: Conversation,
    /// An agent that was denied something once does not try again, so only the first turn tells.
    denials: Vec<String>,
}

impl FollowUp {
    fn to(turn: Turn) -> Option<Self> {
        Some(Self { conversation: turn.conversation?, denials: turn.denials })
    }
}

/// What QA has passed of this turn's work.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Approval {
    None,
    Of(TreeId),
    /// The change as it was before it moved onto other tasks' work, which is not for QA to judge again.
    BeforeJoining,
}

/// Who has already rewritten this turn's files. Each gets one more round for it, and no second.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Restaged {
    by_check: bool,
    by_hook: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Goal {
    Task(TaskNumber),
    /// Answer the open findings of this round of review.
    Fix {
        round: usize,
    },
    /// Make at least one of these checks pass.
    Repair {
        checks: Vec<usize>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    Inspect,
    /// The provider is being waited for. An inspection follows.
    Wait,
    Work,
    Gate(Gate),
    Qa(Qa),
    /// This tree is fit to commit, once it is the lane's turn.
    Queued(TreeId),
    Commit(Committing),
}

/// How a change came to its end. A task's can only be [`Changed::Committed`].
pub(super) enum Changed {
    Committed(CommitId),
    /// The agent saw nothing to change.
    Nothing,
    /// Its attempts ran out, and what it left is set aside.
    GaveUp,
}

impl Goal {
    pub(super) fn task(&self) -> Option<TaskNumber> {
        let Self::Task(number) = self else { return None };
        Some(*number)
    }

    fn role(&self) -> Role {
        match self {
            Self::Task(_) => Role::Worker,
            Self::Fix { .. } => Role::Fixer,
            Self::Repair { .. } => Role::Finalizer,
        }
    }
}

impl Change {
    pub(super) fn new(goal: Goal) -> Self {
        Self {
            goal,
            step: Step::Inspect,
            attempts: Attempts::default(),
            patience: Patience::default(),
            turn: None,
            feedback: None,
            agent_is_due: false,
            notes: Vec::new(),
            follow_up: None,
            draft: None,
            restaged: Restaged::default(),
            approval: Approval::None,
        }
    }

    pub(super) fn goal(&self) -> &Goal {
        &self.goal
    }

    pub(super) fn turn(&self) -> Option<&Turn> {
        self.turn.as_ref()
    }

    pub(super) fn is_restaged(&self) -> bool {
        self.restaged != Restaged::default()
    }

    pub(super) fn document(&self) -> Option<&Digest> {
        self.draft.as_ref()
    }

    pub(super) fn want(&self, now: Timestamp, tip: &CommitId) -> Want {
        match &self.step {
            Step::Inspect => Want::Inspect,
            Step::Wait => self.patience.waiting_until(now).map_or(Want::Inspect, Want::Time),
            Step::Work => Want::Operation(Slot::Main),
            Step::Gate(gate) => gate.want(self.goal.task().map_or(Scope::Work, Scope::Task)),
            Step::Qa(qa) => qa.want(now, tip),
            Step::Queued(_) => Want::Nothing,
            Step::Commit(commit) => commit.want(),
        }
    }

    pub(super) fn job(&self, cx: &Context<'_>) -> Result<Option<Job>, Halt> {
        match &self.step {
            Step::Inspect | Step::Wait | Step::Queued(_) => Ok(None),
            Step::Work => self.brief(cx).map(|brief| Some(Job::Agent(brief))),
            Step::Gate(gate) => Ok(gate.job(&cx.site.checks)),
            Step::Qa(qa) => qa.job(self.turn.as_ref(), cx),
            Step::Commit(commit) => Ok(commit.job()),
        }
    }

    pub(super) fn on(&mut self, answer: Answer, cx: &mut Context<'_>) -> Flow<Changed> {
        match (&mut self.step, answer) {
            (Step::Inspect | Step::Wait, Answer::Inspected(plan)) => self.inspected(&plan, cx),
            (Step::Work, Answer::Ended(_, outcome)) => self.worked(&outcome, cx).map(|()| None),
            (Step::Gate(gate), answer) => {
                gate.on(answer, cx).map_or(Ok(None), |gated| self.gated(gated, cx))
            }
            (Step::Qa(qa), answer) => {
                qa.on(answer, cx).map_or(Ok(None), |ruling| self.assured(ruling, cx))
            }
            (Step::Commit(commit), answer) => {
                let tree = commit.tree().clone();
                commit.on(answer, cx)?.map_or(Ok(None), |result| self.committed(result, &tree, cx))
            }
            _ => Ok(None),
        }
    }

    /// Goes back to an inspection after a rest, as soon as nothing is left to find out.
    pub(super) fn reenter(&mut self) {
        let start_over = match &mut self.step {
            Step::Inspect | Step::Wait => false,
            Step::Work | Step::Queued(_) => true,
            Step::Gate(gate) => gate.reenter(),
            Step::Qa(qa) => qa.reenter(),
            Step::Commit(commit) => commit.reenter(),
        };
        if start_over {
            self.step = Step::Inspect;
        }
    }

    /// The agent's files are no longer in the worktree, which is no fault of that turn's.
    pub(super) fn forget_turn(&mut self) {
        self.turn = None;
    }

    pub(super) fn refill(&mut self) {
        self.attempts.refill();
    }

    pub(super) fn patiences(&self) -> impl Iterator<Item = &Patience> {
        let qa = if let Step::Qa(qa) = &self.step { qa.reader().patience() } else { None };
        qa.into_iter().chain([&self.patience])
    }

    pub(super) fn end_waits(&mut self) {
        self.patience.wait = None;
        if let Step::Qa(qa) = &mut self.step {
            qa.end_wait();
        }
    }

    /// The task's own profile or its role's, made stronger for each failed attempt.
    fn profile(&self, cx: &Context<'_>) -> Result<String, Halt> {
        let config = &cx.book.config;
        let plan = self.goal.task().map(|_| cx.started_plan()).transpose()?;
        let asked_for =
            plan.as_ref().zip(self.goal.task()).and_then(|(plan, task)| plan.task(task));
        let first = asked_for.and_then(|task| task.profile.as_deref());
        let first = first.unwrap_or_else(|| config.profile_for(self.goal.role()));
        Ok(config.escalated(first, self.attempts.failures()).to_owned())
    }

    fn worked(&mut self, outcome: &Outcome, cx: &mut Context<'_>) -> Result<(), Halt> {
        self.step = Step::Inspect;
        self.restaged = Restaged::default();
        self.agent_is_due &=
            matches!(outcome.ending, Ending::NeverStarted | Ending::Refused(_) | Ending::Fault(_));
        if self.approval == Approval::BeforeJoining {
            self.approval = Approval::None;
        }
        if !matches!(outcome.ending, Ending::NeverStarted | Ending::Refused(_)) {
            cx.site.author = Author::Agent(outcome.head.clone());
        }
        let profile = self.profile(cx)?;
        let patience = self.patience.clone();
        let had_its_turn = self.patience.had_its_turn(&outcome.ending, &profile, cx);
        // A conversation belongs to the agent that held it.
        let config = &cx.book.config;
        if self.patience.profile(&profile, config) != patience.profile(&profile, config) {
            self.follow_up = None;
        }
        if had_its_turn? {
            let denials = self.follow_up.take().map_or_default(|it| it.denials);
            self.turn = Some(Turn::read(outcome, &denials));
            self.notes.clear();
        }
        Ok(())
    }

    fn brief(&self, cx: &Context<'_>) -> Result<Brief, Halt> {
        let book: &Book = cx.book;
        let started = cx.started_plan().ok();
        let (template, stage) = match self.goal {
            Goal::Task(_) if self.follow_up.is_some() => ("follow-up", "implementation"),
            Goal::Task(_) => ("worker", "implementation"),
            Goal::Fix { round } => ("fixer", book.stages_to_fix(round).next().unwrap_or("review")),
            Goal::Repair { .. } => ("finalizer", "finalize"),
        };
        let findings = match self.goal {
            Goal::Fix { round } => book.findings_to_fix(round).collect(),
            _ => Vec::new(),
        };
        let values = Values {
            feedback: self.feedback.clone(),
            notes: &self.notes,
            findings,
            ..cx.values(stage, started.as_deref(), self.goal.task())
        };
        Ok(Brief {
            role: self.goal.role(),
            stage: stage.to_owned(),
            task: self.goal.task(),
            profile: self.patience.profile(&self.profile(cx)?, &book.config).to_owned(),
            prompt: book.prompts.render(template, &values)?,
            conversation: self.follow_up.as_ref().map(|it| it.conversation.clone()),
        })
    }
}
