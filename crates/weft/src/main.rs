//! The `weft` command.

mod commands;
mod compilation;
mod output;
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
    weft_check::serve_if_child();
    weft_fuzz::serve_if_child();
    output::end_quietly_on_a_closed_pipe();
    Arguments::parse().command.run().unwrap_or_else(|error| {
        eprintln!("weft: {error:#}");
        ExitCode::FAILURE
    })
}
