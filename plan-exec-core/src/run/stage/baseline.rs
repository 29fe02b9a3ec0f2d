//! The run of the checks before any task, which settles which of them gate from the start.

use crate::run::gate::{Gate, Mode, Ruling};
use crate::run::site::Scope;
use crate::run::step::{Answer, Context};
use crate::run::{Check, CheckStanding, EventKind};

/// Returns whether it is now known how each check stands.
pub(super) fn on(gate: &mut Option<Gate>, answer: Answer, cx: &mut Context<'_>) -> bool {
    let Some(running) = gate else {
        *gate = Some(Gate::new(Mode::Measure));
        return cx.site.checks.iter().all(|check| check.standing() != CheckStanding::NotRun);
    };
    let Some(gated) = running.on(answer, cx) else { return false };
    if gated.result == Ruling::Unfinished {
        *gate = None;
        return false;
    }
    Check::arm(&mut cx.site.checks, &gated.tree);
    for check in cx.site.checks.clone() {
        if check.standing() == CheckStanding::Failing && !check.gates {
            let (command, output) = (check.label(), check.output().to_owned());
            cx.tell(EventKind::FailingAtStart { command, output });
        }
    }
    if gated.rewritten && gated.tree == cx.site.tree {
        cx.set_aside(Scope::Work, "files that a check rewrote before the first task");
    }
    true
}
