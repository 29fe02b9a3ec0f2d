//! Stories of the local bridge, told with real processes.
//!
//! This binary is also their supervisor, and plays a few parts in them.

#![allow(clippy::unwrap_used)]

/// Defines a module's stories, and `stories()`, which lists them.
macro_rules! stories {
    ($($(#[$condition:meta])* fn $name:ident($world:ident) $body:block)*) => {
        $($(#[$condition])* fn $name($world: &crate::world::World) $body)*

        pub(crate) fn stories() -> Vec<libtest_mimic::Trial> {
            vec![$($(#[$condition])* libtest_mimic::Trial::test(
                format!("{}::{}", &module_path!()["bridge::".len()..], stringify!($name)),
                || {
                    $name(&crate::world::World::new());
                    Ok(())
                },
            )),*]
        }
    };
}

mod claims;
mod conformance;
mod crashes;
mod launches;
mod steering;
mod supervision;
mod work;
mod world;

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{env, thread};

use futures::executor::block_on;
use plan_exec_core::ports::Bridge;
use plan_exec_providers::agent::find_on_path;
use plan_exec_providers::bridge::{LocalBridge, supervise_if_asked};

/// The only programs on the stories' `PATH`, so that none can start a real agent.
const TOOLS: [&str; 14] = [
    "cat", "dd", "env", "git", "grep", "mkfifo", "mv", "nohup", "rm", "sh", "sleep", "touch", "tr",
    "wc",
];

const SEALED: &str = "STORIES_ARE_SEALED";

fn main() -> ExitCode {
    supervise_if_asked();
    let arguments: Vec<String> = env::args().skip(1).collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        // The `setsid` program, which macOS lacks.
        ["--in-new-session", program, rest @ ..] => {
            rustix::process::setsid().unwrap();
            panic!("{}", Command::new(program).args(rest).exec());
        }
        // A controller that launches one operation, and then runs until its input ends.
        ["--launch", home, request] => {
            let request = serde_json::from_slice(&std::fs::read(request).unwrap()).unwrap();
            block_on(LocalBridge::new(*home).launch(&request)).unwrap();
            std::io::read_to_string(std::io::stdin()).unwrap();
            ExitCode::SUCCESS
        }
        _ if env::var_os(SEALED).is_some() => tell_stories(),
        _ => run_sealed(&arguments),
    }
}

fn tell_stories() -> ExitCode {
    // Every story waits on events, so a broken one hangs.
    thread::spawn(|| {
        thread::sleep(Duration::from_mins(5));
        eprintln!("a story hangs");
        std::process::exit(1);
    });
    let stories = [
        claims::stories,
        conformance::stories,
        crashes::stories,
        launches::stories,
        steering::stories,
        supervision::stories,
        work::stories,
    ];
    let arguments = libtest_mimic::Arguments::from_args();
    libtest_mimic::run(&arguments, stories.into_iter().flat_map(|list| list()).collect())
        .exit_code()
}

/// Runs this binary again with none of the user's environment, and with what an outer run and a
/// git hook would have left in it.
fn run_sealed(arguments: &[String]) -> ExitCode {
    let home = tempfile::tempdir().unwrap();
    for tool in TOOLS {
        let installed = find_on_path(tool).unwrap_or_else(|| panic!("`{tool}` is not on PATH"));
        std::os::unix::fs::symlink(installed, home.path().join(tool)).unwrap();
    }
    let mut again = Command::new(env::current_exe().unwrap());
    again.args(arguments).env_clear().env("PATH", home.path()).env("HOME", home.path());
    again.env("STORYTELLER", env::current_exe().unwrap());
    again.envs([(SEALED, "1"), ("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_DIR", "/nowhere")]);
    again.envs([("PWD", "/"), ("PLAN_EXEC_TASK", "99"), ("PLAN_EXEC_MODEL", "outer")]);
    again.envs(env::var_os("LLVM_PROFILE_FILE").map(|file| ("LLVM_PROFILE_FILE", file)));
    if again.status().unwrap().success() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
