//! Keeps `noalias` from moving memory accesses across synchronisation.
//!
//! To LLVM, `noalias` means that nothing else changes the memory while the function runs, not even a barrier. To
//! OpenCL, `restrict` does not stop other work-items from writing through their own copy of the pointer. The two
//! agree only where work-items do not synchronise, or where the kernel never writes through the pointer.

use weft_ir::Primitive;
use weft_ir::primitive::Effects;
use weft_llvm::names::*;
use weft_llvm::{Attribute, Module, Slot, Value};

use crate::{Error, Result};

/// Needs the built-in functions linked.
pub fn respect_synchronisation(module: &Module, kernel: Value) -> Result<()> {
    let is_noalias = |&(function, slot): &(Value, Slot)| function.has_attribute(slot, "noalias");
    let claims: Vec<_> = module.functions().into_iter().flat_map(parameters).filter(is_noalias).collect();
    if claims.is_empty() || !synchronises(module) {
        return Ok(());
    }
    claims.iter().for_each(|&(function, slot)| function.remove_attribute(slot, "noalias"));
    if claims.iter().any(|&(function, _)| function == kernel) {
        module.run_passes("function(sroa),cgscc(function-attrs)", None).map_err(Error::Internal)?;
        for (_, slot) in claims.into_iter().filter(|&(function, _)| function == kernel) {
            if kernel.has_attribute(slot, "readonly") {
                kernel.add_attribute(slot, Attribute::flag("noalias"));
            }
        }
    }
    Ok(())
}

/// Must precede any inlining before [`respect_synchronisation`], which would hide a claim in metadata.
pub fn forget_in_callees(module: &Module) {
    for (function, slot) in module.functions().into_iter().filter(|function| function.is_used()).flat_map(parameters) {
        function.remove_attribute(slot, "noalias");
    }
}

fn parameters(function: Value) -> impl Iterator<Item = (Value, Slot)> {
    let count = if function.is_declaration() { 0 } else { function.params().len() as u32 };
    (0..count).map(move |index| (function, Slot::Param(index)))
}

/// Whether anything orders one work-item's accesses against another's.
pub fn synchronises(module: &Module) -> bool {
    let orders = |inst: Value| match inst.opcode() {
        Some(LLVMFence | LLVMAtomicCmpXchg) => true,
        Some(LLVMLoad | LLVMStore | LLVMAtomicRMW) => {
            inst.is_volatile() || !matches!(inst.ordering(), LLVMAtomicOrderingNotAtomic | LLVMAtomicOrderingMonotonic)
        }
        Some(LLVMCall) => {
            inst.callee().is_none() || Primitive::of(inst).is_some_and(|found| found.effects() == Effects::Synchronises)
        }
        _ => false,
    };
    module.instructions().into_iter().any(orders)
}
