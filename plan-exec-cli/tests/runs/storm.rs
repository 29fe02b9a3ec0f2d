//! `kill -9` at random instants, of the controller, the supervisors or both.
//!
//! `PLAN_EXEC_STORM_KILLS=1000` makes the storm long. `PLAN_EXEC_STORM_SEED` names the first run's seed,
//! which replays its project and its choices, though not the scheduler's.

use std::collections::BTreeMap;
use std::time::Duration;
use std::{env, fs, thread};

use fastrand::Rng;
use rustix::process::{Pid, Signal, kill_process};

use crate::project::{ARCHIVED_PLAN, Controller, PLAN, Project, Report, checked, tasks};
use crate::support::Output;

const TASKS: usize = 3;

/// Every script leaves this child, which holds the worktree's lock until plan-exec stops it.
const STRAGGLER: &str = r#"perl -MPOSIX -e 'setsid; exec @ARGV' sh -c "$forever" &"#;

#[test]
fn every_run_survives_a_storm_of_kills_and_completes_by_resume_alone() {
    let setting = |name, default| env::var(name).map_or(default, |it| it.parse::<u64>().unwrap());
    let (wanted, first_seed) =
        (setting("PLAN_EXEC_STORM_KILLS", 40), setting("PLAN_EXEC_STORM_SEED", 1));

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
    flags: String,
    rng: Rng,
    /// Each task's commit, from the first time that `status` showed one.
    accepted: BTreeMap<usize, String>,
}

impl Storm {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let project = Project::reviewed(&checked(&tasks(TASKS)));
        project.cast(
            "worker",
            &format!(
                r#"{STRAGGLER}
                git log --format=%B | grep "^Plan-Exec-Task: $task$" >>"$SANDBOX/redone"
                work; git add task$task.txt"#
            ),
        );
        project.cast(
            "reviewer",
            "on smells.* && ! [ -e fix.txt ] && finding MAJOR 'It leaks' || pass",
        );
        project.cast("fixer", &format!("{STRAGGLER}\n: >fix.txt"));
        project.check(&format!("{STRAGGLER}\nmkdir -p out; echo $turn >out/app"));
        project.hook(".git/hooks/pre-commit", "true").hook(".git/hooks/post-commit", STRAGGLER);

        let mut flags = String::from(if rng.bool() { "--worktree" } else { "--in-place" });
        if rng.bool() {
            project.write(PLAN, format!("Not yet committed.\n\n{}", project.read(PLAN)));
        }
        if rng.bool() {
            project.add_agent("a").add_agent("b").set("fusion.panel = ['a', 'b']");
        }
        if rng.bool() {
            flags += " --qa --yes";
        }
        Self { project, flags, rng, accepted: BTreeMap::new() }
    }

    fn weather(mut self, kills: &mut BTreeMap<Victim, u64>) {
        let mut command = format!("run {PLAN} {}", self.flags);
        for _ in 0..500 {
            let (victims, output) = self.strike(self.project.spawn(&command));
            println!("{command}\n{output} {victims:?}");
            if output.code.is_some_and(|code| code != 0) {
                // Everything ends, so a controller whose operations keep vanishing gives up.
                output.exits(1).says("in a row were killed");
            }
            victims.into_iter().for_each(|victim| *kills.entry(victim).or_default() += 1);

            match self.inspect() {
                Some(run) if run.status == "completed" => return self.assert_complete(),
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

    /// A supervisor's last argument is its operation's directory, and only ours are in this sandbox.
    fn supervisors(&self) -> Vec<Pid> {
        let ours = format!("\0{}/runs/", self.project.state);
        let processes = fs::read_dir("/proc").unwrap().filter_map(|entry| {
            let entry = entry.ok()?;
            let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            fs::read_to_string(entry.path().join("cmdline")).ok()?.contains(&ours).then_some(pid)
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
        for (index, task) in run.tasks.iter().enumerate() {
            match self.accepted.get(&index) {
                Some(commit) => assert_eq!(task.commit.as_ref(), Some(commit)),
                None => self.accepted.extend(task.commit.clone().map(|commit| (index, commit))),
            }
        }
        Some(run)
    }

    fn assert_complete(&self) {
        let project = &self.project;
        assert!(!project.is_busy());
        assert_eq!(project.read("../redone"), "");
        assert_eq!(project.report().attempts(), [1; TASKS]);
        assert_eq!(project.committed_tasks(), Vec::from_iter(1..=TASKS));
        assert_eq!(project.committed_files(), ["fix.txt", "task1.txt", "task2.txt", "task3.txt"]);
        assert_lacks!(project.committed(ARCHIVED_PLAN), "[ ]");
        assert_eq!(project.in_worktree("git status --porcelain --untracked-files=no"), "");
    }
}
