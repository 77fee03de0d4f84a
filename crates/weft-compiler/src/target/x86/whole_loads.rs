//! Loads a whole register in place of a masked load, for processors that run that from microcode.
//!
//! If one lane is on, all that share its page can be read.

use weft_ir::edit;
use weft_llvm::names::*;
use weft_llvm::{Builder, Type, Value};

const PAGE: i64 = 4096;
const REGISTER_BYTES: u32 = 32;

/// Comes after the optimiser, which must not see a load leave its object.
pub fn replace_masked(function: Value) {
    let mut harmless = None;
    for call in function.instructions() {
        let name = call.callee().and_then(Value::intrinsic_name);
        if matches!(name.as_deref(), Some("llvm.x86.avx2.maskload.d.256" | "llvm.x86.avx2.maskload.q.256")) {
            replace(call, *harmless.get_or_insert_with(|| edit::variable(function, Type::i8().vector(REGISTER_BYTES))));
        }
    }
}

fn replace(load: Value, harmless: Value) {
    let (ty, build) = (load.ty(), Builder::before(load));
    let on = || build.icmp(LLVMIntSLT, load.operand(1), ty.zero());
    let bits = build.bitcast(on(), Type::int(ty.count() as u32));
    let address = build.select(build.icmp(LLVMIntNE, bits, bits.ty().zero()), load.operand(0), harmless);
    let in_page = build.and(build.cast(LLVMPtrToInt, address, Type::i64()), Value::i64(PAGE - 1));
    let fits = build.icmp(LLVMIntULE, in_page, Value::i64(PAGE - i64::from(REGISTER_BYTES)));
    let whole = build.load(ty, address).set_alignment(1).set_volatile(true);
    let kept = build.select(on(), whole, ty.zero());

    let next = load.next().expect("a block ends in a terminator");
    let [head, plain, masked] = [whole, load, next].map(|at| next.block().split_off_head(at));
    [head, plain].iter().filter_map(|block| block.terminator()).for_each(Value::erase);
    edit::weigh(Builder::at_end(head).cond_br(fits, plain, masked), [127, 1]);
    Builder::at_end(plain).br(next.block());
    let result = Builder::before(next).phi(ty, &[(kept, plain)]);
    load.replace_uses(result);
    result.add_incoming(load, masked);
}
