//! The rules by which a turn is accepted, sent back or given up.

use super::qa::{Assurance, Qa};
use super::{Approval, Change, Changed, FollowUp, Goal, Step};
use crate::id::TreeId;
use crate::operation::Ending;
use crate::plan::{Edit, EditRules, TaskNumber};
use crate::run::commit::{Committed, Committing};
use crate::run::gate::{Gate, Gated, Mode, Ruling};
use crate::run::site::{Post, Scope};
use crate::run::step::{Context, Flow};
use crate::run::{Check, EventKind, Halt, PlanFile, Trailers};
use crate::text;

const RESTLESS_FILES: &str = "files that a check or hook rewrites each time it runs";

impl Change {
    pub(super) fn inspected(&mut self, file: &PlanFile, cx: &mut Context<'_>) -> Flow<Changed> {
        let conflicts = std::mem::take(&mut cx.site.conflicts);
        if !conflicts.is_empty() {
            return self.conflicted(&conflicts, cx);
        }
        let mut edit = None;
        if cx.book.plan.is_some() {
            let Some(read) = cx.read_plan(file, self.goal.task())? else { return Ok(None) };
            self.draft = Some(cx.write_plan(read.plan.clone(), file.digest())?);
            edit = Some(read);
        }
        if let Some(reason) = self.turn.as_ref().and_then(|turn| turn.blocked.clone()) {
            self.turn = None;
            return Err(Halt::Blocked { reason });
        }
        match (self.goal.task(), edit) {
            (Some(task), Some(edit)) => self.judge_boxes(task, &edit, cx),
            _ if self.turn.is_none() => self.work(cx),
            (_, Some(edit)) if edit.restored_boxes > 0 => {
                self.reject("It changed a box in the plan. The box has been put back.".into(), cx)
            }
            _ => self.go(Step::Gate(Gate::new(Mode::Judge))),
        }
    }

    fn judge_boxes(
        &mut self,
        task: TaskNumber,
        edit: &Edit,
        cx: &mut Context<'_>,
    ) -> Flow<Changed> {
        // Ticked boxes need no turn behind them: the worker may have been killed just after. But a
        // rejection is answered only by an agent, even where it left no tick to clear.
        if edit.open.is_empty() && !self.agent_is_due {
            let deferred = cx.started_plan()?.task(task).is_some_and(|task| task.checks_deferred);
            return self.go(Step::Gate(Gate::new(if deferred {
                Mode::Deferred
            } else {
                Mode::Judge
            })));
        }
        let Some(turn) = self.turn.take() else {
            self.attempts.start_from(edit.settled);
            return self.work(cx);
        };
        let why = turn.left_open(&edit.open);
        let can_be_reminded = turn.ending == Ending::Exited(0) && turn.conversation.is_some();
        if can_be_reminded && self.attempts.take_reminder() {
            (self.feedback, self.follow_up) = (Some(why), FollowUp::to(turn));
            return self.work(cx);
        }
        self.spend_attempt(why, edit.settled, cx)?;
        self.work(cx)
    }

    pub(super) fn gated(&mut self, gated: Gated, cx: &mut Context<'_>) -> Flow<Changed> {
        let Gated { tree, result, rewritten } = gated;
        if rewritten && !std::mem::replace(&mut self.restaged.by_check, true) {
            return self.go(Step::Inspect);
        }
        // Files that never settle would pass for a hook's doing.
        self.restaged.by_hook |= rewritten;
        match result {
            Ruling::Unfinished => self.go(Step::Inspect),
            Ruling::Failed(index) => self.reject(failure(cx.site.checks.get(index)), cx),
            Ruling::Passed if self.goal.task().is_none() && tree == cx.site.tree => {
                Ok(Some(Changed::Nothing))
            }
            Ruling::Passed => match &self.goal {
                Goal::Repair { checks } => {
                    let mut targets = checks.iter().filter_map(|&index| cx.site.checks.get(index));
                    match targets.clone().any(|check| check.passed_on(&tree)) {
                        true => self.commit(tree, cx),
                        false => self.reject(failure(targets.next()), cx),
                    }
                }
                &Goal::Task(task) if cx.book.config.qa && !self.is_approved(&tree) => {
                    if rewritten {
                        // Or what the checks rewrite would pass for QA's meddling.
                        cx.go_back_to(tree.clone(), task, RESTLESS_FILES);
                    }
                    self.go(Step::Qa(Qa::new(task, tree)))
                }
                _ => self.commit(tree, cx),
            },
        }
    }

    fn is_approved(&self, tree: &TreeId) -> bool {
        match &self.approval {
            Approval::None => false,
            Approval::Of(approved) => approved == tree,
            Approval::BeforeJoining => true,
        }
    }

