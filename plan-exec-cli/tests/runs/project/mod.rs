//! A project with a plan, and scripts that play its agents, checks and hooks.
//!
//! The scripts can call what `prelude.sh` defines. Each launch has a name: `task2` for a worker, `qa2`,
//! a review stage's name, `judge`, `verifier`, `fixer` or `finalizer`. In a set a worker is `wave1-task2`.

mod controller;
mod cues;
mod report;

use std::fs::{self, File};
use std::ops::Deref;
use std::thread;

use camino::Utf8PathBuf;

pub(crate) use self::controller::Controller;
use self::cues::Cues;
pub(crate) use self::cues::Held;
pub(crate) use self::report::Report;
use crate::support::{Output, Sandbox};

pub(crate) const PLAN: &str = "docs/plans/plan.md";
pub(crate) const SET: &str = "docs/plans/billing";
pub(crate) const ARCHIVED_PLAN: &str = "docs/plans/completed/plan.md";

/// A plan of `count` tasks, titled `Step 1` and so on, with one box each.
pub(crate) fn tasks(count: usize) -> String {
    let task = |number| format!("\n### Task {number}: Step {number}\n\n- [ ] Do part {number}\n");
    format!("# The plan\n{}", (1..=count).map(task).collect::<String>())
}

/// The same, with tasks that depend on no other.
pub(crate) fn independent_tasks(count: usize) -> String {
    tasks(count).replace("- [ ]", "Depends on: none\n\n- [ ]")
}

/// `plan`, with [`Project::check`] as its validation command.
pub(crate) fn checked(plan: &str) -> String {
    format!("{plan}\n## Validation Commands\n\n- `check`\n")
}

/// Dropping it asserts that no writer ever shared a worktree with another process.
pub(crate) struct Project {
    cues: Cues,
    sandbox: Sandbox,
}

impl Project {
    /// With `plan` committed, agents that do as they are told, and no reviews.
    pub(crate) fn new(plan: &str) -> Self {
        let project = Self::reviewed(plan);
        project.set("reviews = []");
        project
    }

