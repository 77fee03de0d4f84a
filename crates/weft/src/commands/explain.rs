//! `weft explain`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use serde::Serialize;
use weft_abi::program::KernelInfo;
use weft_abi::protocol::CompileOptions;
use weft_abi::target::{CPU_MAX_GROUP_SIZE, Variant};

use crate::build_options::BuildOptions;
use crate::compilation::{self, Program, TargetName};
use crate::findings::{Findings, Shape, Sources, Subject};
use crate::output;

/// Says how each kernel is vectorised on the CPU, and what slows it down
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  weft explain blur.cl --kernel blur_rows --global 1920,1080 --local 16,8 -- -D RADIUS=2"
)]
pub struct Arguments {
    /// OpenCL C, C++ for OpenCL, a program binary, or SPIR-V if the name ends in .spv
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
    #[command(flatten)]
    options: BuildOptions,
}

#[derive(Serialize)]
struct Report<'a> {
    kernel: &'a str,
    /// The launch that all the rest holds for. Others may get other code.
    #[serde(flatten)]
    shape: Shape,
    #[serde(flatten)]
    findings: Findings,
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
    let options = CompileOptions { describe_source: true, ..arguments.options.parse()? };
    let program = Program::build(&arguments.file, arguments.target.clone(), options)?;
    let kernels = program.kernels(arguments.kernel.as_deref())?;
    let (progress, mut reports, mut sources) = (output::progress(kernels.len()), Vec::new(), Sources::default());
    for (index, kernel) in kernels {
        progress.set_message(kernel.name.clone());
        let variant = variant(kernel, &arguments)?;
        let Variant { local_size, global_size, .. } = variant;
        let shape = Shape { local_size: local_size.map(|size| size.map(u64::from)), global_size };
        let subject = Subject { kernel, target: &program.target, variant: &variant, shape };
        let findings = Findings::new(program.explain(index, variant.clone())?, &subject, &mut sources);
        reports.push(Report { kernel: &kernel.name, shape, findings });
        progress.inc(1);
    }
    progress.finish_and_clear();
    if arguments.json {
        output::print_json(&reports)?;
    } else if reports.is_empty() {
        println!("{} has no kernel", arguments.file.display());
    } else {
        for Report { kernel, findings, .. } in &reports {
            println!("{}: {}", output::printable(kernel), findings.summary);
            findings.lines().iter().for_each(|line| println!("  {line}"));
        }
    }
    Ok(ExitCode::SUCCESS)
}
