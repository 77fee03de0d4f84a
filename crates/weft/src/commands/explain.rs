//! `weft explain`

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use serde::Serialize;
use weft_abi::explanation::{Explanation, Place, Remark, RemarkKind, When};
use weft_abi::program::KernelInfo;
use weft_abi::protocol::CompileOptions;
use weft_abi::target::{CPU_MAX_GROUP_SIZE, Target, Variant};

use crate::compilation::{self, Program, TargetName};
use crate::output;

/// Says how each kernel is vectorised on the CPU, and what slows it down
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  weft explain blur.cl --kernel blur_rows --global 1920,1080 --local 16,8 -- -D RADIUS=2"
)]
pub struct Arguments {
    /// OpenCL C, C++ for OpenCL, or SPIR-V if the name ends in .spv
    file: PathBuf,
    /// cpu, sse4.2, avx2, avx512, neon or sve
    #[arg(long, default_value = "cpu", value_parser = parse_cpu_target)]
    target: TargetName,
    /// Explain this kernel only
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// The launch's local size. Without it, the kernel's required size, or else code that serves every size
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_size)]
    local: Option<[u64; 3]>,
    /// The launch's global size
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_size)]
    global: Option<[u64; 3]>,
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
    /// The launch that all the rest holds for. Others may get other code.
    local_size: Option<[u32; 3]>,
    global_size: Option<[u64; 3]>,
    lanes: u32,
    dimension: u32,
    vectors: [u32; 3],
    findings: Vec<Finding>,
    /// Gathers and scatters that only some vectors run.
    fallbacks: Vec<Finding>,
    /// Where work-items run one at a time, their loops that run in vectors. The findings are then about those.
    vector_loops: Vec<Finding>,
}

#[derive(Serialize)]
struct Finding {
    kind: RemarkKind,
    #[serde(flatten)]
    place: Option<Place>,
    when: When,
    emulated: bool,
    cause: &'static str,
    advice: &'static str,
}

fn parse_cpu_target(name: &str) -> Result<TargetName, String> {
    let target = compilation::parse_target(name).ok().filter(|target| matches!(target, TargetName::Cpu(_)));
    target.ok_or_else(|| "expected cpu, sse4.2, avx2, avx512, neon or sve".into())
}

fn parse_size(text: &str) -> Result<[u64; 3], String> {
    let sizes = text.split([',', 'x']).map(|size| size.trim().parse().ok().filter(|&size| size > 0));
    let sizes = sizes.collect::<Option<Vec<u64>>>().filter(|sizes| sizes.len() <= 3);
    let sizes = sizes.ok_or("expected up to three positive numbers, such as 16,16")?;
    Ok([0, 1, 2].map(|dim| sizes.get(dim).copied().unwrap_or(1)))
}

