//! Commands that start no agent.

use std::fs;

use crate::options::Options;
use crate::table::{self, Row};
use crate::trial::{Runner, Trial, Work};
use crate::{Result, plan, process};

pub(super) fn short_commands(options: &Options) -> Result<Vec<Row>> {
    let (runs, records, sections, tasks) = options.size((15, 1000, 290, 12), (1, 10, 5, 2));
    let work = Work { tasks, checked: true, reviewed: true, ..Work::default() };

    let mut version = Row::new("`--version`", "5 ms");
    for runner in options.rivals() {
        let trial = Trial::new(options, runner, &work)?;
        let took = process::time(runs, &mut trial.command("--version"), "")?;
        version.set(runner, table::duration(took));
    }

    let trial = Trial::new(options, Runner::Ours, &work)?;
    trial.run()?;
    let id = copy_record(&trial, records - 1)?;
    let large = plan::wordy(sections);
    trial.sandbox.write("repo/large.md", &large)?;
    trial.sandbox.write("repo/foreign.md", &plan::foreign(sections))?;
    let of_plan = format!("of a {} KB plan", large.len() / 1000);
    let of_run = format!("of a run of {tasks} tasks");
    let (last_section, last_task) = (format!("Step {sections}"), format!("Step {tasks}"));

    let mut rows = vec![version];
    for (name, arguments, subject, proof, target) in [
        ("check", "large.md", &of_plan, &last_section, "100 ms"),
        ("import", "foreign.md", &of_plan, &format!("Task {sections}"), ""),
        ("status", "", &format!("with {records} runs"), &id, "50 ms"),
        ("logs", &id, &of_run, &last_task, ""),
        ("report", &id, &of_run, &last_task, ""),
    ] {
        let took = process::time(runs, &mut trial.command(&format!("{name} {arguments}")), proof)?;
        let row = Row::new(format!("`{name}` {subject}"), target);
        rows.push(row.with(Runner::Ours, table::duration(took)));
    }
    Ok(rows)
}

/// Copies the record of the only run under new ids, and returns the id of the real one.
fn copy_record(trial: &Trial, copies: usize) -> Result<String> {
    let run = fs::read_dir(trial.sandbox.path("state/runs"))?.next().ok_or("no record")??;
    let id = run.file_name().to_string_lossy().into_owned();
    let record = fs::read_to_string(run.path().join("run.json"))?;
    for copy in 0..copies {
        let new_id = format!("{copy:0width$x}", width = id.len());
        let path = format!("state/runs/{new_id}/run.json");
        trial.sandbox.write(path, &record.replace(&id, &new_id))?;
    }
    let status = process::output(&mut trial.command("status --json"))?;
    let listed = status.matches(r#""situation":"completed""#).count();
    if listed != copies + 1 {
        return Err(format!("`status` read {listed} of {} records", copies + 1).into());
    }
    Ok(id)
}