    /// With the default reviews.
    pub(crate) fn reviewed(plan: &str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write(PLAN, plan);
        sandbox.write("../prelude.sh", include_str!("prelude.sh"));
        sandbox.sh("git add .; git commit -qm 'Plan the work'; cd ..
             mkdir turns locks; mkfifo arrivals gate lifeline; : >launches >overlaps");
        sandbox.configure(&format!("agent = 'scripted'\n{}\n", agent("scripted", "")));

        let project = Self { cues: Cues::open(&sandbox.root), sandbox };
        project.cast("worker", "work").cast("fixer", "echo $turn >fix.txt");
        project.cast("reviewer", "pass").cast("judge", "pass").cast("qa", "pass");
        project.cast("verifier", "pass").cast("finalizer", "true");
        project
    }

    /// Adds a line to the user's config.
    pub(crate) fn set(&self, line: &str) -> &Self {
        let config = self.read(self.home.join(".config/plan-exec/config.toml"));
        self.configure(&format!("{config}{line}\n"));
        self
    }

    /// Defines a further agent. It plays the same roles, and its launches are named `NAME-task1`.
    pub(crate) fn add_agent(&self, name: &str) -> &Self {
        self.set(&agent(name, name))
    }

    /// What every agent does in `role` from now on.
    pub(crate) fn cast(&self, role: &str, script: &str) -> &Self {
        self.write(format!("../roles/{role}"), script);
        self
    }

    /// What the command `check` does from now on.
    pub(crate) fn check(&self, script: &str) -> &Self {
        self.install("check", &writer("check", script));
        self
    }

    /// Installs a git hook. `path` starts at the repository.
    pub(crate) fn hook(&self, path: &str, script: &str) -> &Self {
        self.write_script(path, &writer(path.rsplit('/').next().unwrap(), script));
        self
    }

    /// Commits a file as the user.
    pub(crate) fn commit(&self, path: &str, content: &str) -> &Self {
        self.write(path, content);
        self.sh(&format!("git add '{path}'; git commit -qnm 'Add {path}'"));
        self
    }

    /// Commits a wave of the set.
    pub(crate) fn add_wave(&self, number: usize, plan: &str) -> &Self {
        self.commit(&format!("{SET}/wave-{number}-PLAN.md"), plan)
    }

    /// Runs `plan-exec` with arguments that hold no spaces.
    pub(crate) fn exec(&self, line: &str) -> Output {
        self.plan_exec(&words(line))
    }

    /// Runs the plan until the run rests.
    pub(crate) fn run(&self, flags: &str) -> Output {
        self.exec(&format!("run {PLAN} {flags}"))
    }

    /// Starts a command that drives a run, and does not wait for it.
    pub(crate) fn spawn(&self, line: &str) -> Controller {
        Controller::spawn(self.command(&words(line)).arg("--json"))
    }

    /// Starts the plan, and waits until a script calls `hold`.
    #[track_caller]
    pub(crate) fn run_until_held(&self, flags: &str) -> (Controller, Held) {
        let controller = self.spawn(&format!("run {PLAN} {flags}"));
        (controller, self.held())
    }

    /// Waits until a script calls `hold`.
    #[track_caller]
    pub(crate) fn held(&self) -> Held {
        self.cues.arrival().unwrap_or_else(|| panic!("nothing held\n{}", self.exec("status")))
    }

    /// Lets one script go on from its `hold`.
    pub(crate) fn release(&self) {
        self.cues.release();
    }

    /// Waits until `count` scripts hold at once, lets them go, and returns their names, sorted.
    #[track_caller]
    pub(crate) fn release_together(&self, count: usize) -> Vec<String> {
        let mut names: Vec<_> = (0..count).map(|_| self.held().who).collect();
        names.iter().for_each(|_| self.release());
        names.sort();
        names
    }

    /// Runs the command that `status` names.
    #[track_caller]
    pub(crate) fn take_advice(&self) -> Output {
        let advice = self.report().next_command.expect("status names a command");
        self.exec(advice.strip_prefix("plan-exec ").expect("it is one of plan-exec's"))
    }

    /// Every run of the registry.
    #[track_caller]
    pub(crate) fn reports(&self) -> Vec<Report> {
        serde_json::from_value(self.exec("status --all --json").exits(0).json()["runs"].take())
            .unwrap()
    }

    /// The only run.
    #[track_caller]
    pub(crate) fn report(&self) -> Report {
        let mut reports = self.reports();
        assert_eq!(reports.len(), 1, "{reports:#?}");
        reports.remove(0)
    }

    /// Where the registry keeps a run's record.
    pub(crate) fn record(&self, run: &Report) -> Utf8PathBuf {
        self.state.join(format!("runs/{}/run.json", run.id))
    }

    /// Runs a script in the only run's worktree.
    #[track_caller]
    pub(crate) fn in_worktree(&self, script: &str) -> String {
        self.sh_in(self.report().worktree, script)
    }

    /// The subjects of the commits that the only run's branch has gained, oldest first.
    #[track_caller]
    pub(crate) fn subjects(&self) -> Vec<String> {
        let Report { base, branch, .. } = self.report();
        lines(&self.sh(&format!("git log --reverse --format=%s {base}..{branch}")))
    }

    /// The task numbers in the trailers of the only run's branch, oldest first.
    #[track_caller]
    pub(crate) fn committed_tasks(&self) -> Vec<usize> {
        let format = "%(trailers:key=Plan-Exec-Task,valueonly)";
        let log =
            self.sh(&format!("git log --reverse --format='{format}' {}", self.report().branch));
        log.split_whitespace().map(|number| number.parse().unwrap()).collect()
    }

    /// The files on the only run's branch, apart from `README.md` and plans.
    #[track_caller]
    pub(crate) fn committed_files(&self) -> Vec<String> {
        let tree =
            format!("git -c core.quotePath=false ls-tree -r --name-only {}", self.report().branch);
        let mut files = lines(&self.sh(&tree));
        files.retain(|file| file != "README.md" && !file.starts_with("docs/plans/"));
        files
    }

    /// A file as the only run's branch has it.
    #[track_caller]
    pub(crate) fn committed(&self, path: &str) -> String {
        self.sh(&format!("git show '{}:{path}'", self.report().branch))
    }

    /// A file as it is under a ref that the only run says it has kept.
    #[track_caller]
    pub(crate) fn kept(&self, path: &str) -> String {
        let refs: Vec<_> = self.report().kept.into_iter().map(|kept| kept.name).collect();
        self.sh(&format!(
            "for ref in {}; do git show $ref:{path} && exit; done; exit 1",
            refs.join(" ")
        ))
    }

    /// The agents that were launched, in order.
    pub(crate) fn launches(&self) -> Vec<String> {
        lines(&self.read("../launches"))
    }

    /// How often an agent, the check or a hook has run.
    pub(crate) fn turns(&self, who: &str) -> usize {
        (1..).take_while(|turn| self.root.join(format!("turns/{who}.{turn}")).exists()).count()
    }

    /// What an agent was told in a turn such as `task1.2`.
    #[track_caller]
    pub(crate) fn prompt(&self, turn: &str) -> String {
        self.read(format!("../turns/{turn}"))
    }

    /// Whether any script, or any child of one, still exists.
    pub(crate) fn is_busy(&self) -> bool {
        self.locks().any(|lock| lock.try_lock().map(|()| lock.unlock().unwrap()).is_err())
    }

    /// Waits until none does.
    pub(crate) fn wait_until_idle(&self) {
        self.locks().for_each(|lock| lock.lock().and_then(|()| lock.unlock()).unwrap());
    }

    /// Unlock these rather than drop them: another thread's fork may share one for a moment.
    fn locks(&self) -> impl Iterator<Item = File> {
        let entries = fs::read_dir(self.root.join("locks")).unwrap();
        entries.map(|entry| File::open(entry.unwrap().path()).unwrap())
    }
}

impl Deref for Project {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("launches: {:?}", self.launches());
        } else {
            assert_eq!(self.read("../overlaps"), "", "these began while another process was there");
        }
    }
}

fn agent(name: &str, prefix: &str) -> String {
    format!(r#"agents.{name}.command = ['sh', '-c', '. "$SANDBOX/prelude.sh"; act {prefix}']"#)
}

fn writer(who: &str, script: &str) -> String {
    format!(". \"$SANDBOX/prelude.sh\"\nenter {who} writes\n{script}")
}

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

fn lines(text: &str) -> Vec<String> {
    text.lines().map(str::to_owned).collect()
}
