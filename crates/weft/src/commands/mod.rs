//! One file for each subcommand.

mod bench;
mod build;
mod cache;
mod check;
mod doctor;
mod explain;
mod fuzz;
mod install;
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
    Bench(bench::Arguments),
    Fuzz(fuzz::Arguments),
    Doctor(doctor::Arguments),
    Cache(cache::Arguments),
    Install(install::Install),
    Uninstall(install::Uninstall),
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Run(arguments) => run::run(arguments),
            Self::Build(arguments) => build::run(arguments),
            Self::Explain(arguments) => explain::run(arguments),
            Self::Check(arguments) => check::run(arguments),
            Self::Bench(arguments) => bench::run(arguments),
            Self::Fuzz(arguments) => fuzz::run(arguments),
            Self::Doctor(arguments) => doctor::run(arguments),
            Self::Cache(arguments) => cache::run(arguments),
            Self::Install(arguments) => install::install(arguments),
            Self::Uninstall(arguments) => install::uninstall(arguments),
        }
    }
}

/// What `--jobs` asks for, or else the number of cores.
fn jobs(given: Option<NonZero<usize>>) -> usize {
    given.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZero::get)
}
