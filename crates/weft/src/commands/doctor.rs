//! `weft doctor`

use std::env;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use weft_client::sys;
use weft_runtime::cache::{self, Cache};

use crate::frameworks::{FRAMEWORKS, Framework};
use crate::{icd, output, probe, tree};

/// Says why a platform or the GPU is not found, and how to mend it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  weft doctor")]
pub struct Arguments {
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Health {
    Ok,
    /// Worth knowing, but Weft works.
    Note,
    Problem,
}

#[derive(Serialize)]
struct Finding {
    subject: &'static str,
    health: Health,
    text: String,
    remedy: Option<String>,
}

impl Finding {
    fn new(subject: &'static str, health: Health, text: impl ToString) -> Self {
        Self { subject, health, text: text.to_string(), remedy: None }
    }

    fn remedy(self, remedy: impl ToString) -> Self {
        Self { remedy: Some(remedy.to_string()), ..self }
    }
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let mut findings = vec![loader()];
    match tree::library() {
        Ok(library) => {
            findings.extend(if sys::loader().is_ok() { own_devices(&library) } else { Vec::new() });
            findings.push(registration(&library));
        }
        Err(error) => findings.push(Finding::new("weft", Health::Problem, format!("{error:#}"))),
    }
    findings.extend(gpu());
    findings.extend(icd::visible().iter().filter_map(|driver| other_driver(driver)));
    findings.push(kernel_cache());
    findings.extend(FRAMEWORKS.iter().map(framework));
    findings.extend(environment());

