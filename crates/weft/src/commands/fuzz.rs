//! `weft fuzz`

use std::fs;
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::ProgressBar;
use serde::Serialize;
use weft_client::{DeviceSummary, Selection, Vendors, process};
use weft_fuzz::{Breadth, Campaign, Case, Feature, Finding, Recipe, Tally};

use crate::{icd, output, probe, tree};

/// Runs generated kernels on vector widths, variants and other drivers, and compares every bit with an evaluator's
#[derive(clap::Args)]
#[command(after_help = "Example:\n  weft fuzz --count 1000 --peer /etc/OpenCL/vendors/intel.icd")]
pub struct Arguments {
    /// The first kernel's seed; the others follow it
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// How many kernels to run
    #[arg(long, default_value_t = 200)]
    count: u32,
    /// Start no further batch after this long
    #[arg(long, value_name = "SECONDS")]
    time_limit: Option<u64>,
    /// About the most statements in a kernel
    #[arg(long, value_name = "COUNT", default_value_t = Recipe::default().statements)]
    statements: u16,
    /// How many widths and variants of the CPU device each batch draws
    #[arg(long, value_name = "COUNT", default_value_t = 2)]
    sample: u8,
    /// Compare every instruction set, width and variant
    #[arg(long, conflicts_with = "sample")]
    exhaustive: bool,
    /// Another driver, whose CPU device must agree on the integer kernels
    #[arg(long, value_name = "ICD_FILE")]
    peer: Vec<PathBuf>,
    /// Compare the GPU device too, on the kernels that round in one way only
    #[arg(long)]
    gpu: bool,
    /// The driver to test [default: this Weft]
    #[arg(long, value_name = "ICD_FILE")]
    driver: Option<PathBuf>,
    /// Leave features out of the kernels
    #[arg(long, value_name = "FEATURE", value_delimiter = ',', value_parser = feature())]
    without: Vec<Feature>,
    /// Give every kernel these features
    #[arg(long, value_name = "FEATURE", value_delimiter = ',', value_parser = feature())]
    with: Vec<Feature>,
    /// Kernels in one program
    #[arg(long, default_value = "10")]
    batch: NonZero<u32>,
    /// Batches to run at once [default: one for each core]
    #[arg(short, long)]
    jobs: Option<NonZero<usize>>,
    /// The time to spend on shrinking each finding
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    shrink: u32,
    /// Start no further batch after this many findings
    #[arg(long, value_name = "COUNT", default_value = "10")]
    max_findings: NonZero<usize>,
    /// Where to save the kernels of findings
    #[arg(long, value_name = "DIRECTORY", default_value = "weft-findings")]
    out: PathBuf,
    /// Run saved kernels on everything, in place of new ones
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["seed", "count", "print"])]
    replay: Vec<PathBuf>,
    /// Print the kernel of --seed and run nothing
    #[arg(long)]
    print: bool,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

fn feature() -> impl TypedValueParser<Value = Feature> {
    PossibleValuesParser::new(Feature::names()).try_map(|name| name.parse::<Feature>())
}

#[derive(Serialize)]
struct Report {
    file: PathBuf,
    description: String,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let mut recipe =
        Recipe { with: arguments.with.clone(), without: arguments.without.clone(), statements: arguments.statements };
    if !arguments.peer.is_empty() {
        recipe.without.extend(Feature::ONLY_WEFT);
    }
    if arguments.print {
        print!("{}", weft_fuzz::generate(arguments.seed.into(), &recipe).case.to_file());
        return Ok(ExitCode::SUCCESS);
    }
    let driver = icd::alone(&arguments.driver.clone().map_or_else(tree::library, Ok)?)?;
    let peers = arguments.peer.iter().map(|peer| icd::alone(peer)).collect::<Result<Vec<_>>>()?;
    let is_weft = require_device(&driver, "cpu").context("cannot fuzz the CPU")?.weft;
    if !is_weft {
        recipe.without.extend(Feature::ONLY_WEFT);
    }
    if arguments.gpu {
        require_device(&driver, "gpu").context("cannot fuzz the GPU")?;
    }
    for (file, peer) in arguments.peer.iter().zip(&peers) {
        require_device(peer, "cpu").with_context(|| format!("cannot compare with {}", file.display()))?;
    }
    let names = arguments.peer.iter().map(|peer| icd::short_name(peer));
    let everything = arguments.exhaustive || !arguments.replay.is_empty();
    let campaign = Campaign {
        vendors: driver.path().into(),
        is_weft,
        peers: names.zip(peers.iter().map(|peer| peer.path().into())).collect(),
        gpu: arguments.gpu,
        recipe,
        breadth: if everything { Breadth::Everything } else { Breadth::Sample(arguments.sample.into()) },
    };
    let results =
        if arguments.replay.is_empty() { explore(&arguments, &campaign) } else { replay(&arguments, &campaign) };

