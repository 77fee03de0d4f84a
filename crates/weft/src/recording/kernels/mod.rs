//! `weft run --explain`: the hottest kernels as they really ran.
//!
//! The program runs as it always does, with the code and the winners that the cache has for it, and the driver only
//! keeps a journal. Afterwards the variants that took the time are compiled once more, with source lines.

mod assumptions;
mod programs;
mod rebuild;
mod report;
mod save;
mod tally;
mod text;

use std::fs;
use std::io::{self, Write};
use std::num::NonZero;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use weft_abi::journal::{self, Entry};
use weft_abi::trace::Record;

use self::programs::Programs;
use self::report::Report;
use self::tally::Tally;
use crate::frameworks;

#[derive(Clone, clap::Args)]
#[group(id = "kernels")]
pub struct Arguments {
    /// Report on the hottest kernels to standard error: how they were launched, their code, and what slows it down
    #[arg(long, conflicts_with = "sanitize")]
    explain: bool,
    /// How many kernels to explain
    #[arg(long, value_name = "N", default_value = "5", requires = "explain")]
    top: NonZero<usize>,
    /// Keep each program's source, headers and build options there, for `weft explain` and `weft build`
    #[arg(long, value_name = "DIRECTORY")]
    save_sources: Option<PathBuf>,
}

pub struct Explaining {
    arguments: Arguments,
    programs: Programs,
    tally: Tally,
}

impl Explaining {
    /// Makes `command` keep a journal, if the arguments ask for it. A directory that cannot be made fails before the run.
    pub fn start(arguments: &Arguments, command: &mut Command) -> Result<Option<Self>> {
        if let Some(directory) = &arguments.save_sources {
            let writable = fs::create_dir_all(directory).and_then(|()| tempfile::tempfile_in(directory));
            writable.with_context(|| format!("cannot write to {}", directory.display()))?;
        } else if !arguments.explain {
            return Ok(None);
        }
        command.env(journal::VARIABLE, "1");
        frameworks::reveal_sources(command);
        Ok(Some(Self { arguments: arguments.clone(), programs: Programs::default(), tally: Tally::default() }))
    }

    pub fn add(&mut self, record: &Record) {
        match record {
            Record::Span(span) => self.tally.add_span(span),
            Record::Journal(entry) => match &**entry {
                Entry::Module(module) => self.programs.add_module(module),
                Entry::Program(program) => self.programs.add_program(program),
                Entry::Code(id, code) => self.tally.add_code(id, code),
                Entry::Hot(id, standing) => self.tally.add_hot(id, *standing),
                Entry::Trial(id, trial) => self.tally.add_trial(id, *trial),
                Entry::Launch(id, launch) => self.tally.add_launch(id, launch, &self.programs),
            },
        }
    }

    pub fn finish(self, as_json: bool) -> Result<()> {
        let Arguments { explain, top, save_sources } = self.arguments;
        // Whatever cannot be written, the exit status stays the program's.
        if let Some(Err(error)) = save_sources.as_deref().map(|directory| save::all(&self.programs, directory)) {
            let _ = writeln!(io::stderr(), "weft: {error:#}");
        }
        if explain {
            let report = Report::new(self.tally.into_kernels(), &self.programs, top.get());
            let text =
                if as_json { serde_json::to_string(&report)? } else { text::of(&report, save_sources.as_deref()) };
            // The program may not have ended its last line.
            let _ = writeln!(io::stderr(), "\n{text}");
        }
        Ok(())
    }
}
