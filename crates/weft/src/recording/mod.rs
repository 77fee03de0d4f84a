//! `weft run --profile`, `--trace` and `--explain`: collects the driver's records and presents them.

mod kernels;
mod profile;
mod timeline;

use std::fs::File;
use std::io::{BufReader, BufWriter, Write};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;
use weft_abi::trace::{Record, VARIABLE};

use self::kernels::Explaining;

#[derive(clap::Args)]
#[group(id = "recording")]
#[command(group = clap::ArgGroup::new("reports").args(["profile", "explain"]).multiple(true))]
pub struct Arguments {
    /// Print the time of each kernel, build and transfer to standard error
    #[arg(long)]
    profile: bool,
    #[command(flatten)]
    kernels: kernels::Arguments,
    /// Print the profile, or the report on kernels, as one line of JSON
    #[arg(long, requires = "reports")]
    json: bool,
    /// Write a timeline that Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
}

pub struct Recording {
    arguments: Arguments,
    records: NamedTempFile,
    explaining: Option<Explaining>,
    trace: Option<File>,
}

impl Recording {
    /// Makes `command` record, if the arguments ask for it. A trace that cannot be written fails before the run.
    pub fn start(arguments: Arguments, command: &mut Command) -> Result<Option<Self>> {
        let explaining = Explaining::start(&arguments.kernels, command)?;
        if !arguments.profile && arguments.trace.is_none() && explaining.is_none() {
            return Ok(None);
        }
        let create = |path: &PathBuf| File::create(path).with_context(|| format!("cannot write {}", path.display()));
        let trace = arguments.trace.as_ref().map(create).transpose()?;
        let records = NamedTempFile::new().context("cannot create a temporary file")?;
        command.env(VARIABLE, records.path());
        Ok(Some(Self { arguments, records, explaining, trace }))
    }

    pub fn finish(mut self) -> Result<()> {
        // The file loses its name here, so an interruption leaves nothing behind.
        let mut reader = BufReader::new(self.records.into_file());
        let (mut spans, keeps_spans) = (Vec::new(), self.arguments.profile || self.trace.is_some());
        while let Ok(record) = weft_abi::protocol::receive(&mut reader) {
            if let Some(explaining) = &mut self.explaining {
                explaining.add(&record);
            }
            if let (Record::Span(span), true) = (record, keeps_spans) {
                spans.push(span);
            }
        }
        if let Some(explaining) = self.explaining {
            explaining.finish(self.arguments.json)?;
        }
        spans.sort_by_key(|span| span.start);
        if self.arguments.profile {
            let rows = profile::summarise(&spans);
            let text = if self.arguments.json { serde_json::to_string(&rows)? + "\n" } else { profile::table(&rows) };
            eprint!("{text}");
        }
        if let Some(file) = self.trace {
            let mut out = BufWriter::new(file);
            timeline::write(&spans, &mut out).and_then(|()| out.flush()).context("cannot write the trace")?;
        }
        Ok(())
    }
}
