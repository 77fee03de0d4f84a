//! Runs a batch of cases on one [`Config`], in a child process.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use weft_client::process::{self, End};
use weft_client::sys::*;
use weft_client::{Buffer, Cl, Local, Program, Selection, bytes_of};

use crate::case::{Case, IN_BYTES, Setup, TABLE_BYTES, kernel_name};
use crate::{Config, guarded};

/// Names the directory that holds the [`Orders`] and receives the results.
const DIRECTORY_VARIABLE: &str = "WEFT_FUZZ_BATCH";
const ORDERS_FILE: &str = "orders.json";
const COMPLAINT_LINES: usize = 12;
const TIME_TO_START: Duration = Duration::from_secs(60);
const TIME_FOR_A_CASE: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
struct Orders {
    cases: Vec<Case>,
    gpu: bool,
    optimised: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// The buffers `out`, `twin`, `typed` and `shared`, one after another.
    Results(Vec<u8>),
    Failed {
        end: End,
        output: String,
    },
}

/// One outcome for each case. The kernel cache lies in `cache`, so that configurations share the front end's work.
pub fn run(cases: &[&Case], config: &Config, cache: &Path) -> io::Result<Vec<Outcome>> {
    if cases.is_empty() {
        return Ok(Vec::new());
    }
    let (mut outcomes, failure) = run_until_failure(cases, config, cache)?;
    let Some(failure) = failure else { return Ok(outcomes) };
    // A failure at exit counts against the last case.
    outcomes.truncate(cases.len() - 1);
    let suspect = outcomes.len();
    if cases.len() == 1 {
        return Ok(vec![failure]);
    }
    // With no result at all, the build may have failed, and any case may be the cause.
    let (first, rest) = cases[suspect..].split_at(if suspect == 0 { cases.len() / 2 } else { 1 });
    outcomes.extend(run(first, config, cache)?);
    outcomes.extend(run(rest, config, cache)?);
    if outcomes.iter().all(|outcome| matches!(outcome, Outcome::Results(_))) {
        // It did not happen again, but it did happen.
        outcomes[suspect] = failure;
    }
    Ok(outcomes)
}

fn run_until_failure(cases: &[&Case], config: &Config, cache: &Path) -> io::Result<(Vec<Outcome>, Option<Outcome>)> {
    let directory = tempfile::tempdir()?;
    let orders =
        Orders { cases: cases.iter().copied().cloned().collect(), gpu: config.gpu, optimised: config.optimised };
    fs::write(directory.path().join(ORDERS_FILE), serde_json::to_vec(&orders)?)?;
    let mut command = process::worker(cache);
    command.env(DIRECTORY_VARIABLE, directory.path());
    command.env("WEFT_SPECIALISE", if config.specialised { "always" } else { "never" }).env("WEFT_LOG", "1");
    weft_client::Vendors::select(&mut command, &config.vendors);
    config.target.apply(command.env_remove("WEFT_LANES").env_remove("WEFT_TILE_SEED"));
    command.envs(config.tile_seed.map(|seed| ("WEFT_TILE_SEED", seed.to_string())));
    let finished = process::run(&mut command, TIME_TO_START + TIME_FOR_A_CASE * cases.len() as u32)?;
    let results = (0..cases.len()).map_while(|index| fs::read(directory.path().join(index.to_string())).ok());
    let outcomes: Vec<_> = results.map(Outcome::Results).collect();
    let failed = finished.end != End::Exited(0) || outcomes.len() < cases.len();
    Ok((outcomes, failed.then(|| Outcome::Failed { end: finished.end, output: complaints(&finished.stderr) })))
}

/// Standard error without the lines that a good run has too.
fn complaints(stderr: &str) -> String {
    let routine = ["the compiler took", "NVIDIA driver", "RUST_BACKTRACE"];
    let lines = stderr.lines().filter(|line| !line.is_empty() && !routine.iter().any(|part| line.contains(part)));
    lines.take(COMPLAINT_LINES).collect::<Vec<_>>().join("\n")
}

/// If a [`crate::Campaign`] started this process, runs its cases and exits. Call it first in `main`.
pub fn serve_if_child() {
    let Some(directory) = env::var_os(DIRECTORY_VARIABLE).map(PathBuf::from) else { return };
    let orders = fs::read(directory.join(ORDERS_FILE)).expect("reading the orders");
    let orders: Orders = serde_json::from_slice(&orders).expect("the campaign's orders");
    let selection = Selection { device: if orders.gpu { "gpu" } else { "cpu" }.into(), ..Selection::default() };
    let cl = Cl::new(selection.find().unwrap_or_else(|why| panic!("{why}")));
    let source: String = orders.cases.iter().map(|case| case.source.as_str()).collect();
    let options = format!("-cl-std=CL3.0 -w {}", if orders.optimised { "" } else { "-cl-opt-disable" });
    let program = cl.try_build(&source, &options).unwrap_or_else(|error| panic!("{error}"));
    let _device_queue = orders.cases.iter().any(|case| case.setup.enqueues).then(|| cl.default_device_queue());
    let inputs = [IN_BYTES, TABLE_BYTES].map(|bytes| guarded::buffer(&cl, CL_MEM_READ_ONLY, &noise(bytes)));
    for (index, case) in orders.cases.iter().enumerate() {
        let results = run_case(&cl, &program, &case.setup, &inputs);
        fs::write(directory.join(index.to_string()), bytes_of(&results)).expect("writing the results");
    }
    std::process::exit(0);
}

fn run_case(cl: &Cl, program: &Program, setup: &Setup, [input, table]: &[Buffer<u32>; 2]) -> Vec<u32> {
    let outputs = output_sizes(setup).map(|(_, bytes)| guarded::buffer(cl, CL_MEM_READ_WRITE, &noise(bytes)));
    let [out, twin, typed, shared] = &outputs;
    let (kernel, lent) = (program.kernel(&kernel_name(setup.seed)), Local(setup.lent_bytes));
    for launch in &setup.launches {
        let twin = if launch.twin_is_out { out } else { twin };
        cl.run(&kernel, &setup.range, &[out, twin, typed, shared, input, table, &lent, &setup.n, &launch.u, &launch.w]);
    }
    outputs.iter().flat_map(|buffer| cl.read(buffer)).collect()
}

/// The names and sizes of the buffers in [`Outcome::Results`].
pub fn output_sizes(setup: &Setup) -> [(&'static str, usize); 4] {
    [("out", setup.out_bytes), ("twin", setup.out_bytes), ("typed", setup.typed_bytes), ("shared", setup.shared_bytes)]
}

fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    Rng::with_seed(length as u64).fill(&mut bytes);
    bytes
}
