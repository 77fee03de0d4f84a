//! Gives one result to each operation that OpenCL defines, or leaves to the implementation, and LLVM leaves undefined.
//!
//! LLVM makes poison of such an operation once its operands are constants, and then drops the code that uses it.

use weft_ir::{Property, division, effects};
use weft_llvm::names::*;
use weft_llvm::{Builder, Module, Opcode, Value};

/// Holds from [`define`] until LLVM optimises, which removes the guards that it can prove idle.
pub const ALL_DEFINED: Property = Property::Forbids("the result may be poison", |inst| Hazard::of(inst).is_some());
/// Holds through optimisation too.
pub const CASTS_SATURATE: Property =
    Property::Forbids("the cast does not saturate", |inst| inst.is(LLVMFPToSI) || inst.is(LLVMFPToUI));

#[derive(Clone, Copy)]
enum Hazard {
    /// Clang has already folded something like `1 / 0`, or SPIR-V says `OpUndef`. The operand becomes zero.
    PoisonOperand(u32),
    /// A number that the integer type cannot hold. It saturates, and NaN gives zero, as with `convert_int_sat`.
    Cast { intrinsic: &'static str },
    /// By zero, or of the lowest integer by -1: see [`division::divide`].
    Division(Opcode),
    /// By the width or more, which only SPIR-V can ask for. The count wraps, as in OpenCL C.
    Shift,
    /// A vector has no member with the index in this operand: see [`member_index`].
    Index(u32),
    /// `clz(0)`, `ctz(0)` or `abs` of the lowest integer, with the flag that makes them poison.
    PoisonFlag,
}

impl Hazard {
    fn of(inst: Value) -> Option<Self> {
        if let Some(index) = poison_operand(inst) {
            return Some(Self::PoisonOperand(index));
        }
        let outside = |index| !is_below(inst.operand(index), inst.operand(0).ty().count());
        match inst.opcode()? {
            LLVMFPToSI => Some(Self::Cast { intrinsic: "llvm.fptosi.sat" }),
            LLVMFPToUI => Some(Self::Cast { intrinsic: "llvm.fptoui.sat" }),
            opcode if effects::is_division(inst) => {
                (!division::is_guarded(inst, opcode)).then_some(Self::Division(opcode))
            }
            LLVMShl | LLVMLShr | LLVMAShr => {
                (!is_below(inst.operand(1), inst.ty().scalar().bits().into())).then_some(Self::Shift)
            }
            LLVMExtractElement => outside(1).then_some(Self::Index(1)),
            LLVMInsertElement => outside(2).then_some(Self::Index(2)),
            LLVMCall => {
                let has_flag = matches!(inst.called_intrinsic()?.as_str(), "llvm.ctlz" | "llvm.cttz" | "llvm.abs");
                (has_flag && !inst.operand(1).is_zero()).then_some(Self::PoisonFlag)
            }
            _ => None,
        }
    }

    /// Gives the instruction if it is still there.
    fn remove(self, inst: Value) -> Option<Value> {
        let build = Builder::before(inst);
        let replacement = match self {
            Self::Cast { intrinsic } => {
                build.intrinsic(intrinsic, &[inst.ty(), inst.operand(0).ty()], &[inst.operand(0)])
            }
            Self::Division(opcode) => division::divide(&build, opcode, inst.operand(0), inst.operand(1)),
            Self::PoisonOperand(index) => return with_operand(inst, index, without_poison(inst.operand(index))),
            Self::Shift => {
                return with_operand(inst, 1, below(&build, inst.operand(1), inst.ty().scalar().bits().into()));
            }
            Self::Index(at) => return with_operand(inst, at, member_index(&build, inst.operand(at), inst.operand(0))),
            Self::PoisonFlag => return with_operand(inst, 1, Value::bool(false)),
        };
        inst.replace_and_erase(replacement);
        None
    }
}

pub fn define(module: &Module) {
    for inst in module.instructions() {
        let mut left = Some(inst);
        while let Some(hazard) = left.and_then(Hazard::of) {
            left = hazard.remove(inst);
        }
    }
}

/// Makes each scalar or vector variable start as zero. A branch on one that was never set would be undefined.
pub fn zero_variables(functions: &[Value]) {
    for function in functions {
        let entry = function.entry();
        let is_set_at_once = |variable: Value| {
            variable
                .users()
                .into_iter()
                .any(|user| user.is(LLVMStore) && user.operand(1) == variable && user.block() == entry)
        };
        let (variables, rest): (Vec<_>, Vec<_>) =
            entry.instructions().into_iter().partition(|inst| inst.is(LLVMAlloca));
        let leading = entry.instructions().into_iter().take_while(|inst| inst.is(LLVMAlloca)).count();
        for (position, variable) in variables.into_iter().enumerate() {
            let ty = variable.allocated_type();
            if !ty.is_array() && !ty.is_struct() && !is_set_at_once(variable) {
                let build = if position < leading { Builder::before(rest[0]) } else { Builder::after(variable) };
                build.locate(None);
                build.store(ty.zero(), variable).set_alignment(variable.alignment());
            }
        }
    }
}

/// An index wraps at the size of the vector in memory. The fourth member of three is the third.
pub fn member_index(build: &Builder, index: Value, vector: Value) -> Value {
    below(build, index, vector.ty().count())
}

fn below(build: &Builder, value: Value, end: u64) -> Value {
    let (ty, mask) = (value.ty(), end.next_power_of_two() - 1);
    let wrapped = build.and(value, ty.const_int(mask as i64));
    if end.is_power_of_two() {
        wrapped
    } else {
        build.intrinsic("llvm.umin", &[ty], &[wrapped, ty.const_int(end as i64 - 1)])
    }
}

/// Whether `value`, or each member of it, is plainly less than `end`.
fn is_below(value: Value, end: u64) -> bool {
    let (ty, bits) = (value.ty(), value.ty().scalar().bits());
    if bits < u64::BITS && 1 << bits <= end {
        return true;
    }
    if value.is_constant() && ty.is_vector() {
        return (0..ty.count() as u32)
            .all(|index| value.const_member(index).is_some_and(|member| is_below(member, end)));
    }
    if value.is_constant() && !value.is_const_expr() {
        return value.saturating_uint().is_some_and(|value| value < end);
    }
    let limits = value.is(LLVMAnd) || value.called_intrinsic().is_some_and(|name| name == "llvm.umin");
    limits && is_below(value.operand(1), end) || value.is(LLVMZExt) && is_below(value.operand(0), end)
}

fn with_operand(inst: Value, index: u32, operand: Value) -> Option<Value> {
    inst.set_operand(index, operand);
    Some(inst)
}

/// Vectors and aggregates are built up from poison, so those operands do not count.
fn poison_operand(inst: Value) -> Option<u32> {
    let first = match inst.opcode()? {
        LLVMShuffleVector => return None,
        LLVMInsertElement | LLVMInsertValue => 1,
        _ => 0,
    };
    let holds_poison = |value: Value| {
        value.is_undef()
            || value.kind() == LLVMConstantVectorValueKind && value.operands().into_iter().any(Value::is_undef)
    };
    (first..inst.operand_count()).find(|&index| holds_poison(inst.operand(index)))
}

fn without_poison(constant: Value) -> Value {
    if constant.is_undef() {
        return constant.ty().zero();
    }
    let member = |member: Value| if member.is_undef() { member.ty().zero() } else { member };
    Value::const_vector(&constant.operands().into_iter().map(member).collect::<Vec<_>>())
}
