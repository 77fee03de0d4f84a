//! `weft bench`

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::value_parser;
use serde::Serialize;
use weft_bench::{Measurement, Orders, Timing};
use weft_client::{DeviceSummary, Vendors};

use crate::{icd, output, tree};

/// Times kernels in the styles of real applications on Weft and on the other installed drivers
#[derive(clap::Args)]
#[command(
    after_help = "The ratio is the fastest other driver's time over the first's: above 1, the first is ahead.\n\n\
                        Example:\n  weft bench --peer /etc/OpenCL/vendors/intel.icd fft softmax"
)]
pub struct Arguments {
    /// Run only the kernels whose names contain one of these
    filters: Vec<String>,
    /// Run only this suite's kernels
    #[arg(long, value_parser = weft_bench::SUITES)]
    suite: Option<String>,
    /// The first driver [default: this Weft]
    #[arg(long, value_name = "ICD_FILE")]
    driver: Option<PathBuf>,
    /// A driver to compare with [default: all that the loader sees]
    #[arg(long, value_name = "ICD_FILE")]
    peer: Vec<PathBuf>,
    /// Use each driver's GPU, not its CPU
    #[arg(long)]
    gpu: bool,
    /// Multiply the work
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u8).range(1..=64))]
    scale: u8,
    /// How often the drivers take turns; the best time counts
    #[arg(long, default_value_t = 2, value_parser = value_parser!(u8).range(1..))]
    rounds: u8,
    /// For how long to repeat a kernel in each round
    #[arg(long, default_value_t = 500)]
    milliseconds: u32,
    /// Print the kernels' names and run nothing
    #[arg(long)]
    list: bool,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Driver {
    name: String,
    device: Option<DeviceSummary>,
    /// One for each kernel.
    results: Vec<Cell>,
    #[serde(skip)]
    vendors: Vendors,
    #[serde(skip)]
    absent: bool,
}

#[derive(Default, Serialize)]
struct Cell {
    kernel: &'static str,
    /// `None` once there is an error, since a time counts only if every result was right.
    timing: Option<Timing>,
    error: Option<String>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let wanted = |name: &&str| arguments.filters.is_empty() || arguments.filters.iter().any(|part| name.contains(part));
    let kernels: Vec<_> = weft_bench::names(arguments.suite.as_deref()).filter(wanted).collect();
    ensure!(!kernels.is_empty(), "no kernel matches; `weft bench --list` names them all");
    if arguments.list {
        println!("{}", kernels.join("\n"));
        return Ok(ExitCode::SUCCESS);
    }
    let mut drivers = drivers(&arguments, &kernels)?;
    let bar = output::progress(usize::from(arguments.rounds) * kernels.len());
    for (index, &kernel) in (0..arguments.rounds).flat_map(|_| kernels.iter().enumerate()) {
        bar.set_message(kernel);
        let duration = Duration::from_millis(arguments.milliseconds.into());
        let orders = Orders { kernel: kernel.into(), gpu: arguments.gpu, scale: arguments.scale.into(), duration };
        for (position, driver) in drivers.iter_mut().enumerate() {
            match weft_bench::measure(driver.vendors.path(), &orders)? {
                Measurement::NoDevice(why) if position == 0 => bail!("cannot time {}: {why}", driver.name),
                Measurement::NoDevice(_) => driver.absent = true,
                Measurement::Failed(why) => driver.results[index] = Cell { kernel, timing: None, error: Some(why) },
                Measurement::Timed(device, timing) => {
                    driver.device = Some(device);
                    driver.results[index].add(timing);
                }
            }
        }
        for driver in drivers.extract_if(.., |driver| driver.absent) {
            bar.suspend(|| eprintln!("weft: {} has no such device, and is left out", driver.name));
        }
        bar.inc(1);
    }
    bar.finish_and_clear();

