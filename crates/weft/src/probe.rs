//! Asks drivers about their devices in a child process, where a crash or a hang can do no harm.

use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{env, panic};

use libloading::Library;
use serde::{Deserialize, Serialize};
use weft_client::{Cl, Device, DeviceSummary, Selection, Vendors, process};

/// Holds `list`, or [`WITH_KERNEL`].
const VARIABLE: &str = "WEFT_PROBE";
const WITH_KERNEL: &str = "kernel";
/// Holds a library that must load.
const LIBRARY_VARIABLE: &str = "WEFT_PROBE_LIBRARY";
pub const TIME_LIMIT: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
pub struct Probed {
    pub summary: DeviceSummary,
    /// Why a kernel did not run.
    pub fault: Option<String>,
}

/// The device that `selection` picks from the drivers of `vendors`, or else from those that the environment shows.
pub fn select(selection: &Selection, vendors: Option<&Path>, limit: Duration) -> Result<DeviceSummary, String> {
    let mut command = process::this_program();
    vendors.inspect(|vendors| Vendors::select(&mut command, vendors));
    let mut devices: Vec<_> = ask(command.env(VARIABLE, "list"), limit)?.into_iter().map(|it| it.summary).collect();
    Ok(devices.swap_remove(selection.choose(&devices)?))
}

/// The library's devices, or why it does not load.
pub fn examine(library: &Path, with_kernel: bool) -> Result<Vec<Probed>, String> {
    let vendors = Vendors::naming(library).map_err(|error| error.to_string())?;
    let mut command = process::this_program();
    command.env(VARIABLE, if with_kernel { WITH_KERNEL } else { "list" }).env(LIBRARY_VARIABLE, library);
    // With the cache, a missing compiler could go unnoticed.
    Vendors::select(command.env("WEFT_CACHE_SIZE", "0").env("WEFT_LOG", "1"), vendors.path());
    ask(&mut command, TIME_LIMIT)
}

fn ask(command: &mut Command, limit: Duration) -> Result<Vec<Probed>, String> {
    let finished = process::run(command, limit).map_err(|error| error.to_string())?;
    let answer: Option<Result<Vec<Probed>, String>> = finished.answer();
    let mut devices =
        answer.ok_or_else(|| format!("a driver fails when it is asked for devices: {}", finished.end))??;
    // The driver's own reason says more than a status code.
    let reason = finished.stderr.lines().rev().find_map(|line| line.strip_prefix("weft: "));
    for fault in devices.iter_mut().filter_map(|device| device.fault.as_mut()) {
        fault.extend(reason.filter(|reason| !fault.contains(reason)).map(|reason| format!(" ({reason})")));
    }
    Ok(devices)
}

/// If this module started this process, answers it and exits.
pub fn serve_if_child() {
    let Some(orders) = env::var_os(VARIABLE) else { return };
    // The loader would skip it without a word.
    // SAFETY: this process is there to find out what loading the library does.
    let load = |library| unsafe { Library::new(library) }.map(std::mem::forget);
    let loaded = env::var_os(LIBRARY_VARIABLE).map_or(Ok(()), load);
    let loaded = loaded.map_err(|error| error.source().map_or_else(|| error.to_string(), ToString::to_string));
    let probe = |device: Device| {
        let fault = if orders == WITH_KERNEL { try_kernel(device).err() } else { None };
        Probed { summary: device.summary(), fault }
    };
    let devices = loaded.and_then(|()| Device::all());
    process::answer(&devices.map(|devices| devices.into_iter().map(probe).collect::<Vec<_>>()))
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
