//! Splits loop variables that are vectors in name only, for the scalar path.
//!
//! A `uint4` of state whose members are computed one by one would move into a vector register and out again in each
//! iteration, on the loop's critical path.

use rustc_hash::FxHashMap;
use weft_llvm::names::*;
use weft_llvm::{Builder, Value};

/// More members than this would not fit the general registers.
const MAX_MEMBERS: u64 = 8;

pub fn split_vectors(function: Value) {
    let phis = function.blocks().into_iter().flat_map(|block| block.phis());
    phis.filter(|&phi| is_used_by_member(phi)).for_each(split);
}

fn is_used_by_member(phi: Value) -> bool {
    let takes_member = |user: &Value| user.is(LLVMExtractElement) && user.operand(1).is_constant();
    phi.ty().is_vector()
        && phi.ty().count() <= MAX_MEMBERS
        && phi.users().iter().all(takes_member)
        && phi.operands().iter().any(|value| value.is(LLVMInsertElement))
}

/// LLVM folds the new insertions and extractions with the old ones.
fn split(phi: Value) {
    let member = |index: u32| {
        // A phi that names one block twice needs the same value both times.
        let mut taken = FxHashMap::default();
        let edge = |(value, from): (Value, weft_llvm::Block)| {
            let end = from.terminator().expect("a block ends in a terminator");
            (*taken.entry(from).or_insert_with(|| Builder::before(end).extract(value, index)), from)
        };
        Builder::before(phi).phi(phi.ty().element(), &phi.incoming().into_iter().map(edge).collect::<Vec<_>>())
    };
    let members: Vec<_> = (0..phi.ty().count() as u32).map(member).collect();
    phi.replace_and_erase(Builder::at_start(phi.block()).aggregate(phi.ty(), members));
}
