//! Turns a 64-bit division by something that a loop does not change into products with its reciprocal.
//!
//! The card divides in a routine of some 80 instructions. With `m = (2^64 - 1) / d`, the upper half of `x * m` is
//! `x / d` or one less, and a comparison settles which.

use rustc_hash::FxHashMap;
use weft_ir::loops;
use weft_llvm::names::*;
use weft_llvm::{Builder, Type, Value};

pub fn replace_divisions(function: Value) {
    let is_wide = |inst: &Value| matches!(inst.opcode(), Some(LLVMUDiv | LLVMURem)) && inst.ty() == Type::i64();
    let mut divisions: Vec<_> = function.instructions().into_iter().filter(is_wide).collect();
    divisions.retain(|division| !division.operand(1).is_constant());
    if divisions.is_empty() {
        return;
    }
    let (loops, mut reciprocals) = (loops::innermost_first(function), FxHashMap::default());
    for division in divisions {
        let divisor = division.operand(1);
        let outermost = loops.iter().rfind(|each| {
            let changes = divisor.is_instruction() && each.blocks.contains(&divisor.block());
            each.blocks.contains(&division.block()) && !changes
        });
        let Some(each) = outermost else { continue };
        let mut entries = each.header.predecessors();
        entries.retain(|block| !each.blocks.contains(block));
        let [entry] = entries[..] else { continue };
        let end = entry.terminator().expect("a block has a terminator");
        let reciprocal = *reciprocals.entry((entry, divisor)).or_insert_with(|| reciprocal(end, divisor));
        division.replace_and_erase(multiply(division, reciprocal));
    }
}

/// The loop may never divide, and the divisor then be anything.
fn reciprocal(before: Value, divisor: Value) -> Value {
    let build = Builder::before(before);
    let divisor = build.intrinsic("llvm.umax", &[Type::i64()], &[build.freeze(divisor), Value::i64(1)]);
    build.udiv(Value::i64(-1), divisor)
}

fn multiply(division: Value, reciprocal: Value) -> Value {
    let (build, dividend, divisor) = (Builder::before(division), division.operand(0), division.operand(1));
    let wide = Type::int(128);
    let product = build.mul(build.zext(dividend, wide), build.zext(reciprocal, wide));
    let quotient = build.zext(build.lshr(product, wide.const_int(64)), Type::i64());
    let rest = build.sub(dividend, build.mul(quotient, divisor));
    let is_short = build.icmp(LLVMIntUGE, rest, divisor);
    match division.is(LLVMUDiv) {
        true => build.add(quotient, build.zext(is_short, Type::i64())),
        false => build.select(is_short, build.sub(rest, divisor), rest),
    }
}
