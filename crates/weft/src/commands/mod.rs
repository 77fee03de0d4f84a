//! One file for each subcommand.

mod build;
mod check;
mod explain;
mod fuzz;
mod run;

use std::num::NonZero;
use std::process::ExitCode;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    Run(run::Arguments),
    Build(build::Arguments),
    Explain(explain::Arguments),
    Check(check::Arguments),
    Fuzz(fuzz::Arguments),
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Run(arguments) => run::run(arguments),
            Self::Build(arguments) => build::run(arguments),
            Self::Explain(arguments) => explain::run(arguments),
            Self::Check(arguments) => check::run(arguments),
            Self::Fuzz(arguments) => fuzz::run(arguments),
        }
    }
}

/// What `--jobs` asks for, or else the number of cores.
fn jobs(given: Option<NonZero<usize>>) -> usize {
    given.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZero::get)
}
