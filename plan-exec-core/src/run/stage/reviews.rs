//! Where each review stage stands, and when its loop ends.

use serde::{Deserialize, Serialize};

use crate::id::CommitId;
use crate::review::{Finding, Raised};
use crate::run::set::VERIFIER;
use crate::run::step::Context;
use crate::run::{Book, EventKind};

const MAX_LOOKS: u32 = 5;
const MAX_PANEL_LOOKS: u32 = 10;

/// One review stage. Each keeps its own verdict, cap and waiver.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StageReview {
    /// Its name, which is also its lens.
    pub stage: String,
    /// Its round, from 0.
    pub round: usize,
    /// Where it stands.
    pub state: ReviewState,
    /// How many verdicts it has given.
    pub looks: u32,
    /// The commit of its last verdict.
    pub commit: Option<CommitId>,
}

/// Where a review stage stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReviewState {
    /// It has yet to look, or to look again.
    Due,
    /// Its findings wait for a fixer.
    NeedsFix,
    /// Its last look found nothing.
    Passed,
    /// Its loop has ended with findings open.
    Unresolved,
    /// The user waived it.
    Waived,
}

impl StageReview {
    /// The verifier's findings are gaps: it is never waived, and no fixer answers it.
    pub(super) fn is_verifier(&self) -> bool {
        self.stage == VERIFIER
    }

    pub(super) fn is_unsettled(&self) -> bool {
        matches!(self.state, ReviewState::Due | ReviewState::NeedsFix)
    }
}

impl Book {
    /// Makes every review stage due. A set's verifier comes last, in a round of its own.
    pub(in crate::run) fn plan_reviews(&mut self) {
        let has_a_model = self.config.has_model(self.config.profile_of_stage(VERIFIER)) == Ok(true);
        let last = (self.set.is_some() && has_a_model).then(|| vec![VERIFIER.to_owned()]);
        // With no wave to run, a set is only verified.
        let rounds =
            self.config.reviews.iter().filter(|_| self.set.is_none() || self.plan.is_some());
        let due = |round, stage: &String| StageReview {
            stage: stage.clone(),
            round,
            state: ReviewState::Due,
            looks: 0,
            commit: None,
        };
        let rounds = rounds.chain(&last).enumerate();
        self.reviews =
            rounds.flat_map(|(round, it)| it.iter().map(move |stage| due(round, stage))).collect();
    }

    pub(super) fn stages_in(&self, round: usize, state: ReviewState) -> impl Iterator<Item = &str> {
        let stages = self.reviews.iter().filter(move |it| it.round == round && it.state == state);
        stages.map(|review| review.stage.as_str())
    }

    pub(in crate::run) fn stages_to_fix(&self, round: usize) -> impl Iterator<Item = &str> {
        self.stages_in(round, ReviewState::NeedsFix)
    }

    pub(in crate::run) fn findings_to_fix(&self, round: usize) -> impl Iterator<Item = &Finding> {
        let findings = self.stages_to_fix(round).flat_map(|stage| self.ledger.of_stage(stage));
        findings.filter(|finding| finding.is_open())
    }

    /// Moves the stages of a round that waited for a fix to `state`.
    pub(super) fn after_fix(&mut self, round: usize, state: ReviewState) {
        let stages = self.reviews.iter_mut().filter(|review| review.round == round);
        stages.filter(|it| it.state == ReviewState::NeedsFix).for_each(|it| it.state = state);
    }

    /// Waives the stages of a round that have not passed, and returns their names.
    pub(super) fn waive_round(&mut self, round: usize) -> Vec<String> {
        let stages = self.reviews.iter_mut().filter(|it| it.round == round && it.is_unsettled());
        stages
            .map(|review| {
                review.state = ReviewState::Waived;
                review.stage.clone()
            })
            .collect()
    }
}

impl Context<'_> {
    /// Enters a stage's verdict on the tip. Unless `may_fix`, it is the stage's last.
    pub(super) fn enter_verdict(&mut self, stage: &str, verdict: Vec<Raised>, may_fix: bool) {
        let Book { reviews, ledger, config, .. } = &mut *self.book;
        let Some(review) = reviews.iter_mut().find(|review| review.stage == stage) else { return };
        let commit = self.site.tip.clone();
        let closed = ledger.enter(stage, &commit, verdict, review.looks > 0);
        review.looks += 1;
        review.commit = Some(commit.clone());

        let cap = if config.panel_of(stage).is_empty() { MAX_LOOKS } else { MAX_PANEL_LOOKS };
        let open: Vec<_> = ledger.of_stage(stage).filter(|finding| finding.is_open()).collect();
        review.state = if open.is_empty() {
            ReviewState::Passed
        } else if may_fix
            && !review.is_verifier()
            && review.looks < cap
            && open.iter().any(|it| it.earns_a_fix())
        {
            ReviewState::NeedsFix
        } else {
            ReviewState::Unresolved
        };
        let open =
            open.iter().map(|it| format!("{} {}: {}", it.id, it.severity, it.summary)).collect();
        self.tell(EventKind::Reviewed { stage: stage.to_owned(), commit, open, closed });
    }
}