    let ratios: Vec<_> = (0..kernels.len()).map(|index| ratio(&drivers, index)).collect();
    let known: Vec<_> = ratios.iter().flatten().collect();
    let geomean = (!known.is_empty()).then(|| (known.iter().map(|it| it.ln()).sum::<f64>() / known.len() as f64).exp());
    if arguments.json {
        output::print_json(
            &serde_json::json!({ "kernels": kernels, "drivers": drivers, "ratios": ratios, "geomean": geomean }),
        )?;
    } else {
        print_table(&drivers, &ratios, geomean);
    }
    Ok(output::exit_code(drivers[0].results.iter().all(|cell| cell.error.is_none())))
}

fn drivers(arguments: &Arguments, kernels: &[&'static str]) -> Result<Vec<Driver>> {
    let mut all = vec![match &arguments.driver {
        Some(driver) => (icd::short_name(driver), icd::alone(driver)?),
        None => ("weft".into(), icd::alone(&tree::library()?)?),
    }];
    for peer in &arguments.peer {
        all.push((icd::short_name(peer), icd::alone(peer)?));
    }
    for peer in if arguments.peer.is_empty() { icd::visible() } else { Vec::new() } {
        if let Some(library) = icd::library_of(&peer).ok().filter(|library| !icd::is_weft(library)) {
            all.push((icd::short_name(&peer), Vendors::naming(&library)?));
        }
    }
    let results = || kernels.iter().map(|&kernel| Cell { kernel, ..Cell::default() }).collect();
    Ok(all
        .into_iter()
        .map(|(name, vendors)| Driver { name, device: None, results: results(), vendors, absent: false })
        .collect())
}

impl Cell {
    fn add(&mut self, new: Timing) {
        let old = self.timing.unwrap_or(new);
        let (run_seconds, build_seconds) =
            (old.run_seconds.min(new.run_seconds), old.build_seconds.min(new.build_seconds));
        self.timing = self.error.is_none().then_some(Timing { run_seconds, build_seconds });
    }
}

fn ratio(drivers: &[Driver], kernel: usize) -> Option<f64> {
    let time = |driver: &Driver| Some(driver.results[kernel].timing?.run_seconds);
    Some(drivers[1..].iter().filter_map(time).reduce(f64::min)? / time(&drivers[0])?)
}

fn print_table(drivers: &[Driver], ratios: &[Option<f64>], geomean: Option<f64>) {
    for Driver { name, device, .. } in drivers {
        device.iter().for_each(|device| println!("{name}: {} on {} {}", device.name, device.platform, device.driver));
    }
    let row = |title: &str, cell: &dyn Fn(&Driver) -> String, last: String| {
        let cells = drivers.iter().map(|driver| format!("  {:>1$}", cell(driver), driver.name.len().max(9)));
        println!("{}", format!("{title:<18}{}  {last:>6}", cells.collect::<String>()).trim_end());
    };
    let text = |ratio: Option<f64>| ratio.map(|ratio| format!("{ratio:.2}")).unwrap_or_default();
    row("ms", &|driver| driver.name.clone(), geomean.map(|_| "ratio".into()).unwrap_or_default());
    for (index, ratio) in ratios.iter().enumerate() {
        let time = |driver: &Driver| {
            driver.results[index].timing.map_or("failed".into(), |it| format!("{:.3}", it.run_seconds * 1e3))
        };
        row(drivers[0].results[index].kernel, &time, text(*ratio));
    }
    let median_build = |driver: &Driver| {
        let mut builds: Vec<_> = driver.results.iter().filter_map(|cell| Some(cell.timing?.build_seconds)).collect();
        builds.sort_by(f64::total_cmp);
        builds.get(builds.len() / 2).map(|seconds| format!("{:.1}", seconds * 1e3)).unwrap_or_default()
    };
    row("median cold build", &median_build, String::new());
    if geomean.is_some() {
        row("geomean", &|_| String::new(), text(geomean));
    }
    for driver in drivers {
        for Cell { kernel, error, .. } in &driver.results {
            error.iter().for_each(|error| eprintln!("weft: {kernel} fails on {}: {error}", driver.name));
        }
    }
}
