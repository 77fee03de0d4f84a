//! Finds the branches that the lanes of a warp, if they reach one in the same iteration, all take the same way.

use rustc_hash::FxHashSet;
use weft_ir::cfg::Cfg;
use weft_ir::effects;
use weft_llvm::names::*;
use weft_llvm::{Slot, Value};

/// The card's registers that are the same for a whole group.
const GROUP_REGISTERS: [&str; 2] = ["llvm.nvvm.read.ptx.sreg.ctaid.", "llvm.nvvm.read.ptx.sreg.ntid."];

/// The instructions that may differ between such lanes.
pub struct Varying(FxHashSet<Value>);

impl Varying {
    pub fn find(cfg: &Cfg) -> Self {
        let mut pending = Vec::new();
        for (node, block) in cfg.blocks() {
            let is_source = |&inst: &Value| {
                varies_by_itself(inst, cfg.nodes[node].repeat.is_some()) || leaves_loop(cfg, inst, node)
            };
            pending.extend(block.instructions().into_iter().filter(is_source));
        }
        let mut varying = FxHashSet::default();
        while let Some(inst) = pending.pop() {
            if varying.insert(inst) {
                pending.extend(inst.users());
            }
        }
        Self(varying)
    }

    pub fn branches_at(&self, cfg: &Cfg, node: usize) -> bool {
        let end = cfg.block(node).and_then(|block| block.terminator());
        end.is_some_and(|end| end.condition().is_some() && self.0.contains(&end))
    }
}

fn varies_by_itself(inst: Value, in_header: bool) -> bool {
    match inst.opcode() {
        // A header has one edge from outside and one back, and all lanes of an iteration came by the same.
        Some(LLVMPHI) => !in_header,
        Some(LLVMAlloca | LLVMAtomicRMW | LLVMAtomicCmpXchg) => true,
        Some(LLVMLoad) => inst.metadata("invariant.load").is_none() && !is_by_value(effects::root(inst.operand(0))),
        Some(LLVMCall) => !inst.called_intrinsic().is_some_and(|name| {
            let is_arithmetic = !name.starts_with("llvm.nvvm.") && effects::is_pure_call(inst);
            is_arithmetic || GROUP_REGISTERS.iter().any(|register| name.starts_with(register))
        }),
        _ => false,
    }
}

/// The entry function only reads such parameters.
fn is_by_value(pointer: Value) -> bool {
    let index = || pointer.function().params().iter().position(|&param| param == pointer);
    pointer.is_argument()
        && index().is_some_and(|index| pointer.function().has_attribute(Slot::Param(index as u32), "byval"))
}

/// Whether `inst` uses a value of a loop that it is outside of, and that lanes may have left at different times.
fn leaves_loop(cfg: &Cfg, inst: Value, node: usize) -> bool {
    let loop_of = |operand: Value| cfg.nodes[cfg.node_of(operand.block())?].in_loop;
    let mut loops = inst.operands().into_iter().filter(|operand| operand.is_instruction()).filter_map(loop_of);
    loops.any(|header| !(header..cfg.nodes[header].repeat.unwrap_or(header)).contains(&node))
}
