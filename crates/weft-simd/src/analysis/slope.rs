//! How far an address moves between iterations, or between neighbouring vectors.
//!
//! Wrapping is ignored, so the answers guide choices and prove nothing.

use weft_ir::Primitive;
use weft_llvm::Value;
use weft_llvm::names::*;

use super::Facts;
use super::shape::{Sources, linear_step};

const MAX_DEPTH: u32 = 10;

/// `leaf` answers for the values that it knows, with `None` inside for an unknown slope.
fn slope(facts: &Facts, value: Value, depth: u32, leaf: &impl Fn(Value, u32) -> Option<Option<i64>>) -> Option<i64> {
    if !value.is_instruction() {
        return Some(0);
    }
    let depth = depth.checked_sub(1)?;
    if let Some(known) = leaf(value, depth) {
        return known;
    }
    let inner = |operand| slope(facts, operand, depth, leaf);
    match value.opcode()? {
        LLVMSExt | LLVMZExt => inner(value.operand(0)),
        _ => linear_step(value, facts.shapes.layout, inner).map(|step| step as i64),
    }
}

/// In each iteration of the loop with this header.
pub fn per_iteration(facts: &Facts, value: Value, header: usize) -> Option<i64> {
    let leaf = |value: Value, _| match facts.cfg.node_of(value.block()) {
        Some(node) if node < header => Some(Some(0)),
        Some(node) if node == header && value.is(LLVMPHI) => Some(increment(facts, value, header)),
        _ => None,
    };
    slope(facts, value, MAX_DEPTH, &leaf)
}

fn increment(facts: &Facts, phi: Value, header: usize) -> Option<i64> {
    let (next, _) = phi.incoming().into_iter().find(|&(_, from)| facts.cfg.node_of(from) >= Some(header))?;
    match next.opcode().filter(|_| next.operands().first() == Some(&phi))? {
        LLVMAdd => next.operand(1).as_int(),
        LLVMGetElementPtr => {
            let (offset, terms) = weft_ir::effects::gep_terms(next, facts.shapes.layout);
            terms.is_empty().then_some(offset)
        }
        _ => None,
    }
}

/// From one work-item to the next along `dim`.
pub fn along(facts: &Facts, value: Value, dim: usize) -> Option<i64> {
    along_within(facts, value, dim, MAX_DEPTH)
}

fn along_within(facts: &Facts, value: Value, dim: usize, depth: u32) -> Option<i64> {
    let leaf = |value: Value, depth| {
        if !facts.shapes.of(value).sources.meets(Sources::dim(dim)) {
            Some(Some(0))
        } else if value.is(LLVMPHI) {
            let start = value.incoming().into_iter().min_by_key(|&(_, from)| facts.cfg.node_of(from));
            Some(start.and_then(|(start, _)| along_within(facts, start, dim, depth)))
        } else {
            (Primitive::of(value) == Some(Primitive::Item) && weft_ir::primitive::dimension(value) == dim)
                .then_some(Some(1))
        }
    };
    slope(facts, value, depth, &leaf)
}

/// The dimension, not that of the lanes, in which a gather's or a scatter's elements lie side by side.
pub fn transposed(facts: &Facts, access: Value, lane_dim: usize) -> Option<usize> {
    let pointer = weft_ir::effects::pointer(access).filter(|&pointer| !facts.shapes.of(pointer).is_varying())?;
    let size = weft_ir::effects::accessed_type(access).bits() / 8;
    (0..3).find(|&dim| dim != lane_dim && along(facts, pointer, dim) == Some(size.into()))
}
