//! How soon `resume` is at work again after the controller was killed.

use std::fs;
use std::time::{Duration, Instant};

use crate::Result;
use crate::options::Options;
use crate::process::{self, Running};
use crate::table::{self, Row};
use crate::trial::{Runner, Trial, Work};

pub(super) fn resume(options: &Options) -> Result<Vec<Row>> {
    let runs = options.size(5, 1);
    let row = |goal, took| {
        Row::new(format!("After `kill -9`, from `resume` to {goal}"), "100 ms")
            .with(Runner::Ours, table::duration(took))
    };
    Ok(vec![
        row("holding a run whose worker lives", process::median(runs, || live_worker(options))?),
        row("the next worker", process::median(runs, || next_worker(options))?),
    ])
}

fn live_worker(options: &Options) -> Result<Duration> {
    let trial = crashed(options)?;
    let start = Instant::now();
    let running = take_over(&trial)?;
    let read = || fs::read_to_string(trial.sandbox.path("log")).ok();
    process::wait_for("`resumed`", || read()?.find(r#""event":"resumed""#))?;
    let took = start.elapsed();
    trial.release()?;
    trial.finish(running)?;
    Ok(took)
}

/// This includes judging and committing the work of the worker that ended unattended.
fn next_worker(options: &Options) -> Result<Duration> {
    let trial = crashed(options)?;
    trial.release()?;
    let status = || process::output(&mut trial.command("status --json")).ok();
    process::wait_for("the worker to end", || status()?.find(r#""situation":"worker_gone""#))?;
    let start = Instant::now();
    let running = take_over(&trial)?;
    trial.parent_of(2)?;
    let took = start.elapsed();
    trial.finish(running)?;
    Ok(took)
}

/// A run whose controller got SIGKILL while its first worker was held.
fn crashed(options: &Options) -> Result<Trial> {
    let trial = Trial::new(options, Runner::Ours, &Work::held(2))?;
    let controller = trial.start()?;
    trial.parent_of(1)?;
    drop(controller);
    Ok(trial)
}

fn take_over(trial: &Trial) -> Result<Running> {
    trial.spawn(trial.command("resume --json"))
}
