//! Times plan-exec beside a bare shell loop and its peers. `docs/performance.md` has the method.

mod cases;
mod options;
mod plan;
mod process;
mod sandbox;
mod table;
mod trial;

use std::env;
use std::process::{Command, ExitCode};

use crate::options::Options;
use crate::sandbox::Yard;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn main() -> ExitCode {
    match measure() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn measure() -> Result<()> {
    let options = Options::parse(env::args().skip(1))?;
    let cases = cases::select(options.only.as_deref())?;
    let _yard = Yard::open()?;
    println!("{}\n", hardware()?);
    table::print_head(&options.peers);

    // A run takes minutes, so one failure does not cost the other cases their figures.
    let mut failures = String::new();
    for (name, case) in cases {
        match case(&options) {
            Ok(rows) => rows.iter().for_each(|row| row.print(&options.peers)),
            Err(error) => failures += &format!("\n\n{name}: {error}"),
        }
    }
    if failures.is_empty() { Ok(()) } else { Err(format!("cases failed{failures}").into()) }
}

fn hardware() -> Result<String> {
    let script = include_str!("scripts/hardware.sh");
    process::output(Command::new("sh").args(["-c", script, "sh"]).arg(env::temp_dir()))
}
