//! Splits masked loads and stores that are longer than a register into AVX2's own.
//!
//! When LLVM 22 splits one itself, a piece whose lanes are all off may become a plain load, which can fault.

use weft_llvm::names::*;
use weft_llvm::{Builder, Type, Value};

const REGISTER_BITS: u32 = 256;

/// Needs [`super::wide_masks::widen`] done, whose wide masks it uses as they are. With `single_loads`, a load of just one
/// register becomes AVX2's own too.
pub fn split(function: Value, single_loads: bool) {
    for call in function.instructions() {
        let stored = match call.callee().and_then(Value::intrinsic_name).as_deref() {
            Some("llvm.masked.load") => None,
            Some("llvm.masked.store") => Some(call.operand(0)),
            _ => continue,
        };
        let (ty, first) = (stored.unwrap_or(call).ty(), u32::from(stored.is_some()));
        let (bits, lanes, mask) = (ty.element().bits(), ty.count() as u32, call.operand(first + 1));
        let shortest = if single_loads && stored.is_none() { REGISTER_BITS } else { 2 * REGISTER_BITS };
        if !matches!(bits, 32 | 64) || bits * lanes < shortest || !lanes.is_power_of_two() || mask.is_constant() {
            continue;
        }
        let build = Builder::before(call);
        let convert =
            |value, to| if ty.element().is_ptr() { build.pointer_cast(value, to) } else { build.bitcast(value, to) };
        let (words, suffix) = (ty.with_scalar(Type::int(bits)), if bits == 32 { 'd' } else { 'q' });
        let pieces = |vector| weft_simd::rechunk(&build, vec![vector], REGISTER_BITS / bits);
        let start = build.pointer_cast(call.operand(first), Type::ptr(0));
        let addresses = (0..).map(|piece| build.offset(start, Value::i64(piece * i64::from(REGISTER_BITS / 8))));
        let places = addresses.zip(pieces(build.sext(signs(&build, mask), words)));
        if let Some(stored) = stored {
            // To LLVM these are opaque, so poison in a lane that is off would spoil the others.
            for ((address, on), value) in places.zip(pieces(build.freeze(convert(stored, words)))) {
                build.intrinsic(&format!("llvm.x86.avx2.maskstore.{suffix}.256"), &[], &[address, on, value]);
            }
        } else {
            let name = format!("llvm.x86.avx2.maskload.{suffix}.256");
            let loads = places.map(|(address, on)| build.intrinsic(&name, &[], &[address, on])).collect();
            let (loaded, otherwise) = (convert(weft_simd::rechunk(&build, loads, lanes)[0], ty), call.operand(2));
            call.replace_uses(if otherwise == ty.zero() { loaded } else { build.select(mask, loaded, otherwise) });
        }
        call.erase();
    }
}

/// Lanes of 32 bits, negative where `mask` is on.
fn signs(build: &Builder, mask: Value) -> Value {
    let wide = mask.ty().with_scalar(Type::i32());
    if mask.is(LLVMICmp) && mask.int_predicate() == LLVMIntSLT && mask.operand(1) == wide.zero() {
        mask.operand(0)
    } else if mask.is(LLVMShuffleVector) {
        build.shuffle(signs(build, mask.operand(0)), signs(build, mask.operand(1)), mask.shuffle_mask())
    } else {
        build.sext(mask, wide)
    }
}
