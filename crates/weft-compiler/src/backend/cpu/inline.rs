//! Decides what is inlined: everything, since that gives the best vector code, unless that would be too much.

use rustc_hash::FxHashMap;
use weft_ir::Primitive;
use weft_llvm::names::*;
use weft_llvm::{Attribute, Module, Slot, Value};
use weft_simd::Effort;

/// A function with more bytes of variables than this is inlined, which takes them off the stack.
const MAX_FRAME: u64 = 16 << 10;

/// A call of a vector version saves every vector register, which costs as much as this many instructions.
const TINY: u64 = 32;

/// In a kernel of more than the first number of instructions, shared functions larger than the second stay calls.
fn limits(effort: Effort) -> (u64, u64) {
    if effort == Effort::Full { (80_000, 800) } else { (8000, 150) }
}

#[derive(Clone, Copy)]
struct Summary {
    /// With all that it calls.
    size: u64,
    must_inline: bool,
}

fn summarise(module: &Module, function: Value, known: &mut FxHashMap<Value, Summary>) -> Summary {
    if let Some(&summary) = known.get(&function) {
        return summary;
    }
    let (mut summary, mut frame) = (Summary { size: 0, must_inline: false }, 0u64);
    for inst in function.instructions() {
        summary.size += 1;
        match inst.callee() {
            Some(callee) if !callee.is_declaration() => {
                let inner = summarise(module, callee, known);
                summary.size = (summary.size + inner.size).min(1 << 50);
                summary.must_inline |= inner.must_inline;
            }
            Some(_) => summary.must_inline |= Primitive::of(inst).is_some_and(Primitive::needs_inlining),
            None if inst.is(LLVMAlloca) => {
                frame = frame.saturating_add(module.layout().size(inst.allocated_type()).max(inst.alignment().into()));
            }
            None => {}
        }
    }
    summary.must_inline |= frame > MAX_FRAME;
    known.insert(function, summary);
    summary
}

/// Marks functions for LLVM's `always-inline`.
pub fn mark(module: &Module, kernel: Value, effort: Effort) {
    let mut summaries = FxHashMap::default();
    let total = summarise(module, kernel, &mut summaries).size;
    for function in module.functions().into_iter().filter(|&function| function != kernel) {
        let Some(summary) = summaries.get(&function) else { continue };
        let calls = function.calls();
        // Built-in functions ask for it, and gain the most from vectors.
        let (most, large) =
            limits(if function.has_attribute(Slot::Function, "alwaysinline") { Effort::Full } else { effort });
        let is_worth_a_call = effort < Effort::Full || summary.size > TINY;
        let stays = function.has_attribute(Slot::Function, "noinline") && is_worth_a_call
            || total > most && summary.size > large && calls.len() > 1;
        let (wanted, unwanted) =
            if stays && !summary.must_inline { ("noinline", "alwaysinline") } else { ("alwaysinline", "noinline") };
        function.remove_attribute(Slot::Function, unwanted);
        function.add_attribute(Slot::Function, Attribute::flag(wanted));
        calls.into_iter().for_each(|call| call.remove_attribute(Slot::Function, unwanted));
    }
}
