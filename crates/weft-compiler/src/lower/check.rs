//! Finds what a device cannot run, so that the build fails and not a later launch.

use std::collections::BTreeSet;

use weft_abi::program::KernelInfo;
use weft_abi::target::{CPU_SUB_GROUP_SIZES, Target};
use weft_llvm::names::*;
use weft_llvm::{Module, Value};

use super::isolate::device;
use super::primitive::source_name;
use super::{enqueue, printf, samplers};
use crate::{Error, Result};

const WARP_SIZE: u32 = 32;

/// Needs unreachable code removed.
pub fn program(module: &Module, target: &Target) -> Result<()> {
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
            faults.extend(fault(inst, target).map(|fault| format!("error: {}{fault}\n", place(inst))));
        }
    }
    if faults.is_empty() { Ok(()) } else { Err(Error::Diagnostics(faults.into_iter().collect())) }
}

pub fn kernel(info: &KernelInfo, target: &Target) -> Result<()> {
    let sizes: &[u32] = if matches!(target, Target::Cpu(_)) { &CPU_SUB_GROUP_SIZES } else { &[WARP_SIZE] };
    match info.required_sub_group_size {
        Some(size) if !sizes.contains(&size) => Err(Error::Program(format!(
            "the kernel '{}' requires sub-groups of {size}, but the device's sizes are {sizes:?}",
            info.name
        ))),
        _ => Ok(()),
    }
}

fn is_provided(function: Value, target: &Target) -> bool {
    let name = function.name();
    if function.is_intrinsic() {
        return !name.starts_with("llvm.nvvm.") || matches!(target, Target::Gpu(_));
    }
    [printf::PRINTF, samplers::INITIALIZER].contains(&name.as_str())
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
            Some(callee) if callee.value_type() != inst.called_type() => {
                Some(format!("the call of '{}' does not match its definition", source_name(&callee.name())))
            }
            Some(callee) if callee.value_type().is_variadic() && !callee.is_declaration() => {
                Some(format!("'{}' takes a variable number of arguments", source_name(&callee.name())))
            }
            Some(_) => None,
            None if inst.called_value().kind() != LLVMInlineAsmValueKind => {
                Some("OpenCL has no calls through function pointers".into())
            }
            None => matches!(target, Target::Cpu(_)).then(|| "inline assembly is PTX, which the CPU cannot run".into()),
        },
        _ => None,
    }
}
