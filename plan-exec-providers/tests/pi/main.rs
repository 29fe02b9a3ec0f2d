//! Stories of the Pi adapters. They speak through the extension's own relay, under Node, to a
//! stand-in for the packages behind it.
//!
//! This binary is also the supervisor of their local operations.

#![allow(clippy::unwrap_used)]

/// Defines a module's stories, and `stories()`, which lists them.
macro_rules! stories {
    ($(fn $name:ident() $body:block)*) => {
        $(fn $name() $body)*

        pub(crate) fn stories() -> Vec<(String, fn())> {
            vec![$((concat!(module_path!(), "::", stringify!($name)).into(), $name)),*]
        }
    };
}

mod conformance;
mod fusion;
mod lists;
mod relay;
mod subagents;
mod world;

use std::env;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Trial};
use plan_exec_providers::agent::find_on_path;

const SEALED: &str = "STORIES_ARE_SEALED";

/// The only programs on the stories' `PATH`, so that none can start a real agent.
const TOOLS: [&str; 10] = ["cat", "git", "grep", "mkfifo", "mv", "ps", "rm", "sed", "sh", "sleep"];

fn main() -> ExitCode {
    plan_exec_providers::bridge::supervise_if_asked();
    if env::var_os(SEALED).is_none() {
        return run_sealed();
    }
    let lacks_node = find_on_path("node").is_none();
    if lacks_node {
        eprintln!("`node` is not on PATH, so the stories that need the relay are ignored");
    }
    let trial = |(name, story): (String, fn())| {
        Trial::test(name, move || {
            story();
            Ok(())
        })
    };
    let relayed = [relay::stories, subagents::stories, fusion::stories];
    let relayed =
        relayed.into_iter().flat_map(|list| list()).map(trial).chain(conformance::trials());
    let relayed = relayed.map(|trial| trial.with_ignored_flag(lacks_node));
    let trials = relayed.chain(lists::stories().into_iter().map(trial));
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

/// Runs this binary again with none of the user's environment.
fn run_sealed() -> ExitCode {
    let home = tempfile::tempdir().unwrap();
    // A version manager's shim would not find the real program without the user's environment.
    let node = Command::new("node").args(["-p", "process.execPath"]).output().ok();
    let node = node.map(|node| String::from_utf8(node.stdout).unwrap().trim().into());
    for (name, path) in
        TOOLS.map(|tool| (tool, find_on_path(tool))).into_iter().chain([("node", node)])
    {
        path.map(|path| std::os::unix::fs::symlink(path, home.path().join(name)))
            .transpose()
            .unwrap();
    }
    let mut again = Command::new(env::current_exe().unwrap());
    again
        .args(env::args_os().skip(1))
        .env_clear()
        .env("PATH", home.path())
        .env("HOME", home.path());
    again.envs([(SEALED, "1"), ("GIT_CONFIG_NOSYSTEM", "1")]);
    again.envs(env::var_os("LLVM_PROFILE_FILE").map(|file| ("LLVM_PROFILE_FILE", file)));
    if again.status().unwrap().success() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
