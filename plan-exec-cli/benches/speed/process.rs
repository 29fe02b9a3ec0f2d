//! Running programs, timing them, and reading what they use.

use std::process::{Child, Command};
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::Result;

/// How long an expected event may take before the case fails.
const PATIENCE: Duration = Duration::from_secs(60);

/// The unit of CPU time in `/proc`.
const TICK: Duration = Duration::from_millis(10);

/// A child that does not outlive a failed case.
pub(crate) struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        // Both fail only if it has already gone.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Runs a command that must succeed, and returns what it printed.
pub(crate) fn output(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    if !output.status.success() {
        let errors = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{command:?}: {}\n{errors}", output.status).into());
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
}

/// The median of several samples.
pub(crate) fn median(
    runs: usize,
    mut sample: impl FnMut() -> Result<Duration>,
) -> Result<Duration> {
    let mut samples = (0..runs).map(|_| sample()).collect::<Result<Vec<_>>>()?;
    samples.sort();
    Ok(*samples.get(runs / 2).ok_or("no samples")?)
}

/// The median time of a command, which must succeed and print `proof`.
pub(crate) fn time(runs: usize, command: &mut Command, proof: &str) -> Result<Duration> {
    median(runs, || {
        let start = Instant::now();
        let printed = output(command)?;
        let took = start.elapsed();
        if !printed.contains(proof) {
            return Err(format!("{command:?} did not print {proof:?}").into());
        }
        Ok(took)
    })
}

/// Asks until there is an answer.
pub(crate) fn wait_for<T>(event: &str, mut ask: impl FnMut() -> Option<T>) -> Result<T> {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        if let Some(answer) = ask() {
            return Ok(answer);
        }
        thread::sleep(Duration::from_millis(1));
    }
    Err(format!("gave up waiting for {event}").into())
}

/// The most memory that a live process has held so far, in KiB. Linux only.
pub(crate) fn peak_memory(pid: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()
}

/// The CPU time that a live process and the children that it has reaped have used. Linux only.
pub(crate) fn cpu_time(pid: u32) -> Result<Duration> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let (_, after_name) = stat.rsplit_once(')').ok_or("a process has no name")?;
    // `utime`, `stime`, `cutime` and `cstime`.
    after_name.split_whitespace().skip(11).take(4).map(|it| Ok(TICK * it.parse::<u32>()?)).sum()
}