    let (mut tally, mut reports) = (Tally::default(), Vec::new());
    for result in results {
        let (part, found) = result?;
        tally += part;
        reports.extend(found);
    }
    if arguments.json {
        output::print_json(&serde_json::json!({ "tally": tally, "findings": reports }))?;
    } else {
        let Tally { kernels, comparisons, with_peers, on_gpu, with_evaluator } = tally;
        println!("{kernels} kernels, {comparisons} comparisons ({with_peers} with peers), {} findings", reports.len());
        let (with_scalar_path, on_cpu) = (comparisons - with_evaluator, comparisons - with_peers - on_gpu);
        println!(
            "{with_evaluator} against the evaluator, {with_scalar_path} against the scalar path; {on_cpu} on the CPU, {on_gpu} on the GPU"
        );
    }
    Ok(output::exit_code(reports.is_empty()))
}

/// A missing device would make a finding of every kernel.
fn require_device(driver: &Vendors, kind: &str) -> Result<DeviceSummary> {
    let selection = Selection { device: kind.into(), ..Selection::default() };
    probe::select(&selection, Some(driver.path()), probe::TIME_LIMIT).map_err(Error::msg)
}

fn explore(arguments: &Arguments, campaign: &Campaign) -> Vec<Result<(Tally, Vec<Report>)>> {
    let (first, batch) = (u64::from(arguments.seed), arguments.batch.get());
    let end = first + u64::from(arguments.count);
    let began = Instant::now();
    let starts: Vec<_> = (first..end).step_by(batch as usize).collect();
    let (bar, found) = (output::progress(arguments.count as usize), AtomicUsize::new(0));
    let results = process::in_parallel(&starts, super::jobs(arguments.jobs), |&start| {
        let is_late = arguments.time_limit.is_some_and(|limit| began.elapsed().as_secs() >= limit);
        if is_late || found.load(Relaxed) >= arguments.max_findings.get() {
            return Ok(Default::default());
        }
        let (tally, findings) = campaign.run_batch(start..end.min(start + u64::from(batch)))?;
        let reports = findings.into_iter().map(|finding| {
            let wanted = found.fetch_add(1, Relaxed) < arguments.max_findings.get();
            let time = Duration::from_secs(if wanted { arguments.shrink.into() } else { 0 });
            let finding = campaign.shrink(finding, time)?;
            let file = arguments.out.join(format!("{}.cl", finding.case.name()));
            let saved = fs::create_dir_all(&arguments.out).and_then(|()| fs::write(&file, finding.case.to_file()));
            saved.with_context(|| format!("cannot write {}", file.display()))?;
            Ok(report(arguments, &bar, file, finding))
        });
        let reports = reports.collect::<Result<_>>()?;
        bar.inc(tally.kernels as u64);
        Ok((tally, reports))
    });
    bar.finish_and_clear();
    results
}

fn replay(arguments: &Arguments, campaign: &Campaign) -> Vec<Result<(Tally, Vec<Report>)>> {
    let bar = output::progress(arguments.replay.len());
    let results = process::in_parallel(&arguments.replay, super::jobs(arguments.jobs), |file| {
        let case = fs::read(file).map_err(Error::from);
        let case = case.and_then(|bytes| Case::from_file(&String::from_utf8_lossy(&bytes)).map_err(Error::msg));
        let (tally, findings) =
            campaign.run_cases(&[case.with_context(|| format!("cannot read {}", file.display()))?], 0)?;
        bar.inc(1);
        Ok((tally, findings.into_iter().map(|finding| report(arguments, &bar, file.clone(), finding)).collect()))
    });
    bar.finish_and_clear();
    results
}

fn report(arguments: &Arguments, bar: &ProgressBar, file: PathBuf, finding: Finding) -> Report {
    if !arguments.json {
        bar.suspend(|| println!("{}: {}", file.display(), finding.description.replace('\n', "\n    ")));
    }
    Report { file, description: finding.description }
}
