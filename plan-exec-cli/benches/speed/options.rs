//! The command line.

use std::fs;
use std::path::PathBuf;

use crate::Result;
use crate::trial::Runner;

const USAGE: &str = "usage: [--only NAME] [--quick] [--binary PATH] [--library PATH] \
                     [--ralphy PATH] [--ralphex PATH]";

#[derive(Default)]
pub(crate) struct Options {
    pub only: Option<String>,
    /// In the order of the table's columns.
    pub peers: Vec<Runner>,
    /// The program of each runner that has one. The last entry for a runner counts.
    programs: Vec<(Runner, PathBuf)>,
    quick: bool,
}

impl Options {
    pub(crate) fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Self> {
        let mut options = Self::default();
        let built = option_env!("CARGO_BIN_EXE_plan-exec");
        options.programs.extend(built.map(|path| (Runner::Ours, path.into())));

        while let Some(flag) = arguments.next() {
            let mut value = || arguments.next().ok_or_else(|| format!("{flag} needs a value"));
            match flag.as_str() {
                // Cargo adds this one.
                "--bench" => {}
                "--quick" => options.quick = true,
                "--only" => options.only = Some(value()?),
                "--binary" => options.add(Runner::Ours, &value()?)?,
                "--library" => options.add(Runner::Library, &value()?)?,
                "--ralphy" => options.add(Runner::Ralphy, &value()?)?,
                "--ralphex" => options.add(Runner::Ralphex, &value()?)?,
                _ => return Err(format!("unknown argument {flag}\n{USAGE}").into()),
            }
        }
        options.program(Runner::Ours).ok_or("name the plan-exec to measure with --binary")?;
        let peers = [Runner::Ralphy, Runner::Ralphex].into_iter();
        options.peers = peers.filter(|&peer| options.program(peer).is_some()).collect();
        Ok(options)
    }

    fn add(&mut self, runner: Runner, path: &str) -> Result<()> {
        let program = fs::canonicalize(path).map_err(|error| format!("{path}: {error}"))?;
        self.programs.push((runner, program));
        Ok(())
    }

    pub(crate) fn program(&self, runner: Runner) -> Option<&PathBuf> {
        self.programs.iter().rfind(|(it, _)| *it == runner).map(|(_, path)| path)
    }

    /// Ours, and then the peers.
    pub(crate) fn rivals(&self) -> impl Iterator<Item = Runner> {
        [Runner::Ours].into_iter().chain(self.peers.iter().copied())
    }

    /// Picks the size for a real measurement, or the one for `--quick`.
    pub(crate) fn size<T>(&self, full: T, quick: T) -> T {
        if self.quick { quick } else { full }
    }
}
