//! The agent with no model: it runs the `sh` block of each open item, and ticks the box on success.
//!
//! It is a mode of the supervisor's own binary, so it is watched and stopped like any other agent.

use std::ffi::OsString;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::process::Stdio;
use std::{env, io};

use camino::{Utf8Path, Utf8PathBuf};
use plan_exec_core::operation::{Ending, Outcome, Role};
use plan_exec_core::plan::{self, Item, Plan, TaskNumber};

use super::{Adapter, Invocation, PLAN, Setting, TASK, script_command, tally};
use crate::host::{read_text, system};

/// The first argument of the shell agent. Any others are options for `sh`, such as `-x`.
pub(crate) const ARGUMENT: &str = "--run-plan-exec-items";

const ITEM_FAILED: i32 = 3;

/// Begins the line that goes before each item's output in the log.
const HEADING: &str = "==> ";

const QUOTED_LINES: usize = 20;

pub(super) struct Shell;

impl Adapter for Shell {
    fn invocation(&self, setting: &Setting<'_>) -> Result<Invocation, String> {
        let call = setting.call;
        if call.role != Role::Worker {
            return Err(format!(
                "the shell agent only runs tasks and cannot be a {0}; choose another agent in \
                 [profiles.{0}]",
                call.role
            ));
        }
        // From behind a wrapper, the pinned path would name the wrapper.
        let pinned = system::pinned_path(None).filter(|_| call.agent.wrapper.is_empty());
        let program = (pinned.map_or_else(env::current_exe, Ok))
            .map_err(|error| format!("cannot find this program's own file: {error}"))?;
        Ok(Invocation::of([&*program.to_string_lossy(), ARGUMENT]).args(&call.agent.args))
    }

    /// The scripts write straight to the log, so that one may leave a server running for the next.
    fn finish(&self, outcome: &mut Outcome) {
        outcome.usage = Some(tally::nothing());
        if outcome.ending != Ending::Exited(ITEM_FAILED) {
            return;
        }
        let last_lines = outcome.log.lines().rev().take_while(|line| !line.starts_with(HEADING));
        // Quoted, so that no line of a script's reads as one of the agent's, such as `BLOCKED:`.
        let quoted: Vec<_> =
            last_lines.take(QUOTED_LINES).map(|line| format!("| {line}\n")).collect();
        outcome.reply.extend(quoted.into_iter().rev());
    }
}

/// Does the task that the environment names. Standard output is the reply.
pub(crate) fn main(options: impl Iterator<Item = OsString>) -> io::Result<i32> {
    let options: Vec<OsString> = options.collect();
    let mut task = OpenTask::from_environment()?;
    for item in task.items()?.to_vec().iter().filter(|item| !item.checked) {
        let text = &item.text;
        if item.manual_reason().is_some() {
            println!("Left for a person: {text}");
            continue;
        }
        let Some(script) = &item.script else {
            println!("Left open, as it has no `sh` block: {text}");
            continue;
        };
        eprintln!("{HEADING}{text}");
        let mut command = script_command(script, &options);
        let status = command.stdin(Stdio::null()).stdout(io::stderr()).status()?;
        if !status.success() {
            println!("Failed ({status}): {text}");
            return Ok(ITEM_FAILED);
        }
        task.tick(item)?;
        println!("Done: {text}");
    }
    Ok(0)
}

struct OpenTask {
    path: Utf8PathBuf,
    number: TaskNumber,
    plan: Plan,
}

impl OpenTask {
    fn from_environment() -> io::Result<Self> {
        let unset = |name| io::Error::other(format!("the shell agent needs {name}"));
        let path = Utf8PathBuf::from(env::var(PLAN).map_err(|_| unset(PLAN))?);
        let number = env::var(TASK).ok().and_then(|number| TaskNumber::new(number.parse().ok()?));
        let number = number.ok_or_else(|| unset(TASK))?;
        let plan = Plan::parse(&source(&path)?).map_err(|error| about(&path, error))?;
        Ok(Self { path, number, plan })
    }

    fn items(&self) -> io::Result<&[Item]> {
        let task = self.plan.task(self.number).map(|task| &*task.items);
        task.ok_or_else(|| about(&self.path, format!("it has no task {}", self.number)))
    }

    fn tick(&mut self, done: &Item) -> io::Result<()> {
        // The script may have changed the plan, and so moved the box.
        let source = source(&self.path)?;
        if source != self.plan.source() {
            self.plan = Plan::parse(&source).map_err(|error| about(&self.path, error))?;
        }
        let same = |item: &&Item| item.text == done.text && item.script == done.script;
        if let Some(item) = self.items()?.iter().filter(same).find(|item| !item.checked) {
            let file = File::options().write(true).open(&self.path);
            file.and_then(|file| file.write_all_at(b"x", item.tick_offset() as u64))
                .map_err(|error| about(&self.path, error))?;
            self.plan = self.plan.ticked(item);
        }
        Ok(())
    }
}

fn source(path: &Utf8Path) -> io::Result<String> {
    let text = read_text(path, plan::MAX_BYTES).map_err(|error| about(path, error))?;
    text.ok_or_else(|| about(path, "it is gone"))
}

fn about(plan: &Utf8Path, problem: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("cannot use the plan {plan}: {problem}"))
}
