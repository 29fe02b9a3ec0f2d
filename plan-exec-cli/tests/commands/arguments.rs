//! The command line itself.

use crate::support::{Output, Sandbox};
use crate::{DILIGENT, PLAN, assert_seen, project, transcript};

#[test]
fn help_lists_the_commands_and_hides_the_retired_names() {
    let sandbox = Sandbox::new();
    assert_seen!(sandbox, transcript(&sandbox, &[&["--help"], &["run", "-h"], &["resume", "-h"]]));
}

#[test]
fn the_reference_names_every_command_and_flag() {
    let (sandbox, reference) = (Sandbox::new(), include_str!("../../../docs/commands.md"));
    let help = sandbox.plan_exec(&["--help"]).exits(0).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands = listed.map_while(|line| line.split_whitespace().next());
    for command in commands.filter(|command| *command != "help") {
        let section = reference.split("\n## ").find(|it| it.starts_with(&format!("`{command}`")));
        let section = section.unwrap_or_else(|| panic!("no section on {command}"));
        let help = sandbox.plan_exec(&[command, "--help"]).exits(0).stdout;
        for flag in help.split_whitespace().filter(|word| word.starts_with("--")) {
            let is_common = matches!(flag, "--json" | "--config" | "--help");
            assert!(is_common || section.contains(flag), "{command} {flag} is not documented");
        }
    }
}

#[test]
fn a_slip_gets_the_cause_and_the_cure() {
    let sandbox = project(DILIGENT);
    let slips: &[&[&str]] = &[
        &[],
        &["statsu"],
        &["banana"],
        &["start", PLAN, "--worktree"],
        &["docs/plans/gret.md"],
        &[PLAN, "--worktree", "--in-place"],
        &[PLAN, "--max-cost", "lots"],
        &[PLAN, "--qa"],
        &["resume"],
        &["status", "nope"],
        &["steer", " "],
    ];
    assert_seen!(sandbox, transcript(&sandbox, slips));
    assert!(!sandbox.state.join("runs").exists());
}

#[test]
fn a_plan_alone_means_run_and_the_common_flags_go_anywhere() {
    let sandbox = project(DILIGENT);
    sandbox.write("../empty.toml", "");
    for words in [
        ["--json", "--config", "../empty.toml", PLAN],
        ["--config=../empty.toml", "run", PLAN, "--json"],
        ["--worktree", PLAN, "--json", "--config=../empty.toml"],
    ] {
        let events = sandbox.plan_exec(&words).exits(0).events();
        assert_eq!(events[0]["event"], "started");
        assert_eq!(events.last().unwrap()["event"], "rested");
        assert_eq!(events.last().unwrap()["status"], "completed");
    }
}

#[test]
fn the_retired_names_still_work() {
    let sandbox = project(DILIGENT);
    sandbox.plan_exec(&["runs"]).exits(0).says("No runs");
    sandbox.plan_exec(&["setup"]).exits(0).says("npm install -g @anthropic-ai/claude-code");
    sandbox.plan_exec(&["adopt"]).exits(2).says("no unfinished run");
}

#[test]
fn with_json_an_error_is_one_object_even_for_bad_usage() {
    let sandbox = project(DILIGENT);
    for words in [["--json", "statsu"], ["skip", "--json"], ["--json", "no.md"]] {
        let error = sandbox.plan_exec(&words).exits(2).json();
        assert_eq!((&error["event"], &error["exit_code"]), (&"error".into(), &2.into()));
        assert!(!error["error"].as_str().unwrap().is_empty());
    }
}

#[test]
fn colour_is_for_terminals_that_want_it() {
    let sandbox = project(DILIGENT);
    let check = || sandbox.command(&["check", PLAN]);
    Output::of(&mut check()).never_says("\x1b");
    Output::of(check().env("CLICOLOR_FORCE", "1")).says("\x1b[");
    Output::of(check().env("CLICOLOR_FORCE", "1").env("NO_COLOR", "1")).never_says("\x1b");
}

#[test]
#[cfg(target_os = "linux")]
fn a_result_that_could_not_be_written_is_no_success() {
    let sandbox = project(DILIGENT);
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    Output::of(sandbox.command(&["check", PLAN, "--json"]).stdout(full))
        .exits(1)
        .says("cannot write");
}
