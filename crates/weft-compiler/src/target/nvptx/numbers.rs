//! Late changes to arithmetic, for what NVIDIA's assembler does with it.

use std::mem::offset_of;

use weft_abi::gpu::Launch;
use weft_llvm::names::*;
use weft_llvm::{Builder, Module, Type, Value};

use super::geometry::Record;

/// Those that the card does for two 16-bit integers at once, or that LLVM expands into such.
const ADDING_INTRINSICS: [&str; 9] = [
    "llvm.abs",
    "llvm.smin",
    "llvm.smax",
    "llvm.umin",
    "llvm.umax",
    "llvm.sadd.sat",
    "llvm.uadd.sat",
    "llvm.ssub.sat",
    "llvm.usub.sat",
];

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

/// Keeps the assembler from two faults with 16-bit integers (13.0 at least).
///
/// It may lose the constant of an addition of two at once. And it negates in 32 bits, so that the lowest value comes out
/// positive if it is widened next; `abs` is kept from the same.
pub fn avoid_short_instructions(module: &Module) {
    let is_arithmetic = |inst: &Value| {
        let is_bitwise = matches!(inst.opcode(), Some(LLVMAnd | LLVMOr | LLVMXor));
        let is_elementwise = inst.called_intrinsic().is_some_and(|name| ADDING_INTRINSICS.contains(&name.as_str()));
        inst.is_binary() && !is_bitwise || is_elementwise
    };
    let is_narrow_vector =
        |inst: &Value| inst.ty().is_vector() && [Type::i8(), Type::i16()].contains(&inst.ty().element());
    module.instructions().into_iter().filter(is_narrow_vector).filter(is_arithmetic).for_each(split);
    for inst in module.instructions().into_iter().filter(|inst| inst.ty() == Type::i16()) {
        let (operation, operand) = match inst.called_intrinsic().as_deref() {
            Some("llvm.abs") => ("abs", inst.operand(0)),
            _ if inst.is(LLVMSub) && inst.operand(0).is_zero() => ("neg", inst.operand(1)),
            _ => continue,
        };
        // As assembly, since LLVM would narrow it again.
        let build = Builder::before(inst);
        let wide = build.inline_asm(
            Type::i32(),
            &format!("{operation}.s32 $0, $1;"),
            "=r,r",
            &[build.sext(operand, Type::i32())],
            false,
        );
        inst.replace_and_erase(build.zext(wide, Type::i16()));
    }
}

/// Writes each `abs.s32` as a distance from zero, which is also one instruction on cards before `sm_120`.
///
/// The assembler (12.9 to 13.5 at least) converts the result of an `abs` to `float` as a signed number, even where it was
/// asked for an unsigned one, so 2^31 turns negative. This works on the text, since LLVM makes `abs` of other forms last.
pub fn avoid_abs(ptx: &str) -> String {
    let rewrite = |line: &str| match line.strip_prefix("\tabs.s32 \t").and_then(|rest| rest.strip_suffix(';')) {
        Some(operands) => format!("\tsad.s32 \t{operands}, 0, 0;\n"),
        None => format!("{line}\n"),
    };
    ptx.lines().map(rewrite).collect()
}

/// Replaces an operation on vectors by one for each member.
fn split(inst: Value) {
    let build = Builder::before(inst);
    let member = |index| {
        let pick = |operand: Value| if operand.ty().is_vector() { build.extract(operand, index) } else { operand };
        match (inst.called_intrinsic(), inst.opcode()) {
            (Some(name), _) => {
                build.intrinsic(&name, &[inst.ty().element()], &inst.args().into_iter().map(pick).collect::<Vec<_>>())
            }
            (None, opcode) => {
                build.binary(opcode.expect("it is an instruction"), pick(inst.operand(0)), pick(inst.operand(1)))
            }
        }
    };
    inst.replace_and_erase(build.aggregate(inst.ty(), (0..inst.ty().count() as u32).map(member)));
}

fn each_member(build: &Builder, value: Value, to: Type, change: impl Fn(Value) -> Value) -> Value {
    if !to.is_vector() {
        return change(value);
    }
    build.aggregate(to, (0..to.count() as u32).map(|index| change(build.extract(value, index))))
}
