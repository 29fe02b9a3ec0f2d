//! Runs the simulator on every core, and prints what it came across.
//!
//! ```text
//! cargo run --release -p plan-exec-core --features testing --example simulate -- --runs 1000000
//! ```

#![expect(clippy::disallowed_methods, clippy::disallowed_macros, reason = "this is a program")]

use std::ops::Range;
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::Instant;

use plan_exec_core::testing::{Coverage, Violation, narrate, simulate};

const USAGE: &str = "usage: simulate [--runs N] [--from SEED]   try N seeds (10000), from SEED (0)
       simulate --seed SEED                tell the story of one";

fn main() -> ExitCode {
    let (mut runs, mut from, mut only) = (10_000, 0, None);
    let mut arguments = std::env::args().skip(1);
    while let Some(flag) = arguments.next() {
        match (
            flag.as_str(),
            arguments.next().and_then(|it| it.replace(['_', ','], "").parse().ok()),
        ) {
            ("--runs", Some(number)) => runs = number,
            ("--from", Some(seed)) => from = seed,
            ("--seed", Some(seed)) => only = Some(seed),
            _ => {
                eprintln!("{USAGE}");
                return ExitCode::from(2);
            }
        }
    }

    let result = match only {
        Some(seed) => {
            print!("{}", narrate(seed));
            simulate(seed).map(drop)
        }
        None => survey(from..u64::saturating_add(from, runs)),
    };
    let Err(violation) = result else { return ExitCode::SUCCESS };
    eprintln!("{violation}\nReplay it with --seed {}", violation.seed);
    ExitCode::FAILURE
}

/// Stops at the lowest seed that breaks a promise, however many cores there are.
fn survey(seeds: Range<u64>) -> Result<(), Violation> {
    let (began, next, end) =
        (Instant::now(), AtomicU64::new(seeds.start), AtomicU64::new(seeds.end));
    let work = || {
        let mut coverage = Coverage::default();
        loop {
            let seed = next.fetch_add(1, Ordering::Relaxed);
            if seed >= end.load(Ordering::Relaxed) {
                return Ok(coverage);
            }
            coverage +=
                simulate(seed).inspect_err(|_| _ = end.fetch_min(seed, Ordering::Relaxed))?;
        }
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let mut results: Vec<Result<_, Violation>> = thread::scope(|scope| {
        let threads: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        threads.into_iter().map(|it| it.join().expect("the simulator catches panics")).collect()
    });
    results.sort_by_key(|result| result.as_ref().err().map(|violation| violation.seed));

    let mut coverage = Coverage::default();
    for result in results {
        coverage += result?;
    }
    let (runs, took) = (seeds.end - seeds.start, began.elapsed());
    println!("{coverage}\n{runs} runs kept every promise, in {took:.1?} on {cores} cores");
    Ok(())
}
