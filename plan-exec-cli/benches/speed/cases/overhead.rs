//! What a task costs when its agent takes no time.

use std::time::Duration;

use crate::options::Options;
use crate::table::{self, Row};
use crate::trial::{Runner, Trial, Work};
use crate::{Result, process};

pub(super) fn each_task(options: &Options) -> Result<Vec<Row>> {
    let tasks = options.size(200, 3);
    let mut rows = Vec::new();
    for (checked, label) in [(false, "no check"), (true, "one check")] {
        let work = Work { tasks, checked, ..Work::default() };
        let bare = pace(options, Runner::Loop, &work)?;
        let mut row = Row::new(format!("Each of {tasks} tasks, {label}"), "+10 ms");
        // No peer runs a plan's checks.
        for runner in options.rivals().filter(|&runner| !checked || runner == Runner::Ours) {
            // ralphex sleeps 2 s between tasks, and stops at 50.
            let tasks = if runner == Runner::Ralphex { tasks.min(5) } else { tasks };
            let pace = pace(options, runner, &Work { tasks, ..work.clone() })?;
            row.set(runner, table::beside(pace, bare));
        }
        rows.push(row.with(Runner::Loop, table::duration(bare)));
    }
    Ok(rows)
}

pub(super) fn long_plan(options: &Options) -> Result<Vec<Row>> {
    let (tasks, window) = options.size((1000, 40), (6, 2));
    let work = Work { tasks, ..Work::default() };
    let bare = finished(options, Runner::Loop, &work)?;
    let ours = finished(options, Runner::Ours, &work)?;
    let row = |(first, target)| {
        let last = first + window;
        let (ours, bare) = (ours.pace(first..=last)?, bare.pace(first..=last)?);
        Ok(Row::new(format!("Each of tasks {first} to {last} of {tasks}"), target)
            .with(Runner::Ours, table::beside(ours, bare))
            .with(Runner::Loop, table::duration(bare)))
    };
    [(2, "+10 ms"), (tasks - window, "The same")].into_iter().map(row).collect()
}

pub(super) fn large_repository(options: &Options) -> Result<Vec<Row>> {
    let (files, tasks) = options.size((50_000, 12), (200, 4));
    let work = Work { tasks, files, ..Work::default() };
    // Git reads files again if they are as new as its index, which slows the first tasks of both.
    let settled = tasks / 2..=tasks;
    let trial = finished(options, Runner::Loop, &work)?;
    let bare = trial.pace(settled.clone())?;
    let status =
        process::time(5, trial.sandbox.command("git").arg("status"), "working tree clean")?;
    let ours = finished(options, Runner::Ours, &work)?.pace(settled)?;

    let statuses = ours.div_duration_f64(status) - bare.div_duration_f64(status);
    let label =
        format!("Each task among {files} files (`git status`: {})", table::duration(status));
    let row = Row::new(label, "+2 `git status`")
        .with(Runner::Ours, format!("{} ({statuses:+.1} `git status`)", table::duration(ours)))
        .with(Runner::Loop, table::duration(bare));
    Ok(vec![row])
}

pub(super) fn library(options: &Options) -> Result<Vec<Row>> {
    if options.program(Runner::Library).is_none() {
        eprintln!("skipped: the library, which needs --library");
        return Ok(Vec::new());
    }
    let (tasks, runs) = options.size((20, 5), (2, 1));
    let work = Work { tasks, scripted: true, ..Work::default() };
    let row = |(runner, label)| {
        let took = process::median(runs, || Trial::new(options, runner, &work)?.run())?;
        let label = format!("A whole run of {tasks} `shell` tasks, through the {label}");
        Ok(Row::new(label, "").with(Runner::Ours, table::duration(took)))
    };
    [(Runner::Ours, "CLI"), (Runner::Library, "library")].into_iter().map(row).collect()
}

fn finished(options: &Options, runner: Runner, work: &Work) -> Result<Trial> {
    let trial = Trial::new(options, runner, work)?;
    trial.run()?;
    Ok(trial)
}

fn pace(options: &Options, runner: Runner, work: &Work) -> Result<Duration> {
    finished(options, runner, work)?.pace(1..=work.tasks)
}
