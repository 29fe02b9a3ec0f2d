//! The readers of one commit, side by side: one for each stage, or a panel and its judge.

use serde::{Deserialize, Serialize};

use crate::Timestamp;
use crate::config::Config;
use crate::id::CommitId;
use crate::operation::{Ending, Outcome, Role};
use crate::review::Raised;
use crate::run::Halt;
use crate::run::patience::Patience;
use crate::run::reader::Reader;
use crate::run::set::VERIFIER;
use crate::run::step::{Context, Slot, Want};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Bench {
    /// What they read. Their answers are worth nothing for another commit.
    pub(super) commit: CommitId,
    seats: Vec<Seat>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Seat {
    pub(super) stage: String,
    duty: Duty,
    pub(super) reader: Reader,
    /// Whether its last reader was not seen to leave HEAD where it was, nor HEAD to be there since.
    #[serde(default)]
    head_in_doubt: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Duty {
    Alone,
    /// With this profile. Only the judge hears its answer.
    Panelist(String),
    Judge,
}

impl Seat {
    fn new(stage: &str, duty: Duty) -> Self {
        Self { stage: stage.to_owned(), duty, reader: Reader::new(), head_in_doubt: false }
    }

    pub(super) fn role(&self) -> Role {
        match self.duty {
            Duty::Judge => Role::Judge,
            _ if self.stage == VERIFIER => Role::Verifier,
            _ => Role::Reviewer,
        }
    }

    pub(super) fn profile<'a>(&'a self, config: &'a Config) -> &'a str {
        match &self.duty {
            Duty::Alone => config.profile_of_stage(&self.stage),
            Duty::Panelist(profile) => profile,
            Duty::Judge => config.profile_for(Role::Judge),
        }
    }

    fn is_panelist(&self) -> bool {
        matches!(self.duty, Duty::Panelist(_))
    }
}

impl Bench {
    pub(super) fn new(commit: CommitId) -> Self {
        Self { commit, seats: Vec::new() }
    }

    /// Seats a stage, unless it has its seats already.
    pub(super) fn seat(&mut self, stage: &str, config: &Config) {
        if self.seats.iter().any(|seat| seat.stage == stage) {
            return;
        }
        match config.panel_of(stage) {
            [] => self.seats.push(Seat::new(stage, Duty::Alone)),
            panel => {
                let panel = panel.iter().map(|it| Seat::new(stage, Duty::Panelist(it.clone())));
                self.seats.extend(panel);
            }
        }
    }

    pub(super) fn get(&self, slot: Slot) -> Option<&Seat> {
        let Slot::Seat(index) = slot else { return None };
        self.seats.get(index)
    }

    /// Empty once every reader has answered or failed.
    pub(super) fn wants(&self, now: Timestamp) -> Vec<Want> {
        let seats = self.seats.iter().enumerate();
        seats.filter_map(|(index, seat)| seat.reader.want(Slot::Seat(index), now)).collect()
    }

    pub(super) fn patiences(&self) -> impl Iterator<Item = &Patience> {
        self.seats.iter().filter_map(|seat| seat.reader.patience())
    }

    pub(super) fn end_waits(&mut self) {
        self.seats.iter_mut().for_each(|seat| seat.reader.end_wait());
    }

    /// Whether no reader can have moved HEAD.
    pub(super) fn head_kept(&self) -> bool {
        self.seats.iter().all(|seat| !seat.head_in_doubt)
    }

    pub(super) fn has_verdict(&self, stage: &str) -> bool {
        let mut deciding = self.seats.iter().filter(|it| it.stage == stage && !it.is_panelist());
        deciding.any(|seat| seat.reader.answer().is_some())
    }

    /// What the panelists of `stage` have answered.
    pub(super) fn answers(&self, stage: &str) -> Vec<&[Raised]> {
        let panel = self.seats.iter().filter(|seat| seat.stage == stage && seat.is_panelist());
        panel.filter_map(|seat| seat.reader.answer()).collect()
    }

    pub(super) fn ended(&mut self, slot: Slot, outcome: &Outcome, cx: &mut Context<'_>) {
        let Slot::Seat(index) = slot else { return };
        let Some(seat) = self.seats.get_mut(index) else { return };
        if outcome.ending != Ending::NeverStarted {
            seat.head_in_doubt = outcome.head.as_ref() != Some(&self.commit);
        }
        let (stage, profile) = (seat.stage.clone(), seat.profile(&cx.book.config).to_owned());
        seat.reader.ended(outcome, &stage, &profile, cx);
        if seat.is_panelist() {
            self.call_judge(&stage, &cx.book.config);
        }
    }

    /// Once the whole panel is done, seats its judge. Without a quorum the judge has failed unasked.
    fn call_judge(&mut self, stage: &str, config: &Config) {
        let panel = || self.seats.iter().filter(|seat| seat.stage == stage);
        if panel().any(|seat| seat.reader.patience().is_some()) {
            return;
        }
        let mut judge = Seat::new(stage, Duty::Judge);
        let (answers, quorum) = (self.answers(stage).len(), config.fusion.quorum());
        if answers < quorum {
            let causes = panel().filter_map(|seat| seat.reader.failure()).map(Halt::to_string);
            let why = format!(
                "{answers} of its panel answered, and {quorum} must. {}",
                causes.collect::<Vec<_>>().join(" ")
            );
            judge.reader = Reader::Failed(Halt::NoVerdict { stage: stage.to_owned(), why });
        }
        self.seats.push(judge);
    }

    /// Takes the verdicts that are in, and the first failure. What is left are the seats of the other
    /// stages, ready to be asked again, with every panelist's answer kept.
    pub(super) fn adjourn(&mut self) -> (Vec<(String, Vec<Raised>)>, Option<Halt>) {
        let deciding = || self.seats.iter().filter(|seat| !seat.is_panelist());
        let verdicts: Vec<_> = deciding()
            .filter_map(|seat| Some((seat.stage.clone(), seat.reader.answer()?.to_vec())))
            .collect();
        let failure = deciding().find_map(|seat| seat.reader.failure()).cloned();

        let has_failed = |seat: &Seat| seat.reader.failure().is_some();
        let panelist_failed = self.seats.iter().any(|seat| seat.is_panelist() && has_failed(seat));
        let judge_failed =
            self.seats.iter().any(|seat| seat.duty == Duty::Judge && has_failed(seat));
        let panel_sits_again = panelist_failed && judge_failed;
        self.seats.iter_mut().for_each(|seat| seat.head_in_doubt = false);
        self.seats.retain(|seat| verdicts.iter().all(|(stage, _)| *stage != seat.stage));
        self.seats.retain(|seat| !panel_sits_again || seat.duty != Duty::Judge);
        let again = |seat: &Seat| has_failed(seat) && (panel_sits_again || !seat.is_panelist());
        self.seats
            .iter_mut()
            .filter(|seat| again(seat))
            .for_each(|seat| seat.reader = Reader::new());
        (verdicts, failure)
    }
}
