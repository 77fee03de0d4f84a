//! `weft explain`

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use weft_abi::explanation::{Explanation, Place, RemarkKind};
use weft_abi::protocol::CompileOptions;
use weft_abi::target::Target;

use crate::compilation::{self, Program, TargetName};
use crate::output;

/// Says how each kernel is vectorised on the CPU, and what slows it down
#[derive(clap::Args)]
#[command(after_help = "Example:\n  weft explain blur.cl --kernel blur_rows -- -D RADIUS=2")]
pub struct Arguments {
    /// OpenCL C, C++ for OpenCL, or SPIR-V if the name ends in .spv
    file: PathBuf,
    /// cpu, sse4.2, avx2 or avx512
    #[arg(long, default_value = "cpu", value_parser = parse_cpu_target)]
    target: TargetName,
    /// Explain this kernel only
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    /// Options as clBuildProgram takes them
    #[arg(last = true, value_name = "BUILD_OPTIONS")]
    options: Vec<String>,
}

#[derive(Serialize)]
struct Report<'a> {
    kernel: &'a str,
    lanes: u32,
    dimension: u32,
    vectors: [u32; 3],
    findings: Vec<Finding>,
}

#[derive(Serialize)]
struct Finding {
    kind: RemarkKind,
    #[serde(flatten)]
    place: Option<Place>,
    cause: &'static str,
    advice: &'static str,
}

fn parse_cpu_target(name: &str) -> Result<TargetName, String> {
    let target = compilation::parse_target(name).ok().filter(|target| matches!(target, TargetName::Cpu(_)));
    target.ok_or_else(|| "expected cpu, sse4.2, avx2 or avx512".into())
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let options = CompileOptions { debug: true, ..compilation::parse_options(&arguments.options)? };
    let unoptimised = options.opt_disable;
    let program = Program::build(&arguments.file, arguments.target, options)?;
    let why_scalar = match &program.target {
        _ if unoptimised => "as -cl-opt-disable asks",
        Target::Cpu(cpu) if cpu.lanes == Some(1) => "as WEFT_LANES asks",
        _ => "which costs less than vectors would",
    };
    let kernels = program.kernels(arguments.kernel.as_deref())?;
    let (progress, mut reports) = (output::progress(kernels.len()), Vec::new());
    for (index, kernel) in kernels {
        progress.set_message(kernel.name.clone());
        reports.push(report(&kernel.name, program.explain(index, compilation::usual_variant(kernel))?));
        progress.inc(1);
    }
    progress.finish_and_clear();
    if arguments.json {
        output::print_json(&reports)?;
    } else if reports.is_empty() {
        println!("{} has no kernel", arguments.file.display());
    } else {
        let mut sources = Sources::default();
        reports.iter().for_each(|report| print(report, why_scalar, &mut sources));
    }
    Ok(ExitCode::SUCCESS)
}

fn report(kernel: &str, explanation: Explanation) -> Report<'_> {
    let Explanation { lanes, dimension, vectors, mut remarks } = explanation;
    // Unrolling and inlining repeat an operation.
    remarks.sort();
    remarks.dedup();
    let findings = remarks.into_iter().map(|remark| {
        let (_, cause, advice) = wording(remark.kind);
        Finding { kind: remark.kind, place: remark.place, cause, advice }
    });
    Report { kernel, lanes, dimension, vectors, findings: findings.collect() }
}

/// The name, the cause and the advice.
fn wording(kind: RemarkKind) -> (&'static str, &'static str, &'static str) {
    match kind {
        RemarkKind::Gather => (
            "gather",
            "neighbouring work-items read addresses that are not next to each other",
            "index the last dimension by the work-item's id, or store a struct of arrays",
        ),
        RemarkKind::Scatter => (
            "scatter",
            "neighbouring work-items write addresses that are not next to each other",
            "let each work-item write the element of its own id, and read from wherever it must",
        ),
        RemarkKind::DivergentLoop => (
            "divergent loop",
            "work-items leave this loop at different times, and a vector runs until its last one does",
            "give neighbours similar trip counts, for instance by sorting the work, or use a common bound",
        ),
        RemarkKind::ScalarCall => (
            "scalar call",
            "this call runs once for each work-item",
            "remove `noinline` from the function, or keep the call out of inner loops",
        ),
        RemarkKind::ScalarAccess => (
            "scalar access",
            "this atomic or volatile access runs once for each work-item",
            "combine the values first with a sub-group or work-group reduction, or in local memory",
        ),
    }
}

fn print(report: &Report, why_scalar: &str, sources: &mut Sources) {
    let Report { kernel, lanes, dimension, vectors, findings } = report;
    let kernel = output::printable(kernel);
    let vector = format!("{lanes} work-items at a time, along dimension {dimension}");
    match vectors {
        _ if *lanes <= 1 => println!("{kernel}: one work-item at a time, {why_scalar}"),
        [1, 1, 1] => println!("{kernel}: {vector}"),
        [x, y, z] => println!("{kernel}: {vector}, with {x} x {y} x {z} vectors interleaved"),
    }
    if findings.is_empty() && *lanes > 1 {
        println!("  no gather, scatter, divergent loop or scalar call");
    }
    for Finding { kind, place, cause, advice } in findings {
        let at = place.as_ref().map(|at| format!("{}:{}:{}: ", at.file, at.line, at.column)).unwrap_or_default();
        println!("  {}{}: {cause}", output::printable(&at), wording(*kind).0);
        if let Some(line) = place.as_ref().and_then(|place| sources.line(place)) {
            println!("    | {line}");
        }
        println!("    help: {advice}");
    }
}

/// The lines of each file that a finding names.
#[derive(Default)]
struct Sources(BTreeMap<String, Vec<String>>);

impl Sources {
    fn line(&mut self, place: &Place) -> Option<String> {
        let lines = self.0.entry(place.file.clone()).or_insert_with_key(|file| {
            String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).lines().map(String::from).collect()
        });
        Some(output::printable(lines.get(place.line.checked_sub(1)? as usize)?.trim()))
    }
}
