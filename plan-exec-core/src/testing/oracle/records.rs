//! Who may change a record, and from what to what.

use std::sync::Arc;
use std::time::Duration;

use super::Promise;
use crate::engine::PlanAnswer;
use crate::id::RunId;
use crate::run::{Halt, Run, Status};
use crate::testing::model::{Pid, State, note};

/// A holder that saved this lately is not stale by any reading of the rule.
const FRESH: Duration = Duration::from_secs(29);

/// Most saves are a controller's own, of a run that stays in motion. Telling those by a glance at the
/// text spares the simulator from parsing them.
fn is_in_motion(record: &str) -> bool {
    record.contains(r#""standing":"running","lease""#)
}

impl State {
    pub(in crate::testing) fn witness_save(&mut self, by: Pid, id: &RunId, record: Arc<str>) {
        let moment = self.next_moment();
        let dossier = self.oracle.dossier(id);
        let before = dossier.records.last().cloned();
        let is_own = dossier.holder == Some(by) && dossier.last_saved_by == by;
        dossier.records.push(record.clone());
        dossier.last_saved_by = by;
        if !(is_own && before.as_deref().is_some_and(is_in_motion) && is_in_motion(&record)) {
            let before = before.and_then(|before| Run::from_record(&before).ok());
            match Run::from_record(&record) {
                Ok(after) => self.judge_save(by, before.as_ref(), &after),
                Err(error) => {
                    self.broke(Promise::NothingIsLost, format!("p{by} saved {id}, and {error}"))
                }
            }
        }
        let dossier = self.oracle.dossier(id);
        if dossier.holder == Some(by) {
            dossier.beat_at = moment;
        }
    }

    fn judge_save(&mut self, by: Pid, before: Option<&Run>, after: &Run) {
        let (id, status) = (after.id(), after.status());
        let takes_lease = after.lease.epoch() > before.map_or(0, |run| run.lease.epoch());
        if takes_lease || before.map(Run::status) != Some(status) {
            note!(self, "p{by} saves {id} as {status}, in epoch {}", after.lease.epoch());
        }
        if let Some(before) = before {
            self.judge_revival(by, before, after, takes_lease);
            match takes_lease {
                true => self.judge_takeover(by, before),
                false => self.judge_beat(by, before, after),
            }
        }

        let plan_answer = self.processes[by].plan_answer;
        if takes_lease && plan_answer.is_some() {
            self.oracle.void_verdicts();
        }
        let dossier = self.oracle.dossier(id);
        dossier.branch = Some(after.place().branch.clone());
        if takes_lease {
            dossier.holder = Some(by);
            let is_a_retry =
                |halt: &Halt| !matches!(halt, Halt::Abandoned | Halt::Unprovable { .. });
            // Under an adopted plan, each open task begins anew.
            if before.and_then(Run::halt).is_some_and(is_a_retry)
                || plan_answer == Some(PlanAnswer::Adopt)
            {
                dossier.turns.clear();
            }
        }
        if status.is_final() && dossier.ended_as.replace(status).is_none() {
            self.judge_completion(after);
        }
    }

    fn judge_revival(&mut self, by: Pid, before: &Run, after: &Run, takes_lease: bool) {
        let (from, to) = (before.status(), after.status());
        let is_allowed = match (from, to) {
            _ if from == to => true,
            _ if from.is_final() => false,
            (_, Status::Cancelled) | (Status::Starting | Status::Running, _) => true,
            (Status::CancelPending, _) => false,
            (Status::Paused | Status::Failed, to) => takes_lease || to == Status::CancelPending,
            _ => true,
        };
        if !is_allowed {
            self.broke(Promise::EverythingEnds, format!("p{by} took a {from} run back to {to}"));
        }
    }

    fn judge_takeover(&mut self, by: Pid, before: &Run) {
        let dossier = &self.oracle.runs[before.id()];
        let Some(holder) = dossier.holder.filter(|&holder| holder != by) else { return };
        let is_live = !self.processes[holder].is_gone
            && dossier.beat_at > self.oracle.confused_at
            && !before.lease.last_beat_is(FRESH, self.now());
        let is_busy = matches!(before.status(), Status::Starting | Status::Running)
            && before.wait(before.updated_at()).is_none();
        if is_live && is_busy {
            self.broke(
                Promise::OneWriter,
                format!("p{by} took the lease from p{holder}, which is live"),
            );
        }
    }

    fn judge_beat(&mut self, by: Pid, before: &Run, after: &Run) {
        let beats = after.lease != before.lease && after.lease.holder().is_some();
        if beats && self.oracle.last_holder(after.id()) != Some(by) {
            self.broke(Promise::OneWriter, format!("p{by} drives a run whose lease it has lost"));
        }
    }

    pub(in crate::testing) fn witness_removal(&mut self, id: &RunId, record: &str) {
        let status = Run::from_record(record).map(|run| run.status());
        if let Some(status) = status.ok().filter(|it| !it.is_final() && *it != Status::Failed) {
            self.broke(
                Promise::NothingIsLost,
                format!("the record of {id} was deleted while {status}"),
            );
        }
    }
}
