//! The `plan-exec` command: arguments, config, questions and rendering.
//!
//! No rule about runs lives here. Each file in `commands` turns its arguments into a call of the
//! library, and the answer into a `view`.

mod arguments;
mod ask;
mod commands;
mod console;
mod context;
mod drive;
mod exit;
mod home;
mod pi;
mod plan_file;
mod settings;
mod tools;
mod view;

use std::env;
use std::process::ExitCode;

use futures::executor::block_on;

use self::arguments::Arguments;
use self::console::Console;
use self::context::Context;
use self::exit::{Exit, Failure, Result};

fn main() -> ExitCode {
    plan_exec_providers::bridge::supervise_if_asked();

    let words: Vec<_> = env::args_os().collect();
    let console = Console::new(Arguments::ask_for_json(&words));
    let exit = match Arguments::read(words) {
        Ok(arguments) => execute(arguments, console.clone()),
        Err(usage) if usage.use_stderr() => Err(Failure::from(usage)),
        Err(help) => {
            // A reader that has gone, as `head` does, wants no more help.
            let _ = help.print();
            Ok(Exit::Done)
        }
    };
    exit.unwrap_or_else(|failure| failure.tell(&console)).into()
}

fn execute(arguments: Arguments, console: Console) -> Result<Exit> {
    let context = Context::new(console, arguments.config)?;
    match (block_on(arguments.command.execute(&context))?, context.console.lost_output()) {
        // A run's status is worth more than its summary, so only `Done` gives way.
        (Exit::Done, Some(error)) if error != std::io::ErrorKind::BrokenPipe => {
            Err(Failure::failed(format!("cannot write to standard output: {error}")))
        }
        (exit, _) => Ok(exit),
    }
}
