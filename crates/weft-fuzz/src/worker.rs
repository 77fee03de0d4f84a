//! Runs a batch of cases on one [`Config`], in a child process.

use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use weft_client::process::{self, End};

use crate::child::{self, Orders};
use crate::{Case, Config};

const COMPLAINT_LINES: usize = 12;
const TIME_TO_START: Duration = Duration::from_secs(60);
const TIME_FOR_A_CASE: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Results {
        /// The buffers of [`crate::case::Setup::outputs`], one after another.
        bytes: Vec<u8>,
        /// Given if the kernel uses sub-groups.
        sub_group_size: Option<usize>,
    },
    Failed {
        /// How the process ended.
        end: String,
        output: String,
    },
}

/// What a child did before it ended.
struct Attempt {
    built: bool,
    outcomes: Vec<Outcome>,
    failure: Option<Outcome>,
}

/// One outcome for each case. The kernel cache lies in `cache`, so that configurations share the front end's work.
pub fn run(cases: &[&Case], config: &Config, cache: &Path) -> io::Result<Vec<Outcome>> {
    if cases.is_empty() {
        return Ok(Vec::new());
    }
    let Attempt { built, mut outcomes, failure } = run_until_failure(cases, config, cache)?;
    let Some(failure) = failure else { return Ok(outcomes) };
    // A failure at exit counts against the last case.
    outcomes.truncate(cases.len() - 1);
    if built || cases.len() == 1 {
        outcomes.push(failure);
        outcomes.extend(run(&cases[outcomes.len()..], config, cache)?);
        return Ok(outcomes);
    }
    // Any case may have failed the build.
    let (first, rest) = cases.split_at(cases.len() / 2);
    let mut outcomes = [run(first, config, cache)?, run(rest, config, cache)?].concat();
    if outcomes.iter().all(|outcome| matches!(outcome, Outcome::Results { .. })) {
        // It did not happen again, but it did happen.
        outcomes[0] = failure;
    }
    Ok(outcomes)
}

fn run_until_failure(cases: &[&Case], config: &Config, cache: &Path) -> io::Result<Attempt> {
    let directory = tempfile::tempdir()?;
    let orders =
        Orders { cases: cases.iter().copied().cloned().collect(), gpu: config.gpu, optimised: config.optimised };
    fs::write(directory.path().join(child::ORDERS_FILE), serde_json::to_vec(&orders)?)?;
    let mut command = process::worker(cache);
    command.env(child::DIRECTORY_VARIABLE, directory.path()).env("WEFT_LOG", "1").env("WEFT_VERIFY", "1");
    command.env("WEFT_SPECIALISE", if config.specialised { "always" } else { "never" });
    weft_client::Vendors::select(&mut command, &config.vendors);
    config.target.apply(command.env_remove("WEFT_LANES").env_remove("WEFT_TILE_SEED").env_remove("WEFT_TEST_SWITCHES"));
    command.envs(config.tile_seed.map(|seed| ("WEFT_TILE_SEED", seed.to_string())));
    command.envs((!config.switches.is_empty()).then(|| ("WEFT_TEST_SWITCHES", config.switches.join(","))));
    let finished = process::run(&mut command, TIME_TO_START + TIME_FOR_A_CASE * cases.len() as u32)?;
    let outcomes: Vec<_> = (0..cases.len()).map_while(|index| child::results(directory.path(), index)).collect();
    let failed = finished.end != End::Exited(0) || outcomes.len() < cases.len();
    let failure =
        failed.then(|| Outcome::Failed { end: finished.end.to_string(), output: complaints(&finished.stderr) });
    Ok(Attempt { built: directory.path().join(child::BUILT_FILE).exists(), outcomes, failure })
}

/// Standard error without the lines that a good run has too.
fn complaints(stderr: &str) -> String {
    let routine = ["the compiler took", "NVIDIA driver", "RUST_BACKTRACE"];
    let lines = stderr.lines().filter(|line| !line.is_empty() && !routine.iter().any(|part| line.contains(part)));
    lines.take(COMPLAINT_LINES).collect::<Vec<_>>().join("\n")
}
