//! Late changes to arithmetic, for what NVIDIA's assembler does with it.

use std::mem::offset_of;

use weft_abi::gpu::Launch;
use weft_llvm::names::*;
use weft_llvm::{Builder, Module, Type, Value};

use super::geometry::Record;

/// The assembler evaluates an approximate function of a constant itself, and more exactly than the card. A variant
/// that fixes an argument would then give other bits than the general code.
pub fn hide_approximated_constants(entry: Value) {
    let is_approximate = |inst: &Value| inst.callee().is_some_and(|callee| callee.name().contains(".approx"));
    for call in entry.instructions().into_iter().filter(is_approximate) {
        for (index, arg) in (0..).zip(call.args()).filter(|(_, arg)| arg.is_constant() && arg.ty() == Type::float()) {
            let build = Builder::before(call);
            // The upper half of the number of dimensions, which is zero.
            let zero = Record(entry.param(0)).load(&build, Type::i32(), offset_of!(Launch, range.work_dim) + 4);
            call.set_operand(index, build.bitcast(build.or(build.bitcast(arg, Type::i32()), zero), arg.ty()));
        }
    }
}

/// The card's conversion of `float` to 32 bits saturates by itself and makes zero of NaN, so it needs no tests.
pub fn saturate_in_hardware(module: &Module) {
    for call in module.instructions() {
        let instruction = match call.called_intrinsic().as_deref() {
            Some("llvm.fptosi.sat") => "llvm.nvvm.f2i.rz",
            Some("llvm.fptoui.sat") => "llvm.nvvm.f2ui.rz",
            _ => continue,
        };
        let (build, real) = (Builder::before(call), call.operand(0));
        if call.ty().scalar() == Type::i32() && real.ty().scalar() == Type::float() {
            call.replace_and_erase(each_member(&build, real, call.ty(), |real| {
                build.intrinsic(instruction, &[], &[real])
            }));
        }
    }
}

/// Makes a store of part of a floating-point number's bits keep them.
///
/// LLVM leaves registers untyped, and writes the low part of one with a narrower store. If floating-point arithmetic
/// made the value, the assembler (12.9 and 13.0 at least) converts it to an integer instead. A copy through a register
/// of an integer type prevents that, and costs no instruction.
pub fn keep_bits(module: &Module) {
    // LLVM splits a store that is not aligned into narrower ones.
    for store in module.instructions().into_iter().filter(|inst| inst.is(LLVMStore)) {
        let (stored, element) = (store.operand(0), store.operand(0).ty().scalar());
        if element.is_float() && store.alignment() * 8 < element.bits() {
            let integers = stored.ty().with_scalar(Type::int(element.bits()));
            store.set_operand(0, Builder::before(store).bitcast(stored, integers));
        }
    }
    for cast in module.instructions().into_iter().filter(|inst| inst.is(LLVMBitCast)) {
        let (real, to) = (cast.operand(0), cast.ty());
        let bits = real.ty().scalar().bits();
        if !real.ty().scalar().is_float() || to.scalar().is_float() && to.scalar().bits() >= bits {
            continue;
        }
        let register = match bits {
            16 => 'h',
            32 => 'r',
            _ => 'l',
        };
        let (build, integer) = (Builder::before(cast), Type::int(bits));
        let code = format!("{{ .reg .u{bits} %bits; mov.b{bits} %bits, $1; or.b{bits} $0, %bits, 0; }}");
        let copy = |real| {
            build.inline_asm(integer, &code, &format!("={register},{register}"), &[build.bitcast(real, integer)], false)
        };
        cast.replace_and_erase(build.bitcast(each_member(&build, real, real.ty().with_scalar(integer), copy), to));
    }
}

fn each_member(build: &Builder, value: Value, to: Type, change: impl Fn(Value) -> Value) -> Value {
    if !to.is_vector() {
        return change(value);
    }
    build.aggregate(to, (0..to.count() as u32).map(|index| change(build.extract(value, index))))
}
