//! The `weft` command.

mod build_options;
mod child;
mod commands;
mod compilation;
mod findings;
mod frameworks;
mod icd;
mod output;
mod probe;
mod recording;
mod sanitizing;
mod tree;

use std::process::ExitCode;

use clap::Parser;

/// Runs, checks and explains OpenCL programs.
#[derive(Parser)]
#[command(version, after_help = "Example:\n  weft run -- clinfo --list")]
struct Arguments {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    // Several commands do their OpenCL work in further copies of this program.
    probe::serve_if_child();
    weft_bench::serve_if_child();
    weft_check::serve_if_child();
    weft_fuzz::serve_if_child();
    output::end_quietly_on_a_closed_pipe();
    Arguments::parse().command.run().unwrap_or_else(|error| {
        eprintln!("weft: {error:#}");
        ExitCode::FAILURE
    })
}