/// What the driver would assume of a hot kernel with the given launch.
fn variant(kernel: &KernelInfo, arguments: &Arguments) -> Result<Variant> {
    let mut variant = Variant { global_size: arguments.global, ..compilation::usual_variant(kernel) };
    if let Some(local) = arguments.local {
        let items = local.into_iter().fold(1, u64::saturating_mul);
        ensure!(items <= CPU_MAX_GROUP_SIZE.into(), "a group has at most {CPU_MAX_GROUP_SIZE} work-items");
        let local = local.map(|size| size as u32);
        if let Some([x, y, z]) = kernel.required_local_size.filter(|&required| required != local) {
            bail!("{} requires the local size {x},{y},{z}", output::printable(&kernel.name));
        }
        variant.local_size = Some(local);
    }
    if let Some(global) = arguments.global {
        let groups = variant.local_size.unwrap_or([1; 3]).map(u64::from);
        variant.uniform_groups = (0..3).all(|dim| global[dim].is_multiple_of(groups[dim]));
        variant.narrow_ids = global.iter().all(|&size| size < 1 << 31);
    }
    Ok(variant)
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let options = CompileOptions { debug: true, ..compilation::parse_options(&arguments.options)? };
    let unoptimised = options.opt_disable;
    let program = Program::build(&arguments.file, arguments.target.clone(), options)?;
    let why_scalar = match &program.target {
        _ if unoptimised => "as -cl-opt-disable asks",
        Target::Cpu(cpu) if cpu.lanes == Some(1) => "as WEFT_LANES asks",
        _ => "since vectors would not pay",
    };
    let kernels = program.kernels(arguments.kernel.as_deref())?;
    let (progress, mut reports) = (output::progress(kernels.len()), Vec::new());
    for (index, kernel) in kernels {
        progress.set_message(kernel.name.clone());
        let variant = variant(kernel, &arguments)?;
        reports.push(report(&kernel.name, &variant, program.explain(index, variant.clone())?));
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

fn report<'a>(kernel: &'a str, variant: &Variant, explanation: Explanation) -> Report<'a> {
    let Explanation { lanes, dimension, vectors, mut remarks } = explanation;
    // Unrolling and inlining repeat an operation.
    remarks.sort();
    remarks.dedup();
    let finding = |Remark { place, kind, when, emulated }| {
        let (_, cause, advice) = wording(kind);
        let (cause, advice) = match when {
            When::Always => (cause, advice),
            When::GuessFails => (
                "only where neighbours' addresses turn out not to be evenly spaced, as at an edge",
                "nothing, unless most vectors meet such an edge",
            ),
            When::LanesOff => (
                "only where some work-items of a vector do not take part",
                "nothing, unless neighbours often take different branches; 32-bit elements can be masked",
            ),
        };
        Finding { kind, place, when, emulated, cause, advice }
    };
    let (vector_loops, slow): (_, Vec<_>) =
        remarks.into_iter().map(finding).partition(|found| found.kind == RemarkKind::VectorLoop);
    let (findings, fallbacks) = slow.into_iter().partition(|found| found.when == When::Always);
    let Variant { local_size, global_size, .. } = *variant;
    Report { kernel, local_size, global_size, lanes, dimension, vectors, findings, fallbacks, vector_loops }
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
            "remove `noinline`, or keep atomics, printf and large arrays out of the function",
        ),
        RemarkKind::VectorLoop => ("vector loop", "this loop's iterations run in vectors", "nothing"),
        RemarkKind::ScalarAccess => (
            "scalar access",
            "this atomic or volatile access runs once for each work-item",
            "combine the values first with a sub-group or work-group reduction, or in local memory",
        ),
    }
}

fn print(report: &Report, why_scalar: &str, sources: &mut Sources) {
    let Report { kernel, lanes, dimension, vectors, findings, fallbacks, vector_loops, .. } = report;
    let kernel = output::printable(kernel);
    let vector = format!("{lanes} work-items at a time, along dimension {dimension}");
    match vectors {
        _ if *lanes <= 1 => println!("{kernel}: one work-item at a time, {why_scalar}"),
        [1, 1, 1] => println!("{kernel}: {vector}"),
        [x, y, z] => println!("{kernel}: {vector}, with {x} x {y} x {z} vectors interleaved"),
    }
    if *lanes > 1 && report.local_size.is_none() {
        println!("  for groups of any size; with --local it may differ, down to one work-item at a time");
    }
    vector_loops.iter().for_each(print_cause);
    let has_vectors = *lanes > 1 || !vector_loops.is_empty();
    match (has_vectors, findings.is_empty() && fallbacks.is_empty()) {
        (true, true) => println!("  no gather, scatter, divergent loop or scalar call"),
        (false, false) if !findings.is_empty() => println!("  in vectors it would have:"),
        _ => {}
    }
    for finding in findings {
        print_cause(finding);
        if let Some(line) = finding.place.as_ref().and_then(|place| sources.line(place)) {
            println!("    | {line}");
        }
        println!("    help: {}", finding.advice);
    }
    fallbacks.iter().filter(|_| has_vectors).for_each(print_cause);
}

fn print_cause(Finding { kind, place, emulated, cause, .. }: &Finding) {
    let at = place.as_ref().map(|at| format!("{}:{}:{}: ", at.file, at.line, at.column)).unwrap_or_default();
    let how = if *emulated { "emulated " } else { "" };
    println!("  {}{how}{}: {cause}", output::printable(&at), wording(*kind).0);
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
