//! `weft run`

use std::ffi::OsString;
use std::io::ErrorKind;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use weft_client::Vendors;

use crate::recording::{self, Recording};
use crate::sanitizing::{self, Sanitizing};
use crate::{child, frameworks, tree};

/// Runs a program with Weft as its only OpenCL platform
#[derive(clap::Args)]
#[command(after_help = "Example:\n  weft run -- python3 train.py --epochs 3")]
pub struct Arguments {
    /// Show the CPU device as a GPU, for programs that ask only for GPUs
    #[arg(long)]
    as_gpu: bool,
    #[command(flatten)]
    sanitizing: sanitizing::Arguments,
    #[command(flatten)]
    recording: recording::Arguments,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    program: Vec<OsString>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let vendors = Vendors::naming(&tree::library()?).context("cannot create a temporary directory")?;
    let mut command = Command::new(&arguments.program[0]);
    command.args(&arguments.program[1..]);
    Vendors::select(&mut command, vendors.path());
    frameworks::reveal_devices(&mut command);
    if arguments.as_gpu {
        command.env("WEFT_AS_GPU", "1");
    }
    let recording = Recording::start(arguments.recording, &mut command)?;
    let sanitizing = Sanitizing::start(arguments.sanitizing, &mut command)?;
    let status = match child::run(&mut command) {
        Ok(status) => status,
        Err(error) => {
            eprintln!("weft: cannot run {}: {error}", arguments.program[0].display());
            // As a shell does.
            return Ok(ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }));
        }
    };
    drop(vendors);
    recording.map_or(Ok(()), Recording::finish)?;
    if sanitizing.map_or(Ok(0), Sanitizing::finish)? > 0 && status.success() {
        return Ok(ExitCode::FAILURE);
    }
    Ok(ExitCode::from(child::exit_code(status)))
}
