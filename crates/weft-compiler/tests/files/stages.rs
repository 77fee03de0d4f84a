//! What a file test can run.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use weft_abi::protocol::{Compile, Dialect, Emit, Generate, Output, Request};
use weft_abi::target::{CpuTarget, GpuTarget, ProcessorModel, Target, Variant};
use weft_compiler::{Error, Result, clang, lower, portable, server, spirv};
use weft_llvm::Module;

use crate::Case;

const FEATURES: &str = "cl_khr_fp16 cl_khr_fp64 cl_khr_subgroups cl_khr_subgroup_ballot cl_intel_subgroups \
    cl_khr_integer_dot_product __opencl_c_integer_dot_product_input_4x8bit cl_khr_kernel_clock \
    __opencl_c_kernel_clock_scope_device cl_khr_extended_async_copies cl_khr_3d_image_writes \
    __opencl_c_3d_image_writes __opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst \
    __opencl_c_atomic_scope_device __opencl_c_device_enqueue __opencl_c_fp64 __opencl_c_generic_address_space \
    __opencl_c_images __opencl_c_pipes __opencl_c_program_scope_global_variables __opencl_c_read_write_images \
    __opencl_c_atomic_scope_all_devices __opencl_c_subgroups __opencl_c_work_group_collective_functions";

/// Gives the text to match. The stages are:
/// - one pass over the whole input, by name: see [`run_pass`];
/// - `portable`: the front end's IR, and `described`: the same with source lines;
/// - `prepare` and `prepare-gpu`: the program's description;
/// - `isolate`: the IR that back ends get, after SROA;
/// - `sanitize`: the sanitizer's objects, and the IR with its checks;
/// - `cpu-llvm`, `cpu-assembly` (both for AVX2), `gpu-llvm` and `gpu-assembly`;
/// - `neon-assembly` and `sve-assembly` for a Neoverse, and `armv8-assembly` for an Arm with no optional feature.
pub fn run(case: &Case, log: &mut String) -> Result<String> {
    let module = read(case, log)?;
    let stage = case.stage.as_str();
    if matches!(stage, "portable" | "described") || run_pass(stage, &module)? {
        module.verify().map_err(Error::Internal)?;
        return Ok(module.to_string());
    }
    let target = target(stage);
    let (prepared, info) = lower::prepare(&module.to_bitcode(), &target, log)?;
    if stage.starts_with("prepare") {
        return Ok(format!("{info:?}").replace("KernelInfo", "\nKernelInfo").replace("ArgInfo", "\nArgInfo"));
    }
    let named = |name| info.kernels.iter().position(|kernel| kernel.name == name).expect("the kernel exists");
    let (kernel, variant) = (case.kernel.as_deref().map_or(0, named) as u32, variant(case));
    let emit = match stage {
        "isolate" => {
            let (_, isolated) = server::isolate(&prepared, kernel, &target, &variant)?;
            isolated.module.run_passes("function(sroa)", None).map_err(Error::Internal)?;
            return Ok(isolated.module.to_string());
        }
        "sanitize" => {
            let target = Target::Cpu(CpuTarget { sanitize: true, ..CpuTarget::new("avx2") });
            let (_, isolated) = server::isolate(&prepared, kernel, &target, &variant)?;
            let (isolated, checks) = weft_compiler::sanitize::instrument(isolated)?;
            let objects = checks.objects.iter().map(|object| format!("{object:?}\n"));
            let mut objects: Vec<_> = objects.collect();
            objects.sort();
            return Ok(format!("{}granule: {}\n{}", objects.concat(), checks.granule, isolated.module));
        }
        "cpu-llvm" | "gpu-llvm" => Emit::Llvm,
        _ if stage.ends_with("-assembly") => Emit::Assembly,
        _ => panic!("there is no stage `{stage}`"),
    };
    let request = Request::Generate(Generate { prepared: prepared.into(), kernel, target, variant, emit });
    let response = server::respond(&request);
    match response.output {
        Some(Output::Text(text)) => Ok(response.log + &text),
        _ => Err(Error::Diagnostics(response.log)),
    }
}

/// False if `name` is not a pass.
fn run_pass(name: &str, module: &Module) -> Result<bool> {
    match name {
        "enqueue" => drop(lower::enqueue::lower(module, 1)?),
        "globals" => drop(lower::globals::lower(module)?),
        "locals" => lower::locals::lower(module),
        "printf" => drop(lower::printf::lower(module)?),
        "samplers" => lower::samplers::lower(module),
        _ => return Ok(false),
    }
    Ok(true)
}

pub fn assemble(path: &Path) -> Vec<u8> {
    weft_client::spirv::assemble(&fs::read_to_string(path).unwrap(), 4)
}

fn target(stage: &str) -> Target {
    match stage {
        _ if stage.contains("gpu") => Target::Gpu(GpuTarget::new(90)),
        "neon-assembly" => Target::Cpu(CpuTarget::new("neon")),
        "sve-assembly" => Target::Cpu(CpuTarget::new("sve")),
        "armv8-assembly" => {
            let processor = ProcessorModel { features: vec!["asimd".into()], ..ProcessorModel::default() };
            Target::Cpu(CpuTarget { processor, ..CpuTarget::new("neon") })
        }
        _ => cpu(),
    }
}

pub fn cpu() -> Target {
    Target::Cpu(CpuTarget::new("avx2"))
}

fn read(case: &Case, log: &mut String) -> Result<Module> {
    let source = fs::read(&case.path).unwrap();
    if case.path.extension().is_some_and(|end| end == "ll") {
        let module = Module::from_text(str::from_utf8(&source).unwrap()).map_err(Error::Diagnostics)?;
        module.set_target(portable::TRIPLE, portable::LAYOUT);
        return Ok(module);
    }
    let mut options = weft_abi::options::parse_compile(&case.options).unwrap().options;
    options.describe_source = case.stage == "described";
    if case.path.extension().is_some_and(|end| end == "spvasm") {
        return spirv::translate(&assemble(&case.path), &[], &options);
    }
    let request = Compile {
        source: source.into(),
        name: case.path.file_name().unwrap().display().to_string(),
        headers: Vec::new(),
        source_directory: None,
        options,
        dialect: Dialect { features: FEATURES.split_whitespace().map(String::from).collect(), macros: Vec::new() },
        directory: case.path.parent().unwrap().as_os_str().as_bytes().to_vec().into(),
    };
    // Diagnostics quote the source, whose directives would match themselves.
    let unquoted = |text: &str| text.split_inclusive('\n').filter(|line| !line.contains(" | ")).collect();
    let mut warnings = String::new();
    let compiled = clang::compile(&request, &mut warnings);
    *log = unquoted(&warnings);
    compiled.map(|(module, _)| module).map_err(|error| Error::Diagnostics(unquoted(&error.to_string())))
}

fn variant(case: &Case) -> Variant {
    let mut fields = serde_json::to_value(Variant::default()).unwrap();
    let given: serde_json::Map<_, _> = serde_json::from_str(case.variant.as_deref().unwrap_or("{}")).unwrap();
    fields.as_object_mut().unwrap().extend(given);
    serde_json::from_value(fields).unwrap()
}