    pub(super) fn assured(&mut self, assurance: Assurance, cx: &mut Context<'_>) -> Flow<Changed> {
        let Some(task) = self.goal.task() else { return Ok(None) };
        self.step = Step::Inspect;
        match assurance {
            Assurance::Passed(tree) => {
                self.approval = Approval::Of(tree.clone());
                self.commit(tree, cx)
            }
            Assurance::Unfinished => Ok(None),
            Assurance::NoVerdict(halt) => Err(halt),
            // The change may be the user's, so it stays, and is checked and read with the rest.
            Assurance::Meddled(_) if cx.site.permit.is_some() => Ok(None),
            Assurance::Meddled(_) if cx.site.place.is_in_place() => {
                Err(Halt::ChangedUnderQa { task })
            }
            Assurance::Meddled(tree) => {
                cx.go_back_to(tree, task, "what changed while QA was reading");
                match self.attempts.void_qa() {
                    true => Ok(None),
                    false => Err(Halt::NoVerdict {
                        stage: "QA".into(),
                        why: "it changed the files twice".into(),
                    }),
                }
            }
            Assurance::Failed { findings, summary } => {
                self.clear_ticks(cx)?;
                self.follow_up = self.turn.take().and_then(FollowUp::to);
                self.feedback = Some(format!("QA found:\n{findings}"));
                if let Some(record) = cx.book.task_mut(task) {
                    record.attempts += 1;
                    record.qa_failures.push(summary.clone());
                }
                cx.tell(EventKind::Rejected { task: Some(task), reason: format!("QA: {summary}") });
                match self.attempts.loop_again() {
                    true => Ok(None),
                    false => Err(Halt::QaFailed { task, findings }),
                }
            }
        }
    }

    fn commit(&mut self, tree: TreeId, cx: &Context<'_>) -> Flow<Changed> {
        if cx.site.post == (Post::Lane { has_turn: false }) {
            return self.go(Step::Queued(tree));
        }
        let book = &*cx.book;
        let (trailers, subject, body) = match self.goal {
            Goal::Task(task) => {
                let title = book.tasks.get(task.index()).map_or("", |task| &task.title);
                (Trailers::of_task(book, task), title, String::new())
            }
            Goal::Fix { round } => {
                let findings = book.findings_to_fix(round);
                let lines =
                    findings.map(|it| format!("{}: {}", it.id, text::one_line(&it.summary, 90)));
                let body = lines.collect::<Vec<_>>().join("\n");
                (Trailers::of_stage(book, "fix"), "fix: answer the review's findings", body)
            }
            Goal::Repair { .. } => {
                (Trailers::of_stage(book, "repair"), "fix: repair a failing check", String::new())
            }
        };
        let proposed = self.turn.as_ref().and_then(|turn| turn.subject.as_deref());
        let message =
            trailers.checked(&cx.site.checks, &tree).below(proposed.unwrap_or(subject), &body);
        self.go(Step::Commit(Committing::new(tree, Scope::Work, message, !self.restaged.by_hook)))
    }

    pub(super) fn committed(
        &mut self,
        result: Committed,
        checked: &TreeId,
        cx: &mut Context<'_>,
    ) -> Flow<Changed> {
        self.step = Step::Inspect;
        match result {
            Committed::Interrupted => Ok(None),
            Committed::Stuck(halt) => Err(halt),
            Committed::Rewritten => {
                self.restaged.by_hook = true;
                Ok(None)
            }
            Committed::Refused(output) => {
                self.reject(format!("A git hook refused the commit:\n{output}"), cx)
            }
            Committed::Done { commit, leftovers } => {
                Check::arm(&mut cx.site.checks, checked);
                if leftovers {
                    cx.set_aside(Scope::Work, RESTLESS_FILES);
                }
                cx.site.plan = self.draft.take();
                Ok(Some(Changed::Committed(commit)))
            }
        }
    }

    /// Sends back a turn that claimed to be done. Its files stay, and its ticks do not.
    fn reject(&mut self, why: String, cx: &mut Context<'_>) -> Flow<Changed> {
        self.step = Step::Inspect;
        self.clear_ticks(cx)?;
        self.turn = None;
        if self.spend_attempt(why, 0, cx)? {
            return Ok(None);
        }
        cx.set_aside(Scope::Work, "a fix that was not accepted");
        Ok(Some(Changed::GaveUp))
    }

    fn clear_ticks(&mut self, cx: &mut Context<'_>) -> Result<(), Halt> {
        self.agent_is_due = true;
        let (Some(task), Some(draft)) = (self.goal.task(), self.draft.clone()) else {
            return Ok(());
        };
        let before = cx.accepted_plan()?;
        let rules = EditRules { task: Some(task), strict: false, scripts_frozen: false };
        let edit =
            before.compare(cx.shelf.get(&draft)?.source(), rules).map_err(Halt::PlanChanged)?;
        self.draft = Some(cx.write_plan(edit.without_new_ticks(&before), Some(draft))?);
        Ok(())
    }

    /// Returns whether another attempt is left. A task without one halts the run.
    pub(super) fn spend_attempt(
        &mut self,
        why: String,
        settled: usize,
        cx: &mut Context<'_>,
    ) -> Result<bool, Halt> {
        let task = self.goal.task();
        self.attempts.spend(settled);
        self.feedback = Some(why.clone());
        if let Some(record) = task.and_then(|task| cx.book.task_mut(task)) {
            record.attempts += 1;
        }
        cx.tell(EventKind::Rejected { task, reason: why.clone() });
        let allowed = match self.goal {
            Goal::Repair { .. } => 1,
            _ => cx.book.config.limits.task_attempts.get(),
        };
        let attempts = self.attempts.misses();
        match task {
            Some(task) if attempts >= allowed => Err(Halt::NoProgress { task, attempts, why }),
            _ => Ok(attempts < allowed),
        }
    }

    fn work(&mut self, cx: &mut Context<'_>) -> Flow<Changed> {
        self.notes.append(&mut cx.book.notes);
        self.go(if self.patience.waiting_until(cx.now).is_some() { Step::Wait } else { Step::Work })
    }

    fn go(&mut self, step: Step) -> Flow<Changed> {
        self.step = step;
        Ok(None)
    }
}

fn failure(check: Option<&Check>) -> String {
    check.map_or_else(String::new, |check| {
        format!("The check `{}` failed:\n{}", check.label(), check.output())
    })
}
