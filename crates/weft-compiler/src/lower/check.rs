//! Finds what a device cannot run, so that the build fails and not a later launch.

use std::collections::BTreeSet;

use weft_abi::gpu;
use weft_abi::program::KernelInfo;
use weft_abi::target::{CPU_SUB_GROUP_SIZES, Target};
use weft_llvm::names::*;
use weft_llvm::{Module, Slot, Value};

use super::isolate::device;
use super::primitive::source_name;
use super::{enqueue, printf, samplers, support};
use crate::{Error, Result};

/// A page, which is all that every loader grants a shared object.
const MAX_ALIGN: u64 = 4096;

/// Needs unreachable code removed.
pub fn program(module: &Module, target: &Target) -> Result<()> {
    alignments(module)?;
    let mut faults = BTreeSet::new();
    for variable in module.variables().into_iter().filter(|variable| variable.is_declaration()) {
        faults.insert(format!("error: the variable '{}' is used but never defined\n", variable.name()));
    }
    for function in module.functions() {
        let name = function.name();
        if function.is_declaration() && !is_provided(function, target) {
            let caller = function.calls().first().map(|&call| place(call)).unwrap_or_default();
            let symbol = if name.starts_with("_Z") { format!(" ({name})") } else { String::new() };
            faults.insert(format!("error: {caller}the function '{}'{symbol} is never defined\n", source_name(&name)));
        }
        for inst in function.instructions() {
            let fault = fault(inst, target).or_else(|| support::unsupported(inst));
            faults.extend(fault.map(|fault| format!("error: {}{fault}\n", place(inst))));
        }
    }
    if faults.is_empty() { Ok(()) } else { Err(Error::Diagnostics(faults.into_iter().collect())) }
}

fn alignments(module: &Module) -> Result<()> {
    let check = |align: u64, subject: &dyn Fn() -> String| {
        let refusal = || format!("{} is aligned to {align} bytes, over the limit of {MAX_ALIGN}", subject());
        (align <= MAX_ALIGN).then_some(()).ok_or_else(|| Error::Limit(refusal()))
    };
    for variable in module.variables() {
        check(variable.alignment().into(), &|| format!("the variable '{}'", variable.name()))?;
    }
    for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
        let params = (0..function.params().len() as u32).map(Slot::Param);
        let copied = params.filter(|&slot| function.has_attribute(slot, "byval"));
        let copies = copied.filter_map(|slot| Some(function.attribute(slot, "align")?.as_number()));
        let variables = function.entry().instructions().into_iter().filter(|inst| inst.is(LLVMAlloca));
        let strictest = variables.map(|variable| variable.alignment().into()).chain(copies).max();
        check(strictest.unwrap_or(1), &|| format!("a private variable of '{}'", source_name(&function.name())))?;
    }
    Ok(())
}

/// Why the device will refuse to launch a kernel. Programs hold kernels for other devices, so the build goes on.
pub fn launch_fault(info: &KernelInfo, target: &Target) -> Option<String> {
    let sizes: &[u32] = if matches!(target, Target::Cpu(_)) { &CPU_SUB_GROUP_SIZES } else { &gpu::SUB_GROUP_SIZES };
    let (name, size) = (&info.name, info.required_sub_group_size.filter(|size| !sizes.contains(size))?);
    Some(format!(
        "the kernel '{name}' cannot be launched: it requires sub-groups of {size}, but the device's sizes are {sizes:?}"
    ))
}

fn is_provided(function: Value, target: &Target) -> bool {
    let name = function.name();
    if function.is_intrinsic() {
        return !name.starts_with("llvm.nvvm.") || matches!(target, Target::Gpu(_));
    }
    name == samplers::INITIALIZER
        || printf::is_lowered(&name)
        || enqueue::is_lowered(&name)
        || weft_builtins::provides(&name, device(target))
}

fn place(inst: Value) -> String {
    let line = inst.source_line().map(|(file, line)| format!("{file}:{line}: ")).unwrap_or_default();
    format!("{line}in '{}': ", source_name(&inst.function().name()))
}

fn fault(inst: Value, target: &Target) -> Option<String> {
    match inst.opcode()? {
        LLVMAlloca if !inst.operand(0).is_constant() || inst.block() != inst.function().entry() => {
            Some("private memory cannot be allocated at run time".into())
        }
        LLVMIndirectBr | LLVMCallBr => Some("the target of a 'goto' must be a label".into()),
        LLVMCall => match inst.callee() {
            Some(callee) if callee.is_declaration() && printf::is_lowered(&callee.name()) => None,
            Some(callee) if callee.value_type() != inst.called_type() => {
                Some(format!("the call of '{}' does not match its definition", source_name(&callee.name())))
            }
            Some(callee) if callee.value_type().is_variadic() && !callee.is_declaration() => {
                Some(format!("'{}' takes a variable number of arguments", source_name(&callee.name())))
            }
            Some(_) => None,
            None if inst.inline_assembly().is_none() => Some("OpenCL has no calls through function pointers".into()),
            None => matches!(target, Target::Cpu(_)).then(|| "inline assembly is PTX, which the CPU cannot run".into()),
        },
        _ => None,
    }
}
