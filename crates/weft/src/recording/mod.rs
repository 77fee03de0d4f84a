//! `weft run --profile` and `--trace`: collects the driver's spans and presents them.

mod profile;
mod timeline;

use std::fs::File;
use std::io::{BufReader, BufWriter, Write};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;
use weft_abi::trace::{Span, VARIABLE};

#[derive(clap::Args)]
#[group(id = "recording")]
pub struct Arguments {
    /// Print the time of each kernel, build and transfer to standard error
    #[arg(long)]
    profile: bool,
    /// Print the profile as one line of JSON
    #[arg(long, requires = "profile")]
    json: bool,
    /// Write a timeline that Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
}

pub struct Recording {
    arguments: Arguments,
    spans: NamedTempFile,
    trace: Option<File>,
}

impl Recording {
    /// Makes `command` record, if the arguments ask for it. A trace that cannot be written fails before the run.
    pub fn start(arguments: Arguments, command: &mut Command) -> Result<Option<Self>> {
        if !arguments.profile && arguments.trace.is_none() {
            return Ok(None);
        }
        let create = |path: &PathBuf| File::create(path).with_context(|| format!("cannot write {}", path.display()));
        let trace = arguments.trace.as_ref().map(create).transpose()?;
        let spans = NamedTempFile::new().context("cannot create a temporary file")?;
        command.env(VARIABLE, spans.path());
        Ok(Some(Self { arguments, spans, trace }))
    }

    pub fn finish(self) -> Result<()> {
        let mut reader = BufReader::new(self.spans.as_file());
        let mut spans: Vec<Span> = std::iter::from_fn(|| weft_abi::protocol::receive(&mut reader).ok()).collect();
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