    let healthy = findings.iter().all(|finding| finding.health != Health::Problem);
    if arguments.json {
        output::print_json(&serde_json::json!({ "healthy": healthy, "findings": findings }))?;
    } else {
        findings.iter().for_each(print);
    }
    Ok(output::exit_code(healthy))
}

fn print(Finding { subject, health, text, remedy }: &Finding) {
    let mark = match health {
        Health::Ok => "ok",
        Health::Note => "note",
        Health::Problem => "PROBLEM",
    };
    println!("{mark:<8}{subject:<13}{text}");
    if let Some(remedy) = remedy {
        println!("{:21}{remedy}", "");
    }
}

fn loader() -> Finding {
    match sys::loader() {
        Ok(_) => Finding::new("loader", Health::Ok, format!("{} reads {}", sys::LOADER_NAME, icd::vendors().display())),
        Err(why) => Finding::new("loader", Health::Problem, why)
            .remedy("Install one, such as Debian's ocl-icd-libopencl1. pyopencl's wheel brings its own."),
    }
}

fn own_devices(library: &Path) -> Vec<Finding> {
    let devices = match probe::examine(library, true) {
        Ok(devices) if !devices.is_empty() => devices,
        Ok(_) => {
            let finding = Finding::new("weft", Health::Problem, format!("{} offers no device", library.display()));
            return vec![finding.remedy("Weft needs SSE4.2 on x86-64, NEON on Arm, or an NVIDIA GPU.")];
        }
        Err(why) => return vec![Finding::new("weft", Health::Problem, why).remedy("Reinstall Weft.")],
    };
    let describe = |device: probe::Probed| match device.fault {
        None => Finding::new("weft", Health::Ok, format!("{} builds and runs a kernel", device.summary.name)),
        Some(fault) => Finding::new("weft", Health::Problem, format!("{}: {fault}", device.summary.name))
            .remedy("Check that weft-compiler lies beside weft and may be executed."),
    };
    devices.into_iter().map(describe).collect()
}

fn registration(library: &Path) -> Finding {
    let named = icd::visible().into_iter().filter_map(|driver| Some((icd::library_of(&driver).ok()?, driver)));
    let (this, others): (Vec<_>, Vec<_>) = (named.filter(|(named, _)| icd::is_weft(named)))
        .partition(|(named, _)| named.canonicalize().is_ok_and(|named| named == library));
    let vendors = icd::vendors();
    let install = if vendors == Path::new(icd::SYSTEM_VENDORS) {
        "sudo weft install".into()
    } else {
        format!("weft install --vendors {}", vendors.display())
    };
    let (health, text) = match (this.first(), others.first()) {
        (Some((_, driver)), _) => return Finding::new("registration", Health::Ok, driver.display()),
        (None, Some((named, driver))) if named.exists() => {
            (Health::Note, format!("{} names another copy of Weft, {}", driver.display(), named.display()))
        }
        (None, Some((named, driver))) => {
            (Health::Problem, format!("{} names {}, which is gone", driver.display(), named.display()))
        }
        (None, None) => (Health::Note, format!("{} does not name Weft", vendors.display())),
    };
    Finding::new("registration", health, text).remedy(format!("Run `{install}`, or start programs with `weft run`."))
}

fn gpu() -> Vec<Finding> {
    let describe = |reason: String| {
        let remedy = if reason.contains("CUDA_VISIBLE_DEVICES") {
            "Unset it to see every card."
        } else if Path::new("/proc/driver/nvidia").exists() {
            "`nvidia-smi` must work for this user; a container needs the NVIDIA runtime."
        } else {
            "No NVIDIA kernel module is loaded. If there is a card, install NVIDIA's driver; no CUDA toolkit is needed."
        };
        Finding::new("gpu", Health::Note, reason).remedy(remedy)
    };
    weft_cuda::diagnose().1.into_iter().map(describe).collect()
}

fn other_driver(driver: &Path) -> Option<Finding> {
    let library = icd::library_of(driver);
    if library.as_ref().is_ok_and(|library| icd::is_weft(library)) || sys::loader().is_err() {
        return None;
    }
    let finding = |health, text| Finding::new("other driver", health, format!("{}: {text}", driver.display()));
    Some(match library.map_err(|error| error.to_string()).and_then(|library| probe::examine(&library, false)) {
        Ok(devices) if devices.is_empty() => finding(Health::Note, "it loads, but offers no device".into()),
        Ok(devices) => {
            let names: Vec<_> = devices.iter().map(|device| device.summary.name.as_str()).collect();
            finding(Health::Ok, format!("{} on {}", names.join(", "), devices[0].summary.platform))
        }
        Err(why) => finding(Health::Problem, why).remedy("Reinstall that driver, or remove the file."),
    })
}

fn kernel_cache() -> Finding {
    let unused = |why: String| Finding::new("cache", Health::Note, format!("{why}, so every run compiles its kernels"));
    let remedy = "Set WEFT_CACHE_DIR to a directory of your own.";
    let Some(directory) = cache::directory() else { return unused("HOME is not set".into()).remedy(remedy) };
    if cache::limit() == 0 {
        return unused("WEFT_CACHE_SIZE is 0".into());
    }
    match Cache::open(directory.clone(), cache::limit()).and_then(|_| tempfile::tempfile_in(&directory)) {
        Ok(_) => Finding::new("cache", Health::Ok, directory.display()),
        Err(error) => unused(format!("cannot use {} ({error})", directory.display())).remedy(remedy),
    }
}

fn framework(&Framework { name, variable, value, otherwise }: &Framework) -> Finding {
    match env::var_os(variable) {
        Some(own) => Finding::new(name, Health::Ok, format!("{variable}={} chooses the devices", own.display())),
        None => Finding::new(name, Health::Note, format!("without {variable}, {otherwise}"))
            .remedy(format!("Run `export {variable}={value}`, or start programs with `weft run`, which sets it.")),
    }
}

fn environment() -> Option<Finding> {
    let variables = env::vars_os().map(|(name, value)| format!("{}={}", name.display(), value.display()));
    let matters = |variable: &String| ["WEFT_", "OCL_ICD_", "OPENCL_"].iter().any(|start| variable.starts_with(start));
    let mut set: Vec<_> = variables.filter(matters).collect();
    set.sort();
    (!set.is_empty()).then(|| Finding::new("environment", Health::Note, set.join(" ")))
}
