//! Hides the constant masks of stores from AVX-512 instruction selection.
//!
//! LLVM 22 makes a scalar store of a masked one that has one lane on. If it has already folded a truncation into the
//! store, it then writes the wide element, over its neighbours. Splitting a long vector can leave such a mask too.

use weft_llvm::{Builder, Type, Value};

pub fn hide(function: Value) {
    let is_store =
        |inst: &Value| inst.callee().and_then(Value::intrinsic_name).is_some_and(|name| name == "llvm.masked.store");
    for store in function.instructions().into_iter().filter(is_store) {
        let (mask, word) = (store.operand(2), Type::i64());
        let lanes = mask.ty().count() as u32;
        if !mask.is_constant() || lanes > 64 {
            continue;
        }
        let is_on = |&lane: &u32| mask.const_member(lane).and_then(Value::as_uint) == Some(1);
        let bits = (0..lanes).filter(is_on).fold(0, |bits, lane| bits | 1 << lane);
        let build = Builder::before(store);
        let hidden = build.inline_asm(word, "", "=r,0", &[Value::i64(bits)], false);
        store.set_operand(2, build.bitcast(build.zext(hidden, Type::int(lanes)), mask.ty()));
    }
}
