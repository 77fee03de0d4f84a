//! `weft cache`

use std::io::ErrorKind;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use indicatif::HumanBytes;
use weft_runtime::cache::{self, Cache};

use crate::output;

/// Shows or clears the cache of compiled kernels
#[derive(clap::Args)]
#[command(after_help = "Example:\n  weft cache clear")]
pub struct Arguments {
    #[arg(value_enum, default_value_t = Action::Show)]
    action: Action,
    /// Print the cache's state as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, PartialEq, clap::ValueEnum)]
enum Action {
    /// Print where it is and how large
    Show,
    /// Remove every entry
    Clear,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let directory = cache::directory().context("there is no cache, since HOME is not set")?;
    // Opened without a limit, it is not created.
    let entries = match Cache::open(directory.clone(), 0) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        Ok(cache) if arguments.action == Action::Clear => cache.trim(0).and_then(|_| cache.entries()),
        opened => opened.and_then(|cache| cache.entries()),
    };
    let entries = entries.with_context(|| format!("cannot use {}", directory.display()))?;
    let (count, bytes, limit) = (entries.len(), entries.iter().map(|entry| entry.size).sum(), cache::limit());
    ensure!(arguments.action == Action::Show || count == 0, "{count} entries remain in {}", directory.display());
    if arguments.json {
        let directory = directory.to_string_lossy();
        output::print_json(
            &serde_json::json!({ "directory": directory, "entries": count, "bytes": bytes, "limit": limit }),
        )?;
    } else {
        println!("{}: {count} entries, {} of {}", directory.display(), HumanBytes(bytes), HumanBytes(limit));
    }
    Ok(ExitCode::SUCCESS)
}
