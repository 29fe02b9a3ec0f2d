//! One round of review: its stages read a commit side by side, one fixer answers them all, and those
//! that raised findings look again.

use serde::{Deserialize, Serialize};

use super::ReviewState;
use super::bench::Bench;
use super::tidy::{self, Tidy};
use crate::id::CommitId;
use crate::operation::{Ending, Outcome, Role};
use crate::ports::{Checkout, Diff, Head, Lineage};
use crate::prompt::{self, Values};
use crate::review::Objection;
use crate::run::briefing::{Brief, Job};
use crate::run::change::{Change, Changed, Goal, Turn};
use crate::run::patience::Patience;
use crate::run::site::Scope;
use crate::run::step::{Answer, Context, Flow, Slot, Survey, Want};
use crate::run::{Aim, Book, EventKind, Halt, Site};
use crate::{Timestamp, text};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::run) struct Round {
    index: usize,
    step: Step,
    /// The change that is up for a second look. Without one, the whole branch is read.
    fix: Option<Fix>,
    bench: Option<Bench>,
    /// Whether the last look was void because the worktree changed under it.
    voided: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Fix {
    since: CommitId,
    report: String,
    /// Whether no further fix follows this look, whatever it finds.
    is_last: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    Tidy(Tidy),
    Diff,
    Read(Diff),
    /// No verdict counts until the worktree is seen to be as the readers found it.
    Verify,
    Fix(Box<Change>),
}

impl Round {
    pub(super) fn new(index: usize) -> Self {
        Self { index, step: Step::Tidy(Tidy::default()), fix: None, bench: None, voided: false }
    }

    /// The last round's one look at what was committed after `since`, if that round has a stage left.
    pub(super) fn last_look(since: CommitId, book: &mut Book) -> Option<Self> {
        let index = book.reviews.iter().rfind(|review| !review.is_verifier())?.round;
        let stages = book.reviews.iter_mut().filter(|review| review.round == index);
        stages
            .filter(|it| it.state != ReviewState::Waived)
            .for_each(|it| it.state = ReviewState::Due);
        let fix = Some(Fix { since, report: String::new(), is_last: true });
        book.stages_in(index, ReviewState::Due).next().map(|_| Self { fix, ..Self::new(index) })
    }

    /// The stage that holds the round up: one that has yet to answer, or else one that needs a fix.
    pub(super) fn name<'a>(&self, book: &'a Book) -> &'a str {
        let has_answered = |stage| self.bench.as_ref().is_some_and(|it| it.has_verdict(stage));
        let due = book.stages_in(self.index, ReviewState::Due);
        let waiting = due.min_by_key(|stage| has_answered(stage));
        waiting.or_else(|| book.stages_to_fix(self.index).next()).unwrap_or("review")
    }

    /// Waives the stages that have not passed, and returns their names.
    ///
    /// The worktree was not verified after the last look, so nothing passes or closes on it. What
    /// its readers found still stays open.
    pub(super) fn waive(
        &mut self,
        ended: &[(Slot, Box<Outcome>)],
        cx: &mut Context<'_>,
    ) -> Vec<String> {
        if let Some(bench) = &mut self.bench {
            let answers = ended.iter().filter(|(_, outcome)| outcome.ending == Ending::Exited(0));
            answers.for_each(|(slot, outcome)| bench.ended(*slot, outcome, cx));
            for (stage, found) in bench.adjourn().0 {
                cx.book.ledger.raise(&stage, &bench.commit, found, self.fix.is_some());
            }
        }
        cx.book.waive_round(self.index)
    }

    pub(super) fn fix(&self) -> Option<&Change> {
        let Step::Fix(change) = &self.step else { return None };
        Some(change)
    }

    pub(super) fn fix_mut(&mut self) -> Option<&mut Change> {
        let Step::Fix(change) = &mut self.step else { return None };
        Some(change)
    }

    pub(super) fn patiences(&self) -> impl Iterator<Item = &Patience> {
        self.bench.iter().flat_map(Bench::patiences)
    }

    pub(super) fn end_waits(&mut self) {
        if let Some(bench) = &mut self.bench {
            bench.end_waits();
        }
    }

    fn since<'a>(&'a self, book: &'a Book) -> &'a CommitId {
        self.fix.as_ref().map_or(&book.base, |fix| &fix.since)
    }

    pub(super) fn wants(&self, now: Timestamp, book: &Book, site: &Site) -> Vec<Want> {
        vec![match &self.step {
            Step::Tidy(tidy) => tidy.want(),
            Step::Diff => Want::Diff { from: self.since(book).clone(), to: None },
            Step::Read(_) => return self.bench.iter().flat_map(|bench| bench.wants(now)).collect(),
            Step::Verify => Want::Survey,
            Step::Fix(change) => change.want(now, &site.tip),
        }]
    }

    pub(super) fn job(&self, slot: Slot, cx: &Context<'_>) -> Result<Option<Job>, Halt> {
        match (&self.step, &self.bench) {
            (Step::Read(diff), Some(bench)) => self.brief(bench, slot, diff, cx),
            (Step::Fix(change), _) => change.job(cx),
            _ => Ok(None),
        }
    }

    pub(super) fn reenter(&mut self) {
        match &mut self.step {
            Step::Tidy(tidy) => tidy.reenter(),
            Step::Diff => self.step = Step::Tidy(Tidy::default()),
            Step::Read(_) | Step::Verify => self.step = Step::Verify,
            Step::Fix(change) => change.reenter(),
        }
    }

    /// `Some` once every stage of the round is settled.
    pub(super) fn on(&mut self, answer: Answer, cx: &mut Context<'_>) -> Flow<()> {
        match (&mut self.step, answer) {
            (Step::Tidy(tidy), answer) => {
                let is_tidy = tidy.on(answer, cx)?;
                return Ok(is_tidy.and_then(|()| self.go_on(Step::Diff, cx.book)));
            }
            (Step::Diff, Answer::Diffed(diff)) => {
                let kept = self.bench.take().filter(|bench| bench.commit == cx.site.tip);
                let bench =
                    self.bench.insert(kept.unwrap_or_else(|| Bench::new(cx.site.tip.clone())));
                for stage in cx.book.stages_in(self.index, ReviewState::Due) {
                    bench.seat(stage, &cx.book.config);
                }
                self.step = Step::Read(diff);
            }
            (Step::Read(_), Answer::Ended(slot, outcome)) => {
                if let Some(bench) = &mut self.bench {
                    bench.ended(slot, &outcome, cx);
                }
                if self.patiences().next().is_none() {
                    self.step = Step::Verify;
                }
            }
            (Step::Verify, Answer::Surveyed(survey)) => return self.verify(&survey, cx),
            (Step::Fix(change), answer) => {
                if let Some(changed) = change.on(answer, cx)? {
                    let turn = change.turn().cloned();
                    return Ok(self.fixed(changed, turn, cx));
                }
            }
            _ => {}
        }
        Ok(None)
    }

    /// Goes to `to_look` if a stage is due, else to a fix if one is needed, else ends the round.
    fn go_on(&mut self, to_look: Step, book: &Book) -> Option<()> {
        if book.stages_in(self.index, ReviewState::Due).next().is_some() {
            self.step = to_look;
        } else if book.stages_to_fix(self.index).next().is_some() {
            self.step = Step::Fix(Box::new(Change::new(Goal::Fix { round: self.index })));
        } else {
            return Some(());
        }
        None
    }

    fn verify(&mut self, survey: &Survey, cx: &mut Context<'_>) -> Flow<()> {
        self.step = Step::Tidy(Tidy::default());
        let Some(mut bench) = self.bench.take() else { return Ok(None) };
        let Checkout::Present(head) = &survey.checkout else { return Ok(None) };
        let changes = cx.work(&survey.changes);
        let head_is_fine =
            cx.site.is_at_tip(&survey.checkout) || user_committed(head, &bench, cx.site);
        if head_is_fine && !changes.is_empty() && !cx.site.is_at_tip(&survey.checkout) {
            // Voiding would take the user's commit off the branch. Tidying keeps it.
            return Ok(None);
        }
        if !head_is_fine || !changes.is_empty() {
            let what = if changes.is_empty() { "HEAD".to_owned() } else { tidy::name(&changes) };
            if !cx.site.place.is_in_place() && !head_is_fine {
                cx.site.blame_agent(&survey.checkout);
            }
            return self.void(what, cx).map(|()| None);
        }

        self.voided = false;
        let (verdicts, failure) = bench.adjourn();
        self.bench = Some(bench);
        let may_fix =
            cx.book.aim == Aim::Branch && !self.fix.as_ref().is_some_and(|fix| fix.is_last);
        for (stage, verdict) in verdicts {
            cx.enter_verdict(&stage, verdict, may_fix);
        }
        failure.map_or_else(|| Ok(self.go_on(Step::Tidy(Tidy::default()), cx.book)), Err)
    }

    fn void(&mut self, what: String, cx: &mut Context<'_>) -> Result<(), Halt> {
        if cx.site.place.is_in_place() {
            self.step = Step::Tidy(Tidy::with_leave());
            return Err(Halt::CheckoutChanged { paths: what });
        }
        cx.set_aside(
            Scope::Work,
            &format!("a change to {what} during a review, whose verdicts are void"),
        );
        self.voided = !self.voided;
        if self.voided {
            return Ok(());
        }
        let why = format!("twice in a row, a reviewer changed the worktree ({what})");
        Err(Halt::NoVerdict { stage: self.name(cx.book).to_owned(), why })
    }

    fn fixed(&mut self, changed: Changed, turn: Option<Turn>, cx: &mut Context<'_>) -> Option<()> {
        let (report, mut objections) = turn.map_or_default(|it| (it.reply, it.objections));
        let is_empty = matches!(changed, Changed::Nothing);
        if is_empty && objections.is_empty() && !report.is_empty() {
            // A fixer that changed nothing has objected, in whatever words it chose.
            let reason = text::one_line(&report, 1000);
            let findings = cx.book.findings_to_fix(self.index);
            objections
                .extend(findings.map(|it| Objection { finding: it.id, reason: reason.clone() }));
        }
        objections.into_iter().for_each(|objection| cx.book.ledger.object(objection));

        let state = match changed {
            Changed::Committed(commit) => {
                cx.tell(EventKind::FixAccepted { commit });
                ReviewState::Due
            }
            Changed::Nothing => ReviewState::Due,
            Changed::GaveUp => ReviewState::Unresolved,
        };
        cx.book.after_fix(self.index, state);
        self.fix =
            self.bench.take().map(|bench| Fix { since: bench.commit, report, is_last: is_empty });
        self.go_on(Step::Tidy(Tidy::default()), cx.book)
    }

    fn brief(
        &self,
        bench: &Bench,
        slot: Slot,
        diff: &Diff,
        cx: &Context<'_>,
    ) -> Result<Option<Job>, Halt> {
        let Some(seat) = bench.get(slot) else { return Ok(None) };
        let Some(patience) = seat.reader.patience() else { return Ok(None) };
        let book = &*cx.book;
        let answers = bench.answers(&seat.stage).into_iter();
        let mut values = Values {
            since: self.since(book).short(),
            diff: Some(diff),
            second_look: self.fix.is_some(),
            report: self.fix.as_ref().map_or("", |fix| &fix.report),
            findings: book.ledger.of_stage(&seat.stage).collect(),
            feedback: seat.reader.complaint(),
            plan: cx.plan_for_readers()?,
            ..cx.values(&seat.stage, None, None)
        };
        if seat.role() == Role::Judge {
            values.answers = answers.map(|findings| prompt::Answer { findings }).collect();
        }
        Ok(Some(Job::Agent(Brief {
            role: seat.role(),
            stage: seat.stage.clone(),
            task: None,
            profile: patience.profile(seat.profile(&book.config), &book.config).to_owned(),
            prompt: book.prompts.render_for_verdict(seat.role().as_str(), &values)?,
            conversation: None,
        })))
    }
}

/// Whether HEAD moved on only after the readers were done, while the run rested.
fn user_committed(head: &Head, bench: &Bench, site: &Site) -> bool {
    let Some(permit) = &site.permit else { return false };
    bench.head_kept()
        && matches!(head.lineage, Lineage::Ahead { .. })
        && (permit.adopt_branch || head.branch.as_ref() == Some(&site.place.branch))
}
