//! `kill -9` at random instants, of the controller, the supervisors or both.
//!
//! `PLAN_EXEC_STORM_KILLS=1000` makes the storm long. `PLAN_EXEC_STORM_SEED` names the first run's seed,
//! which replays its project and its choices, though not the scheduler's.

use std::collections::BTreeMap;
use std::iter::once;
use std::time::Duration;
use std::{env, fs, thread};

use fastrand::Rng;
use rustix::process::{Pid, Signal, kill_process};

use crate::project::{
    ARCHIVED_PLAN, Controller, PLAN, Project, Report, SET, checked, independent_tasks, tasks,
};
use crate::support::Output;

const TASKS: usize = 3;

/// Every script leaves this child, which holds the worktree's lock until plan-exec stops it.
const STRAGGLER: &str = r#"perl -MPOSIX -e 'setsid; exec @ARGV' sh -c "$forever" &"#;

#[test]
fn every_run_survives_a_storm_of_kills_and_completes_by_resume_alone() {
    let setting = |name, default| env::var(name).map_or(default, |it| it.parse::<u64>().unwrap());
    let (wanted, first_seed) =
        (setting("PLAN_EXEC_STORM_KILLS", 60), setting("PLAN_EXEC_STORM_SEED", 1));

    let mut kills = BTreeMap::new();
    let mut seed = first_seed;
    while kills.values().sum::<u64>() < wanted {
        println!("PLAN_EXEC_STORM_SEED={seed}");
        Storm::new(seed).weather(&mut kills);
        seed += 1;
    }
    println!("{} runs completed after these kills: {kills:?}", seed - first_seed);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Victim {
    Controller,
    Supervisors,
    Both,
}

/// One run, and the dice that decide what happens to it.
struct Storm {
    project: Project,
    start: String,
    rng: Rng,
    /// Each task's commit and its worker's turns, from the first time that `status` showed a commit.
    accepted: BTreeMap<String, (String, usize)>,
}

impl Storm {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let project = Project::reviewed(&checked(&independent_tasks(TASKS)));
        project.cast(
            "worker",
            &format!(
                r#"{STRAGGLER}
                git ls-tree --name-only HEAD $who.txt >>"$SANDBOX/redone"
                work; git add $who.txt"#
            ),
        );
        project.cast(
            "reviewer",
            "on smells.* && ! [ -e fix.txt ] && finding MAJOR 'It leaks' || pass",
        );
        project.cast("fixer", &format!("{STRAGGLER}\n: >fix.txt"));
        project.check(&format!("{STRAGGLER}\nmkdir -p out; echo $turn >out/app"));

        // By turns, so that even a short storm has each.
        let subject = match seed % 3 {
            1 => PLAN.to_owned(),
            2 => format!("{PLAN} --jobs {TASKS}"),
            _ => {
                project.add_wave(1, &checked(&tasks(TASKS - 1))).add_wave(2, &tasks(1));
                SET.to_owned()
            }
        };
        let isolation = if rng.bool() { "--worktree" } else { "--in-place" };
        let qa = if rng.bool() { "--qa --yes" } else { "" };
        if rng.bool() && subject != SET {
            project.write(PLAN, format!("Not yet committed.\n\n{}", project.read(PLAN)));
        }
        if rng.bool() {
            project.add_agent("a").add_agent("b").set("fusion.panel = ['a', 'b']");
        }
        // Last, because nothing would stop the straggler of a commit that is made above.
        project.hook(".git/hooks/pre-commit", "true").hook(".git/hooks/post-commit", STRAGGLER);
        let start = format!("run {subject} {isolation} {qa}");
        Self { project, start, rng, accepted: BTreeMap::new() }
    }

    fn weather(mut self, kills: &mut BTreeMap<Victim, u64>) {
        let mut command = self.start.clone();
        for _ in 0..500 {
            let (victims, output) = self.strike(self.project.spawn(&command));
            println!("{command}\n{output} {victims:?}");
            if output.code.is_some_and(|code| code != 0) {
                // Everything ends, so a controller whose operations keep vanishing gives up.
                output.exits(1).says("in a row were killed");
            }
            victims.into_iter().for_each(|victim| *kills.entry(victim).or_default() += 1);

            match self.inspect() {
                Some(run) if run.status == "completed" => return self.assert_complete(&run),
                Some(run) => {
                    assert_eq!(run.advice(), "plan-exec resume RUN", "{run:#?}");
                    command = "resume".into();
                }
                // It was killed before it had anything to resume.
                None => assert_eq!(self.project.launches(), [""; 0]),
            }
        }
        panic!("the run never ends");
    }

    /// Kills until the controller is gone. Counting events first keeps the pace on any machine.
    fn strike(&mut self, mut controller: Controller) -> (Vec<Victim>, Output) {
        let mut victims = Vec::new();
        while (0..self.rng.u8(..8)).all(|_| controller.next_line().is_some()) {
            thread::sleep(Duration::from_micros(self.rng.u64(..40_000)));
            let aim = [Victim::Controller, Victim::Supervisors, Victim::Both][self.rng.usize(..3)];
            let supervisors =
                if aim == Victim::Controller { Vec::new() } else { self.supervisors() };
            if aim != Victim::Supervisors {
                controller.signal(Signal::KILL);
            }
            let hits =
                supervisors.into_iter().filter(|pid| kill_process(*pid, Signal::KILL).is_ok());
            match (aim, hits.count()) {
                (Victim::Supervisors, 0) => {}
                (Victim::Supervisors, _) => victims.push(aim),
                (_, hits) => {
                    let output = controller.wait();
                    let victim = if hits == 0 { Victim::Controller } else { Victim::Both };
                    victims.extend(output.code.is_none().then_some(victim));
                    return (victims, output);
                }
            }
        }
        (victims, controller.wait())
    }

    /// A supervisor's second and last argument is its operation's directory, and only ours are in this sandbox.
    fn supervisors(&self) -> Vec<Pid> {
        let ours = self.project.state.join("runs");
        let processes = fs::read_dir("/proc").unwrap().filter_map(|entry| {
            let entry = entry.ok()?;
            let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            let line = fs::read_to_string(entry.path().join("cmdline")).ok()?;
            let [_, _, directory] = *line.split_terminator('\0').collect::<Vec<_>>() else {
                return None;
            };
            directory.starts_with(ours.as_str()).then_some(pid)
        });
        processes.collect()
    }

    /// The run, if it has a record. That must be readable, and take back nothing that was accepted.
    fn inspect(&mut self) -> Option<Report> {
        let records =
            self.project.sh(r#"ls "$PLAN_EXEC_HOME"/runs/*/run.json 2>/dev/null || true"#);
        if records.is_empty() {
            return None;
        }
        assert_eq!(records.lines().count(), 1);
        let run = self.project.report();
        for task in &run.tasks {
            let worker = task.worker();
            let now = task.commit.clone().map(|commit| (commit, self.project.turns(&worker)));
            match self.accepted.get(&worker) {
                Some(first) => assert_eq!(now.as_ref(), Some(first), "{worker}"),
                None => self.accepted.extend(now.map(|now| (worker, now))),
            }
        }
        Some(run)
    }

    fn assert_complete(&self, run: &Report) {
        let project = &self.project;
        assert!(!project.is_busy());
        assert_eq!(project.read("../redone"), "");
        assert_eq!(run.attempts(), [1; TASKS]);
        assert_eq!(project.committed_tasks().len(), TASKS);

        let files = run.tasks.iter().map(|task| task.worker() + ".txt");
        assert_eq!(project.committed_files(), Vec::from_iter(once("fix.txt".into()).chain(files)));
        let plans = if run.set_state.is_some() { SET } else { ARCHIVED_PLAN };
        assert_eq!(
            project.in_worktree(&format!("git grep -F '[x] Do' HEAD -- {plans} | wc -l")),
            TASKS.to_string()
        );
        assert_eq!(project.in_worktree("git status --porcelain --untracked-files=no"), "");
        assert!(project.sh("git worktree list").lines().count() <= 2);
    }
}
