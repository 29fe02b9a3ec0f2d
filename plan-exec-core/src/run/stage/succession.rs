//! The order in which the stages follow each other.

use super::filing::{Filed, Filing};
use super::finalize::{Finalize, Finalized};
use super::round::Round;
use super::tidy::Tidy;
use super::{FINALIZE, Stage, StageReview, baseline};
use crate::operation::Outcome;
use crate::run::change::{Change, Goal};
use crate::run::site::Post;
use crate::run::step::{Answer, Context, Slot};
use crate::run::{Aim, Book, Chore, DiffStat, EventKind, Halt, Set, Waiver};

impl Stage {
    pub(in crate::run) fn first(book: &Book) -> Self {
        match book.subject() {
            Some(_) => Self::commit_plan(),
            None if book.aim == Aim::Findings => Self::Review(Box::new(Round::new(0))),
            None => Self::Baseline(None),
        }
    }

    /// What comes next follows from what is done, so any stage may hand over here.
    pub(in crate::run) fn go_on(&mut self, cx: &mut Context<'_>) {
        let book = &*cx.book;
        let ready: Vec<_> = book.ready_tasks().take(book.config.jobs.get().min(2)).collect();
        *self = if let &[task] = ready.as_slice() {
            cx.start_task(task);
            Self::Implementation(Box::new(Change::new(Goal::Task(task))))
        } else if !ready.is_empty() {
            Self::crew()
        } else if let Some((path, text)) = cx.marker() {
            Self::Marker(Filing::note(path, Some(text)))
        } else if let Some(stage) = book.reviews.iter().find(|stage| stage.is_unsettled()) {
            Self::Review(Box::new(Round::new(stage.round)))
        } else if let Some(set) = book.set.as_ref().filter(|set| !set.gaps_filed)
            && book.reviews.iter().any(StageReview::is_verifier)
        {
            Self::Gaps(Filing::note(Set::gaps(&set.directory), cx.gaps()))
        } else if book.aim == Aim::Findings || book.finalize_is_waived() {
            Self::Statistics
        } else {
            Self::Finalize(Finalize::new())
        };
    }

    pub(in crate::run) fn on(&mut self, answer: Answer, cx: &mut Context<'_>) -> Result<(), Halt> {
        match self {
            Self::Plan(filing) => {
                if filing.on(answer, cx)?.is_some() {
                    *self = Self::Baseline(None);
                }
            }
            Self::Drafting(drafting) => {
                if let Some(plan) = drafting.on(answer, cx)? {
                    cx.accept_plan(plan);
                    *self = Self::Complete;
                }
            }
            Self::Baseline(gate) => {
                if baseline::on(gate, answer, cx) {
                    self.go_on(cx);
                }
            }
            Self::Implementation(change) => {
                let task = change.goal().task();
                match (change.on(answer, cx)?.and(task), cx.site.post) {
                    (Some(task), Post::Main) => {
                        cx.accept_task(task)?;
                        self.go_on(cx);
                    }
                    (Some(_), _) => *self = Self::Complete,
                    (None, _) => {}
                }
            }
            Self::Crew(look) => {
                if let Some(tidy) = look
                    && tidy.on(answer, cx)?.is_some()
                {
                    *look = None;
                }
            }
            Self::Marker(filing) => {
                if filing.on(answer, cx)?.is_some() {
                    cx.close_wave();
                    match cx.book.plan {
                        Some(_) => *self = Self::NextWave,
                        None => self.go_on(cx),
                    }
                }
            }
            Self::NextWave => {
                if let Answer::Inspected(file) = answer
                    && let Some(edit) = cx.read_plan(&file, None)?
                {
                    cx.write_plan(edit.plan, file.digest())?;
                    self.go_on(cx);
                }
            }
            Self::Gaps(filing) => {
                if filing.on(answer, cx)?.is_some() {
                    if let Some(set) = &mut cx.book.set {
                        set.gaps_filed = true;
                    }
                    self.go_on(cx);
                }
            }
            Self::Review(round) => {
                if round.on(answer, cx)?.is_some() {
                    self.go_on(cx);
                }
            }
            Self::Waive(tidy) => {
                if tidy.on(answer, cx)?.is_some() {
                    self.go_on(cx);
                }
            }
            Self::Finalize(finalize) => match finalize.on(answer, cx)? {
                Some(Finalized::Verified) => *self = Self::Statistics,
                Some(Finalized::Repaired { before }) => match Round::last_look(before, cx.book) {
                    Some(round) => *self = Self::Review(Box::new(round)),
                    None => self.go_on(cx),
                },
                None => {}
            },
            Self::Statistics => {
                if let Answer::Diffed(diff) = answer {
                    let (files, insertions, deletions) =
                        (diff.files.len(), diff.insertions, diff.deletions);
                    cx.book.diff_stat = Some(DiffStat { files, insertions, deletions });
                    self.close(cx);
                }
            }
            Self::Archive(filing) => match filing.on(answer, cx)? {
                Some(Filed::Done) => *self = Self::Complete,
                // With finalize waived, nothing else would look at what the user did.
                Some(Filed::Overtaken) if cx.book.finalize_is_waived() => {
                    *self = Self::Waive(Tidy::default());
                }
                Some(Filed::Overtaken) => self.go_on(cx),
                None => {}
            },
            Self::Complete => {}
        }
        Ok(())
    }

    fn close(&mut self, cx: &mut Context<'_>) {
        if cx.book.aim == Aim::Findings {
            cx.queue(Chore::Remove);
        }
        let filing = cx.book.plan.as_ref().filter(|plan| plan.path != plan.archive);
        *self = filing.map_or(Self::Complete, |_| Self::Archive(Filing::archive(&cx.site.tip)));
    }

    /// Gives up a [closing](Self::is_closing) stage that the repository would not carry out.
    pub(in crate::run) fn forgo(&mut self, error: &str, cx: &mut Context<'_>) {
        match self {
            Self::Statistics => {
                cx.warn(format!("The size of the change is unknown: {error}"));
                self.close(cx);
            }
            Self::Archive(filing) => {
                filing.give_up(error, cx);
                *self = Self::Complete;
            }
            _ => {
                cx.book.stray_lanes += u32::from(cx.site.post == Post::Leaving);
                let worktree = &cx.site.place.worktree;
                cx.warn(format!("The worktree {worktree} could not be tidied, and stays: {error}"));
            }
        }
    }

    /// Waives the unpassed stages of this round, or finalize. `ended` is what nobody has judged.
    pub(in crate::run) fn waive(
        &mut self,
        reason: &str,
        ended: &[(Slot, Box<Outcome>)],
        cx: &mut Context<'_>,
    ) {
        let stages = match self {
            Self::Review(round) => round.waive(ended, cx),
            _ => vec![FINALIZE.to_owned()],
        };
        for stage in stages {
            let waiver = Waiver {
                stage,
                reason: reason.to_owned(),
                commit: cx.site.tip.clone(),
                at: cx.now,
            };
            cx.book.waivers.push(waiver.clone());
            let Waiver { stage, reason, commit, .. } = waiver;
            cx.tell(EventKind::Waived { stage, reason, commit });
        }
        *self = Self::Waive(Tidy::with_leave());
    }
}

impl Book {
    fn finalize_is_waived(&self) -> bool {
        self.waivers.iter().any(|waiver| waiver.stage == FINALIZE)
    }
}
