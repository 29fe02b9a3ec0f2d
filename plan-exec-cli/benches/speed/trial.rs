//! One plan, taken to its end by one runner, in a sandbox of its own.

use std::fs::{self, File};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

use crate::options::Options;
use crate::process::{self, Running};
use crate::sandbox::Sandbox;
use crate::{Result, plan};

/// What drives the agents.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Runner {
    Ours,
    Library,
    Loop,
    Ralphy,
    Ralphex,
}

impl Runner {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Ours => "plan-exec",
            Self::Library => "embed",
            Self::Loop => "loop",
            Self::Ralphy => "ralphy",
            Self::Ralphex => "ralphex",
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Work {
    pub tasks: usize,
    /// Shell code that every agent runs before its work.
    pub behaviour: String,
    pub checked: bool,
    pub reviewed: bool,
    /// Four tasks at a time.
    pub parallel: bool,
    /// For the `shell` agent, in place of the fake one.
    pub scripted: bool,
    /// How many other files the repository holds.
    pub files: usize,
}

impl Work {
    /// Work whose agents wait in silence for [`Trial::release`], or for the sandbox to go.
    pub(crate) fn held(tasks: usize) -> Self {
        let behaviour = r#"while [ -e "$SANDBOX/hold" ]; do sleep 0.1; done"#.to_owned();
        Self { tasks, behaviour, ..Self::default() }
    }
}

pub(crate) struct Trial {
    pub sandbox: Sandbox,
    runner: Runner,
    program: PathBuf,
    work: Work,
}

impl Trial {
    pub(crate) fn new(options: &Options, runner: Runner, work: &Work) -> Result<Self> {
        let sandbox = Sandbox::new()?;
        let plan = match work.scripted {
            true => plan::scripted(work.tasks),
            false => plan::independent(work.tasks, work.checked),
        };
        sandbox.write("repo/plan.md", &plan)?;
        if runner == Runner::Ralphy && work.parallel {
            sandbox.write("repo/plan.yaml", &plan::grouped(work.tasks))?;
        }
        sandbox.write("behaviour", &format!("behave() {{\n:\n{}\n}}\n", work.behaviour))?;
        sandbox.write("hold", "")?;
        for file in 0..work.files {
            sandbox.write(format!("repo/src/{}/{file}.txt", file / 100), &file.to_string())?;
        }
        sandbox.sh("git add -A; git commit -qm 'First commit'")?;
        let program = options.program(runner).cloned().unwrap_or_else(|| runner.name().into());
        Ok(Self { sandbox, runner, program, work: work.clone() })
    }

    /// The runner's program with these arguments.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = self.sandbox.command(&self.program);
        command.args(arguments.split_whitespace());
        command
    }

    fn run_command(&self) -> Command {
        let Work { tasks, checked, reviewed, parallel, scripted, .. } = self.work;
        let when = |wanted, flags| if wanted { flags } else { "" };
        let mut command = self.command(&match self.runner {
            Runner::Ours => format!(
                "run plan.md --agent {} {} {}",
                if scripted { "shell" } else { "fake" },
                when(!reviewed, "--reviews none"),
                when(parallel, "--jobs 4")
            ),
            Runner::Library => "../state plan.md shell".to_owned(),
            Runner::Loop => tasks.to_string(),
            Runner::Ralphy if parallel => "--yaml plan.yaml --parallel --max-parallel 4".to_owned(),
            Runner::Ralphy => "--prd plan.md".to_owned(),
            Runner::Ralphex => format!("{} plan.md", when(!reviewed, "--tasks-only")),
        });
        command.args((self.runner == Runner::Loop && checked).then_some(plan::CHECK));
        command
    }

    pub(crate) fn start(&self) -> Result<Running> {
        self.spawn(self.run_command())
    }

    /// Starts a command whose output replaces the sandbox's `log`.
    pub(crate) fn spawn(&self, mut command: Command) -> Result<Running> {
        let log = File::create(self.sandbox.path("log"))?;
        Ok(Running(command.stdout(log.try_clone()?).stderr(log).spawn()?))
    }

    /// Lets the agents of [`Work::held`] go on.
    pub(crate) fn release(&self) -> Result<()> {
        Ok(fs::remove_file(self.sandbox.path("hold"))?)
    }

    /// Runs the plan, and returns how long that took.
    pub(crate) fn run(&self) -> Result<Duration> {
        let start = Instant::now();
        let mut running = self.start()?;
        running.0.wait()?;
        let took = start.elapsed();
        self.finish(running)?;
        Ok(took)
    }

    /// Waits for the run, and fails unless each task ran once and one branch has all their files.
    pub(crate) fn finish(&self, mut running: Running) -> Result<()> {
        let status = running.0.wait()?;
        let tasks = self.work.tasks;
        let launches = self.sandbox.sh("cat ../started/* | grep -c . || :")?;
        let files_by_branch = self.sandbox.sh(
            "for branch in $(git for-each-ref --format='%(refname)' refs/heads); do
                 git ls-tree --name-only $branch | grep -c ^task- || :
             done",
        )?;
        let is_all = |count: &str| count.parse() == Ok(tasks);
        if status.success() && is_all(&launches) && files_by_branch.lines().any(is_all) {
            return Ok(());
        }
        let log = fs::read_to_string(self.sandbox.path("log"))?;
        let lines: Vec<_> = log.lines().collect();
        let end = lines[lines.len().saturating_sub(15)..].join("\n");
        let name = self.runner.name();
        Err(format!("{name} did not do {tasks} tasks ({status}, {launches} launches):\n{end}")
            .into())
    }

    /// Waits for a task's agent to start, and returns the process that started it.
    pub(crate) fn parent_of(&self, task: usize) -> Result<u32> {
        let read = || fs::read_to_string(self.mark(task)).ok()?.trim().parse().ok();
        process::wait_for(&format!("{} to start task {task}", self.runner.name()), read)
    }

    /// The mean time from the start of one of these tasks to the start of the next.
    pub(crate) fn pace(&self, tasks: RangeInclusive<usize>) -> Result<Duration> {
        let (first, last) = tasks.into_inner();
        let span = self.started_at(last)?.duration_since(self.started_at(first)?)?;
        Ok(span / u32::try_from(last - first)?)
    }

    fn started_at(&self, task: usize) -> Result<SystemTime> {
        Ok(self.mark(task).metadata()?.modified()?)
    }

    /// The file that a task's agent writes first.
    fn mark(&self, task: usize) -> PathBuf {
        self.sandbox.path(format!("started/{task}"))
    }
}
