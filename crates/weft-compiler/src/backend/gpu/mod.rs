//! The GPU back end: one isolated kernel to PTX.
//!
//! [`weft_abi::gpu`] says how the result is called.

mod atomics;
mod entry;
mod geometry;
mod merge;
mod narrow_stores;
mod primitives;
mod spaces;
mod unroll;

use std::mem::offset_of;

use weft_abi::gpu::{Launch, MAX_GRID, OLDEST_SM, local_stride};
use weft_abi::program::{KernelInfo, KernelRole};
use weft_abi::protocol::{Emit, GpuCode, Output};
use weft_abi::target::{GpuTarget, Variant};
use weft_llvm::{Builder, FileKind, Machine, Module, Type, Value};
use weft_simd::{division, effects};

use crate::lower::Isolated;
use crate::{Error, Result, portable};

const TRIPLE: &str = "nvptx64-nvidia-cuda";

/// Each compute capability that LLVM knows, with the PTX version to write for it. Version 8.1 lifts the limit of
/// 4 KiB on parameters.
const PROCESSORS: [(u32, u32); 12] = [
    (70, 81),
    (72, 81),
    (75, 81),
    (80, 81),
    (86, 81),
    (87, 81),
    (89, 81),
    (90, 81),
    (100, 86),
    (103, 88),
    (120, 87),
    (121, 88),
];

/// What follows the simplifying half of LLVM's own pipeline, less what does nothing for this card.
const FINISH: &str = "function(loop-mssa(licm),loop-unroll<O3>,sroa,\
    instcombine<no-verify-fixpoint>,infer-alignment,loop-mssa(licm),div-rem-pairs,simplifycfg)";

pub fn generate(isolated: Isolated, target: &GpuTarget, variant: &Variant, emit: Emit) -> Result<Output> {
    let Isolated { module, kernel, info } = isolated;
    let machine = machine(target)?;
    let run = |module: &Module, passes| module.run_passes(passes, Some(&machine)).map_err(Error::Internal);

    const BODY: &str = "weft.body";
    kernel.set_name(BODY);
    module.strip_debug_info();
    let module = spaces::renumber(module)?;
    module.set_target(TRIPLE, &machine.layout_text());
    let body = module.function(BODY).ok_or_else(|| Error::Internal("the kernel was lost".into()))?;
    module.functions().into_iter().for_each(portable::forget_target);
    make_division_safe(&module);

    let entry = entry::build(&module, body, &info, variant);
    primitives::request_inlining(&module, body);
    run(&module, "always-inline")?;
    primitives::lower(&module, &entry)?;

    let mut merged = [1; 3];
    if info.optimise {
        run(&module, "globaldce,thinlto-pre-link<O3>")?;
        if unroll::request_for_private_arrays(entry.function, module.layout()) {
            run(
                &module,
                "function(loop(loop-unroll-full),sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg)",
            )?;
        }
        run(&module, "function(infer-address-spaces,dce)")?;
        if let Some(shape) = fixed_shape(&info, variant) {
            merged = merge::merge_groups(entry.function, &shape);
        }
        run(
            &module,
            "function(early-cse,instcombine<no-verify-fixpoint>,loop(loop-rotate,loop-deletion),simplifycfg)",
        )?;
        unroll::request_for_counted_loops(entry.function);
        run(&module, FINISH)?;
    } else {
        run(&module, "globaldce,function(sroa,early-cse,simplifycfg)")?;
    }
    run(&module, "function(infer-address-spaces),globaldce")?;
    hide_approximated_constants(&entry);
    spaces::keep_null_pointers(&module);
    atomics::lower(&module);
    module.verify().map_err(Error::Internal)?;

    if emit == Emit::Llvm {
        return Ok(Output::Text(module.to_string()));
    }
    let symbol = entry.function.name();
    let ptx = machine.emit(&module, FileKind::Assembly).map_err(Error::Diagnostics)?;
    let ptx = narrow_stores::keep_bits(&String::from_utf8_lossy(&ptx));
    Ok(if emit == Emit::Code { Output::Gpu(GpuCode { ptx, symbol, merged }) } else { Output::Text(ptx) })
}

/// The launch, if the variant fixes it and one grid holds it.
fn fixed_shape(info: &KernelInfo, variant: &Variant) -> Option<merge::Shape> {
    let (local, global) = (variant.local_size?.map(u64::from), variant.global_size?);
    let groups: [u64; 3] = std::array::from_fn(|dim| global[dim] / local[dim]);
    let fits = (0..3).all(|dim| groups[dim] <= MAX_GRID[dim].into());
    let (group_size, local_stride) = (local.iter().product(), local_stride(variant.local_memory?));
    (fits && variant.uniform_groups && info.role == KernelRole::User).then_some(merge::Shape {
        groups,
        group_size,
        local_stride,
    })
}

/// The driver compiles PTX for any later card, so an unknown one gets the nearest before it.
fn machine(target: &GpuTarget) -> Result<Machine> {
    let Some((sm, ptx)) = PROCESSORS.iter().rfind(|(sm, _)| *sm <= target.sm) else {
        return Err(Error::Program(format!("sm_{} is too old: Weft needs sm_{OLDEST_SM} or later", target.sm)));
    };
    Machine::new(TRIPLE, &format!("sm_{sm}"), &format!("+ptx{ptx}"), 3).map_err(Error::Internal)
}

/// Division by zero, and of the least integer by -1, gives an unspecified value in OpenCL C, whereas LLVM may drop the
/// code around it.
fn make_division_safe(module: &Module) {
    for inst in module.functions().into_iter().flat_map(|function| function.instructions()) {
        let Some(opcode) = inst.opcode().filter(|_| effects::is_division(inst)) else { continue };
        if !division::is_safe_divisor(opcode, inst.operand(1)) {
            inst.replace_and_erase(division::divide(&Builder::before(inst), opcode, inst.operand(0), inst.operand(1)));
        }
    }
}

/// The assembler evaluates an approximate function of a constant itself, and more exactly than the card. A variant
/// that fixes an argument would then give other bits than the general code.
fn hide_approximated_constants(entry: &entry::Entry) {
    let is_approximate = |inst: &Value| inst.callee().is_some_and(|callee| callee.name().contains(".approx"));
    let record = geometry::Record(entry.function.param(0));
    for call in entry.function.instructions().into_iter().filter(is_approximate) {
        for (index, arg) in (0..).zip(call.args()).filter(|(_, arg)| arg.is_constant() && arg.ty() == Type::float()) {
            let build = Builder::before(call);
            // The upper half of the number of dimensions, which is zero.
            let zero = record.load(&build, Type::i32(), offset_of!(Launch, range.work_dim) + 4);
            call.set_operand(index, build.bitcast(build.or(build.bitcast(arg, Type::i32()), zero), arg.ty()));
        }
    }
}
