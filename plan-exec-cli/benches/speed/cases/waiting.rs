//! Whole plans with slow agents, where what counts is how many waits come in a row.

use std::thread;
use std::time::Duration;

use crate::Result;
use crate::options::Options;
use crate::table::{self, Row};
use crate::trial::{Runner, Trial, Work};

const REVIEW_ROUNDS: usize = 2;

pub(super) fn slow_agents(options: &Options) -> Result<Vec<Row>> {
    let tasks = options.size(12_usize, 4);
    let delay = Duration::from_millis(options.size(5000, 100));
    let behaviour = format!("sleep {}", delay.as_secs_f64());
    // ralphex has no parallel tasks, and ralphy no reviews.
    let races = [
        ("all reviews, `--jobs 4`", true, true, "Within 5%; 3x faster than ralphex"),
        ("all reviews, one at a time", true, false, "Within 1%"),
        ("no reviews, `--jobs 4`", false, true, "No slower than ralphy"),
    ];

    let mut rows = Vec::new();
    let mut entrants = Vec::new();
    for (label, reviewed, parallel, target) in races {
        let work =
            Work { tasks, behaviour: behaviour.clone(), reviewed, parallel, ..Work::default() };
        let waits = if parallel { tasks.div_ceil(4) } else { tasks };
        let path = delay * u32::try_from(waits + if reviewed { REVIEW_ROUNDS } else { 0 })?;
        let enters = |runner: &Runner| match runner {
            Runner::Ralphex => reviewed && !parallel,
            Runner::Ralphy => !reviewed,
            _ => true,
        };
        for runner in options.rivals().filter(enters) {
            entrants.push((rows.len(), runner, path, Trial::new(options, runner, &work)?));
        }
        let mut row = Row::new(format!("{tasks} independent tasks of {delay:?}, {label}"), target);
        row.set(Runner::Loop, table::duration(path));
        rows.push(row);
    }

    // They mostly sleep, so they run together, far enough apart not to wake together.
    let apart = delay / u32::try_from(entrants.len())?;
    thread::scope(|scope| {
        let mut runs = Vec::new();
        for (.., trial) in &entrants {
            runs.push(scope.spawn(|| trial.run()));
            thread::sleep(apart);
        }
        for (&(row, runner, path, _), run) in entrants.iter().zip(runs) {
            let took = run.join().map_err(|_| "a run panicked")??;
            let over = (took.div_duration_f64(path) - 1.0) * 100.0;
            rows[row].set(runner, format!("{} ({over:+.1}%)", table::duration(took)));
        }
        Ok(rows)
    })
}
