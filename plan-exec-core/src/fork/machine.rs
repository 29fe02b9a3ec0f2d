//! The record of a fork, and every rule about how it moves.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::assignment::{Assignment, Briefing, check_text};
use super::message::Report;
use super::wording::{explain, is_a_report, shortened};
use super::{Description, Effort, ForkId, Kind, NewFork, Owner, Refusal, State};
use crate::id::{Handle, OperationId};
use crate::operation::{Access, Conversation, Ending, Outcome, Request, Usd};
use crate::ports::{Observation, PortError, Tracked};
use crate::{Timestamp, time};

/// A note can cost a turn, so this also bounds the turns.
pub(super) const MAX_NOTES: usize = 50;
const MAX_NOTE_BYTES: usize = 16 * 1024;

/// An agent's further remarks are dropped. Its final report never is.
pub(super) const MAX_PROGRESS_REPORTS: usize = 50;

const CANCELLED: &str = "It was cancelled.";

/// How long a fork's record outlasts its end.
const KEPT_FOR: Duration = Duration::from_hours(30 * 24);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Fork {
    pub id: ForkId,
    pub owner: Owner,
    pub description: Description,
    pub effort: Effort,
    pub access: Access,
    pub cost: Option<Usd>,
    pub created_at: Timestamp,
    /// It only grows, since an inbox points into it.
    reports: Vec<Report>,
    phase: Phase,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    Live(Box<Live>),
    /// The task, the notes and the environment are no longer kept.
    Ended {
        state: State,
        at: Timestamp,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Live {
    assignment: Assignment,
    /// Which of the profile and its fallbacks is at work.
    candidate: usize,
    notes: Vec<Note>,
    is_cancelled: bool,
    turn: Turn,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Note {
    text: String,
    /// Whether an agent has had it, live or in a prompt.
    is_heard: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Turn {
    number: u64,
    /// Kept whole, so that whoever launches it launches the same.
    request: Request,
    launch: Launch,
    /// How many notes there were when its prompt was written.
    briefed: usize,
    /// How many of its agent's remarks have been looked at.
    remarks: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Launch {
    Due,
    Done(Handle),
    /// The bridge gave this error, so a process may exist or not.
    Doubted(String),
}

/// The operation that a live fork waits for.
pub(super) struct Watch {
    pub operation: Tracked,
    pub known_remarks: usize,
    pub must_stop: bool,
}

impl Fork {
    pub(super) fn new(
        id: ForkId,
        owner: Owner,
        new: &NewFork,
        assignment: Assignment,
        now: Timestamp,
    ) -> Self {
        let turn = Turn::new(1, assignment.request(&id, 1, Briefing::default()), 0);
        let live = Live { assignment, candidate: 0, notes: Vec::new(), is_cancelled: false, turn };
        Self {
            id,
            owner,
            description: new.description.clone(),
            effort: new.effort,
            access: new.access,
            cost: None,
            created_at: now,
            reports: Vec::new(),
            phase: Phase::Live(Box::new(live)),
        }
    }

    pub(super) fn state(&self) -> State {
        match &self.phase {
            Phase::Live(live) if live.turn.number == 1 && live.turn.launch == Launch::Due => {
                State::Starting
            }
            Phase::Live(_) => State::Working,
            Phase::Ended { state, .. } => *state,
        }
    }

    pub(super) fn reports(&self) -> &[Report] {
        &self.reports
    }

    pub(super) fn ended_at(&self) -> Option<Timestamp> {
        match self.phase {
            Phase::Live(_) => None,
            Phase::Ended { at, .. } => Some(at),
        }
    }

    pub(super) fn has_expired(&self, now: Timestamp) -> bool {
        self.ended_at().is_some_and(|end| time::between(end, now) > KEPT_FOR)
    }

    /// The request to launch, if one is due.
    pub(super) fn due(&self) -> Option<&Request> {
        let live = self.live().filter(|live| !live.is_cancelled)?;
        (live.turn.launch == Launch::Due).then_some(&live.turn.request)
    }

    /// `None` once the fork has ended.
    pub(super) fn watch(&self) -> Option<Watch> {
        let Live { turn, is_cancelled, .. } = self.live()?;
        let handle = match &turn.launch {
            Launch::Done(handle) => Some(handle.clone()),
            Launch::Due | Launch::Doubted(_) => None,
        };
        Some(Watch {
            operation: Tracked { handle, ..turn.operation(turn.number) },
            known_remarks: turn.remarks,
            must_stop: *is_cancelled || turn.launch.error().is_some(),
        })
    }

    /// The operation of each turn of a live fork, oldest first.
    pub(super) fn operations(&self) -> Vec<Tracked> {
        let turn = self.live().map(|live| &live.turn);
        turn.iter().flat_map(|turn| (1..=turn.number).map(|it| turn.operation(it))).collect()
    }

    /// Keeps a note until an agent has had it, and returns its number.
    pub(super) fn take_note(&mut self, text: &str) -> Result<usize, Refusal> {
        check_text("note", text, MAX_NOTE_BYTES)?;
        let (id, state) = (self.id.clone(), self.state());
        let Phase::Live(live) = &mut self.phase else { return Err(Refusal::Ended { id, state }) };
        if live.is_cancelled {
            return Err(Refusal::Ended { id, state: State::Cancelled });
        }
        if live.notes.len() >= MAX_NOTES {
            return Err(Refusal::TooManyNotes(id));
        }
        live.notes.push(Note { text: text.trim().to_owned(), is_heard: false });
        Ok(live.notes.len() - 1)
    }

    /// The running agent took note `number`.
    pub(super) fn note_was_heard(&mut self, number: usize) {
        if let Some(note) = self.live_mut().and_then(|live| live.notes.get_mut(number)) {
            note.is_heard = true;
        }
    }

    pub(super) fn cancel(&mut self) {
        if let Some(live) = self.live_mut() {
            live.is_cancelled = true;
        }
    }

    /// Takes the bridge's answer to the request that was [due](Self::due).
    pub(super) fn launched(&mut self, answer: Result<Handle, PortError>) {
        if let Some(live) = self.live_mut() {
            live.turn.launch =
                answer.map_or_else(|it| Launch::Doubted(it.to_string()), Launch::Done);
        }
    }

    /// Takes the news of the [watched](Self::watch) operation: its further remarks, and how it stands.
    pub(super) fn observe(&mut self, remarks: &[String], seen: Observation, now: Timestamp) {
        let Some(live) = self.live_mut() else { return };
        live.turn.remarks += remarks.len();
        let room = MAX_PROGRESS_REPORTS.saturating_sub(self.reports.len());
        for remark in remarks.iter().filter(|remark| is_a_report(remark)).take(room) {
            self.report(Kind::Progress, shortened(remark), now);
        }
        match seen {
            Observation::Unlaunched | Observation::Running(_) => {}
            Observation::Ended(outcome) => self.judge(*outcome),
            Observation::Unprovable(reason) => {
                let why = format!("Its agent cannot be found, and may still be running: {reason}.");
                self.give_up(State::Failed, why, now);
            }
        }
    }

    fn judge(&mut self, outcome: Outcome) {
        if let Some(cost) = outcome.usage.and_then(|usage| usage.cost) {
            self.cost = Some(self.cost.unwrap_or_default() + cost);
        }
        let Some(live) = self.live_mut() else { return };
        if !matches!(outcome.ending, Ending::Fault(_) | Ending::NeverStarted | Ending::Refused(_)) {
            live.notes.iter_mut().take(live.turn.briefed).for_each(|note| note.is_heard = true);
        }
        let (at, has_news) = (outcome.ended_at, live.unheard().next().is_some());
        let reply = format!("{}{}", if outcome.reply_cut { "…" } else { "" }, outcome.reply.trim());
        match outcome.ending {
            Ending::Exited(0) if !has_news && !reply.is_empty() => {
                self.report(Kind::Final, reply, at);
                self.phase = Phase::Ended { state: State::Completed, at };
            }
            Ending::Exited(0) if has_news => {
                let is_cancelled = live.is_cancelled;
                if !reply.is_empty() {
                    self.report(Kind::Progress, reply, at);
                }
                match is_cancelled {
                    true => self.give_up(State::Cancelled, CANCELLED.to_owned(), at),
                    false => self.take_another_turn(outcome.conversation),
                }
            }
            _ if live.is_cancelled => self.give_up(State::Cancelled, CANCELLED.to_owned(), at),
            Ending::Fault(_) if live.assignment.has_candidate(live.candidate + 1) => {
                live.candidate += 1;
                self.take_another_turn(None);
            }
            _ => {
                let why = explain(&outcome, live.turn.launch.error());
                self.give_up(State::Failed, why, at);
            }
        }
    }

    fn take_another_turn(&mut self, conversation: Option<Conversation>) {
        let Phase::Live(live) = &mut self.phase else { return };
        let untold = live.notes.iter().filter(|note| conversation.is_none() || !note.is_heard);
        let briefing = Briefing {
            candidate: live.candidate,
            notes: untold.map(|note| &*note.text).collect(),
            last_report: self.reports.last().map(|report| &*report.text),
            conversation,
        };
        let number = live.turn.number + 1;
        let request = live.assignment.request(&self.id, number, briefing);
        live.turn = Turn::new(number, request, live.notes.len());
    }

    fn give_up(&mut self, state: State, mut notice: String, at: Timestamp) {
        for note in self.live().iter().flat_map(|live| live.unheard()) {
            notice += &format!("\n\nIt never got this note:\n{}", note.text);
        }
        if self.access == Access::Write {
            notice += "\n\nAny changes that it made are still in the checkout.";
        }
        self.report(Kind::Notice, notice, at);
        self.phase = Phase::Ended { state, at };
    }

    fn report(&mut self, kind: Kind, text: String, at: Timestamp) {
        self.reports.push(Report { kind, at, text });
    }

    fn live(&self) -> Option<&Live> {
        if let Phase::Live(live) = &self.phase { Some(live) } else { None }
    }

    fn live_mut(&mut self) -> Option<&mut Live> {
        if let Phase::Live(live) = &mut self.phase { Some(live) } else { None }
    }
}

impl Live {
    fn unheard(&self) -> impl Iterator<Item = &Note> {
        self.notes.iter().filter(|note| !note.is_heard)
    }
}

impl Launch {
    fn error(&self) -> Option<&str> {
        if let Self::Doubted(error) = self { Some(error) } else { None }
    }
}

impl Turn {
    fn new(number: u64, request: Request, briefed: usize) -> Self {
        Self { number, request, launch: Launch::Due, briefed, remarks: 0 }
    }

    /// The operation of this fork's turn `number`.
    fn operation(&self, number: u64) -> Tracked {
        Tracked { id: OperationId::new(&self.request.run, number), ..Tracked::from(&self.request) }
    }
}
