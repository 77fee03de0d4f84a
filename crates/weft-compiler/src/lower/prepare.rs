//! From a portable module to a prepared program.

mod assembly;

use std::fmt::Write;

use weft_abi::program::{KernelInfo, KernelRole, ProgramInfo};
use weft_abi::target::Target;
use weft_llvm::names::*;
use weft_llvm::{Module, Slot, Value};

use super::call_graph::CallGraph;
use super::isolate::device;
use super::{aliasing, check, constructors, describe, enqueue, globals, printf, samplers};
use crate::{Error, Result, portable};

/// A prepared program: each kernel's encoded [`KernelInfo`], and the bitcode. Both are decoded only as far as needed.
pub(super) type Prepared<'a> = (Vec<&'a [u8]>, &'a [u8]);

/// The symbol of a kernel in prepared bitcode.
pub(super) fn kernel_symbol(index: usize) -> String {
    format!("weft.kernel.{index}")
}

/// Removes tail recursion, and the calls that constants rule out.
const SIMPLIFY: &str = "function(sroa,simplifycfg,tailcallelim),cgscc(inline,function(sroa,sccp,simplifycfg))";

/// Checks, describes and lowers a whole program. Warnings go to `log`.
pub fn prepare(portable: &[u8], target: &Target, log: &mut String) -> Result<(Vec<u8>, ProgramInfo)> {
    let (prepared, info) = prepare_or_simplify(portable, target, log)?;
    for fault in info.kernels.iter().filter_map(|kernel| check::launch_fault(kernel, target)) {
        let _ = writeln!(log, "warning: {fault}");
    }
    Ok((prepared, info))
}

fn prepare_or_simplify(portable: &[u8], target: &Target, log: &mut String) -> Result<(Vec<u8>, ProgramInfo)> {
    let (module, kernels) = portable::read_reachable(portable)?;
    let refusal = match prepare_as_it_is(&module, &kernels, target) {
        Err(refusal @ (Error::Program(_) | Error::Diagnostics(_))) => refusal,
        outcome => return outcome,
    };
    // Other drivers look for faults only after optimising, so programs have faults that they never show.
    let (module, kernels) = portable::read_reachable(portable)?;
    aliasing::forget_in_callees(&module);
    module.run_passes(SIMPLIFY, None).map_err(Error::Internal)?;
    let Ok(prepared) = prepare_as_it_is(&module, &kernels, target) else { return Err(refusal) };
    for fault in refusal.to_string().lines() {
        let _ = writeln!(log, "warning: {}, but the optimiser removes that", fault.trim_start_matches("error: "));
    }
    Ok(prepared)
}

fn prepare_as_it_is(module: &Module, names: &[String], target: &Target) -> Result<(Vec<u8>, ProgramInfo)> {
    let mut kernels: Vec<_> =
        names.iter().filter_map(|name| Some((module.function(name)?, KernelRole::User))).collect();
    let constructor = constructors::gather(module);
    remove_unreachable(module)?;
    assembly::remove_empty(module, device(target));
    check::program(module, target)?;

    let blocks = enqueue::lower(module, kernels.len() as u32)?;
    kernels.extend(blocks.into_iter().map(|block| (block, KernelRole::Block)));
    kernels.extend(constructor.map(|constructor| (constructor, KernelRole::Constructor)));
    let strings = printf::lower(module)?;
    samplers::lower(module);
    let globals = globals::lower(module)?;

    let graph = CallGraph::new(module)?;
    let mut infos = Vec::new();
    for &(kernel, role) in &kernels {
        infos.push(describe::kernel(module, &graph, kernel, role));
    }
    describe::add_descendants(&mut infos);

    make_separable(module, kernels.iter().map(|&(kernel, _)| without_wrapper(module, kernel)).collect());
    Ok((encode(module, &infos)?, ProgramInfo { kernels: infos, globals, strings }))
}

/// Code that no kernel reaches may call undefined functions, as on other drivers.
fn remove_unreachable(module: &Module) -> Result<()> {
    module.variables().into_iter().filter(|list| list.linkage() == LLVMAppendingLinkage).for_each(Value::erase);
    module.run_passes("globaldce", None).map_err(Error::Internal)
}

/// A kernel's body can stand for it unless another kernel calls it, which saves inlining and a debugger's frame.
fn without_wrapper(module: &Module, kernel: Value) -> Value {
    let Some(body) = module.function(&format!("{}{}", portable::KERNEL_BODY_PREFIX, kernel.name())) else {
        return kernel;
    };
    body.hide_linkage_name();
    let by_value = |function: Value, index| function.has_attribute(Slot::Param(index), "byval");
    let same_interface = body.value_type() == kernel.value_type()
        && (0..kernel.params().len() as u32).all(|index| by_value(body, index) == by_value(kernel, index));
    let only_wrapped = matches!(body.users()[..], [call] if call.callee() == Some(body) && call.function() == kernel);
    if !same_interface || !only_wrapped || body.is_declaration() || kernel.is_used() {
        return kernel;
    }
    kernel.erase();
    body
}

/// Lets the linker pull out one kernel with just what it uses.
fn make_separable(module: &Module, kernels: Vec<Value>) {
    for symbol in [module.functions(), module.variables()].concat().into_iter().filter(|s| !s.is_declaration()) {
        let name = symbol.name();
        if symbol.is_function() && (symbol.calling_convention() != 0 || name.starts_with(portable::KERNEL_BODY_PREFIX))
        {
            symbol.remove_attribute(Slot::Function, "noinline");
            symbol.set_calling_convention(0);
            symbol.calls().into_iter().for_each(|call| call.set_calling_convention(0));
        }
        symbol.set_linkage(LLVMInternalLinkage);
        // The user's `memcpy` or `sinf` must not be taken for the C library's, nor replace a built-in function.
        symbol.set_name(&format!("{name}.user"));
    }
    for (index, kernel) in kernels.into_iter().enumerate() {
        kernel.set_name(&kernel_symbol(index));
        kernel.set_linkage(LLVMLinkOnceODRLinkage);
    }
}

fn encode(module: &Module, kernels: &[KernelInfo]) -> Result<Vec<u8>> {
    if cfg!(debug_assertions) {
        module.verify().map_err(Error::Internal)?;
    }
    let encode = || {
        let kernels = kernels.iter().map(postcard::to_stdvec).collect::<postcard::Result<Vec<_>>>()?;
        postcard::to_stdvec(&(kernels, weft_abi::protocol::ByteBuf::from(module.to_bitcode())))
    };
    encode().map_err(|error| Error::Internal(error.to_string()))
}
