//! Keeps compare-and-swaps that will fail from taking the cache line.
//!
//! x86's instruction locks the line for writing whatever it finds. One that fails is only a load, so a load may come
//! first and settle it. Threads that wait on a lock, or probe a full slot of a table, then share the line.

use weft_llvm::names::*;
use weft_llvm::{Builder, Value};

pub fn look_before_swapping(function: Value) {
    for swap in function.instructions().into_iter().filter(|inst| inst.is(LLVMAtomicCmpXchg)) {
        let (pointer, expected, build) = (swap.operand(0), swap.operand(1), Builder::before(swap));
        // On x86 the strongest load is a plain one.
        let seen = build.load(expected.ty(), pointer).set_alignment(swap.alignment());
        seen.set_ordering(LLVMAtomicOrderingSequentiallyConsistent);
        let may_succeed = build.icmp(LLVMIntEQ, seen, expected);
        let failed = build.aggregate(swap.ty(), [seen, may_succeed]);

        let head = swap.block().split_off_head(swap);
        let next = swap.next().expect("a block ends in a terminator");
        let attempt = swap.block().split_off_head(next);
        head.terminator().inspect(|branch| branch.erase());
        Builder::at_end(head).cond_br(may_succeed, attempt, next.block());
        let result = Builder::before(next).phi(swap.ty(), &[(failed, head)]);
        swap.replace_uses(result);
        result.add_incoming(swap, attempt);
    }
}
