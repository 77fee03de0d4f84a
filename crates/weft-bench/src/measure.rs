//! Times one kernel on one driver, in a child process.

use std::env;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use weft_client::{Cl, DeviceSummary, Selection, Vendors, process};

use crate::workloads::{self, Maker};

/// Holds the [`Orders`], as JSON.
const ORDERS_VARIABLE: &str = "WEFT_BENCH_ORDERS";
const TIME_LIMIT: Duration = Duration::from_secs(300);
const FEWEST_LAUNCHES: usize = 3;

#[derive(Clone, Serialize, Deserialize)]
pub struct Orders {
    pub kernel: String,
    pub gpu: bool,
    /// Multiplies the work.
    pub scale: usize,
    /// For how long to repeat the launch.
    pub duration: Duration,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Measurement {
    NoDevice(String),
    Failed(String),
    Timed(DeviceSummary, Timing),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Timing {
    /// The fastest launch, from enqueue to finish.
    pub run_seconds: f64,
    /// From the source to the end of the first launch, with empty caches, less one run.
    pub build_seconds: f64,
}

/// `vendors` is a directory that names the one driver to use.
pub fn measure(vendors: &Path, orders: &Orders) -> std::io::Result<Measurement> {
    let cache = tempfile::tempdir()?;
    let mut command = process::worker(cache.path());
    command.env(ORDERS_VARIABLE, serde_json::to_string(orders)?).env("CUDA_CACHE_DISABLE", "1");
    Vendors::select(&mut command, vendors);
    let finished = process::run(&mut command, TIME_LIMIT + orders.duration)?;
    Ok(finished
        .answer()
        .unwrap_or_else(|| Measurement::Failed(format!("{}\n{}", finished.end, finished.stderr.trim()))))
}

/// If [`measure`] started this process, answers it and exits. Call it first in `main`.
pub fn serve_if_child() {
    let Ok(orders) = env::var(ORDERS_VARIABLE) else { return };
    let orders: Orders = serde_json::from_str(&orders).expect("the parent's orders");
    let selection = Selection { device: if orders.gpu { "gpu" } else { "cpu" }.into(), ..Selection::default() };
    let measurement = selection.find().map_or_else(Measurement::NoDevice, |device| {
        let timing = time(&Cl::new(device), &orders);
        timing.map_or_else(Measurement::Failed, |timing| Measurement::Timed(device.summary(), timing))
    });
    process::answer(&measurement)
}

fn time(cl: &Cl, orders: &Orders) -> Result<Timing, String> {
    let entry = workloads::ALL.iter().find(|entry| entry.name == orders.kernel).expect("a known kernel");
    let workload = (entry.make)(&mut Maker { cl, rng: fastrand::Rng::with_seed(1), scale: orders.scale });
    let start = Instant::now();
    let kernel = cl.try_build(entry.source, "").map_err(|error| error.to_string())?.kernel("run");
    let inputs = workload.inputs.iter().map(Box::as_ref);
    kernel.set_args(&[workload.output.arg()].into_iter().chain(inputs).collect::<Vec<_>>());
    let launch = || {
        let start = Instant::now();
        cl.queue.launch(&kernel, &workload.range, &[]).wait();
        start.elapsed()
    };
    launch();
    let first = start.elapsed();
    let (start, mut times) = (Instant::now(), Vec::new());
    while times.len() < FEWEST_LAUNCHES || start.elapsed() < orders.duration {
        times.push(launch());
    }
    // The code that was timed must produce the result, not an earlier variant.
    workload.output.clear(cl);
    launch();
    workload.output.check(cl)?;
    let fastest = times.into_iter().min().unwrap_or(first);
    Ok(Timing { run_seconds: fastest.as_secs_f64(), build_seconds: first.saturating_sub(fastest).as_secs_f64() })
}
