//! Makes signed overflow wrap, except in addresses and loop counters.
//!
//! C leaves it undefined, yet hashes and random numbers in real kernels rely on it, and what LLVM concludes from "no
//! overflow" differs between variants. Indices keep the promise, since strides and trip counts depend on it, and an
//! index that overflowed would be out of bounds anyway.

use rustc_hash::FxHashSet;
use weft_llvm::names::*;
use weft_llvm::{Module, Value};

/// A built-in function that is no longer than this, such as `clamp` or `mad24`, passes indices on.
const SHORT_FUNCTION: usize = 8;
/// An index plus no more than this is still an index.
const SMALL_OFFSET: u64 = 1 << 16;

pub fn wrap_everywhere(functions: &[Value]) {
    functions.iter().flat_map(|function| function.instructions()).for_each(wrap);
}

/// `own` are the program's functions. Needs their variables promoted.
pub fn wrap_outside_indices(module: &Module, own: &[Value]) {
    let mut indices = find_indices(module, &own.iter().copied().collect());
    for inst in own.iter().flat_map(|function| function.instructions()) {
        // A test of bounds repeats the index's sum, and LLVM merges the two into one with the weaker promise.
        let is_index =
            |value: Value| indices.contains(&value) || value.as_int().is_some_and(|n| n.unsigned_abs() <= SMALL_OFFSET);
        if is_sum(inst) && inst.operands().into_iter().all(is_index) {
            indices.insert(inst);
        } else if !indices.contains(&inst) {
            wrap(inst);
        }
    }
}

fn wrap(inst: Value) {
    if inst.is_nsw() {
        inst.set_no_wrap(false, inst.is_nuw());
    }
}

fn is_sum(inst: Value) -> bool {
    inst.is(LLVMAdd) || inst.is(LLVMSub)
}

/// The values that addresses and loop counters are sums, products or choices of.
fn find_indices(module: &Module, own: &FxHashSet<Value>) -> FxHashSet<Value> {
    let mut pending = Vec::new();
    for inst in module.instructions() {
        if inst.is(LLVMGetElementPtr) {
            pending.extend(&inst.operands()[1..]);
        } else if inst.is(LLVMICmp) && inst.operands().into_iter().any(is_counter) {
            pending.extend(inst.operands());
        }
    }
    let mut indices = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if !value.is_constant() && value.ty().scalar().is_int() && indices.insert(value) {
            pending.extend(parts(value, own));
        }
    }
    indices
}

/// Whether `value` is a phi that a loop steps by a fixed amount, or its next value.
fn is_counter(value: Value) -> bool {
    let steps = |phi: Value, next: Value| {
        let is_fixed = |step: Value| {
            !step.is_instruction() || !step.is(LLVMLoad) && !step.is_binary() || step.block() != next.block()
        };
        phi.is(LLVMPHI)
            && is_sum(next)
            && next.operand(0) == phi
            && is_fixed(next.operand(1))
            && phi.operands().contains(&next)
    };
    value.is(LLVMSExt) && is_counter(value.operand(0))
        || is_sum(value) && steps(value.operand(0), value)
        || value.is(LLVMPHI) && value.operands().into_iter().any(|next| steps(value, next))
}

fn parts(index: Value, own: &FxHashSet<Value>) -> Vec<Value> {
    if index.is_argument() {
        let function = index.function();
        let position = function.params().iter().position(|&param| param == index).unwrap_or(0);
        return function.calls().into_iter().map(|call| call.operand(position as u32)).collect();
    }
    match index.opcode() {
        Some(LLVMAdd | LLVMSub | LLVMMul | LLVMSExt | LLVMZExt | LLVMTrunc | LLVMFreeze | LLVMPHI) => index.operands(),
        Some(LLVMInsertElement | LLVMExtractElement | LLVMShuffleVector) => index.operands(),
        Some(LLVMShl) => vec![index.operand(0)],
        Some(LLVMSelect) => index.operands()[1..].to_vec(),
        Some(LLVMCall) => match index.callee().filter(|callee| !callee.is_declaration()) {
            Some(callee) if own.contains(&callee) => {
                let ends = callee.blocks().into_iter().filter_map(|block| block.terminator());
                ends.filter(|end| end.is(LLVMRet)).map(|end| end.operand(0)).collect()
            }
            Some(callee) if passes_indices(callee) => index.args(),
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}

fn passes_indices(builtin: Value) -> bool {
    let is_linear = |inst: &Value| {
        let is_limit = |name: String| matches!(name.as_str(), "llvm.smin" | "llvm.smax" | "llvm.umin" | "llvm.umax");
        is_sum(*inst) || inst.is(LLVMMul) || inst.is(LLVMRet) || inst.called_intrinsic().is_some_and(is_limit)
    };
    let body = builtin.instructions();
    body.len() <= SHORT_FUNCTION && body.iter().all(is_linear)
}
