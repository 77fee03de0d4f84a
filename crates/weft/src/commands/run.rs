//! `weft run`

use std::ffi::OsString;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use crate::recording::{self, Recording};
use crate::sanitizing::{self, Sanitizing};
use crate::tree;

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
    let vendors = tempfile::tempdir().context("cannot create a temporary directory")?;
    fs::write(vendors.path().join("weft.icd"), tree::library()?.as_os_str().as_encoded_bytes())?;
    let mut command = Command::new(&arguments.program[0]);
    command.args(&arguments.program[1..]);
    command.env("OCL_ICD_VENDORS", vendors.path().join("")).env_remove("OCL_ICD_FILENAMES");
    if arguments.as_gpu {
        command.env("WEFT_AS_GPU", "1");
    }
    let recording = Recording::start(arguments.recording, &mut command)?;
    let sanitizing = Sanitizing::start(arguments.sanitizing, &mut command)?;
    let status = command.status().with_context(|| format!("cannot run {}", arguments.program[0].display()))?;
    recording.map_or(Ok(()), Recording::finish)?;
    if sanitizing.map_or(Ok(0), Sanitizing::finish)? > 0 && status.success() {
        return Ok(ExitCode::FAILURE);
    }
    Ok(ExitCode::from(status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)) as u8))
}
