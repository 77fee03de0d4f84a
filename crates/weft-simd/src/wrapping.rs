//! Keeps LLVM's loop vectoriser from the loops that it gets wrong.
//!
//! For `table[(i & 7) + base]`, LLVM 22 assumes that neither the low bits nor the sum wrap, but tests only the sum when
//! the loop starts. Its vector loop then runs on past the eighth element.

use rustc_hash::FxHashSet;
use weft_ir::cfg::Cfg;
use weft_ir::effects;
use weft_llvm::names::*;
use weft_llvm::{Machine, Value};

use crate::prepare::CANONICAL;

/// Marks each loop of `function` in which an address follows a counter that wraps at fewer than 32 bits.
pub fn keep_wrapping_loops_scalar(function: Value, machine: &Machine) -> Result<(), String> {
    function.run_passes(CANONICAL, Some(machine))?;
    if Cfg::new(function).is_none() {
        function.run_passes(&format!("lower-switch,fix-irreducible,{CANONICAL}"), Some(machine))?;
    }
    let cfg = Cfg::new(function).ok_or("a loop still has several entries")?;
    for (header, repeat) in cfg.loops() {
        let (Some(head), blocks) = (cfg.block(header), (header..repeat).filter_map(|node| cfg.block(node))) else {
            continue;
        };
        let body: FxHashSet<_> = blocks.flat_map(|block| block.instructions()).collect();
        let addresses = body.iter().filter_map(|&inst| effects::pointer(inst));
        let wrapping = arithmetic_behind(addresses, &body).into_iter().filter(|&value| may_wrap_early(value));
        if arithmetic_behind(wrapping, &body).iter().any(|value| value.is(LLVMPHI)) {
            let done = Value::md_node(&[Value::md_string("llvm.loop.isvectorized"), Value::i32(1)]);
            let ends = head.predecessors().into_iter().filter_map(|from| from.terminator());
            ends.filter(|end| body.contains(end))
                .for_each(|end| end.set_metadata("llvm.loop", Some(Value::md_loop(&[done]))));
        }
    }
    Ok(())
}

/// The instructions of `body` that `values` are computed from, themselves included, back to the loads.
fn arithmetic_behind(values: impl Iterator<Item = Value>, body: &FxHashSet<Value>) -> FxHashSet<Value> {
    let (mut pending, mut found) = (Vec::from_iter(values), FxHashSet::default());
    while let Some(value) = pending.pop() {
        if body.contains(&value) && !value.is(LLVMLoad) && found.insert(value) {
            pending.extend(value.operands());
        }
    }
    found
}

/// Whether LLVM may take `inst` for the low bits of its operand.
fn may_wrap_early(inst: Value) -> bool {
    let by_constant = matches!(inst.opcode(), Some(LLVMAnd | LLVMURem | LLVMAShr)) && inst.operand(1).is_constant();
    by_constant || inst.ty().is_int() && inst.ty().bits() < 32
}
