//! `weft run --sanitize`: turns the driver's sanitizer on, and counts what it reports.

use std::fs::File;
use std::io::{BufReader, Write};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;
use weft_sanitizer::{REPORT_VARIABLE, Report};

#[derive(clap::Args)]
#[group(id = "sanitizing")]
pub struct Arguments {
    /// Run kernels on the CPU and report accesses out of bounds or after a free, data races and divergent barriers;
    /// exit with 1 if there are any
    #[arg(long)]
    sanitize: bool,
    /// Also write each of the sanitizer's reports as a line of JSON
    #[arg(long, value_name = "FILE", requires = "sanitize")]
    report: Option<PathBuf>,
}

pub struct Sanitizing {
    /// Every process of the program appends to it.
    reports: NamedTempFile,
    copy: Option<File>,
}

impl Sanitizing {
    /// Sets `command` up, if the arguments ask for it. A report that cannot be written fails before the run.
    pub fn start(arguments: Arguments, command: &mut Command) -> Result<Option<Self>> {
        if !arguments.sanitize {
            return Ok(None);
        }
        let create = |path: PathBuf| File::create(&path).with_context(|| format!("cannot write {}", path.display()));
        let copy = arguments.report.map(create).transpose()?;
        let reports = NamedTempFile::new().context("cannot create a temporary file")?;
        command.env("WEFT_SANITIZE", "1").env(REPORT_VARIABLE, reports.path());
        Ok(Some(Self { reports, copy }))
    }

    /// Returns the number of faults.
    pub fn finish(self) -> Result<usize> {
        let mut reader = BufReader::new(self.reports.as_file());
        let reports: Vec<Report> = std::iter::from_fn(|| weft_abi::protocol::receive(&mut reader).ok()).collect();
        if let Some(mut copy) = self.copy {
            for report in &reports {
                writeln!(copy, "{}", serde_json::to_string(report)?).context("cannot write the report")?;
            }
        }
        let count = reports.len();
        match count {
            0 => eprintln!("weft: the sanitizer found no faults"),
            1 => eprintln!("weft: the sanitizer found 1 fault"),
            _ => eprintln!("weft: the sanitizer found {count} faults"),
        }
        Ok(count)
    }
}
