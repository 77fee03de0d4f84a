//! Lowers the elementwise primitives, and reads of the clock.
//!
//! A scalar or a short vector takes the same instruction as a long one, so every width gives the same bits.

use weft_ir::Primitive;
use weft_ir::primitive::{Shape, calls_where};
use weft_llvm::{Builder, Module, Type, Value};

use super::REGISTER_BITS;
use crate::target::registers::in_registers;

/// The only option of `isb`.
const FULL_SYSTEM: i32 = 15;

pub fn lower(module: &Module) {
    for (call, operation) in calls_where(module, |found| found.shape() == Shape::Elementwise) {
        let build = Builder::before(call);
        let instruction = |args: &[Value]| packed(&build, operation, args);
        call.replace_and_erase(in_registers(&build, &call.args(), REGISTER_BITS, &instruction));
    }
    // Otherwise the core may read its counter before the instructions that come first.
    for read in module.function("llvm.readcyclecounter").map(Value::calls).unwrap_or_default() {
        Builder::before(read).intrinsic("llvm.aarch64.isb", &[], &[Value::i32(FULL_SYSTEM)]);
    }
}

fn packed(build: &Builder, operation: Primitive, args: &[Value]) -> Value {
    let ty = args[0].ty();
    let dot = |name| {
        let bytes = Type::i8().vector(REGISTER_BITS / 8);
        build.intrinsic(name, &[ty, bytes], &[ty.zero(), build.bitcast(args[0], bytes), build.bitcast(args[1], bytes)])
    };
    match operation {
        // The estimate has 8 bits, and one of Newton's steps gives the 11 that the primitive promises.
        Primitive::EstimateRsqrt => {
            let estimate = build.intrinsic("llvm.aarch64.neon.frsqrte", &[ty], args);
            let root = build.fmul(args[0], estimate);
            build.fmul(estimate, build.intrinsic("llvm.aarch64.neon.frsqrts", &[ty], &[root, estimate]))
        }
        Primitive::SignedDot => dot("llvm.aarch64.neon.sdot"),
        Primitive::UnsignedDot => dot("llvm.aarch64.neon.udot"),
        _ => unreachable!("{operation:?} needs AVX-512"),
    }
}
