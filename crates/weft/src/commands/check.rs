//! `weft check`

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Error, Result, ensure};
use weft_check::{Job, Outcome, Runner, Summary, Verdict};
use weft_client::{Selection, Vendors, process};

use crate::{icd, output, probe, tree};

/// What the drivers get for listing their devices, however short `--timeout` is.
const LEAST_TIME_TO_LIST: Duration = Duration::from_secs(5);

/// Tests what an OpenCL device really supports, on any installed platform
#[derive(clap::Args)]
#[command(after_help = "Example:\n  weft check --platform intel --junit results.xml memory::shared")]
pub struct Arguments {
    /// Run only the tests whose names contain one of these
    filters: Vec<String>,
    /// Leave out the tests whose names contain this
    #[arg(long, value_name = "TEXT")]
    skip: Vec<String>,
    /// Part of the platform's name [default: Weft]
    #[arg(long, value_name = "NAME")]
    platform: Option<String>,
    /// cpu, gpu, or part of the device's name [default: the first]
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
    /// On Weft's CPU device, run kernels on every instruction set and on the scalar path
    #[arg(long)]
    all_targets: bool,
    /// Print the tests' names and run nothing
    #[arg(long)]
    list: bool,
    /// Tests to run at once [default: one for each core]
    #[arg(short, long)]
    jobs: Option<NonZero<usize>>,
    /// The time limit for each test
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    timeout: u64,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Save each program that the tests build, as NAME.cl and NAME.options
    #[arg(long, value_name = "DIRECTORY")]
    save_sources: Option<PathBuf>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

impl Arguments {
    fn plan(&self, all_targets: bool) -> Result<Vec<Job>> {
        let mut jobs = Job::plan(all_targets);
        jobs.retain(|job| {
            let name = job.to_string();
            let any = |parts: &[String]| parts.iter().any(|part| name.contains(part));
            (self.filters.is_empty() || any(&self.filters)) && !any(&self.skip)
        });
        ensure!(!jobs.is_empty(), "no test matches; `weft check --list` names them all");
        Ok(jobs)
    }
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    if arguments.list {
        arguments.plan(arguments.all_targets)?.iter().for_each(|job| println!("{job}"));
        return Ok(ExitCode::SUCCESS);
    }
    let selection = Selection {
        platform: arguments.platform.clone().unwrap_or_default(),
        device: arguments.device.clone().unwrap_or_default(),
    };
    let _vendors = show_this_weft(&selection)?;
    let time_limit = Duration::from_secs(arguments.timeout);
    // No driver is loaded into this process, where no time limit would hold it.
    let device = probe::select(&selection, None, time_limit.max(LEAST_TIME_TO_LIST)).map_err(Error::msg)?;
    let title = format!("{} on {}", device.name, device.platform);
    let plan = arguments.plan(arguments.all_targets && device.weft && !device.gpu)?;
    let write_junit = |outcomes: &[Outcome]| match &arguments.junit {
        Some(path) => fs::write(path, weft_check::junit(&title, outcomes))
            .with_context(|| format!("cannot write {}", path.display())),
        None => Ok(()),
    };
    // A bad path should be refused before the run, not after it.
    write_junit(&[])?;
    let sources = arguments.save_sources.as_ref().map(|path| {
        let created = fs::create_dir_all(path).and_then(|()| path.canonicalize());
        created.with_context(|| format!("cannot create {}", path.display()))
    });
    let runner = Runner { selection, time_limit, sources: sources.transpose()? };

    if !arguments.json {
        println!("{title}, {}", device.version);
    }
    let bar = output::progress(plan.len());
    let outcomes = process::in_parallel(&plan, super::jobs(arguments.jobs), |job| {
        bar.set_message(job.to_string());
        let outcome = runner.run(job);
        if !arguments.json && outcome.verdict.is_failure() {
            bar.suspend(|| print_failure(&outcome));
        }
        bar.inc(1);
        outcome
    });
    bar.finish_and_clear();

    let summary = Summary::of(&outcomes);
    write_junit(&outcomes)?;
    if arguments.json {
        output::print_json(&serde_json::json!({ "device": device, "summary": summary, "tests": outcomes }))?;
    } else {
        print_skips(&outcomes);
        print_areas(&outcomes);
        println!("{summary}");
    }
    Ok(output::exit_code(summary.failed == 0))
}

/// Lets the loader see a Weft that is not registered, unless the user has asked for something else.
fn show_this_weft(selection: &Selection) -> Result<Option<Vendors>> {
    let is_weft = |driver: &PathBuf| icd::library_of(driver).is_ok_and(|library| icd::is_weft(&library));
    let is_wanted =
        "weft".contains(&selection.platform.to_lowercase()) && icd::vendors() == Path::new(icd::SYSTEM_VENDORS);
    if !is_wanted || icd::visible().iter().any(is_weft) {
        return Ok(None);
    }
    let vendors = icd::alone(&tree::library()?)?;
    // SAFETY: there is no other thread yet.
    unsafe { env::set_var("OCL_ICD_VENDORS", vendors.path().join("")) };
    Ok(Some(vendors))
}

fn print_failure(outcome: &Outcome) {
    let lines = outcome.output.trim().lines();
    let output: String = lines.map(|line| format!("    {}\n", output::printable(line))).collect();
    print!("FAILED  {}: {}\n{output}", outcome.name, outcome.reason);
}

/// One line for each reason, which shows at a glance what the device lacks.
fn print_skips(outcomes: &[Outcome]) {
    let mut reasons = BTreeMap::<_, usize>::new();
    for outcome in outcomes.iter().filter(|outcome| outcome.verdict == Verdict::Skipped) {
        *reasons.entry(&outcome.reason).or_default() += 1;
    }
    for (reason, count) in reasons {
        println!("skipped {count}: {reason}");
    }
}

fn print_areas(outcomes: &[Outcome]) {
    let mut areas = BTreeMap::<_, Vec<_>>::new();
    for outcome in outcomes {
        areas.entry(outcome.name.split("::").next().unwrap_or_default()).or_default().push(outcome);
    }
    for (area, outcomes) in areas {
        println!("  {area:<10} {}", Summary::of(outcomes));
    }
}
