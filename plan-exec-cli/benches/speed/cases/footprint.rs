//! Memory and CPU, of the process that was started and of the one that is the agent's parent.

use std::thread;
use std::time::Duration;

use crate::Result;
use crate::options::Options;
use crate::process::{self, Running};
use crate::table::Row;
use crate::trial::{Runner, Trial, Work};

pub(super) fn memory(options: &Options) -> Result<Vec<Row>> {
    if lacks_proc("memory") {
        return Ok(Vec::new());
    }
    let megabytes = options.size(1000, 10);
    let mut row = Row::new(format!("Peak memory while an agent prints {megabytes} MB"), "20 MiB");
    for runner in options.rivals() {
        let figure = if runner == Runner::Ours {
            let peaks = peaks(options, runner, megabytes)?;
            let [controller, supervisor] = peaks[..] else { return Err("no supervisor".into()) };
            format!("{controller:.1} MiB; supervisor {supervisor:.1} MiB")
        } else {
            // The peers hold several copies of the output, which a small machine cannot afford.
            let megabytes = megabytes / 5;
            let peak = peaks(options, runner, megabytes)?.into_iter().fold(0.0, f64::max);
            format!("{peak:.0} MiB at {megabytes} MB")
        };
        row.set(runner, figure);
    }
    Ok(vec![row])
}

/// The peak of each watched process in MiB, as last seen before it ended.
fn peaks(options: &Options, runner: Runner, megabytes: usize) -> Result<Vec<f64>> {
    // With its envelope, a line has 1,000 bytes.
    let text = "x".repeat(929);
    let content = format!(r#"[{{"type":"text","text":"{text}"}}]"#);
    let line = format!(r#"{{"type":"assistant","message":{{"content":{content}}}}}"#);
    let behaviour = format!("yes '{line}' | head -n {megabytes}000; sleep 0.1");
    let trial = Trial::new(options, runner, &Work { tasks: 1, behaviour, ..Work::default() })?;

    let mut running = trial.start()?;
    let mut peaks: Vec<_> = watched(&trial, &running)?.into_iter().map(|pid| (pid, None)).collect();
    while running.0.try_wait()?.is_none() {
        for (pid, peak) in &mut peaks {
            *peak = process::peak_memory(*pid).max(*peak);
        }
        thread::sleep(Duration::from_millis(1));
    }
    trial.finish(running)?;
    let mebibytes = |(_, peak): (_, Option<u64>)| Ok(peak.ok_or("no sample")? as f64 / 1024.0);
    peaks.into_iter().map(mebibytes).collect()
}

pub(super) fn idle(options: &Options) -> Result<Vec<Row>> {
    if lacks_proc("idle") {
        return Ok(Vec::new());
    }
    let silence = Duration::from_secs(options.size(20, 1));
    let work = Work::held(1);
    let mut runs = Vec::new();
    for runner in options.rivals() {
        let trial = Trial::new(options, runner, &work)?;
        let running = trial.start()?;
        runs.push((runner, watched(&trial, &running)?, running, trial));
    }
    // The start of a run is not idling.
    thread::sleep(silence / 20);

    let used = |pids: &[u32]| pids.iter().copied().map(process::cpu_time).sum::<Result<Duration>>();
    let sample = || runs.iter().map(|(_, pids, ..)| used(pids)).collect::<Result<Vec<_>>>();
    let before = sample()?;
    thread::sleep(silence);
    let spent: Vec<_> = sample()?.into_iter().zip(before).map(|(now, then)| now - then).collect();

    let mut row = Row::new(format!("CPU while an agent is silent for {silence:?}"), "0.1%");
    for ((runner, _, running, trial), spent) in runs.into_iter().zip(spent) {
        trial.release()?;
        trial.finish(running)?;
        row.set(runner, format!("{:.2}%", spent.div_duration_f64(silence) * 100.0));
    }
    Ok(vec![row])
}

fn watched(trial: &Trial, running: &Running) -> Result<Vec<u32>> {
    let mut pids = vec![running.0.id(), trial.parent_of(1)?];
    pids.dedup();
    Ok(pids)
}

fn lacks_proc(case: &str) -> bool {
    let lacks = !cfg!(target_os = "linux");
    if lacks {
        eprintln!("skipped: {case}, which needs Linux");
    }
    lacks
}
