//! Tries one driver in a child process, where it can do no harm.

use std::error::Error;
use std::path::Path;
use std::time::Duration;
use std::{env, panic};

use libloading::Library;
use serde::{Deserialize, Serialize};
use weft_client::process::{self, End};
use weft_client::{Cl, Device, DeviceSummary, Vendors};

/// Holds the library to load.
const LIBRARY_VARIABLE: &str = "WEFT_DOCTOR_LIBRARY";
const KERNEL_VARIABLE: &str = "WEFT_DOCTOR_KERNEL";
const TIME_LIMIT: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
pub struct Probed {
    pub summary: DeviceSummary,
    /// Why a kernel did not run.
    pub fault: Option<String>,
}

/// The library's devices, or why it does not load.
pub fn run(library: &Path, with_kernel: bool) -> Result<Vec<Probed>, String> {
    let vendors = Vendors::naming(library).map_err(|error| error.to_string())?;
    let mut command = process::this_program();
    // With the cache, a missing compiler could go unnoticed.
    command
        .env(LIBRARY_VARIABLE, library)
        .env("WEFT_CACHE_SIZE", "0")
        .envs(with_kernel.then_some((KERNEL_VARIABLE, "1")));
    Vendors::select(command.env("WEFT_LOG", "1"), vendors.path());
    let finished = process::run(&mut command, TIME_LIMIT).map_err(|error| error.to_string())?;
    match finished.stdout.lines().rev().find_map(|line| serde_json::from_str(line).ok()) {
        Some(Ok::<Vec<Probed>, _>(mut devices)) if finished.end == End::Exited(0) => {
            // The driver's own reason says more than a status code.
            let reason = finished.stderr.lines().rev().find_map(|line| line.strip_prefix("weft: "));
            for fault in devices.iter_mut().filter_map(|device| device.fault.as_mut()) {
                fault.extend(reason.filter(|reason| !fault.contains(reason)).map(|reason| format!(" ({reason})")));
            }
            Ok(devices)
        }
        Some(Err(why)) => Err(why),
        _ => Err(format!("using it ends a program with {}", finished.end)),
    }
}

/// If [`run`] started this process, answers it and exits.
pub fn serve_if_child() {
    let Some(library) = env::var_os(LIBRARY_VARIABLE) else { return };
    // The loader would skip it without a word.
    // SAFETY: this process is there to find out what loading the library does.
    let loaded = unsafe { Library::new(library) }.map(std::mem::forget);
    let loaded = loaded.map_err(|error| error.source().map_or_else(|| error.to_string(), ToString::to_string));
    let probe = |device: Device| {
        let fault = env::var_os(KERNEL_VARIABLE).and_then(|_| try_kernel(device).err());
        Probed { summary: device.summary(), fault }
    };
    let answer = loaded.and_then(|()| Device::all()).map(|devices| devices.into_iter().map(probe).collect::<Vec<_>>());
    println!("\n{}", serde_json::to_string(&answer).expect("plain data"));
    std::process::exit(0);
}

fn try_kernel(device: Device) -> Result<(), String> {
    const SOURCE: &str = "kernel void square(global int *x) { x[get_global_id(0)] *= x[get_global_id(0)]; }";
    let attempt = panic::catch_unwind(|| {
        let cl = Cl::new(device);
        let kernel = cl.try_build(SOURCE, "").map_err(|error| error.log)?.kernel("square");
        let numbers = cl.buffer(&[1, 2, 3]);
        cl.run(&kernel, 3, &[&numbers]);
        if cl.read(&numbers) == [1, 4, 9] { Ok(()) } else { Err("a kernel gives wrong results".into()) }
    });
    let outcome = attempt.unwrap_or_else(|panic| Err(panic.downcast_ref::<String>().cloned().unwrap_or_default()));
    outcome.map_err(|why| why.split_whitespace().collect::<Vec<_>>().join(" "))
}
