//! Keeps masks as vectors of wide lanes between blocks, where the processor has no mask registers.
//!
//! LLVM would pack them into narrow lanes at the end of each block and unpack them in the next. This must be the last
//! change to the IR, since `instcombine` undoes it.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_llvm::names::*;
use weft_llvm::{Builder, Type, Value};

fn is_mask(value: Value) -> bool {
    value.ty().is_vector() && value.ty().element() == Type::i1()
}

/// Whether `inst` makes a mask of masks alone, and so works as well on their wide forms.
fn is_logic(inst: Value) -> bool {
    inst.is_instruction()
        && is_mask(inst)
        && matches!(inst.opcode(), Some(LLVMPHI | LLVMAnd | LLVMOr | LLVMXor | LLVMSelect | LLVMFreeze))
}

/// Needs no unreachable blocks. Gives the wide masks, each of whose `lane`s has all bits set or none.
pub fn widen(function: Value, lane: Type) -> FxHashSet<Value> {
    let wide_type = |mask: Value| mask.ty().with_scalar(lane);
    // What is neither an instruction nor a parameter is a constant, which the builder folds.
    let widened = |build: &Builder, wide: &FxHashMap<Value, Value>, mask: Value| {
        wide.get(&mask).copied().unwrap_or_else(|| build.sext(mask, wide_type(mask)))
    };
    let blocks = weft_ir::cfg::reverse_post_order(function.entry(), |block| block.successors());
    let masks: Vec<_> =
        blocks.into_iter().flat_map(|block| block.instructions()).filter(|&inst| is_mask(inst)).collect();
    let users: Vec<_> = masks.iter().map(|mask| mask.users()).collect();
    let mut wide = FxHashMap::default();
    for param in function.params().into_iter().filter(|&param| is_mask(param)) {
        wide.insert(param, Builder::after(param).sext(param, wide_type(param)));
    }
    for &mask in &masks {
        let build = if mask.is(LLVMPHI) { Builder::before(mask) } else { Builder::after(mask) };
        let operand = |index| widened(&build, &wide, mask.operand(index));
        let new = match mask.opcode().filter(|_| is_logic(mask)) {
            None => build.sext(mask, wide_type(mask)),
            Some(LLVMPHI) => build.phi(wide_type(mask), &[]),
            Some(LLVMFreeze) => build.freeze(operand(0)),
            Some(LLVMSelect) if is_mask(mask.operand(0)) => {
                // A lane that is not chosen may be poison.
                let [then, otherwise] = [1, 2].map(|index| build.freeze(operand(index)));
                build.or(build.and(operand(0), then), build.and(build.not(operand(0)), otherwise))
            }
            Some(LLVMSelect) => build.select(mask.operand(0), operand(1), operand(2)),
            Some(opcode) => build.binary(opcode, operand(0), operand(1)),
        };
        wide.insert(mask, new);
    }
    for (&mask, users) in masks.iter().zip(users) {
        if mask.is(LLVMPHI) {
            let build = Builder::before(mask);
            mask.incoming()
                .into_iter()
                .for_each(|(value, from)| wide[&mask].add_incoming(widened(&build, &wide, value), from));
        }
        for user in
            users.into_iter().filter(|&user| !is_logic(user) && (is_logic(mask) || user.block() != mask.block()))
        {
            user.replace_operand(mask, Builder::before(user).icmp(LLVMIntSLT, wide[&mask], wide_type(mask).zero()));
        }
    }
    let logic: Vec<_> = masks.into_iter().filter(|&mask| is_logic(mask)).collect();
    logic.iter().for_each(|mask| mask.replace_uses(mask.ty().poison()));
    logic.into_iter().for_each(Value::erase);
    wide.into_values().collect()
}
